"""Patterns match the same paths with every supported version of pathspec."""

import pytest

from graft.git.patterns import compile_pattern

PATHS = ["a", "b", " a", "a/b", "b/a", "a/b/c", "b/a/c"]


@pytest.mark.parametrize(
    ("pattern", "itself", "below"),
    [
        ("a", "a,b/a", "a/b,a/b/c,b/a/c"),
        ("!a", "a,b/a", "a/b,a/b/c,b/a/c"),
        ("/a", "a", "a/b,a/b/c"),
        ("/[ab]", "a,b", "a/b,b/a,a/b/c,b/a/c"),
        ("**/a", "a,b/a", "a/b,a/b/c,b/a/c"),
        (" a", " a", ""),
        ("a/", "a/b,a/b/c,b/a/c", ""),
        ("a/*", "a/b", ""),
        ("a/**", "a/b,a/b/c", ""),
        ("a/**/b", "a/b", "a/b/c"),
        ("/*", "a,b, a", ""),
        ("*", ",".join(PATHS), ""),
        ("/", ",".join(PATHS), ""),
        ("/**/", "a/b,b/a,a/b/c,b/a/c", ""),
    ],
)
def test_what_a_pattern_matches_itself_and_below_a_directory(pattern, itself, below):
    def matched(below):
        return set(filter(compile_pattern(pattern, below).search, PATHS))

    assert matched(False) == set(itself.split(","))
    assert matched(True) - matched(False) == set(below.split(",")) - {""}


@pytest.mark.parametrize("pattern", ["", " ", "# comment", "!", "a\\", "[z-a]"])
def test_a_pattern_that_can_match_nothing_is_refused(pattern):
    with pytest.raises(ValueError):
        compile_pattern(pattern, below=True)
