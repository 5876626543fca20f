"""Compile gitignore patterns, for ignore files and for `cache.inputs`."""

import functools
import re


@functools.lru_cache(maxsize=4096)
def compile_pattern(pattern: str, below: bool) -> re.Pattern[str]:
    """Return a regular expression to `search` paths with. Raises ValueError for a bad pattern.

    With `below`, a pattern that matches a directory also matches everything in it.
    """
    from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

    source, _ = GitIgnoreBasicPattern.pattern_to_regex(pattern)
    if source is None:
        raise ValueError("it can match nothing")
    try:
        # pathspec has no option for this. tests/git/test_workarounds.py guards the replacement.
        return re.compile(source if below else source.replace("(?:/|$)", "$"), re.DOTALL)
    except re.error as error:
        raise ValueError(error) from None
