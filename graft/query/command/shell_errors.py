"""Notice a program that could not be started, although the command as a whole succeeded.

A pipeline's exit status is that of its last stage, so `mylint | wc -l` prints 0 and succeeds when
mylint is not installed. Only the complaint on stderr tells that from a count of 0.
"""

import os
import re
from collections.abc import Callable, Iterator

from graft.system import process

_LONGEST_LINE = 4096
_SHELLS = r"(?<!\w)(?:[bd]?a|[kz]|mk)?sh"
_LAUNCHERS = r"(?:\S*/)?(?:env|xargs|timeout|nice|nohup|stdbuf|find)"
_CANNOT_START = (
    r"(?:command )?not found|Permission denied|Exec format error|Text file busy"
    r"|.*bad interpreter.*|cannot execute.*|Argument list too long"
)
# The patterns stay text until a run needs them, since hits import this module too.
_COMPLAINTS = (
    # dash and bash, also when they run a script: "NAME: 3: x: not found"
    rf"(?:(?:{_SHELLS}|/[^\s/]+): (?:line )?\d+|{_SHELLS}): "
    r"(?:exec: |eval: )?(?P<name>(?:(?!: ).)+): "
    rf"(?:{_CANNOT_START}|(?P<absent>No such file or directory))$"
    # zsh: "zsh:3: command not found: x". Its builtins write "zsh:cd:3: ..." instead.
    r"|(?<!\S)[^\s:]+:\d+: (?:(?:command not found|exec format error|\S+: bad interpreter): "
    r"|(?:no such file or directory|permission denied): (?P<zsh_name>.+))"
    r"|fish: Unknown command"
    rf"|(?<!\S){_LAUNCHERS}: (?:failed to run command )?(?P<launched>(?:(?!: ).)+): "
    r"(?:No such file or directory|Permission denied)$"
)
_CLUES = (
    b"not found|ermission denied|o such file|format error|bad interpreter|cannot execute"
    b"|file busy|list too long|Unknown command"
).split(b"|")
_HIDES_STDERR = "2>", "&>", "|&"
# After these, the first word of a stage cannot be looked up as it stands.
_TOO_CLEVER = r"PATH|\(\s*\)|<<|(?:^|[;&|({\n]|\bdo)\s*(?:\.|source|function|eval|if|case|alias)\s"
_TOKEN = r"""(?x)\#.*
    | (?P<redirection>(?:\d|&)?[<>]+&?\s*[^\s|&;()]*)
    | (?P<operator>\|\||&&|\|&|[|&;()\n])
    | (?P<word>(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|`[^`]*`|[^\s|&;()<>])+)"""

# Runs a script with the query's shell, in its directory and environment.
RunScript = Callable[[str], process.Completed]


class Watcher:
    """Reads a command's stderr as it arrives, since only its end is kept."""

    def __init__(self, script: str, shell: str) -> None:
        self._script, self._shell, self._rest = script, os.fsencode(shell), b""
        self._complaint: str | None = None
        self._from_shell: list[bytes] = []  # other lines that the shell itself wrote

    def feed(self, chunk: bytes) -> None:
        lines, _, rest = (self._rest + chunk).rpartition(b"\n")
        self._rest = rest[-_LONGEST_LINE:]
        if self._complaint or not (_is_suspect(lines) or self._shell + b": " in lines):
            return
        for line in lines.split(b"\n"):
            line = line[-_LONGEST_LINE:].rstrip()
            if _is_suspect(line) and self._is_complaint(text := os.fsdecode(line)):
                self._complaint = text
                return
            if line.startswith(self._shell + b": ") and len(self._from_shell) < 100:
                self._from_shell.append(line)

    def complaint(self, run: RunScript, env: dict[str, str]) -> str | None:
        """Return the shell's message about a program that did not start, if there was one."""
        self.feed(b"\n")
        return self._complaint or self._translated(run, env) or self._redirected(run)

    def _is_complaint(self, line: str) -> bool:
        if not (match := re.search(_COMPLAINTS, line[-500:])):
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
        for name, hides_stderr in piped_programs(self._script):
            if hides_stderr and run(f"command -v {name}").status:
                return f"{name}: not found"
        return None


def _is_suspect(text: bytes) -> bool:
    """Return whether `_COMPLAINTS` might match, which is much quicker to find out."""
    return any(clue in text for clue in _CLUES)


def piped_programs(script: str) -> Iterator[tuple[str, bool]]:
    """Yield each program that surely runs and feeds a pipe, and whether it hides its stderr."""
    if "|" not in script or re.search(_TOO_CLEVER, script):
        return
    words: list[str] = []
    outer: list[list[str]] = []  # the stages that enclose this one with parentheses
    hides_stderr = conditional = False
    for token in re.finditer(_TOKEN, script.replace("\\\n", " ")):
        hides_stderr |= token[0].startswith(_HIDES_STDERR)
        if token["word"] and (words or not re.match(r"\w+=", token[0])):
            words.append(token[0])
        elif token[0] == "(":
            outer.append([*words, "(...)"])
            words = []
        elif token["operator"]:
            name = "".join(words[1:2] if words[:1] == ["xargs"] else words[:1])
            plain = re.fullmatch(r"[\w+][\w.+-]*" if "cd " in script else r"[\w./+][\w./+-]*", name)
            if plain and token[0] in ("|", "|&") and not conditional:
                yield name, hides_stderr
            if token[0] in ("&&", "||"):
                conditional |= name != "cd"
            elif token[0] in ";\n" and words and not outer and "{" not in script:
                conditional = False
            words, hides_stderr = outer.pop() if token[0] == ")" and outer else [], False
