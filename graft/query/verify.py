"""Test whether a query's `each` really is per-file, by running it once on a whole checkout."""

import contextlib
import os
from collections.abc import Collection

from graft.cache import keys
from graft.config import Query
from graft.errors import AnswerIsNo, QueryFailed, RepositoryError
from graft.git import commits
from graft.git.checkout import overlay
from graft.git.checkout.checkout import Checkout
from graft.per_file.measurers.base import Workers
from graft.per_file.measurers.each.batching import argument_size, as_argument
from graft.per_file.store import ValueStore
from graft.per_file.tally import Findings, Tally, Value, parse_value
from graft.query import file_queries
from graft.query.command.each import EachTool
from graft.query.project import Project
from graft.query.subject import NO_COMMIT, Request
from graft.system import jsonio, text

_SHOWN = 20  # files


def verify(project: Project, request: Request) -> int:
    """Return how many files were compared. Raises AnswerIsNo if the values of some differ."""
    tally = file_queries.tally_of(project, request, Workers())
    tally.require_values()
    return _compare(project, request, tally.values)


def is_due(project: Project, query: Query) -> bool:
    """Return whether this is the first use of an `each`. Until it has passed, every use is.

    Values that were pulled, or stored by a release that did not verify, come from earlier uses.
    """
    if not query.each:
        return False
    with contextlib.closing(file_queries.store_of(project, query)) as store:
        if project.cache.read_hint(_hint(query, store)).get("passed"):
            return False
        was_ever_due = os.path.isdir(f"{project.cache.directory}/{query.name}/verified")
        if not was_ever_due and store.has_values():
            return False
        project.cache.write_hint(_hint(query, store), {"passed": False})
    return True


def first_use(project: Project, request: Request, tally: Tally) -> None:
    """Verify the files of a request's tally that have values. Those of a failure are dropped."""
    query = request.query
    if not tally.values:
        return
    with contextlib.closing(file_queries.store_of(project, query)) as store:
        try:
            _compare(project, request, tally.values)
        except AnswerIsNo:
            store.drop_all()
            raise
        except (QueryFailed, RepositoryError) as error:
            project.reporter.warn(f"cannot tell whether '{query.name}' is per-file: {error.cause}")
        project.cache.write_hint(_hint(query, store), {"passed": True})


def _hint(query: Query, store: ValueStore) -> str:
    return f"{query.name}/verified/{keys.digest(store.shared_name, query.needs)}"


def _compare(project: Project, request: Request, apart: dict[str, Value]) -> int:
    query = request.query
    whole = _in_whole_checkout(project, request, apart) if apart else {}
    together = {path: parse_value(value) for path, value in whole.items()}
    if not (differing := sorted(p for p in apart if _plain(apart[p]) != _plain(together[p]))):
        return len(apart)
    lines = [
        f"  {text.printable(path)}: {_difference(apart[path], together[path])}"
        for path in differing[:_SHOWN]
    ]
    if len(differing) > _SHOWN:
        lines.append(f"  and {len(differing) - _SHOWN:,} more")
    raise AnswerIsNo(
        f"query '{query.name}' is not per-file: a whole checkout gives other values for "
        + text.plural(len(differing), "file"),
        "List the other files that the tool reads under `needs`, or use `run`. If the tool has "
        "changed since the values were stored, add --refresh.",
        "\n".join(lines),
    )


def _in_whole_checkout(
    project: Project, request: Request, paths: Collection[str]
) -> dict[str, bytes]:
    query, subject, checkout = request.query, request.subject, _check_out(project, request)
    present = {*commits.changed_paths(project.repository, None, subject.staged or subject.commit)}
    present.update(paths, subject.scan.signatures if subject.scan else ())
    tool = EachTool(project, query)
    # One run, unless the system cannot pass that many arguments.
    longest = max(argument_size(as_argument(path, project.prefix)) for path in paths)
    at_once = max(1, tool.room() // longest)
    ordered = sorted(paths)
    values: dict[str, bytes] = {}
    try:
        with checkout.guarded():
            for start in range(0, len(ordered), at_once):
                batch = set(ordered[start : start + at_once])
                values |= tool.run(checkout.root, batch, present, checkout.scratch, {}, None)
    except QueryFailed as error:
        cause = f"in a whole checkout, {error.cause}"
        raise QueryFailed(cause, error.remedy, error.details) from None
    return values


def _check_out(project: Project, request: Request) -> Checkout:
    subject, tree = request.subject, request.tree
    checkout = project.worktrees.check_out(subject.staged or subject.commit)
    if subject.staged and subject.commit != NO_COMMIT:
        checkout.move_head(subject.commit)
    lacking = checkout.incomplete
    if tree and tree.overlay:
        lacking = overlay.apply(checkout, project.repository, tree.overlay, tree.signatures)
    selection = project.definitions.selection(request.query)
    for path, why in sorted(lacking.items()):
        if selection.matches(path) and not os.path.isdir(f"{checkout.root}/{path}"):
            raise RepositoryError(f"cannot verify, as the checkout is incomplete: {path}: {why}")
    if lacking:
        project.reporter.warn(f"the checkout lacks {text.brief_list(sorted(lacking))}")
    return checkout


def _plain(value: Value) -> object:
    """Return a value in which no findings are the same as a path that was left out."""
    return {} if isinstance(value, Findings) and not value.number else value


def _difference(apart: Value, together: Value) -> str:
    first, second = _describe(apart), _describe(together)
    return f"{first} per file, but {'others' if first == second else second} in the checkout"


def _describe(value: Value) -> str:
    if isinstance(value, Findings):
        return text.plural(value.number, "finding")
    numbers = {key: n if isinstance(n, int) else float(n) for key, n in value.items()}
    return jsonio.dumps(numbers.get(None, numbers)).decode() if numbers else "nothing"
