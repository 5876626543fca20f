"""Run checks: measure what is being checked and its base, and give each check a verdict."""

from collections.abc import Sequence
from typing import Any

from graft.checks import groups, limits, new_failures, new_findings, patch_coverage
from graft.checks.sides import Sides
from graft.checks.verdict import Failure, Reading, Verdict
from graft.config.model import Check
from graft.errors import ConfigError, GraftError, suggest
from graft.parsers import kinds
from graft.parsers.kinds import Finding, Kind
from graft.query.comparison import Comparison
from graft.query.evaluation import Options
from graft.query.groups import owners
from graft.query.groups.naming import grouper
from graft.query.project import Project
from graft.system import files, jqlang, values

__all__ = ["Verdict", "run", "validate"]

_AGAINST_THE_BASE = ("max_new", *limits.ON_DELTA)  # the limits for which the base is measured


def run(
    project: Project,
    names: Sequence[str],
    base: str | None,
    cached_only: bool = False,
    staged: bool = False,
    commit: str | None = None,
    heed_ci: bool = False,
) -> list[Verdict]:
    """Run the named checks, or all. One that cannot be measured is an error; the rest go on."""
    chosen = _chosen(project, names)
    sides = Sides(project, base, staged, Options(cached_only=cached_only), commit, heed_ci)
    if staged:
        sides.warn_if_unstaged(project.config.path)
        for place in owners.PLACES if any(check.by == "owner" for check in chosen) else ():
            sides.warn_if_unstaged(f"{project.repository.root}/{place}")
    # Relative checks go first: a run in place may leave files that their worktree would copy.
    in_order = sorted(chosen, key=lambda check: not check.relative)
    verdicts = {check.name: _run_one(project, check, sides) for check in in_order}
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
    if {"max_new", "min_patch"} <= check.limits.keys():
        raise ConfigError(
            f"{check.where}: max_new needs findings or tests, and min_patch needs coverage",
            "Give each a check of its own.",
        )


def _run_one(project: Project, check: Check, sides: Sides) -> Verdict:
    verdict = _judge(project, check, sides)
    if verdict.error or check.limits.keys().isdisjoint(_AGAINST_THE_BASE):
        return verdict
    has_failed = any(breach.limit in _AGAINST_THE_BASE for breach in verdict.breaches)
    try:
        renewed = sides.confirm(check, has_failed)
    except GraftError as error:
        return Verdict(
            check, base_commit=verdict.base_commit, base_reason=verdict.base_reason, error=error
        )
    return _judge(project, check, sides) if renewed else verdict


def _judge(project: Project, check: Check, sides: Sides) -> Verdict:
    verdict, old, comparison = Verdict(check), None, None
    try:
        validate(check)
        query = project.config.queries[check.query]
        group_of = grouper(project, check.by) if check.by else None
        base = sides.base if check.relative else None
        current = sides.current(isolated=check.relative)  # a staged draft must precede any worktree
        if base:
            commit, reason = sides.chosen_base
            verdict = verdict._replace(base_commit=commit, base_reason=reason)
            if check.names_culprits:
                comparison = Comparison(project, query, base.subject, current.subject)
                _ = comparison.patch  # read the files now, as they may be edited during a long run
            if not check.limits.keys().isdisjoint(_AGAINST_THE_BASE):
                old, incomplete = base.measure(check, group_of)
                number = old if values.is_number(old) else None
                verdict = verdict._replace(base=number, incomplete=incomplete)
        elif check.relative:
            verdict = verdict._replace(notes=["The first commit has no base to compare with."])
        new, incomplete = current.measure(check, group_of)
        verdict = verdict._replace(incomplete=incomplete or verdict.incomplete)
        if not check.names_culprits:
            return (groups.judge if group_of else limits.judge)(verdict, new, old)
        split = groups.split(query, new, old, group_of) if group_of else None
        if "max_new" in check.limits:
            judged = _judge_new(verdict, new, old, comparison)
            return groups.judge_new(judged, split) if split else judged
        patch = patch_coverage.measure(new["files"], comparison.patch) if comparison else None
        judged = patch_coverage.judge(verdict, new, old, patch)
        return groups.judge_patch(judged, patch, split) if split else judged
    except GraftError as error:
        return verdict._replace(error=error)


def _judge_new(verdict: Verdict, new: Any, old: Any, comparison: Comparison | None) -> Verdict:
    """Hold what is new to `max_new`, and the count of all findings or failures to the rest."""
    if comparison is None:
        return limits.judge(verdict, _count(new), None)
    check, kind = verdict.check, kinds.kind_of(new)
    if kind is not kinds.kind_of(old):
        raise GraftError(
            f"'{check.query}' gives tests on one side and findings on the other",
            "Make it give the same kind of result at every commit.",
        )
    added: Sequence[Finding | Failure]
    if kind is Kind.TESTS:
        added = new_failures.broken(old["cases"], new["cases"])
        fixed = new_failures.count_fixed(old["cases"], new["cases"])
        verdict = verdict._replace(notes=[*verdict.notes, *new_failures.doubts(new["cases"])])
    else:
        after = kinds.findings_in(new)
        unpaired = new_findings.compare(kinds.findings_in(old), after, comparison.patch)
        added, fixed = [after[at] for at in unpaired.new], len(unpaired.fixed)
    verdict = limits.judge(verdict, _count(new), _count(old))
    too_many = limits.breaches(check.limits, Reading(len(added)), ["max_new"])
    return verdict._replace(new=added, fixed=fixed, breaches=[*too_many, *verdict.breaches])


def _count(data: dict[str, Any]) -> int:
    """Count the listed findings or failing tests. The totals are stale if `value` filtered them."""
    if kinds.kind_of(data) is Kind.TESTS:
        return sum(status in kinds.FAILING for status in data["cases"].values())
    return len(data["findings"])
