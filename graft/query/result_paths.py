"""Turn the paths in findings or coverage into paths from the repository's root.

A parser does that for a report before it is stored, with a resolver from this module. Other data
is stored as it was printed, and is resolved when it is read.
"""

import contextlib
import functools
import os
from collections.abc import Collection, Iterator
from typing import Any

from graft.config import Query
from graft.config.model import PLAIN_FORMATS
from graft.errors import GraftError
from graft.git import commits
from graft.parsers import kinds
from graft.parsers.kinds import Kind
from graft.parsers.paths import PathResolver
from graft.query.project import Project
from graft.query.subject import Subject
from graft.system import files


def resolve(
    project: Project, query: Query, subject: Subject, data: Any, done: Collection[str] = ()
) -> set[str]:
    """Rewrite in place the paths anywhere in a query's data, and return all that it then has.

    Those in `done` stay: to resolve `a.py` twice could make it the `a.py` of a subdirectory.
    """
    results = list(_with_paths(data))
    paths = {path for result in results for path in _paths_in(result)}
    sources = (each for each in project.with_parts(query) if each.run or each.recorded)
    if any(each.parse in PLAIN_FORMATS for each in sources):
        pending = [path for path in paths if path not in done]
    else:  # jq loses the bytes of a name that is not UTF-8
        pending = [path for path in paths if "\ufffd" in path]
    if not pending:
        return paths
    found = for_subject(project, query, subject).resolve_all(pending)
    for result in results:
        if kinds.kind_of(result) is Kind.COVERAGE:
            result["files"] = _renamed(result["files"], found)
            continue
        for finding in result["findings"]:
            if finding.get("path") in found:
                finding["path"] = found[finding["path"]]
    return {found.get(path, path) for path in paths}


def _renamed(coverage: dict[str, Any], found: dict[str, str]) -> dict[str, Any]:
    renamed = {}
    for written, file in coverage.items():
        if (path := found.get(written, written)) in renamed:
            raise GraftError(
                f"the coverage lists {path} twice, under different paths",
                "Give each file one entry, with its path from the repository's root.",
            )
        renamed[path] = file
    return renamed


def resolve_whole(project: Project, query: Query, subject: Subject, data: Any) -> set[str]:
    """Do as `resolve` for data that nothing was picked from, so each part is known by its name."""
    if query.reads_tree or query.jq:
        return resolve(project, query, subject, data)
    parts = (project.config.queries[name] for name in query.compose)
    return {
        path for part in parts for path in resolve_whole(project, part, subject, data[part.name])
    }


def _with_paths(data: Any) -> Iterator[dict[str, Any]]:
    pending = [data]
    while pending:
        if isinstance(item := pending.pop(), list):
            pending += item
        elif isinstance(item, dict):
            if kinds.kind_of(item) in (Kind.FINDINGS, Kind.COVERAGE):
                yield item
            else:
                pending += item.values()


def _paths_in(result: dict[str, Any]) -> list[str]:
    if kinds.kind_of(result) is Kind.COVERAGE:
        return list(result["files"])
    return [each["path"] for each in result["findings"] if each.get("path")]


def for_subject(project: Project, query: Query, subject: Subject) -> PathResolver:
    """Return the resolver for a report that was made elsewhere or earlier."""
    if subject.scan and project.repository.root:
        return for_checkout(project, query, subject, project.repository.root)
    tree = _CommitFiles(project, subject.staged or subject.commit)
    return PathResolver(tree, _directory(project, query), [project.definitions.checkout])


def for_checkout(project: Project, query: Query, subject: Subject, root: str) -> PathResolver:
    """Return the resolver for a command that has just run in the checkout at `root`."""
    roots = [root, project.repository.root or root, project.definitions.checkout]
    tree = _CheckoutFiles(project, subject, root)
    return PathResolver(tree, _directory(project, query), list(dict.fromkeys(roots)))


def _directory(project: Project, query: Query) -> str:
    return f"{os.path.normpath(project.prefix + query.working_dir)}/".removeprefix("./")


class _CommitFiles:
    def __init__(self, project: Project, commit: str) -> None:
        self._repository, self._commit = project.repository, commit

    @functools.cached_property
    def _paths(self) -> set[str]:
        return set(commits.changed_paths(self._repository, None, self._commit))

    def paths(self) -> Collection[str]:
        return self._paths

    def has(self, path: str) -> bool:
        return path in self._paths

    def read(self, path: str) -> bytes | None:
        return commits.read_file(self._repository, self._commit, path)


class _CheckoutFiles:
    def __init__(self, project: Project, subject: Subject, root: str) -> None:
        self._scan, self._root = subject.scan, root
        self._committed = _CommitFiles(project, subject.staged or subject.commit)

    def paths(self) -> Collection[str]:
        return self._scan.signatures.keys() if self._scan else self._committed.paths()

    def has(self, path: str) -> bool:
        return os.path.isfile(f"{self._root}/{path}")

    def read(self, path: str) -> bytes | None:
        with contextlib.suppress(OSError):
            return files.read(f"{self._root}/{path}", 1 << 20)
        return None
