"""Pick from a query's result what a check judges, and refuse what its limits cannot judge."""

from typing import Any

from graft.checks import limits
from graft.config.model import Check
from graft.errors import GraftError
from graft.parsers import kinds
from graft.parsers.kinds import Kind
from graft.system import jsonio, values

_KINDS = {
    **dict.fromkeys(limits.ON_REMOVED, (Kind.TESTS,)),  # first, as `max_new` asks for less
    "max_new": (Kind.FINDINGS, Kind.TESTS),
    "min_patch": (Kind.COVERAGE,),
}
_FORMATS = {
    **dict.fromkeys(limits.ON_REMOVED, "junit"),
    "max_new": "sarif, checkstyle, diagnostics or junit",
    "min_patch": "cobertura, lcov, jacoco or gocover",
}


def pick(check: Check, document: bytes) -> Any:
    """Return findings, tests or coverage if the limits need them, else a number or numbers."""
    picked = jsonio.loads(values.jq_value(None if check.value == "." else check.value, document))
    limit = next((name for name in _KINDS if name in check.limits), None)
    if limit is None:
        _require_numbers(check, picked)
    elif kinds.kind_of(picked) not in _KINDS[limit]:
        raise _wrong_kind(check, limit, picked, jsonio.loads(document))
    elif limit == "min_patch" and len(check.limits) > 1 and not values.is_number(picked["percent"]):
        others = [name for name in check.limits if name in limits.ON_VALUE]
        raise GraftError(
            f"the coverage of '{check.query}' has no percentage to hold to {', '.join(others)}",
            _see_data(check),
        )
    return picked


def tests_in(document: bytes, picked: Any) -> dict[str, str] | None:
    """Return the status of each test of a whole result, or else of the tests picked from it."""
    whole = jsonio.loads(document) if b'"cases"' in document else {}
    return next((it["cases"] for it in (whole, picked) if kinds.kind_of(it) is Kind.TESTS), None)


def _require_numbers(check: Check, picked: Any) -> None:
    if values.is_number(picked):
        return
    found, example = "missing" if picked is None else f"not a number: {_start(picked)}", None
    if kind := kinds.kind_of(picked):
        found = f"not a number, but {kind.name.lower()}"
        example = " + ".join(f".{key}" for key in kinds.HEADLINES[kind])
    elif isinstance(picked, dict):
        others = [key for key, item in picked.items() if not values.is_number(item)]
        if not others:
            return
        path, start = values.path_of(others[:1]), _start(picked[others[0]])
        found = f"not a number, and nor is its {path}: {start}"
        example = next((values.path_of([k]) for k in picked if values.is_number(picked[k])), None)
    remedy = f"Correct `value:` at {check.where}; {_see_data(check)}"
    if example:
        example = example if check.value == "." else f"{check.value} | {example}"
        remedy = f"Pick a number at {check.where}, as with `value: {example}`."
    raise GraftError(f"{_subject(check)} is {found}", remedy)


def _start(value: Any) -> str:
    return jsonio.dumps(value)[:60].decode(errors="ignore")


def _wrong_kind(check: Check, limit: str, picked: Any, whole: Any) -> GraftError:
    wanted = _KINDS[limit]
    if kind := kinds.kind_of(picked):
        why = f"it is {kind.name.lower()}"
        remedy = f"Use {'min_patch' if kind is Kind.COVERAGE else 'max_new'} at {check.where}."
    else:
        meant = (each for each in wanted if isinstance(picked, dict) and each.value in picked)
        why = str(kinds.mismatch(next(meant, wanted[0]), picked))
        remedy = f"Give the query a `parse:` of {_FORMATS[limit]}; {_see_data(check)}"
    if kinds.kind_of(whole) in wanted:
        remedy = f"Remove `value:` at {check.where}, since {limit} reads the whole result."
    needs = " or ".join(each.name.lower() for each in wanted)
    return GraftError(f"{limit} needs {needs}, which {_subject(check)} is not: {why}", remedy)


def _subject(check: Check) -> str:
    return f"the value {check.value} of '{check.query}'"


def _see_data(check: Check) -> str:
    return f"`graft state query {check.query}` shows the data."
