"""Render the HTML page of `graft state report`, with report.css and report.js inlined."""

import html
from collections.abc import Iterator
from importlib import resources
from typing import Any, NamedTuple

from graft.cache.entry import Result
from graft.checks import gate
from graft.cli.output import tables, timeline
from graft.cli.output.checks import limits_of, numbers_of, tally
from graft.config import Query
from graft.errors import GraftError, NotCached, Unmeasured
from graft.history.differences import Difference
from graft.history.rows import Row, reason
from graft.parsers import kinds
from graft.system import jsonio, times, values
from graft.system.text import brief_list, plural, printable

CHARTS, _VALUES = 24, 12  # how many charts and current values a query may show
_SECURITY_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:"
)

Series = list[values.Number | None]


class QueryHistory(NamedTuple):
    query: Query
    rows: list[Row]
    charts: dict[str, Series]
    left_out: list[str]  # the paths of numbers that got no chart
    problem: GraftError | None  # why no commit gave a result
    grouped: bool = False


class Markup(str):
    """HTML that is safe as it is. `_tag` escapes every other string."""


def depth(path: str) -> int:
    return path.count(".") + path.count("[")


def _tag(spec: str, *content: str, **data: object) -> Markup:
    """Build an element from a `spec` such as `div.card.wide`, with `data` as data- attributes."""
    name, *classes = spec.split(".")
    attributes = f' class="{" ".join(classes)}"' if classes else ""
    attributes += "".join(f' data-{key}="{html.escape(str(each))}"' for key, each in data.items())
    inner = (each if isinstance(each, Markup) else html.escape(printable(each)) for each in content)
    return Markup(f"<{name}{attributes}>{''.join(inner)}</{name}>")


def render(
    name: str,
    histories: list[QueryHistory],
    current: dict[str, Result | GraftError],
    verdicts: list[gate.Verdict],
    plotly: str,
) -> str:
    assets = resources.files(__name__)
    data = jsonio.dumps(list(map(_chart_data, histories))).decode().replace("<", "\\u003c")
    rows = histories[0].rows
    first, last = min(row.date for row in rows)[:10], max(row.date for row in rows)[:10]
    summary = f"{plural(len(rows), 'commit')}, {first} to {last} · written {times.stamp()[:10]}"
    body = _tag(
        "main",
        _tag("header", _tag("h1", name), _tag("p.muted", summary)),
        _tag("h2", "Working tree"),
        _tag("div.tiles", *(_tile(each.query, current[each.query.name]) for each in histories)),
        *(_checks(verdicts) if verdicts else ()),
        _tag("h2", "History", _tag("small", "Drag to zoom, double-click to reset.")),
        _tag("noscript", "The charts need JavaScript."),
        _tag("div.queries", *(_history_card(at, each) for at, each in enumerate(histories))),
    )
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_SECURITY_POLICY}">
{_tag("title", f"{name} · graft report")}
<style>{(assets / "report.css").read_text("utf-8")}</style>
</head>
<body>
{body}
<div id="tip" hidden></div>
<script id="data" type="application/json">{data}</script>
<script>{plotly}</script>
<script>{(assets / "report.js").read_text("utf-8")}</script>
</body>
</html>
"""


def _chart_data(history: QueryHistory) -> dict[str, Any]:
    commits = [
        {
            "id": row.commit[:7],
            "tags": printable(", ".join(row.tags)),
            "date": row.date,
            "subject": tables.fit(printable(row.subject), 200),
            "error": row.error and printable(reason(row) or "unmeasured"),
            "unmeasured": row.unmeasured,
        }
        for row in history.rows
    ]
    # As text, so that a hover shows all the digits of an integer too large for JavaScript.
    series = [
        [None if value is None else tables.cell(value) for value in each]
        for each in history.charts.values()
    ]
    return {"commits": commits, "series": series, "unit": printable(history.query.unit)}


def _tile(query: Query, answer: Result | GraftError) -> Markup:
    if isinstance(answer, GraftError):
        return _tag("div.card", _tag("h3", query.name), _problem(answer, answer.summary))
    title = _tag("h3", query.name, _tag("small", "uncommitted") if answer.metadata.dirty else "")
    flat = values.flatten(kinds.summary(jsonio.loads(answer.json)))

    def shown(path: str) -> tuple[str, str]:
        has_unit = query.unit and values.is_number(flat[path])
        return _brief(flat[path]), _tag("small", query.unit) if has_unit else ""

    if values.is_number(flat.get(".")):
        return _tag("div.card", title, _tag("p.figure", *shown(".")))
    pairs = (
        _tag("div", _tag("dt", tables.fit_path(path, 60)), _tag("dd", *shown(path)))
        for path in sorted(flat, key=depth)[:_VALUES]
    )
    more = len(flat) - _VALUES
    note = _tag("p.muted", f"and {plural(more, 'more value')}") if more > 0 else ""
    return _tag("div.card", title, _tag("dl", *pairs), note)


def _brief(value: Any) -> str:
    return tables.fit(tables.brief(value), 120)


def _problem(error: GraftError, text: str) -> Markup:
    if isinstance(error, NotCached):
        return _tag("p.muted", f"{text}. {error.remedy}" if error.remedy else text)
    return _tag("p.problem", text)


def _checks(verdicts: list[gate.Verdict]) -> Iterator[Markup]:
    yield _tag("h2", "Checks", _tag("small", tally(verdicts)))
    numbers = (_tag("th.number", name) for name in ("Value", "Base", "Delta"))
    head = _tag("tr", _tag("th", "Result"), _tag("th", "Check"), *numbers, _tag("th", "Limit"))
    yield _tag("div.card.checks", _tag("table", head, *map(_verdict, verdicts)))


def _verdict(verdict: gate.Verdict) -> Markup:
    error = verdict.error
    return _tag(
        "tr",
        _tag("td", _tag(f"span.badge.{verdict.status}", verdict.status)),
        _tag("td", verdict.check.name, _tag("small", verdict.check.description)),
        *(_tag("td.number", each) for each in numbers_of(verdict)),
        _tag("td", f"{error.summary} {error.remedy}" if error else "; ".join(limits_of(verdict))),
    )


def _history_card(at: int, history: QueryHistory) -> Markup:
    parts = [_tag("h3", history.query.name, _tag("small", history.query.description))]
    if isinstance(history.problem, NotCached):
        lack = "a record" if isinstance(history.problem, Unmeasured) else "a cached result"
        text = f"None of these commits has {lack}. {history.problem.remedy}"
        parts.append(_tag("p.muted", text.strip()))
    elif history.problem:
        some = "measured " * any(row.unmeasured for row in history.rows)
        parts.append(_problem(history.problem, f"Every {some}commit failed."))
    elif not history.charts:
        parts.append(_tag("p.muted", "Its results hold no numbers to chart."))
    figures = (
        _tag("figure", _caption(path, series), _tag("div.chart", query=at, series=index))
        for index, (path, series) in enumerate(history.charts.items())
    )
    parts.append(_tag("div.charts", *figures))
    if history.left_out:
        names = brief_list([tables.fit_path(path, 60) for path in history.left_out])
        note = (
            f"Only {CHARTS} numbers are charted, those that change first. Left out: {names}. "
            "Pick others with the query's jq key."
        )
        if history.grouped:
            note = f"Only the largest groups are charted. Left out: {names}."
        parts.append(_tag("p.muted", note))
    failed = [_gap(row) for row in history.rows if row.error and not row.unmeasured]
    unmeasured = [_gap(row) for row in history.rows if row.unmeasured]
    for gaps, title in (
        (failed, f"{plural(len(failed), 'commit')} without a result"),
        (unmeasured, plural(len(unmeasured), "unmeasured commit")),
    ):
        if gaps:
            parts.append(_tag("details", _tag("summary", title), _tag("div.gaps", *gaps)))
    return _tag("section.card.wide" if len(history.charts) > 1 else "section.card", *parts)


def _caption(path: str, series: Series) -> Markup:
    known = [value for value in series if value is not None]
    old, new = known[0], known[-1]
    kind = "changed" if len(set(known)) > 1 else "added"
    change = Difference(path, kind, old, new, values.delta(old, new))
    name = "" if path == "." else tables.fit_path(path, 80)
    summary = timeline.format_difference(change)
    return _tag("figcaption", _tag("b", name), _tag("span.muted", summary))


def _gap(row: Row) -> Markup:
    where = _tag("code", timeline.label(row))
    why = _tag("samp.muted" if row.unmeasured else "samp", reason(row) or "")
    return _tag("p", where, f" {row.date[:10]} {row.subject}", why)
