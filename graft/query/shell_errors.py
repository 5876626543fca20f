"""Notice a program that could not be started, although the command as a whole succeeded.

A pipeline's exit status is that of its last stage, so `mylint | wc -l` prints 0 and succeeds when
mylint is not installed. Only the complaint on stderr tells that from a count of 0.
"""

import os
import re
import shlex
from collections.abc import Callable, Iterator

from graft.system import process

_LONGEST_LINE = 4096
_SHELLS = r"(?:\S*/)?-?(?:[bd]?a|[kz]|mk)?sh"
_LAUNCHERS = r"(?:\S*/)?(?:env|xargs|timeout|nice|nohup|stdbuf|find)"
_CANNOT_START = (
    r"(?:command )?not found|Permission denied|Exec format error|Text file busy"
    r"|.*bad interpreter.*|cannot execute.*|Argument list too long"
)
_COMPLAINTS = re.compile(
    # dash and bash, also when they run a script: "NAME: 3: x: not found"
    rf"(?:\S+: (?:line )?\d+|{_SHELLS}): (?:exec: |eval: )?(?P<name>(?:(?!: ).)+): "
    rf"(?:{_CANNOT_START}|(?P<absent>No such file or directory))$"
    # zsh: "zsh:3: command not found: x". Its builtins write "zsh:cd:3: ..." instead.
    r"|(?<!\S)[^\s:]+:\d+: (?:(?:command not found|exec format error|\S+: bad interpreter): "
    r"|(?:no such file or directory|permission denied): (?P<zsh_name>.+))"
    r"|fish: Unknown command"
    rf"|(?<!\S){_LAUNCHERS}: (?:failed to run command )?(?P<launched>(?:(?!: ).)+): "
    r"(?:No such file or directory|Permission denied)$"
)
_SUSPECT = re.compile(rb"(?i)not found|denied|no such file|format error|interpreter|exec|busy|long")
_HIDES_STDERR = re.compile(r"2>|&>|\|&")
# After these, the first word of a stage cannot be looked up as it stands.
_TOO_CLEVER = re.compile(
    r"PATH|\(\s*\)|<<|(?:^|[;&|({\n]|\bdo)\s*(?:\.|source|cd|pushd|eval|if|case|alias)\s"
)

# Runs a script with the query's shell, in its directory and environment.
RunScript = Callable[[str], process.Completed]


class Watcher:
    """Reads a command's stderr as it arrives, since only its end is kept."""

    def __init__(self, script: str, shell: str) -> None:
        self._script, self._shell, self._rest = script, os.fsencode(shell), b""
        self._complaint: str | None = None
        self._from_shell: list[bytes] = []  # other lines that the shell itself wrote

    def feed(self, chunk: bytes) -> None:
        *lines, rest = (self._rest + chunk).split(b"\n")
        self._rest = rest[-_LONGEST_LINE:]
        for line in lines if self._complaint is None else ():
            line = line[-_LONGEST_LINE:].rstrip()
            if _SUSPECT.search(line) and self._is_complaint(text := os.fsdecode(line)):
                self._complaint = text
                return
            if line.startswith(self._shell + b": ") and len(self._from_shell) < 100:
                self._from_shell.append(line)

    def complaint(self, run: RunScript, env: dict[str, str]) -> str | None:
        """Return the shell's message about a program that did not start, if there was one."""
        self.feed(b"\n")
        return self._complaint or self._translated(run, env) or self._redirected(run)

    def _is_complaint(self, line: str) -> bool:
        if not (match := _COMPLAINTS.search(line[-500:])):
            return False
        if "find:" in match[0] and match["launched"]:  # it says the same of a starting point
            return f"-exec {match['launched'][1:-1]} " in self._script
        name = match["name"] or match["zsh_name"] or ""
        # A file that cannot be opened for `<` or `>` gets the same words as a program.
        is_redirection = name.startswith(("cannot open", "cannot create", "can't")) or re.search(
            rf"[<>]\s*[\"']?{re.escape(name)}", self._script
        )
        return not (name and is_redirection) and not (match["absent"] and "/" not in name)

    def _translated(self, run: RunScript, env: dict[str, str]) -> str | None:
        """Recognise the complaint in another language, by provoking one for comparison."""
        locale = (env.get(name, "C") for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
        if not self._from_shell or all(re.match("C|POSIX|en|$", each) for each in locale):
            return None
        probes = run("graft-no-such-program; /dev/null").stderr.splitlines()
        endings = tuple(b": " + line.rpartition(b": ")[2].strip() for line in probes)
        return next(
            (os.fsdecode(line) for line in self._from_shell if line.endswith(endings)), None
        )

    def _redirected(self, run: RunScript) -> str | None:
        """Look up the programs whose complaint would have gone to a file or down the pipe."""
        if not _HIDES_STDERR.search(self._script) or _TOO_CLEVER.search(self._script):
            return None
        for name in _piped_programs(self._script):
            if run(f"command -v {name}").status:
                return f"{name}: not found"
        return None


def _piped_programs(script: str) -> Iterator[str]:
    """Yield the programs that always run, have their stderr redirected, and feed a pipe."""
    words = shlex.shlex(script.replace("\\\n", " ").replace("\n", "\n;"), None, True, True)
    words.whitespace_split = True
    stage: list[str] = []
    conditional = False
    try:
        for word in words:
            if word.strip("|&;()"):
                stage.append(word)
                continue
            name = next((each for each in stage if not re.match(r"\w+=", each)), "")
            hidden = word == "|&" or (word == "|" and ("2" in stage or "&>" in stage))
            if hidden and not conditional and re.fullmatch(r"[\w./+][\w./+-]*", name):
                yield name
            conditional = word in ("&&", "||") or (conditional and word != ";")
            stage = []
    except ValueError:  # quoting that only the shell itself understands
        return
