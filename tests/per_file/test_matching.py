"""The shortcuts of `match`. Each line on its own, searched by `re`, is the oracle."""

import random
import re

import pytest

from graft.per_file.measurers.match import Pattern, differing_lines

PATTERNS = ("ab", "^a", "b$", "^$", "$", "x*", r"\bb\b", r"\Aa+\z", "[^a]{2}", r"a\sb", "(?i)B|c")


def oracle(pattern, text):
    lines = text.removesuffix(b"\n").split(b"\n") if text else []
    return sum(map(bool, map(re.compile(pattern.replace(r"\z", r"\Z").encode()).search, lines)))


def text_of(chance, size):
    return bytes(chance.choices(b"aab \n\n", k=size))


@pytest.mark.parametrize("pattern", [*PATTERNS, r"[ab]\w{0,40}"])
def test_texts_with_few_and_with_many_matching_lines(pattern):
    chance, compiled = random.Random(0), Pattern(pattern, "graft.yaml:1")
    for size in [*range(12), *chance.sample(range(6000), 30)]:
        text = text_of(chance, size)
        assert compiled.count(text) == oracle(pattern, text), text


def test_a_quotation_that_is_never_closed():
    assert Pattern(r"\Qa)", "graft.yaml:1").count(b"a)\nb\n" * 200) == 200


def test_the_differing_lines_account_for_the_whole_change():
    chance, spared = random.Random(0), 0
    old = text_of(chance, 1500)
    for _ in range(300):
        start = chance.choice([0, len(old), chance.randint(0, len(old))])
        new = (
            old[:start]
            + text_of(chance, chance.randint(0, 3))
            + old[start + chance.randint(0, 3) :]
        )
        removed, added = differing_lines(old, new)
        for pattern in ("$", "ab", "^$"):
            change = oracle(pattern, added) - oracle(pattern, removed)
            assert change == oracle(pattern, new) - oracle(pattern, old)
        spared, old = spared + len(new) - len(added), new
    assert spared > 300 * 700
