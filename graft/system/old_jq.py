"""Rewrite a jq program so that libjq 1.7, which Debian 13 has, reads it as libjq 1.8 does.

Results are cached and shared between machines, so they must not depend on the library's version.
"""

import re

import jq

from graft.errors import GraftError

_NEEDS = "needs libjq 1.8 (the Python package jq 1.10), and this is libjq 1.7"

# The functions that 1.8 changed, then those that it added. One line keeps errors' line numbers.
_DEFINITIONS = r"""
    def _indices($x): indices($x);
    def indices($x): if [type, ($x | type)] == ["string", "string"]
        then explode | _indices($x | explode) else _indices($x) end;
    def index($x): indices($x)[0];
    def rindex($x): indices($x)[-1];
    def _tonumber: tonumber;
    def tonumber: if type == "string" and test("[\\s\\x00\\x{feff}]")
        then error("string (\(tojson)) cannot be parsed as a number") else _tonumber end;
    def last(f): reduce f as $x ([]; [$x]) | .[];
    def _ltrimstr($x): ltrimstr($x);
    def ltrimstr($x): startswith($x) as $_ | _ltrimstr($x);
    def _rtrimstr($x): rtrimstr($x);
    def rtrimstr($x): endswith($x) as $_ | _rtrimstr($x);
    def _limit($n; f): limit($n; f);
    def limit($n; f): if $n < 0 then error("the count of limit is negative") else _limit($n; f) end;

    def add(f): [f] | add;
    def skip($n; f): if $n < 0 then error("the count of skip is negative")
        else foreach f as $x (0; . + 1; select(. > $n) | $x) end;
    def toboolean: if IN(true, "true") then true elif IN(false, "false") then false
        else error("\(type) (\(tojson)) cannot be parsed as a boolean") end;
    def ltrim: sub("\\A\\s+"; "");
    def rtrim: sub("(?<!\\s)\\s+\\z"; "");
    def trim: ltrim | rtrim;
    def trimstr($x): ltrimstr($x) | rtrimstr($x);
""".replace("\n", " ")

_TOKEN = re.compile(r"#(?:\\\r\n|\\.|[^\n])*|[.$@]?[^\W\d]\w*|\|=|.", re.DOTALL)
_REST_OF_STRING = re.compile(r'(?:[^"\\]|\\[^(])*+(?:"|\\\()?')
_PATTERN_FOLLOWS = re.compile(r"\s*[$\[{#]")
_SEPARATORS = {"|", ",", ";", ":", "then", "elif", "else"}
_KEYWORD_CLOSERS = {"if": "end", "reduce": "as", "foreach": "as"}
_REGEX_ARGUMENT = re.compile(r'\b(?:match|capture|scan|g?sub)\s*\(\s*("(?:[^"\\]|\\[^(])*")')


def adapt(program: str) -> str:
    """Return the program for libjq 1.7. Raises GraftError if only 1.8 can run it correctly."""
    if re.search(r"@urid\b", program):
        raise GraftError(f"@urid {_NEEDS}")
    for literal in _REGEX_ARGUMENT.findall(program):
        if _may_skip_a_group_in_an_empty_match(literal):
            raise GraftError(
                f"{literal} has an optional group and can match the empty string, which {_NEEDS}"
            )
    return _DEFINITIONS + _parenthesise_bindings(program)


def _may_skip_a_group_in_an_empty_match(literal: str) -> bool:
    """libjq 1.7 gives "" for such a group, where 1.8 gives null."""
    probe = f"try (match({literal}).captures != []) catch false"
    optional = re.search(r"\)(?:[?*]|\{0?,)|\|", literal)
    return bool(optional) and any(jq.compile(probe).input_value(""))


def _parenthesise_bindings(program: str) -> str:
    """Turn `1 + 2 as $x | …` into `(1 + 2) as $x | …`. libjq 1.7 would bind only the 2."""
    output: list[str] = []
    # What has been opened and not closed, and where in `output` its current expression starts.
    levels = [("", 0)]
    at = 0
    while match := _TOKEN.match(program, at):
        token, at = match[0], match.end()
        if token[0] in "#\r":  # 1.8 also takes CRLF, and continues a comment after a backslash
            token = " " + "\n" * token.count("\n")
        opener, start = levels[-1]
        if token == "as" and _PATTERN_FOLLOWS.match(program, at):
            output.insert(start, "(")
            output.append(")")
        if token in (")", "]", "}"):
            while len(levels) > 1 and (opener := levels.pop()[0]) in _KEYWORD_CLOSERS:
                pass  # it was the key of an object, as in {if: 1}
        elif token == _KEYWORD_CLOSERS.get(opener):
            levels.pop()
        if token == '"' or (token, opener) == (")", "\\("):
            rest = _REST_OF_STRING.match(program, at)
            assert rest  # it can be empty
            token, at = token + rest[0], rest.end()
        output.append(token)
        if token in _SEPARATORS:
            levels[-1] = opener, len(output)
        elif token in ("(", "[", "{", *_KEYWORD_CLOSERS) or token.endswith("\\("):
            levels.append((token[-2:] if token.endswith("(") else token, len(output)))
    return "".join(output)
