"""Run checks: measure the working tree and the base, and give each check a verdict."""

import functools
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from graft.config.model import Check, Query
from graft.errors import ConfigError, GraftError, RepositoryError, suggest
from graft.git import commits
from graft.query.evaluation import Evaluation, Options
from graft.query.project import Project
from graft.query.subject import find_subject
from graft.system import files, jqlang, jsonio, values
from graft.system.values import Number


class Breach(NamedTuple):
    limit: str  # its key in graft.yaml
    allowed: str  # as written
    by: Number


class Verdict(NamedTuple):
    check: Check
    value: Number | None = None
    base: Number | None = None
    base_commit: str | None = None
    breaches: Sequence[Breach] = ()
    error: GraftError | None = None
    incomplete: bool = False  # a tree that it measured lacks files

    @property
    def status(self) -> str:
        return "error" if self.error else "fail" if self.breaches else "pass"

    @property
    def delta(self) -> Number | None:
        return values.delta(self.base, self.value)


def run(
    project: Project, names: Sequence[str], base: str | None, cached_only: bool = False
) -> list[Verdict]:
    """Run the named checks, or all. One that cannot be measured is an error; the rest go on."""
    chosen = _chosen(project, names)

    @functools.cache
    def evaluation(commit: str | None, isolated: bool) -> Evaluation:
        subject = find_subject(project, commit, isolated)
        return Evaluation(project, subject, Options(cached_only=cached_only))

    def judge(check: Check) -> Verdict:
        verdict, query = Verdict(check), project.config.queries[check.query]
        try:
            validate(check)
            if check.relative:
                fork = _fork_point(project, base)
                old, incomplete = _value(check, query, evaluation(fork, True), fork)
                verdict = Verdict(check, base=old, base_commit=fork, incomplete=incomplete)
            new, incomplete = _value(check, query, evaluation(None, check.relative), None)
        except GraftError as error:
            return verdict._replace(error=error)
        breaches, incomplete = _breaches(check, new, verdict.base), incomplete or verdict.incomplete
        return verdict._replace(value=new, breaches=breaches, incomplete=incomplete)

    # Relative checks go first: a run in place may leave files that their worktree would copy.
    verdicts = {each.name: judge(each) for each in sorted(chosen, key=lambda c: not c.relative)}
    return [verdicts[check.name] for check in chosen]


def _chosen(project: Project, names: Sequence[str]) -> list[Check]:
    defined = project.config.checks
    if not defined:
        raise ConfigError(
            f"no checks are defined in {files.display_path(project.config.path)}",
            "Add some, such as:\n  checks:\n    no-new-todos: {query: todos, max_increase: 0}",
        )
    for name in names or defined:
        if name not in defined:
            raise ConfigError(f"unknown check '{name}'", suggest(name, defined, "checks"))
    return [defined[name] for name in dict.fromkeys(names or defined)]


def validate(check: Check) -> None:
    try:
        jqlang.check(check.value)
    except GraftError as error:
        raise ConfigError(f"{check.where}: {error.cause}") from None


def _fork_point(project: Project, base: str | None) -> str:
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
    return commits.fork_of_working_tree(repository, base)


def _value(check: Check, query: Query, run: Evaluation, base: str | None) -> tuple[Number, bool]:
    """Return the number that a check looks at, and whether the measured tree was incomplete."""
    where = f"at the base, {base[:7]}" if base else "in the working tree"
    try:
        result = run.answer(query)
        value = jsonio.loads(values.jq_value(check.value, result.json))
    except GraftError as error:
        raise GraftError(f"{where}: {error.cause}", error.remedy, error.details) from None
    if not values.is_number(value):
        start = jsonio.dumps(value)[:60].decode(errors="ignore")
        found = "missing" if value is None else f"not a number: {start}"
        raise GraftError(
            f"{where}: the value {check.value} of '{check.query}' is {found}",
            f"Correct `value:` at {check.where}; `graft state query {check.query}` shows the data.",
        )
    return value, result.metadata.incomplete


def _breaches(check: Check, value: Number, base: Number | None) -> list[Breach]:
    new, old = values.to_decimal(value), values.to_decimal(base or 0)
    found = []
    for name, written in check.limits.items():
        limit = Decimal(written.removesuffix("%"))
        if written.endswith("%"):
            limit = abs(old) * limit / 100
        excess = {
            "min": limit - new,
            "max": new - limit,
            "max_increase": new - old - limit,
            "max_decrease": old - new - limit,
        }[name]
        if excess > 0:
            found.append(Breach(name, written, values.from_decimal(excess)))
    return found
