"""Compile patterns in the style of .gitignore. This is the only importer of pathspec.

pathspec's regular expressions are edited here, which tests/git/test_patterns.py guards.
"""

import functools
import re

_AND_BELOW = "(?:/|$)"

_CLASSES = {
    "[:alnum:]": "a-zA-Z0-9",
    "[:alpha:]": "a-zA-Z",
    "[:blank:]": r" \t",
    "[:cntrl:]": r"\x00-\x1f\x7f",
    "[:digit:]": "0-9",
    "[:graph:]": "!-~",
    "[:lower:]": "a-z",
    "[:print:]": " -~",
    "[:punct:]": r"!-/:-@\[-`{-~",
    "[:space:]": r" \t\n\r",
    "[:upper:]": "A-Z",
    "[:xdigit:]": "0-9a-fA-F",
}
# In brackets: a class, or a character with the end of its range. The first may be a `]`.
_MEMBER = re.compile(r"(\[:\w*:\])|\\?+(.)(?:-(?!\])\\?+(.))?", re.DOTALL)
_BRACKETS = r"\[[!^]?+(?>\[:\w*:\]|\\.|.)(?:\[:\w*:\]|\\.|[^\]])*+\]"
_ANY_DEPTH = r"(?<![^/])\*\*+(?:/|\Z)"
_TOKEN = re.compile(rf"({_ANY_DEPTH})|({_BRACKETS})|\*+|\\.|.", re.DOTALL)


@functools.lru_cache(maxsize=4096)
def compile_pattern(pattern: str, below: bool) -> re.Pattern[str]:
    """Return a regular expression to `search` paths with. Raises ValueError for a bad pattern.

    With `below`, a pattern that matches a directory also matches everything in it.
    """
    import pathspec

    translate = _translate_before_1_0 if pathspec.__version__.startswith("0.") else _translate
    if (source := translate(pattern)) is None:
        raise ValueError("it can match nothing")
    try:
        return re.compile(source if below else source.replace(_AND_BELOW, "$"), re.DOTALL)
    except re.error as error:
        raise ValueError(error) from None


def _translate(pattern: str) -> str | None:
    from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

    source: str | None = GitIgnoreBasicPattern.pattern_to_regex(pattern)[0]
    return source


def _translate_before_1_0(pattern: str) -> str | None:
    """Translate with pathspec 0.12, and mend each case in which pathspec 1 differs."""
    from pathspec.patterns.gitwildmatch import GitWildMatchPattern

    if re.fullmatch(r"!?/\s*", pattern):
        return "."
    if re.fullmatch(r"!?(/?\*\*)(/\*\*)*/\s*", pattern):
        return "/"
    kept = re.sub(r"^\s+(?=\S)", r"\\\g<0>", pattern)  # it would strip leading white space
    source: str | None = GitWildMatchPattern.pattern_to_regex(kept)[0]
    if source is None:
        return None
    # `dir/*` matches what is in the directory, and nothing deeper.
    source = re.sub(r"(?<=\[\^/]\+)\(\?:\(\?P<ps_d>/\)\.\*\)\?\$$", "/?$", source)
    return source.replace("(?:(?P<ps_d>/).*)?$", _AND_BELOW)


def git_pattern(pattern: str) -> str:
    """Return a regular expression for the whole of a file's path. Raises ValueError for a bad one.

    This is for the patterns that git reads too, so it has to be exact. pathspec lacks
    `[[:space:]]`, which `git lfs track` writes, and lets `[!a]` match a slash.
    """
    parts = [] if "/" in pattern else ["(?:.*/)?"]
    for match in _TOKEN.finditer(pattern.removeprefix("/")):
        token, any_depth, brackets = match[0], match[1], match[2]
        if any_depth:
            parts.append("(?:.*/)?" if token.endswith("/") else ".*")
        elif brackets:
            parts.append(_one_of(brackets[1:-1]))
        elif token.startswith("*"):
            parts.append("[^/]*")
        elif token in ("[", "\\"):
            raise ValueError("it is unfinished")
        else:
            parts.append("[^/]" if token == "?" else re.escape(token[-1]))
    return "".join(parts)


def bytewise(raw: bytes) -> str:
    """Return text with one character for each byte, since that is what git's `?` matches."""
    return raw.decode("ascii", "surrogateescape")


def _one_of(members: str) -> str:
    """Translate what stands between brackets."""
    negated = members.startswith(("!", "^"))
    found = "^" if negated else ""
    for name, first, last in _MEMBER.findall(members[1:] if negated else members):
        if name and name not in _CLASSES:
            raise ValueError(f"there is no class {name}")
        found += _CLASSES[name] if name else re.escape(first)
        if last > first:
            found += f"-{re.escape(last)}"
    return f"(?!/)[{found}]"
