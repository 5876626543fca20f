"""Pick out the programs, paths, variables and uses of git that a query's commands name.

In doubt, a word counts: one too many can cost a run, but one too few gives a stale answer.
"""

import contextlib
import itertools
import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from graft.config import Query
from graft.fastpath import dependencies
from graft.query.outside import shell_words
from graft.query.outside.shell_words import UNKNOWN, SimpleCommand, Word

_KEYWORDS = {"!", "{", "}", "do", "done", "elif", "else", "fi", "if", "then", "until", "while"}
_DECLARATIONS = {"declare", "export", "local", "readonly"}
_SHELLS = {"ash", "bash", "dash", "ksh", "sh", "zsh"}
# These write nothing, so a file that they are given at the start of a command is no output.
_READERS = r"\[|cat|cut|echo|grep|head|jq|read|set|sleep|tail|test|wc"
# POSIX's utilities and their usual companions, as patterns. These start another program:
_WRAPPERS = "command|env|eval|exec|find|for|nice|nohup|sh|stdbuf|time|timeout|trap|type|which|xargs"
_UTILITIES = (
    r":|\[\[?|alias|ar|awk|basename|bc|break|case|cat|chgrp|chmod|chown|cksum|cmp|comm|continue|cp"
    "|csplit|cut|date|dd|df|diff|dirname|du|echo|ed|[ef]?grep|esac|exit|expand|expr|false|file|fold"
    "|getconf|getopts|head|iconv|id|join|kill|ln|locale|ls|m4|make|mkdir|mkfifo|mktemp|mv|nl|nm|od"
    "|paste|patch|pr|printenv|printf|ps|pwd|read|readlink|realpath|return|rm|rmdir|sed|seq|set"
    "|shift|sleep|sort|split|stat|strings|stty|tac|tail|tee|test|touch|tr|true|tsort|tty|ulimit"
    "|umask|uname|unexpand|uniq|unset|wait|wc|yes"
)
_TAKE_SCRIPTS = {*_SHELLS, "env", "eval", "hyperfine", "parallel", "trap"}
# Variables that only say where things are, and graft's own. The programs stand for PATH.
_NO_INPUTS = {
    *("HOME", "OLDPWD", "PATH", "PWD", "SHLVL", "TEMP", "TMP", "TMPDIR", "_"),
    *("GRAFT_CACHE_DIR", "GRAFT_CALLERS", "GRAFT_COMMIT", "GRAFT_NO_RECEIPT", "GRAFT_OUTPUT"),
    *("GRAFT_QUERY", "GRAFT_ROOT"),
}
# Other languages' ways to read one, such as os.environ["X"], process.env.X and `printenv X`.
_READS_VARIABLE = r"""(?i)(?:\benv|environ|getenv)(?:\.get|\.fetch|::var)?[.\[({\\'"]+(\w+)"""
_LEAVES_OUT = r"-[\w-]*(?:exclude|ignore|omit|skip)|-(?:name|path)$"  # as of `node_modules`
_BETWEEN_PATHS = r"""[\s'"=:,;()\[\]{}<>@]+"""


class Program(NamedTuple):
    name: str  # or its path
    search_path: str


class Path(NamedTuple):
    """A word that may be a path. A relative one starts at the root of the measured tree."""

    text: str
    is_glob: bool = False
    may_be_directory: bool = True  # a mere part of a word, as of a quoted script, is taken for none


class Named:
    """`root` is $GRAFT_ROOT, and `start` is where the commands start in the measured tree."""

    def __init__(
        self,
        query: Query,
        scripts: list[str],
        root: str,
        start: str,
        given: Mapping[str, str | None],
    ) -> None:
        self.variables: dict[str, str | None] = {}  # with their values
        self.programs: dict[Program, None] = {}
        self.paths: dict[Path, None] = {}
        self.git_commands: list[list[str]] = []  # the arguments of each
        self.directories = [start]  # with all that `cd` leads to
        self._given, self._own = given, dict(query.env)
        # What the commands leave in $GRAFT_OUTPUT is no input, and nothing lies below /dev/null.
        self._values = self._own | {"GRAFT_ROOT": root, "GRAFT_OUTPUT": os.devnull, "PWD": "."}
        self._values |= {"GRAFT_QUERY": query.name, "GRAFT_COMMIT": UNKNOWN}
        self._may_have_written = False
        self._named_early: set[str] = set()  # paths, before any program that might write them
        self._written: set[str] = set()  # by redirections
        with contextlib.suppress(RecursionError):  # such as of a variable that evaluates itself
            self._read_query(query, scripts)

    @property
    def search_path(self) -> str:
        return self._value_of("PATH")

    def is_only_read(self, path: Path) -> bool:
        """Return whether the commands surely do not write a file before they read it."""
        return path.text in self._named_early - self._written

    def _read_query(self, query: Query, scripts: list[str]) -> None:
        for name, value in query.env:
            if name not in _NO_INPUTS:
                self._add_paths(Word(value))
                if not re.fullmatch(f"{_UTILITIES}|{_WRAPPERS}|git", first := value.split(" ")[0]):
                    self._add_program(first)
                for entry in value.split(":") if name.endswith("PATH") else ():
                    self._add_paths(Word(entry))
        shell = list(map(Word, query.shell))
        is_shell = os.path.basename(query.shell[0]) in {*_SHELLS, "env", "fish"}
        self._add_command(SimpleCommand(shell, [], []))
        self._may_have_written = not is_shell
        for name in re.findall(_READS_VARIABLE, "\n".join([*scripts, query.jq or ""])):
            self._value_of(name)
        for script in scripts:
            if is_shell:
                shell_words.read(script, self._value_of, self._add_command)
            else:
                self._add_paths(Word(script))

    def _value_of(self, name: str) -> str:
        if not name.isidentifier():  # an argument, or a special parameter
            return UNKNOWN
        outer = self._given.get(name, dependencies.getenv(name))
        if name not in _NO_INPUTS and name not in self._own:
            self.variables[name] = outer
        return self._values.get(name, outer or "")

    def _add_command(self, command: SimpleCommand) -> None:
        words, assigned = list(command.words), {}
        for word in command.inputs:
            self._add_paths(word)
        for word in command.outputs:
            self._written.update(self._from_each_directory(_from_here(word.text)))
        while words and (words[0].text in _KEYWORDS | _DECLARATIONS or _assignment(words[0])):
            if found := _assignment(word := words.pop(0)):
                assigned[found[1]] = found[2]
                if found[1] not in _NO_INPUTS:
                    self._add_paths(word)
        before = self._values
        self._values = before | assigned
        if not words:
            return
        name = os.path.basename(words[0].text)
        if name in ("cd", "pushd"):
            self._add_directory(words[-1].text)
        elif words[0].text in (".", "source"):
            self._add_sourced(words[1:])
        else:
            self._may_have_written |= not re.fullmatch(_READERS, name)
            self._add_call(_without_pattern(words))
            if name == "for" and len(words) > 1:
                self._values[words[1].text] = UNKNOWN
        if assigned:  # they were for this command alone
            self._values = before

    def _add_call(self, words: list[Word]) -> None:
        """Add a program and its arguments. One that graft does not know may start any of them."""
        for before, word in itertools.pairwise(words):
            option = word.text if word.text.startswith("-") else before.text
            self._add_paths(word, may_be_directory=not re.match(_LEAVES_OUT, option))
        takes_script = False
        for at, word in enumerate(words):
            name, arguments = _utility_name(word.text), [each.text for each in words[at + 1 :]]
            if takes_script and re.search(r"[\s$]", word.text):
                shell_words.read(word.text, self._value_of, self._add_command)
            elif name == "git":
                self.git_commands.append(arguments)
                return
            elif re.fullmatch(_UTILITIES, name):
                for variable in arguments if name == "printenv" else ():
                    self._value_of(variable)
                if words[0].text not in ("find", "for"):  # which may go on with another program
                    return
            elif not re.fullmatch(_WRAPPERS, name) and (at == 0 or not word.is_glob):
                self._add_program(_from_here(word.text))
            takes_script |= os.path.basename(word.text) in _TAKE_SCRIPTS

    def _add_program(self, name: str) -> None:
        if re.fullmatch(r"[^-=\s\0][^=\n\0]*", name) and name not in (".", ".."):
            self.programs[Program(name, self.search_path)] = None

    def _add_directory(self, path: str) -> None:
        path = _from_here(path)
        if UNKNOWN not in path:
            self.directories.append(os.path.normpath(os.path.join(self.directories[-1], path)))

    def _add_sourced(self, words: list[Word]) -> None:
        for word in words:
            self._add_paths(word)
            directory, name = os.path.split(_from_here(word.text))
            if name == "activate":  # of a virtual environment
                self._values["PATH"] = f"{directory}:{self.search_path}"

    def _add_paths(self, word: Word, may_be_directory: bool = True) -> None:
        """Add a word, the value of an option in it, and each part that a script might open."""
        text = _from_here(word.text)
        if re.fullmatch(rf"[^\s{UNKNOWN}]*/\S*{UNKNOWN}\S*", text):  # as in `out/$(uname).json`
            self._add_paths(Word(text.replace(UNKNOWN, "*"), is_glob=True), may_be_directory=False)
        whole = {text, re.sub(r"^(?:-\w(?=[/.])|[\w-]+=)", "", text)}
        parts = set(re.split(_BETWEEN_PATHS, text)) - whole
        for each in sorted(whole | parts):
            if each and len(each) < 1000 and not re.search("[\0\n]", each):
                for joined in self._from_each_directory(each):
                    is_whole = each in whole
                    path = Path(joined, is_whole and word.is_glob, is_whole and may_be_directory)
                    if path not in self.paths and not self._may_have_written:
                        self._named_early.add(joined)
                    self.paths[path] = None

    def _from_each_directory(self, path: str) -> list[str]:
        return [os.path.normpath(os.path.join(each, path)) for each in self.directories]


def _assignment(word: Word) -> re.Match[str] | None:
    return re.fullmatch(r"([A-Za-z_]\w*)=(.*)", word.text, re.DOTALL)


def _without_pattern(words: list[Word]) -> list[Word]:
    """Leave out what a plain `grep` or `git grep` searches for, which names no file and no ref."""
    line = "".join(f"{word.text}\n" for word in words)
    if before := re.match(r"(?:git\n)?[ef]?grep\n(?:-[^\Wef]+\n)*(?!-)", line):
        at = before[0].count("\n")
        return words[:at] + words[at + 1 :]
    return words


def _utility_name(word: str) -> str:
    """Return `cat` for `/bin/cat` too, but not for a script that happens to be called so."""
    return re.sub("^(?:/usr)?/bin/", "", word)


def _from_here(path: str) -> str:
    """Take a path below a directory that a command printed, as in `$(pwd)/x`, as relative."""
    return path.replace(f"{UNKNOWN}/", "./")
