"""Compile gitignore patterns. This is the only importer of pathspec.

pathspec's regular expressions are edited here, which tests/git/test_patterns.py guards.
"""

import functools
import re

_AND_BELOW = "(?:/|$)"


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
