"""The matcher reuses what it found in the text before. Each line on its own is the oracle."""

import random
import re

import pytest

from graft.config import Query
from graft.query.per_file import matching

PATTERNS = ("ab", "^a", "b$", "^$", "$", "x*", r"\bb\b", r"\Aa+\z", "[^a]{2}")


@pytest.mark.parametrize("close_enough", [1, 4, 32])
def test_any_series_of_edits_gives_the_counts_of_a_fresh_search(monkeypatch, close_enough):
    monkeypatch.setattr(matching, "_CLOSE_ENOUGH", close_enough)
    chance, text = random.Random(close_enough), b""
    matcher = matching.Matcher(
        Query("q", {"match": ""}, match=tuple(zip(*[PATTERNS] * 2, strict=True)))
    )
    for _ in range(1500):
        start = chance.choice([0, len(text), chance.randint(0, len(text))])
        added = bytes(chance.choices(b"aab \n\n", k=chance.choice([0, 1, 3, close_enough])))
        text = (text[:start] + added + text[start + chance.randint(0, 3) :])[: 8 * close_enough + 9]
        lines = text.removesuffix(b"\n").split(b"\n") if text else []
        searches = {each: re.compile(each.replace(r"\z", r"\Z").encode()) for each in PATTERNS}
        expected = {name: sum(map(bool, map(it.search, lines))) for name, it in searches.items()}
        assert matcher.count(text) == expected, text
