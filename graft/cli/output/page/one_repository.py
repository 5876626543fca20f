"""Lay out the report of one repository."""

from collections.abc import Iterator

from graft.cli.dashboard.gather import Panel, Report
from graft.cli.dashboard.largest import Change
from graft.cli.output import tables
from graft.cli.output.checks import tally
from graft.cli.output.page import figures, listings
from graft.cli.output.page.contents import Contents
from graft.cli.output.page.markup import Markup, brief, signed, tag
from graft.errors import NotCached, Unmeasured
from graft.git.forges import Forge
from graft.history.causes import Cause
from graft.history.rows import SelectsNothing
from graft.parsers.kinds import Kind
from graft.system import times, values
from graft.system.text import plural

_CAUSES = 3
_UNITS_OF_CHANGE: dict[Kind | None, str] = {
    Kind.TESTS: "failing tests",
    Kind.COVERAGE: "percentage points",
}


def body(report: Report, contents: Contents) -> Markup:
    panels, verdicts = report.panels, report.verdicts
    charts = (chart_card(contents, report, each, _title(report, each)) for each in panels)
    changes = [_changes_card(report, each) for each in panels if each.changes]
    details = [card for each in panels for card in listings.details(contents, each)]
    span = span_of(report) + " · current values include uncommitted changes" * report.dirty
    parts = [
        header(report.name, span, report.jq),
        tag("div.tiles", *(_tile(report, each) for each in panels)),
        history_heading(),
        tag("div.cards.charts", *charts),
    ]
    if verdicts:
        parts.append(tag("h2", "Checks", tag("small", tally(verdicts)), id="checks"))
        parts.append(tag("div.card", figures.checks(verdicts)))
    if changes:
        parts += tag("h2", "Largest changes"), tag("div.cards.changes", *changes)
    if details:
        parts += tag("h2", "Where to look"), tag("div.stack", *details)
    return tag("main", *parts)


def header(name: str, summary: str, jq: str | None) -> Markup:
    facts = [summary, *([f"--jq {jq}"] if jq else []), f"written {times.stamp()[:10]}"]
    return tag("header", tag("h1", name), tag("p.muted", " · ".join(facts)))


def span_of(report: Report) -> str:
    dates = [row.date for row in report.rows]
    return f"{plural(len(dates), 'commit')}, {min(dates)[:10]} to {max(dates)[:10]}"


def history_heading() -> Markup:
    hint = tag("small.hint", "Drag to zoom. Click a series to see it alone.")
    without_script = tag("noscript", tag("small", "The charts need JavaScript."))
    return tag("div.bar", tag("h2", "History", hint, without_script), tag("nav", id="periods"))


def _tile(report: Report, panel: Panel) -> Markup:
    badge = figures.state(report.verdicts_of(panel.query), "checks")
    title = tag(
        "div.bar", tag("h3", panel.query.name, title=panel.query.description or None), badge
    )
    return tag("section.card", title, *figures.current(panel))


def _title(report: Report, panel: Panel) -> Markup:
    by = f" by {panel.by}" if panel.by else ""
    return tag("h3", panel.query.name + by, tag("small", panel.query.description))


def chart_card(contents: Contents, report: Report, panel: Panel, title: Markup) -> Markup:
    chart, problem = panel.chart, panel.problem
    if isinstance(problem, NotCached):
        lack = "a record" if isinstance(problem, Unmeasured) else "a cached result"
        shown = tag("p.muted", f"None of these commits has {lack}. {problem.remedy}".strip())
    elif isinstance(problem, SelectsNothing):
        shown = tag("p.muted", f"{problem.cause}.")
    elif problem:
        some = "measured " * any(row.unmeasured for row in chart.history.rows)
        shown = tag("p.problem", f"Every {some}commit failed.")
    elif not chart.views:
        shown = tag("p.muted", "Its results hold no numbers to chart.")
    else:
        shown = contents.chart(report, panel)
    note = ""
    if chart.views_left_out:
        more = plural(chart.views_left_out, "more group")
        note = tag("p.muted", f"The table has {more} of numbers. Chart one with --jq.")
    folded = listings.all_values(contents, panel), *listings.gaps(contents, panel)
    return tag("section.card", title, shown, note, *folded)


def _changes_card(report: Report, panel: Panel) -> Markup:
    view = panel.chart.views[0]
    about = _UNITS_OF_CHANGE.get(view.kind) or view.name or view.unit
    about = "" if about in (panel.query.name, "count") else about
    items = (_change(report.forge, panel, *each) for each in panel.changes)
    return tag("section.card", tag("h3", panel.query.name, tag("small", about)), tag("ol", *items))


def _change(forge: Forge | None, panel: Panel, change: Change, causes: list[Cause]) -> Markup:
    series, old, new, before, after, is_one_commit = change
    ids = new.commit[:7] if is_one_commit else f"{old.commit[:7]}..{new.commit[:7]}"
    commit = tag("code", ids)
    if forge:
        link = forge.link(new.commit, None if is_one_commit else old.commit)
        commit = tag("a", commit, href=link, rel="noreferrer")
    subject = tables.fit(new.subject, 120)
    name = "" if series is panel.chart.views[0].headline else f"{series.label}: "
    facts = f" · {new.date[:10]} · {name}{brief(before)} → {brief(after)}"
    return tag(
        "li",
        tag("b.delta", signed(values.delta(before, after) or 0)),
        tag(
            "div",
            tag("p", subject if is_one_commit else f"Several commits, up to: {subject}"),
            tag("p.muted", commit, facts),
            *_causes(panel.chart.views[0].kind, causes),
        ),
    )


def _causes(kind: Kind | None, causes: list[Cause]) -> Iterator[Markup]:
    for name, delta in causes[:_CAUSES]:
        if kind is Kind.TESTS:
            what = "now fails" if delta > 0 else "no longer fails"
        else:
            what = signed(delta) + " missed" * (kind is Kind.COVERAGE)
        yield tag("p.cause", tag("code", tag("bdi", name), title=name), tag("span", what))
    if more := len(causes[_CAUSES:]):
        yield tag("p.cause", f"and {more:,} more")
