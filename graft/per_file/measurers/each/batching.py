"""Divide versions of files into as few batches as can each lie in one directory."""

import functools
import os
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from graft.git.checkout.folding import folded
from graft.per_file.measurers.base import Batch
from graft.per_file.measurers.each.versions import Version
from graft.per_file.versions import FileVersion


class Limits(NamedTuple):
    """The most that a batch of several files may hold."""

    arguments: int = 120_000  # bytes; Linux allows little more in one, should a script join them
    files: int = 1000
    disk: int = 256 << 20


@dataclass
class _Filling:
    files: Batch = field(default_factory=list)
    arguments: int = 0
    disk: int = 0


def as_argument(path: str, prefix: str) -> str:
    """Return a path from `prefix` that cannot pass for an option, an @file or awk's `a=b`."""
    inside = path.startswith(prefix)
    relative = path.removeprefix(prefix) if inside else posixpath.relpath(f"/{path}", f"/{prefix}")
    return relative if re.fullmatch(r"[\w.][^=]*", relative) else f"./{relative}"


def room_for_arguments(env: Mapping[str, str], script: str) -> int:
    """Return how many bytes paths may take. Half is left for what the script adds to them."""
    used = sum(argument_size(f"{name}={value}") for name, value in env.items())
    return (os.sysconf("SC_ARG_MAX") - used - argument_size(script)) // 2


def argument_size(argument: str) -> int:
    return len(os.fsencode(argument)) + 9  # with its NUL and a pointer to it


def lossy(path: str) -> str:
    """Return a path as a tool may print it that replaces the bytes which are not UTF-8."""
    return path if path.isascii() else re.sub("[\ud800-\udfff\ufffd]+", "\ufffd", path)


def divide(
    files: Iterable[FileVersion],
    limits: Limits,
    argument_of: Callable[[str], str],
    size_of: Callable[[FileVersion], int],
) -> list[Batch]:
    """Put the k-th versions of all paths together. Batches are in the order of their first files.

    Paths that some disk or some tool would take for one are kept apart, like versions of one path.
    """
    names_of = functools.cache(_names)
    length_of = functools.cache(lambda path: argument_size(argument_of(path)))
    # By needs and name, the first round from which no file, or no directory, has that name.
    after_file, after_directory = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    filling: dict[tuple[str, int], _Filling] = {}
    batches = []
    for file in files:
        needs = Version.parse(file.version).needs
        own, *above = [(needs, name) for name in names_of(file.path)]
        turn = max(after_file[own], after_directory[own], *map(after_file.__getitem__, above))
        after_file[own] = turn + 1
        for directory in above:
            after_directory[directory] = max(after_directory[directory], turn + 1)
        batch, length, size = filling.get((needs, turn)), length_of(file.path), size_of(file)
        if (
            batch is None
            or len(batch.files) >= limits.files
            or batch.arguments + length > limits.arguments
            or batch.disk + size > limits.disk
        ):
            batch = filling[needs, turn] = _Filling()
            batches.append(batch.files)
        batch.files.append(file)
        batch.arguments += length
        batch.disk += size
    return batches


def _names(path: str) -> list[str]:
    """Return the folded path, and then those of its directories."""
    parts = folded(lossy(path)).split("/")
    return ["/".join(parts[:end]) for end in range(len(parts), 0, -1)]
