"""Split each commit's findings or coverage into groups, and name every group at every commit."""

import contextlib
import zlib
from collections.abc import Generator, Sequence

from graft.cache.entry import Result
from graft.config import Query
from graft.errors import GraftError, RepositoryError
from graft.history import sweep
from graft.history.sweep import Outcome
from graft.parsers import kinds
from graft.query.groups import reports
from graft.query.groups.naming import GroupOf
from graft.query.project import Project
from graft.query.subject import Subject
from graft.system import jsonio


def sweep_grouped(
    project: Project,
    query: Query,
    commits: Sequence[str],
    runner: sweep.Runner | None,
    group_of: GroupOf,
    summaries: bool,
) -> Generator[Outcome, None, None]:
    """Yield each commit's outcome, once the last one has shown which groups there are.

    If the first result has no groups, that is an error at once. A later one is a gap.
    """
    names: set[str] = set()

    def split(commit: str, result: Result) -> Outcome:
        document = zlib.decompress(result.json)
        try:
            total, by = reports.regroup(project, query, Subject(commit), document, group_of)
        except RepositoryError as error:
            return error.with_traceback(None)
        except reports.Ungroupable as error:
            if document == b"null" or any(isinstance(each, Result) for each in held):
                return error.with_traceback(None)
            raise reports.Ungroupable(f"at {commit[:7]}, {error.cause}", error.remedy) from None
        empty = reports.empty_like(total)
        if summaries:
            total, empty = kinds.summary(total), kinds.summary(empty)
            by = {name: kinds.summary(each) for name, each in by.items()}
        names.update(by)
        return result._replace(json=_packed(jsonio.dumps([total, by, empty])))

    held: list[Outcome] = []
    with contextlib.closing(sweep.sweep(project, query, commits, runner, _packed)) as outcomes:
        for commit, outcome in zip(commits, outcomes, strict=True):
            held.append(outcome if isinstance(outcome, GraftError) else split(commit, outcome))
    in_order = sorted(names)
    for outcome in held:
        if isinstance(outcome, GraftError):
            yield outcome
        else:
            total, by, empty = jsonio.loads(zlib.decompress(outcome.json))
            yield outcome._replace(json=reports.to_json(total, dict.fromkeys(in_order, empty) | by))


def _packed(document: bytes) -> bytes:
    """Compress a result, since those of a whole history are held in memory."""
    return zlib.compress(document, 1)
