"""Split a shell script into its simple commands, and expand their words as far as is known.

This runs nothing and checks no syntax. Text that it does not understand still comes out as words.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

UNKNOWN = "\0"  # stands in a word for what only a run could tell, such as a command's output

# The patterns stay text until they are needed, since every hit without a receipt imports this.
_BLANKS = r"(?:[ \t\r]|\\\n)+|#.*"
_REDIRECTION = r"\d*(<<<|<<-?|<[&>]?|&?>[>&|]?)[ \t]*"
_OPERATORS = "\n;&|()"
_WORD_ENDS = f"{_OPERATORS} \t\r<>"
_PARAMETER = r"\$(?:(?P<bare>[A-Za-z_]\w*|[\d@*#?$!-])|\{[#!]?(?P<name>\w+|.)(?P<form>:?[-=])?)"


class Word(NamedTuple):
    text: str  # without its quotes
    is_glob: bool = False  # it has a wildcard outside quotes


class SimpleCommand(NamedTuple):
    words: list[Word]  # with the keywords and assignments before the program
    inputs: list[Word]  # of `<`, `<<<` and `<<`
    outputs: list[Word]  # of `>` and `>>`


def read(
    script: str, value_of: Callable[[str], str], on_command: Callable[[SimpleCommand], None]
) -> None:
    """Pass on each simple command, those in substitutions before the one that holds them.

    `value_of` is asked for every variable that the script expands.
    """
    _Reader(script, value_of, on_command).commands()


class _Reader:
    def __init__(
        self, text: str, value_of: Callable[[str], str], on_command: Callable[[SimpleCommand], None]
    ) -> None:
        self._text, self._value_of, self._on_command = text, value_of, on_command
        self._at = 0

    def commands(self, in_parentheses: bool = False) -> None:
        command, documents, depth = SimpleCommand([], [], []), [], 0
        while character := self._next():
            if self._take(_BLANKS):
                continue
            if redirection := self._take(_REDIRECTION):
                start, targets = self._at, self._words()
                if redirection[1] in ("<<", "<<-"):
                    documents.append(self._text[start : self._at])
                else:
                    is_input = redirection[1].startswith("<")
                    (command.inputs if is_input else command.outputs).extend(targets)
            elif character not in _OPERATORS:
                command.words.extend(self._words())
            else:
                self._at += 1
                while character == "\n" and documents:
                    command.inputs.append(self._here_document(documents.pop(0)))
                self._on_command(command)
                command = SimpleCommand([], [], [])
                depth += {"(": 1, ")": -1}.get(character, 0)
                if in_parentheses and depth < 0:
                    return
        self._on_command(command)

    def _words(self) -> list[Word]:
        """Read one word. A variable outside quotes may make several of it, or none."""
        is_assignment = bool(re.match(r"\w+=", self._text[self._at : self._at + 200]))
        texts, is_glob = [""], False
        while (character := self._next()) and character not in _WORD_ENDS:
            if quoted := self._take(r"'([^']*)'?|\\\n|\\(.?)"):
                texts[-1] += quoted[1] or quoted[2] or ""
            elif self._take('"'):
                texts[-1] += self._expanded_until('"')
            elif character in "$`":
                value = self._expansion()
                first, *more = [value] if is_assignment else re.split(r"\s+", value)
                texts[-1:] = [texts[-1] + first, *more]
                is_glob |= bool(re.search(r"[*?\[]", value))
            elif texts[-1][-1:] in ("", "=", ":") and self._take(r"~(?![\w+-])"):
                texts[-1] += self._value_of("HOME")
            else:
                self._at += 1
                texts[-1] += character
                is_glob |= character in "*?["
        return [Word(text, is_glob) for text in texts if text]

    def _expanded_until(self, closer: str) -> str:
        """Read on as between double quotes, up to and with a closing character or else the end."""
        text = ""
        while (character := self._next()) and character != closer:
            if escaped := self._take(r'\\(?:\n|([$`"\\]))'):
                text += escaped[1] or ""
            elif character in "$`":
                text += self._expansion()
            else:
                self._at += 1
                text += character
        self._at += 1
        return text

    def _expansion(self) -> str:
        if arithmetic := self._take(r"\$\(\((?:[^()]|\([^()]*\))*\)\)"):
            for name in re.findall(r"[A-Za-z_]\w*", arithmetic[0]):
                self._value_of(name)
            for inner in re.findall(r"\$\(([^()]*)\)", arithmetic[0]):
                read(inner, self._value_of, self._on_command)
        elif self._take(r"\$\("):
            self.commands(in_parentheses=True)
        elif backquoted := self._take(r"(?s)`((?:\\.|[^`\\])*)`?"):
            read(backquoted[1], self._value_of, self._on_command)
        elif parameter := self._take(_PARAMETER):
            value = self._value_of(parameter["bare"] or parameter["name"])
            rest = "" if parameter["bare"] else self._expanded_until("}")
            if parameter["form"]:  # it has a default
                return value or rest.strip("\"'")
            return UNKNOWN if rest else value
        else:
            self._at += 1
            return "$"
        return UNKNOWN

    def _here_document(self, delimiter: str) -> Word:
        plain = re.sub(r"""["'\\]""", "", delimiter)
        found = self._take(rf"(?ms)(.*?)(?:^\t*{re.escape(plain)}$|\Z)")
        body = found[1] if found else ""
        if plain != delimiter:  # a quoted delimiter turns expansion off
            return Word(body)
        return Word(_Reader(body, self._value_of, self._on_command)._expanded_until(""))

    def _next(self) -> str:
        return self._text[self._at : self._at + 1]

    def _take(self, pattern: str) -> re.Match[str] | None:
        if found := re.compile(pattern).match(self._text, self._at):
            self._at = found.end()
        return found
