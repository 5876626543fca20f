"""Which versions of files may share a batch."""

import itertools
import random

import pytest

from graft.per_file.measurers.each.batching import Limits, divide
from graft.per_file.versions import FileVersion
from tests.support import seeds

PATHS = ["a", "A", "a/b", "A/b/c", "b", "c/d", "c/e", "\xe9", "e\u0301", "x\udce8", "x\udce9"]
ONE_NAME = {"A": "a", "A/b/c": "a/b/c", "e\u0301": "\xe9", "x\udce9": "x\udce8"}


def file(path, number, needs="-"):
    return FileVersion(path, f"{number:040x} 100644 {needs} ", str(number))


def test_the_kth_versions_share_a_batch():
    a0, a1, b2, a3, b4 = files = [file(path, at) for at, path in enumerate("aabab")]
    assert divide(files, Limits(), str, lambda _: 1) == [[a0, b2], [a1, b4], [a3]]


@pytest.mark.parametrize(
    "limits", [Limits(files=2), Limits(arguments=25), Limits(disk=20)], ids=Limits._fields
)
def test_limits(limits):
    files = [file(path, 0) for path in "abcde"]
    assert divide(files, limits, str, lambda _: 10) == [files[:2], files[2:4], files[4:]]


def test_a_file_beyond_the_limits_goes_alone():
    files = [file(path, 0) for path in "ab"]
    assert divide(files, Limits(disk=1), str, lambda _: 10) == [files[:1], files[1:]]


@pytest.mark.parametrize("seed", seeds(10))
def test_every_batch_can_lie_in_one_directory(seed):
    choose = random.Random(seed).choice
    files = [file(choose(PATHS), at, choose("mn")) for at in range(60)]
    batches = divide(files, Limits(), str, lambda _: 1)
    assert sorted(itertools.chain(*batches)) == sorted(files)
    assert (firsts := [int(batch[0].commit) for batch in batches]) == sorted(firsts)
    for batch in batches:
        assert len({each.version.split()[2] for each in batch}) == 1
        names = [ONE_NAME.get(each.path, each.path) + "/" for each in batch]
        assert not any(one.startswith(other) for one, other in itertools.permutations(names, 2))
