"""Put verdicts into words, for the terminal, for CI and for the report page."""

from graft.checks import limits
from graft.checks.verdict import Breach, Reading, Verdict, label
from graft.system import display
from graft.system.text import plural, printable

MOST_LISTED = 20


def limits_of(verdict: Verdict) -> list[str]:
    """Describe each broken limit or, if none is broken, all the limits."""
    broken = shortened([describe(breach) for breach in verdict.breaches])
    return broken or [limits.written(verdict.check.limits)]


def describe(breach: Breach) -> str:
    group = "" if breach.group is None else f"{label_of(breach)}: "
    return f"{group}{breach.limit} {breach.allowed} broken by {display.brief(breach.by)}"


def label_of(of: Breach | Reading) -> str:
    return printable(label(of.group, of.key))


def notes_of(verdict: Verdict) -> list[str]:
    counts = [] if verdict.new is None else [f"{len(verdict.new):,} new, {verdict.fixed:,} fixed."]
    return [*counts, *verdict.notes]


def base_of(verdicts: list[Verdict]) -> str | None:
    for each in verdicts:
        if each.base_commit:
            why = f": {printable(each.base_reason)}" if each.base_reason else ""
            return f"the base {each.base_commit[:7]}{why}"
    return None


def tally(verdicts: list[Verdict]) -> str:
    passed = sum(verdict.status == "pass" for verdict in verdicts)
    against = f", against {base}" if (base := base_of(verdicts)) else ""
    missing = " Files were missing from the tree." if any(v.incomplete for v in verdicts) else ""
    return f"{passed} of {plural(len(verdicts), 'check')} passed{against}.{missing}"


def shortened(items: list[str]) -> list[str]:
    if len(items) <= MOST_LISTED:
        return items
    return [*items[:MOST_LISTED], f"and {len(items) - MOST_LISTED:,} more; see --format json"]
