"""Tell the code in a file from its comments and layout, and find where its statements start.

This goes by Pygments' tokens and by brackets, so that one reading serves every language.
"""

import bisect
import functools
import itertools
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from pygments import lexers, token
from pygments.lexer import Lexer

from graft.git.patch import Hunk

_STRING_PIECE = re.compile(r".*\n|.+")
_CODE_PIECE = re.compile(r"\n|[^\S\n]+|[][(){},;]|[^][(){},;\s]+")
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")
_BEFORE_A_LITERAL = ("=", "(", "[", "]", ",", ":", "?", "<", "|", "&", "return", "default")
_LEAVES_OPEN = re.compile(r"[-+*/%&|^=,.<]|&&|\|\||\?\?|[-+*/|&=!:]=+|=>")  # at a line's end
_CARRIES_ON = re.compile(r"[-+/%&|?:.{>]|&&|\|\||\?[.?]|[=!]==?")  # at a line's start
_BINDS_TIGHTLY = re.compile(r"[-+*/%&^!~.]+|<<|>>|not|and")  # so parentheses beside it matter
_DECLARATION = re.compile(
    r"(export |declare |pub |public )*"
    r"((import|package|use|using|interface|type|declare) [\w\"{*]|import \(|from .* import )"
    r"|export (\*|\{)|(const|let|var) [^=]*= require \( [^()]*\)$"
)
# In these, coverage tools measure nothing but the bodies of functions.
_COMPILED = ("C", "C++", "C#", "Go", "Java", "Objective-C", "Rust")
# A function whose body does not plainly follow its parameters, as in `func F() interface{} {`.
_OTHER_FUNCTION = re.compile(r"\b(fn|func) \w(\[[^][]*\]|[^;{}[])*\{|=>")
_REACH = 50  # how many hunks a diff may have cut one reformatted stretch into


class _Token(NamedTuple):
    line: int
    text: str  # for any part of a string, a quote
    column: int = 0
    is_name: bool = False
    string: str = ""  # that part, with one kind of quote


class _Bracket(NamedTuple):
    start: int  # the first line of the statement that opened it
    holds_statements: bool


class SourceCode:
    """Lines count from 1."""

    def __init__(self, path: str, content: bytes) -> None:
        lexer = _lexer(posixpath.splitext(path)[1])
        self._language = lexer.name
        self._tokens = list(_tokens(lexer, content.decode("utf-8-sig", "surrogateescape")))
        self.starts: dict[int, int] = {}  # for each line with code, the first of its statement
        self._outermost: dict[int, list[_Token]] = defaultdict(list)  # those statements, by line
        self._with_functions: set[int] = set()  # the ones among them that hold a function's body
        self._find_statements()

    def _find_statements(self) -> None:
        brackets: list[_Bracket] = []
        start = outermost = 0
        after_parameters = False
        for before, this in itertools.pairwise([_Token(0, ""), *self._tokens]):
            in_block = not brackets or brackets[-1].holds_statements
            if this.line > before.line and in_block and not (start and self._joins(before, this)):
                start, after_parameters = this.line, False
                outermost = outermost if brackets else start
            if this.text in _OPENING:
                is_block = this.text == "{" and before.text not in _BEFORE_A_LITERAL
                brackets.append(_Bracket(start, is_block and self._language != "Python"))
                if is_block and after_parameters:
                    self._with_functions.add(outermost)
            elif this.text in _CLOSING and brackets:
                start = brackets.pop().start
            if this.text in (")", "=", ";", "class", "enum", "interface", "struct"):
                after_parameters = this.text == ")"
            if not this.string.isspace():
                self.starts.setdefault(this.line, start)
            self._outermost[outermost].append(this)

    def _joins(self, before: _Token, after: _Token) -> bool:
        """Return whether a statement goes on from the end of one line to the start of the next."""
        if before.string.endswith("\n") or before.text == "\\":
            return True
        by_operator = _LEAVES_OPEN.fullmatch(before.text) or _CARRIES_ON.fullmatch(after.text)
        return bool(by_operator) and self._language != "Python"

    @functools.cached_property
    def wordless(self) -> set[int]:
        """The lines that only close what others opened."""
        closing = (*_CLOSING, ",", ";", ":")
        return self.starts.keys() - {it.line for it in self._tokens if it.text not in closing}

    @functools.cached_property
    def declarations(self) -> set[int]:
        """The lines of the file's imports and types, which no test can be asked to run."""
        lines = set()
        for start, tokens in self._outermost.items():
            words = " ".join(each.text for each in tokens[:100] if each.text != ";")
            is_indented = tokens[0].column > 0  # in Python, it then belongs to a block
            if not is_indented and start not in self._with_functions and _DECLARATION.match(words):
                lines |= {each.line for each in tokens}
        return lines

    @property
    def has_nothing_to_run(self) -> bool:
        if self._language not in _COMPILED or self._with_functions:
            return False
        words = " ".join(each.text for each in self._tokens)
        return not _OTHER_FUNCTION.search(words)

    def without_layout(self, cuts: list[int]) -> list[str]:
        """Return what no formatter would change, from each of the lines `cuts` to the next."""
        parts: list[list[str]] = [[] for _ in range(len(cuts) + 1)]
        needed: list[bool] = []  # for each open parenthesis, whether it has a meaning
        indents = [0]
        padded = [_Token(0, ""), *self._tokens, _Token(0, "")]
        for before, this, after in zip(padded, padded[1:], padded[2:], strict=False):
            part = parts[bisect.bisect(cuts, this.line)]
            if self._language == "Python" and before.line < this.line == self.starts.get(this.line):
                indents = [*(each for each in indents if each < this.column), this.column]
                part.append("\t" * len(indents))
            if this.text == "(":
                follows_value = before.is_name or before.text in (")", "]")
                needed.append(follows_value or bool(_BINDS_TIGHTLY.fullmatch(before.text)))
                matters = needed[-1]
            elif this.text == ")" and needed:
                matters = needed.pop() or bool(_BINDS_TIGHTLY.fullmatch(after.text))
            else:
                is_last_comma = this.text == "," and after.text in (*_CLOSING, ">")
                is_first_bar = this.text == "|" and before.text in ("=", ":", "(", "<")
                matters = not (this.text in (";", "\\") or is_last_comma or is_first_bar)
            is_key = this.string and before.text in ("{", ",") and after.text == ":"
            if is_key and self._language != "Python":
                part.append(this.string.strip('"'))
            elif matters:
                part.append(this.string or this.text)
        return ["".join(part) for part in parts[1:]]


def changed_lines(old: SourceCode, new: SourceCode, hunks: list[Hunk]) -> set[int]:
    """Return the lines with code that hunks add, unless they change only comments and layout."""
    was = old.without_layout([hunk.old.start for hunk in hunks])
    now = new.without_layout([hunk.new.start for hunk in hunks])
    growth = [len(after) - len(before) for before, after in zip(was, now, strict=True)]
    changed: set[int] = set()
    at = 0
    while at < len(hunks):
        # A diff cuts a reformatted stretch wherever a line happens to stay, such as a bracket.
        balances = itertools.accumulate(growth[at : at + _REACH])
        end = next((end for end, balance in enumerate(balances, at + 1) if not balance), at + 1)
        if "".join(was[at:end]) == "".join(now[at:end]):
            at = end
        else:
            changed.update(hunks[at].new)
            at += 1
    return changed & new.starts.keys()


@functools.cache
def _lexer(extension: str) -> Lexer:
    # Pygments' lexers for these are missing in some versions, or meant for templates.
    is_script = extension in (".cjs", ".cts", ".jsx", ".mts", ".svelte", ".tsx", ".vue")
    found = lexers.find_lexer_class_for_filename("a.ts" if is_script else f"a{extension}")
    return found() if found else lexers.get_lexer_by_name("text")


def _tokens(lexer: Lexer, text: str) -> Iterator[_Token]:
    """Yield the code, cut at the ends of lines. Brackets and commas are tokens of their own."""
    line, column, previous = 1, 0, ""
    for _, kind, value in lexer.get_tokens_unprocessed(text.replace("\r\n", "\n") + "\n"):
        # Pygments takes any long string at the start of a line for documentation.
        is_value = value.startswith(("'", '"')) and previous in ("(", "[", ",", "\\")
        is_comment = kind in token.Comment or (kind in token.String.Doc and not is_value)
        is_string = kind in token.String
        for piece in (_STRING_PIECE if is_string else _CODE_PIECE).findall(value):
            if not is_comment and (is_string or not piece.isspace()):
                previous = '"' if is_string else piece
                string = re.sub(r"""\\?['"]""", '"', piece) if is_string else ""
                yield _Token(line, previous, column, kind in token.Name, string)
            line, column = (line + 1, 0) if piece.endswith("\n") else (line, column + len(piece))
