"""Pick from a query's result what a check judges, and refuse what its limits cannot judge."""

from typing import Any

from graft.checks import limits
from graft.config.model import Check
from graft.errors import GraftError
from graft.parsers import kinds
from graft.parsers.kinds import Kind
from graft.system import jsonio, values

_HEADLINES = {Kind.FINDINGS: ".count", Kind.TESTS: ".failed + .errors", Kind.COVERAGE: ".percent"}
_KINDS = {"max_new": (Kind.FINDINGS, Kind.TESTS), "min_patch": (Kind.COVERAGE,)}
_FORMATS = {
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


def _require_numbers(check: Check, picked: Any) -> None:
    items = picked.items() if isinstance(picked, dict) else [(None, picked)]
    for key, item in items:
        if values.is_number(item):
            continue
        start = jsonio.dumps(item)[:60].decode(errors="ignore")
        found = "missing" if picked is None else f"not a number: {start}"
        remedy = f"Correct `value:` at {check.where}; {_see_data(check)}"
        if key is not None:
            found = f"not a number, and nor is its {values.path_of([key])}: {start}"
            if example := _number_in(picked):
                whole = example if check.value == "." else f"{check.value} | {example}"
                remedy = f"Pick a number at {check.where}, as with `value: {whole}`."
        raise GraftError(f"{_subject(check)} is {found}", remedy)


def _number_in(data: dict[str, Any]) -> str | None:
    """Return a jq expression for the number that most likely was meant."""
    if kind := kinds.kind_of(data):
        return _HEADLINES[kind]
    return next((values.path_of([key]) for key in data if values.is_number(data[key])), None)


def _wrong_kind(check: Check, limit: str, picked: Any, whole: Any) -> GraftError:
    wanted = _KINDS[limit]
    if kind := kinds.kind_of(picked):
        why = f"it is {kind.name.lower()}"
        remedy = f"Use {next(name for name in _KINDS if kind in _KINDS[name])} at {check.where}."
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
