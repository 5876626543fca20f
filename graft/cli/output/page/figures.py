"""Show a query's current numbers with their trends, and the verdicts of checks."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from graft.checks.verdict import Verdict
from graft.cli.dashboard import families
from graft.cli.dashboard.chart import Series
from graft.cli.dashboard.gather import Panel
from graft.cli.output import tables
from graft.cli.output.checks import limits_of, notes_of
from graft.cli.output.culprits import culprits_of
from graft.cli.output.page.markup import Markup, brief, signed, sparkline, tag
from graft.errors import GraftError, NotCached
from graft.history.rows import Row
from graft.parsers import kinds
from graft.system import values
from graft.system.text import plural
from graft.system.values import Number

_FIGURES, _CULPRITS = 4, 10
_LATELY = timedelta(days=90)
_STATES = {"pass": "✓ pass", "fail": "✗ fail", "error": "! error"}


class Figure(NamedTuple):
    label: str
    unit: str
    value: Any
    points: Sequence[Number | None] = ()


def figures(panel: Panel) -> list[Figure]:
    """Return the numbers that sum up a query's current result or, if it has none, its values."""
    if panel.current is None:
        return []
    data = kinds.summary(panel.current.data, 2)
    found = [
        Figure(label, unit, value, series.points)
        for label, unit, series in panel.chart.headlines
        if (value := _value_in(data, series)) is not None
    ]
    if found:
        return found
    return [
        Figure(families.label(values.keys_of(path) or ()), panel.query.unit, value)
        for path, value in values.flatten(data).items()
    ]


def _value_in(data: Any, series: Series) -> Number | None:
    numbers = []
    for keys in series.keys:
        value = data
        try:
            for key in keys:
                value = value[key]
        except (LookupError, TypeError):
            return None
        numbers.append(value)
    return sum(numbers) if numbers and all(map(values.is_number, numbers)) else None


def current(panel: Panel) -> Iterator[Markup]:
    """Yield a query's current numbers, each with its trend, and why they are not current."""
    found, rows = figures(panel), panel.chart.history.rows
    if len(found) == 1:
        yield from _headline(found[0], rows)
    elif found:
        yield from _several(found, rows)
    if panel.current and (last := panel.current.row):
        yield tag("p.muted", f"As last measured, at {last.commit[:7]} on {last.date[:10]}.")
    if (error := panel.not_current) and not (panel.current and isinstance(error, NotCached)):
        yield problem(error)


def _headline(figure: Figure, rows: list[Row]) -> Iterator[Markup]:
    unit = figure.unit if figure.unit != "%" and values.is_number(figure.value) else ""
    shown = tag("p.figure", _spelled(figure), tag("small", figure.label or unit))
    yield tag("div.headline", shown, sparkline(figure.points))
    for delta, date in _trends(figure, rows):
        yield tag("p.trend", tag("b", signed(delta)), f" since {date}")


def _several(found: list[Figure], rows: list[Row]) -> Iterator[Markup]:
    lines, dates = [], set()
    for figure in found[:_FIGURES]:
        trend = [*_trends(figure, rows)][-1:]
        dates |= {date for _, date in trend}
        cells = (
            tag("td", tables.fit_end(figure.label or "total", 40)),
            tag("td", sparkline(figure.points)),
            tag("td.number", tag("b", _spelled(figure))),
            *(tag("td.number.muted", signed(by), title=f"since {date}") for by, date in trend),
        )
        lines.append(tag("tr", *cells))
    yield tag("table.figures", *lines)
    notes = ["more below"] if found[_FIGURES:] else []
    notes += [f"change since {dates.pop()}"] if len(dates) == 1 else []
    yield tag("p.muted", " · ".join(notes))


def _spelled(figure: Figure) -> str:
    return brief(figure.value) + "%" * (figure.unit == "%" and values.is_number(figure.value))


def _trends(figure: Figure, rows: list[Row]) -> Iterator[tuple[Number, str]]:
    """Yield the change since the first commit and, in a long history, that of its last months."""
    known = [(row.date, it) for row, it in zip(rows, figure.points, strict=False) if it is not None]
    if len(known) < 2:
        return
    first, last = (datetime.fromisoformat(date) for date, _ in (known[0], known[-1]))
    bases = [known[0]]
    if last - first > 2 * _LATELY:
        start = f"{last - _LATELY:%Y-%m-%d}"
        lately = next(pair for pair in reversed(known) if pair[0] < start)
        # A change since 0 would only repeat the value.
        bases = [known[0], lately] if known[0][1] and lately != known[0] else [lately]
    for date, point in bases:
        yield values.delta(point, figure.value) or 0, date[:10]


def problem(error: GraftError) -> Markup:
    if isinstance(error, NotCached):
        return tag("p.muted", f"{error.summary}. {error.remedy}" if error.remedy else error.summary)
    return tag("p.problem", error.summary)


def state(verdicts: Sequence[Verdict], target: str) -> Markup:
    """Return one badge for some checks, which links to their table."""
    statuses = [each.status for each in verdicts]
    if not statuses:
        return Markup()
    worst = next(status for status in ("fail", "error", "pass") if status in statuses)
    count = f" {statuses.count(worst)}/{len(statuses)}" if statuses[1:] else ""
    names = ", ".join(f"{each.check.name}: {each.status}" for each in verdicts)
    return tag(f"a.badge.{worst}", _STATES[worst] + count, href=f"#{target}", title=names)


def checks(verdicts: Sequence[Verdict]) -> Markup:
    numbers = (tag("th.number", name) for name in ("Value", "Base", "Change"))
    head = tag("tr", tag("th", "Result"), tag("th", "Check"), *numbers, tag("th", "Limit"))
    rows = (row for verdict in verdicts for row in _verdict(verdict))
    return tag("div.scroll", tag("table.checks", tag("thead", head), tag("tbody", *rows)))


def _unrounded(number: Number) -> str:
    return brief(number) if isinstance(number, int) else tables.brief(number)


def _verdict(verdict: Verdict) -> Iterator[Markup]:
    check, error, delta = verdict.check, verdict.error, verdict.delta
    # Not rounded further, or a value that breaks its limit could look equal to it.
    numbers = ["" if each is None else _unrounded(each) for each in (verdict.value, verdict.base)]
    if verdict.groups and not numbers[0]:
        numbers[0] = plural(len(verdict.groups), "value" if check.by else "key")
    yield tag(
        "tr",
        tag("td", tag(f"span.badge.{verdict.status}", _STATES[verdict.status])),
        tag("td", check.name, tag("small", check.description)),
        *(tag("td.number", each) for each in (*numbers, "" if delta is None else signed(delta))),
        tag("td", "" if error else "; ".join(limits_of(verdict))),
    )
    culprits = [each.text for each in culprits_of(verdict)]
    lines = [tag("p.muted", " ".join(notes))] if (notes := notes_of(verdict)) else []
    lines += (tag("samp", tables.fit(each, 300)) for each in culprits[:_CULPRITS])
    if more := len(culprits[_CULPRITS:]):
        lines.append(tag("p.muted", f"and {more:,} more: see graft state check"))
    if error:
        lines.append(tag("p.problem", f"{error.summary}. {error.remedy}"))
    if lines:
        yield tag("tr.details", tag("td"), tag("td", *lines, colspan=5))
