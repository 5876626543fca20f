"""Format the verdicts of checks, for `graft state check` and for the report page."""

from graft.checks.gate import Verdict
from graft.cli.output import tables
from graft.cli.output.terminal import styled
from graft.system.text import plural, printable

_COLOURS = {"pass": "green", "fail": "red", "error": "yellow"}


def numbers_of(verdict: Verdict) -> list[str]:
    """Return the cells for the value, the base and the delta."""
    sides = ("" if each is None else tables.brief(each) for each in (verdict.value, verdict.base))
    return [*sides, tables.signed(verdict.delta)]


def limits_of(verdict: Verdict) -> list[str]:
    """Describe each broken limit or, if none is broken, all the limits."""
    broken = [f"{b.limit} {b.allowed} broken by {tables.brief(b.by)}" for b in verdict.breaches]
    return broken or [", ".join(f"{name} {limit}" for name, limit in verdict.check.limits.items())]


def table(verdicts: list[Verdict], markdown: bool) -> list[str]:
    head = ["result", "check", "value", "base", "delta", "limit"]
    rows = []
    for each in verdicts:
        first, *more = ["; ".join(limits_of(each))] if markdown else limits_of(each)
        status = each.status if each.status == "pass" else each.status.upper()
        rows.append([status, printable(each.check.name), *numbers_of(each), first])
        rows += ([*[""] * 5, limit] for limit in more)
    if markdown:
        lines = list(tables.markdown(head, rows, (2, 3, 4)))
    else:
        lines = tables.table(head, rows, (2, 3, 4), whole=(5,))
        for at, row in enumerate(rows, 1):
            if status := row[0]:
                lines[at] = styled(status, _COLOURS[status.lower()]) + lines[at][len(status) :]
    return [*lines, "", tally(verdicts)]


def tally(verdicts: list[Verdict]) -> str:
    passed = sum(verdict.status == "pass" for verdict in verdicts)
    base = next((each.base_commit for each in verdicts if each.base_commit), None)
    against = f", against the base {base[:7]}" if base else ""
    missing = " Files were missing from the tree." if any(v.incomplete for v in verdicts) else ""
    return f"{passed} of {plural(len(verdicts), 'check')} passed{against}.{missing}"
