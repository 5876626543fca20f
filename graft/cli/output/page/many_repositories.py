"""Lay out the report of a workspace: a table of repositories by query, then their trends."""

from collections.abc import Iterator

from graft.cli.dashboard.gather import Report
from graft.cli.output.checks import tally
from graft.cli.output.page import figures, one_repository
from graft.cli.output.page.contents import Contents
from graft.cli.output.page.markup import Markup, tag
from graft.errors import GraftError
from graft.system.text import plural

# By repository: its report, why it has none, or None if it has none of the queries.
Reports = dict[str, Report | GraftError | None]


def body(name: str, reports: Reports, jq: str | None, contents: Contents) -> Markup:
    whole = {name: each for name, each in reports.items() if isinstance(each, Report)}
    queries = [*dict.fromkeys(it.query.name for each in whole.values() for it in each.panels)]
    count = f"{len(reports):,} {'repository' if len(reports) == 1 else 'repositories'}"
    broken = sum(isinstance(each, GraftError) for each in reports.values())
    headings = (tag("th", tag("button", each)) for each in ("Repository", *queries))
    rows = (_row(at, *each, queries) for at, each in enumerate(reports.items()))
    table = tag("table.matrix", tag("thead", tag("tr", *headings)), tag("tbody", *rows))
    parts = [
        one_repository.header(name, f"{count}, {broken:,} broken" if broken else count, jq),
        tag("div.card.listing", tag("div.scroll", table)),
        one_repository.history_heading(),
        *(part for query in queries for part in _trends(contents, query, whole)),
    ]
    checked = [
        tag(
            "section.card",
            tag("h3", name, tag("small", tally(each.verdicts))),
            figures.checks(each.verdicts),
            id=f"checks-{at}",
        )
        for at, (name, each) in enumerate(reports.items())
        if isinstance(each, Report) and each.verdicts
    ]
    if checked:
        parts += tag("h2", "Checks"), tag("div.stack", *checked)
    return tag("main", *parts)


def _row(at: int, name: str, report: Report | GraftError | None, queries: list[str]) -> Markup:
    if not isinstance(report, Report):
        why = tag("p.muted", "It has none of these queries.")
        if report:
            why = tag("p.problem", f"{report.summary}. {report.remedy}")
        return tag("tr", tag("td", tag("b", name)), tag("td", why, colspan=max(len(queries), 1)))
    target, panels = f"checks-{at}", {each.query.name: each for each in report.panels}
    size = plural(len(report.rows), "commit") + ", and uncommitted changes" * report.dirty
    about = tag("p.muted", size, title=one_repository.span_of(report))
    cells = [tag("td", tag("b", name), about, figures.state(report.verdicts, target))]
    for query in queries:
        if panel := panels.get(query):
            badge = figures.state(report.verdicts_of(panel.query), target)
            value = next((each.value for each in figures.figures(panel)), None)
            cells.append(tag("td", *figures.current(panel), badge, data_value=value))
        else:
            cells.append(tag("td.muted", "no such query"))
    return tag("tr", *cells)


def _trends(contents: Contents, query: str, reports: dict[str, Report]) -> Iterator[Markup]:
    cards = []
    for name, report in reports.items():
        for panel in report.panels:
            if panel.query.name == query:
                title = tag("h3", name, tag("small", f"by {panel.by}" if panel.by else ""))
                cards.append(one_repository.chart_card(contents, report, panel, title))
    yield tag("h3.query", query)
    yield tag("div.cards.side-by-side", *cards)
