"""Pick files from around the history, to learn whether a failing command works on anything."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import TypeVar

from graft.errors import RepositoryError
from graft.git import commits
from graft.git.repository import Repository
from graft.query.per_file.versions import File, Versions

T = TypeVar("T")

_COMMITS, _FILES_OF_EACH = 8, 16


def spread(items: Sequence[T], count: int) -> list[T]:
    """Return up to `count` items at even distances, with the first and the last."""
    if len(items) <= count:
        return list(items)
    return [items[at * (len(items) - 1) // (count - 1)] for at in range(count)]


def controls(repository: Repository, versions: Versions, failed: File) -> Iterator[File]:
    """Yield a file from each of several commits, then another from each, and so on."""
    samples: list[Iterator[File]] = []
    for commit in dict.fromkeys(_commits(repository, failed.commit)):
        with contextlib.suppress(RepositoryError):
            found = spread(sorted(versions.step(None, commit).items()), _FILES_OF_EACH)
            start = len(samples) % max(len(found), 1)  # each commit starts at another path
            samples.append(iter([File(*each, commit) for each in found[start:] + found[:start]]))
    for _ in range(_FILES_OF_EACH):
        yield from filter(None, (next(sample, None) for sample in samples))


def _commits(repository: Repository, failed: str) -> list[str]:
    """Return HEAD, the failed commit's parent, the first commit, and some between."""
    near, history = [], []
    with contextlib.suppress(RepositoryError):
        near = commits.parents(repository, failed)[:1]
    with contextlib.suppress(RepositoryError):  # HEAD may have no commit yet
        history = [each.id for each in commits.walk(repository, [repository.resolve("HEAD")])]
    return [*history[:1], *filter(repository.has, near), *spread(history[::-1], _COMMITS), failed]
