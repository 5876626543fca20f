"""Find what is to blame when a command fails on a batch: some files, the `needs`, or the command.

Halving finds the files, but takes two runs for each if all of them fail. So unless the command has
just worked with the same needs, a few files are first tried alone.
"""

import contextlib
import itertools
from collections.abc import Callable, Iterator

from graft.errors import GraftError, QueryFailed, RepositoryError, TimedOut
from graft.git import commits
from graft.git.repository import Repository
from graft.per_file.measurers.base import Batch, Measurer, Values
from graft.per_file.measurers.each.versions import Version
from graft.per_file.versions import FileVersion
from graft.system.sampling import evenly

_EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
_COMMITS, _FILES_OF_EACH = 8, 16  # from which controls are taken
_SAMPLES = 3  # of the batch that failed
_CONTROLS = 4  # from other commits
_MANY = 16  # the same, if the command works on an empty file and fails without timing out


class Narrower:
    """`attempt` runs the command once, and gives its QueryFailed to every file that it was given.

    `controls` yields files from around the history, on which the command may work instead.
    """

    def __init__(
        self,
        attempt: Callable[[Batch], Values],
        controls: Callable[[FileVersion], Iterator[FileVersion]],
    ) -> None:
        self._attempt, self._controls = attempt, controls
        self._good: FileVersion | None = None  # the latest file that got a value and is not empty
        self._trusted: str | None = None  # the needs of the last batch, if a file got a value
        self._alone: dict[tuple[str, str], bytes | GraftError] = {}  # tried for this batch

    def measure(self, batch: Batch) -> Values:
        """Return each file's value or error. Raises if the command seems to fail on everything."""
        self._alone.clear()
        needs, values = _needs(batch[0]), self._run(batch)
        if failed := {file: why for file, why in values if isinstance(why, QueryFailed)}:
            values = [(file, value) for file, value in values if file not in failed]
            if needs != self._trusted and (why := self._fault_of_needs(list(failed))):
                values += [(file, _blame(file, why, needs=True)) for file in failed]
            else:
                values += self._narrow(list(failed))
        self._trusted = needs if _proof(values) else None
        return values

    def _run(self, batch: Batch) -> Values:
        if len(batch) == 1 and batch[0][:2] in self._alone:
            return [(batch[0], self._alone[batch[0][:2]])]
        values = self._attempt(batch)
        if len(batch) == 1:
            self._alone[batch[0][:2]] = values[0][1]
        self._good = _proof(values) or self._good
        return values

    def _alone_on(self, file: FileVersion) -> bytes | GraftError:
        return self._run([file])[0][1]

    def _works_on(self, file: FileVersion) -> bool:
        return isinstance(self._alone_on(file), bytes)

    def _narrow(self, batch: Batch) -> Values:
        """Return the values of files on which the command has failed together."""
        if len(batch) == 1:
            value = self._alone_on(file := batch[0])
            return [(file, _blame(file, value) if isinstance(value, QueryFailed) else value)]
        first, second = batch[: len(batch) // 2], batch[len(batch) // 2 :]
        if not _has_failed(values := self._run(first)):
            return values + self._narrow(second)  # which would only fail, or time out, again
        values, rest = self._narrow(first), self._run(second)
        return values + (self._narrow(second) if _has_failed(rest) else rest)

    def _fault_of_needs(self, batch: Batch) -> GraftError | None:
        """Return an error if no file works with the batch's needs. Raises if none does at all."""
        samples = evenly(list(filter(_has_content, batch)) or batch, _SAMPLES)
        first, needs = samples[0], _needs(samples[0])
        if self._good and _needs(self._good) == needs and self._works_on(self._good):
            return None
        if isinstance(error := self._alone_on(first), bytes):
            return None
        on_empty = self._alone_on(_altered(first, blob=_EMPTY_BLOB, conversions=""))
        hangs = isinstance(on_empty, TimedOut)  # so other files would only take as long
        if not hangs and any(map(self._works_on, samples)):
            return None
        others = (each for each in self._untried(batch) if not hangs or _needs(each) != needs)
        if isinstance(on_empty, bytes):  # which speaks for the command, unless many others fail
            many, tried = _CONTROLS if isinstance(error, TimedOut) else _MANY, len(self._alone)
            if any(map(self._works_on, itertools.islice(others, many))):
                return None
            if len(batch) + len(self._alone) - tried < many:
                return None
        elif good := next(filter(self._works_on, itertools.islice(others, _CONTROLS)), None):
            moved = _altered(good, needs=needs)._replace(commit=first.commit)
            return None if not hangs and self._works_on(moved) else error
        cause = f"{error.cause}, on {first.path} and on every other file that was tried"
        raise QueryFailed(cause, error.remedy, error.details)

    def _untried(self, batch: Batch) -> Iterator[FileVersion]:
        """Yield files that are not in the batch, starting with one that is known to work."""
        if self._good:
            yield self._good
        seen = {file[:2] for file in batch}
        for file in filter(_has_content, self._controls(batch[0])):
            if file[:2] not in seen:
                seen.add(file[:2])
                yield file


def controls(measurer: Measurer, failed: FileVersion) -> Iterator[FileVersion]:
    """Yield files from around the history: one of each of several commits, then another of each."""
    samples: list[Iterator[FileVersion]] = []
    for commit in dict.fromkeys(_control_commits(measurer.repository, failed.commit)):
        with contextlib.suppress(RepositoryError):
            found = evenly(sorted(measurer.files(commit).items()), _FILES_OF_EACH)
            start = len(samples) % max(len(found), 1)  # each commit starts at another path
            samples.append(
                iter([FileVersion(*each, commit) for each in found[start:] + found[:start]])
            )
    for _ in range(_FILES_OF_EACH):
        yield from filter(None, (next(sample, None) for sample in samples))


def _control_commits(repository: Repository, failed: str) -> list[str]:
    """Return HEAD, the failed commit's parent, the first commit, and some between."""
    near, history = [], []
    with contextlib.suppress(RepositoryError):
        near = commits.parents(repository, failed)[:1]
    with contextlib.suppress(RepositoryError):  # HEAD may have no commit yet
        history = [each.id for each in commits.walk(repository, [repository.resolve("HEAD")])]
    return [*history[:1], *filter(repository.has, near), *evenly(history[::-1], _COMMITS), failed]


def _altered(file: FileVersion, **fields: str) -> FileVersion:
    return file._replace(version=str(Version.parse(file.version)._replace(**fields)))


def _needs(file: FileVersion) -> str:
    return Version.parse(file.version).needs


def _has_content(file: FileVersion) -> bool:
    return not file.version.startswith(_EMPTY_BLOB)


def _proof(values: Values) -> FileVersion | None:
    """Return a file that shows that the command works. A broken one may pass an empty file."""
    return next((f for f, value in values if isinstance(value, bytes) and _has_content(f)), None)


def _has_failed(values: Values) -> bool:
    return any(isinstance(value, QueryFailed) for _, value in values)


def _blame(file: FileVersion, error: GraftError, needs: bool = False) -> QueryFailed:
    where = f", as on any file with the `needs` of {file.commit[:7]}" if needs else ""
    return QueryFailed(f"{file.path}: {error.cause}{where}", error.remedy, error.details)
