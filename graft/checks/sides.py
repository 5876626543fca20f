"""Find and measure the two sides of a check: what is being checked, and its base."""

import contextlib
import functools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from graft.cache.entry import RECORDED
from graft.checks import groups, picking
from graft.checks.freshness import Freshness
from graft.config.model import Check, Query
from graft.errors import GraftError, RepositoryError
from graft.git import commits
from graft.query import result_paths
from graft.query.evaluation import Evaluation, Options
from graft.query.groups.answer import grouped
from graft.query.groups.naming import GroupOf
from graft.query.project import Project
from graft.query.subject import Subject, find_staged, find_subject
from graft.system import jsonio


class Measurement(NamedTuple):
    data: Any  # what the check's `value` picks
    incomplete: bool  # the tree lacked files


class Side:
    def __init__(self, project: Project, subject: Subject, where: str, options: Options) -> None:
        self._project, self.subject, self._where = project, subject, where
        self._evaluation = Evaluation(project, subject, options)

    def measure(self, check: Check, group_of: GroupOf | None = None) -> Measurement:
        with self._naming_the_side():
            query = self._project.config.queries[check.query]
            if group_of and not check.names_culprits:
                result = grouped(self._project, self._evaluation, query, group_of)
                return Measurement(groups.pick(check, result.json), result.metadata.incomplete)
            result = self._evaluation.answer(query)
            return Measurement(self._pick(check, query, result.json), result.metadata.incomplete)

    def renew(self, query: Query, freshness: Freshness) -> bool:
        """Run a command again unless its result is known to be fresh. Returns whether it ran."""
        with self._naming_the_side():
            result = self._evaluation.answer(query)
            if result.metadata.ran == RECORDED or freshness.is_fresh(query, result):
                return False
            freshness.note(query, self._evaluation.measure_again(query))
        return True

    def note_run(self, query: Query, freshness: Freshness) -> None:
        """Note an answered query's result as fresh if all of it has just been measured."""
        if not query.per_file and not (result := self._evaluation.answer(query)).cached:
            freshness.note(query, result)

    @contextlib.contextmanager
    def _naming_the_side(self) -> Iterator[None]:
        try:
            yield
        except GraftError as error:
            raise GraftError(f"{self._where}: {error.cause}", error.remedy, error.details) from None

    def _pick(self, check: Check, query: Query, document: bytes) -> Any:
        """Apply `value`. Where the limits read paths, it sees and gives them from the root."""
        if not check.names_culprits:
            return picking.pick(check, document)
        done: set[str] = set()
        if check.value != ".":
            data = jsonio.loads_to_rewrite(document)
            done = result_paths.resolve_whole(self._project, query, self.subject, data)
            document = jsonio.dumps(data)
        picked = picking.pick(check, document)
        result_paths.resolve(self._project, query, self.subject, picked, done)
        return picked


class Sides:
    """Finds each side when a check first needs it, and keeps it for the other checks."""

    def __init__(
        self, project: Project, base: str | None, staged: bool, options: Options, commit: str | None
    ) -> None:
        self._commit = commit
        self._project, self._staged, self._options = project, staged, options
        self._base = base or ("HEAD" if staged else None)
        self._current: dict[bool, Side] = {}
        self._freshness = Freshness(project.cache)

    def current(self, isolated: bool) -> Side:
        """Return what is staged, which is always isolated, or else the commit or working tree."""
        project, isolated = self._project, isolated or self._staged
        if isolated not in self._current:
            if self._staged:
                subject, where = find_staged(project), "in what is staged"
            elif self._commit is not None:
                subject, where = find_subject(project, self._commit, isolated), f"at {self._commit}"
            else:
                subject, where = find_subject(project, None, isolated), "in the working tree"
            self._current[isolated] = Side(project, subject, where, self._options)
        return self._current[isolated]

    def confirm(self, check: Check, has_failed: bool) -> bool:
        """Before a check fails against its base, measure again what may be from older tools.

        Returns whether anything was. The two sides must have been measured.
        """
        if self._options.cached_only or not (base := self.base):
            return False
        project, current, renewed = self._project, self.current(isolated=True), False
        for query in project.with_parts(project.config.queries[check.query]):
            if not query.has_command:
                continue
            base.note_run(query, self._freshness)
            current.note_run(query, self._freshness)
            if has_failed:
                was_old = base.renew(query, self._freshness)
                # While the base is fresh, so are the values of all files that were measured since.
                if was_old or not query.per_file:
                    was_old |= current.renew(query, self._freshness)
                renewed |= was_old
        return renewed

    def warn_if_unstaged(self, file: str) -> None:
        """Warn if a file that is read from the working tree differs from the staged one."""
        repository, file = self._project.repository, os.path.realpath(file)
        if (path := file.removeprefix(f"{repository.root}/")) == file:
            return
        with contextlib.suppress(GraftError, OSError):  # each check reports an unreadable index
            subject = self.current(isolated=True).subject
            staged = commits.read_file(repository, subject.staged or subject.commit, path)
            if staged is not None and staged.splitlines() != Path(file).read_bytes().splitlines():
                self._project.reporter.warn(
                    f"{path} has unstaged changes, which these checks use but the commit will lack"
                )

    @functools.cached_property
    def base(self) -> Side | None:
        """The merge base, or None if a repository's first commit is being made."""
        project = self._project
        if self._staged and self._base == "HEAD" and project.repository.raw.head_is_unborn:
            return None
        fork = _fork_point(project, self._base, self._commit)
        subject = find_subject(project, fork, isolated=True)
        return Side(project, subject, f"at the base, {fork[:7]}", self._options)


def _fork_point(project: Project, base: str | None, tip: str | None) -> str:
    repository = project.repository
    repository.resolve("HEAD")
    base = base or commits.default_branch(repository)
    branch = (base or "main").removeprefix("origin/")
    git = "git fetch --unshallow" if repository.shallow else "git fetch"
    fetch = f"{git} origin +refs/heads/{branch}:refs/remotes/origin/{branch}"
    remedy = f"If this clone lacks it, run `{fetch}` and pass --base origin/{branch}."
    if base is None:
        raise RepositoryError("cannot tell the default branch to compare with", remedy)
    try:
        repository.resolve(base)
    except RepositoryError as error:
        remedy = error.remedy if set(base) & set("~^@") else remedy
        raise RepositoryError(f"no base: {error.cause}", remedy) from None
    if tip is not None:
        return commits.fork_point(repository, base, tip)
    return commits.fork_of_working_tree(repository, base)
