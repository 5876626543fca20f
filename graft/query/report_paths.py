"""Give the parsers the files of a commit or a checkout, to resolve the paths in a report."""

import contextlib
import functools
import os
from collections.abc import Collection

from graft.config import Query
from graft.git import commits
from graft.parsers.paths import PathResolver
from graft.query.project import Project
from graft.query.subject import Subject
from graft.system import files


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
