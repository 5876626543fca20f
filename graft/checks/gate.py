"""Hold the working tree to the limits under `checks:`."""

import functools
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from graft.config.model import Check
from graft.errors import ConfigError, GraftError, RepositoryError, suggest
from graft.git import commits
from graft.git.worktree.temporary import Worktrees
from graft.query.evaluation import Evaluation, Options
from graft.query.project import Site
from graft.system import files, jqlang, jsonio, values
from graft.system.values import Number


class Breach(NamedTuple):
    limit: str  # its key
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
    site: Site, names: Sequence[str], base: str | None, cached_only: bool = False
) -> list[Verdict]:
    """The named checks, or all. One that cannot be measured is an error, and the rest go on."""
    chosen = _chosen(site, names)
    with Worktrees(site.repository) as worktrees:

        @functools.cache
        def evaluation(commit: str | None, comparable: bool) -> Evaluation:
            options = Options(comparable=comparable, cached_only=cached_only)
            return Evaluation(site, commit, options, worktrees)

        def judge(check: Check) -> Verdict:
            verdict = Verdict(check)
            try:
                validate(check)
                if check.relative:
                    fork = _fork_point(site, base)
                    old, gaps = _value(check, evaluation(fork, True), f"at the base, {fork[:7]}")
                    verdict = Verdict(check, base=old, base_commit=fork, incomplete=gaps)
                new, gaps = _value(check, evaluation(None, check.relative), "in the working tree")
            except GraftError as error:
                return verdict._replace(error=error)
            breaches, gaps = _breaches(check, new, verdict.base), gaps or verdict.incomplete
            return verdict._replace(value=new, breaches=breaches, incomplete=gaps)

        # Those in a worktree first: a run in place may leave files that would be laid over it.
        verdicts = {c.name: judge(c) for c in sorted(chosen, key=lambda c: not c.relative)}
    return [verdicts[check.name] for check in chosen]


def _chosen(site: Site, names: Sequence[str]) -> list[Check]:
    defined = site.config.checks
    if not defined:
        raise ConfigError(
            f"no checks are defined in {files.display_path(site.config.path)}",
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


def _fork_point(site: Site, base: str | None) -> str:
    repository = site.repository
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
        plain = not set(base) & set("~^@")
        raise RepositoryError(
            f"no base: {error.cause}", remedy if plain else error.remedy
        ) from None
    return commits.fork_of_working_tree(repository, base)


def _value(check: Check, evaluation: Evaluation, where: str) -> tuple[Number, bool]:
    """And whether the tree was incomplete."""
    try:
        result = evaluation.answer(evaluation.site.config.queries[check.query])
        value = jsonio.loads(values.jq_value(check.value, result.json))
    except GraftError as error:
        raise GraftError(f"{where}: {error.cause}", error.remedy, error.details) from None
    if not values.is_number(value):
        found = (
            "missing"
            if value is None
            else f"not a number: {jsonio.dumps(value)[:60].decode(errors='ignore')}"
        )
        raise GraftError(
            f"{where}: the value {check.value} of '{check.query}' is {found}",
            f"Correct `value:` at {check.where}; `graft state query {check.query}` shows the data.",
        )
    return value, bool(result.metadata.get("incomplete"))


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
