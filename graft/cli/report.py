"""`graft state report`: one HTML page that needs nothing else."""

import argparse
import contextlib
import errno
import html
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from importlib import resources
from typing import Any, NamedTuple

from graft import files, jsonio, times, values
from graft.cli import tables, timeline
from graft.cli.compare import limits_of
from graft.cli.history import runner_of, selection_of
from graft.cli.terminal import Console
from graft.config import Query
from graft.errors import GraftError, NotCached
from graft.git.temporary import Worktrees
from graft.history import checks, rows
from graft.history.diff import Difference
from graft.history.rows import Row
from graft.state.evaluation import Evaluation, Options
from graft.state.result import Result
from graft.state.site import Site
from graft.text import plural, printable, some

_CHARTS, _VALUES = 24, 12  # of each query
_POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:"

Series = list[values.Number | None]


class Swept(NamedTuple):
    query: Query
    rows: list[Row]
    charts: dict[str, Series]
    left_out: list[str]
    problem: GraftError | None  # why no commit gave a result


class Markup(str):
    """HTML of our own. Any other string is text, and is escaped."""


def report(args: argparse.Namespace) -> int:
    plotly = _plotly()
    with _writing(args.output):
        _probe(args.output)
    console = Console()
    site = Site.open(os.getcwd(), args.config, console)
    # With no queries at all, asking for any name gives the error that says so.
    names = dict.fromkeys(args.names or site.config.queries or [""])
    queries = [site.config.query(name) for name in names]
    swept = [_sweep(site, query, args) for query in queries]
    current = _current(site, queries, args.cached)
    # Last, since a check that runs in place may leave files in the working tree.
    verdicts = checks.run(site, [], args.base, args.cached) if site.config.checks else []
    page = _page(site.config.name or site.repository.name, swept, current, verdicts, plotly)
    with _writing(args.output):
        files.rewrite(args.output, page.encode(errors="backslashreplace"))
    for each in swept:
        if each.problem:
            console.warn(f"'{each.query.name}' is not charted: {each.problem.summary}")
    console.note(f"wrote {args.output}")
    if all(isinstance(each.problem, NotCached) for each in swept):
        raise NotCached("there is no cached history to chart", "Run it without --cached.")
    if all(each.problem for each in swept):
        raise GraftError("no query gave a result at any commit", "The page lists the reasons.")
    return 0


def _plotly() -> str:
    try:
        return (resources.files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8")
    except (ImportError, OSError):
        raise GraftError(
            "a report needs plotly, which is not installed",
            "Install graft with its extra: pip install 'graft-state[report]'",
        ) from None


@contextlib.contextmanager
def _writing(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"cannot write {path}: {error.strerror}"
        raise GraftError(cause, "Give -o a file in a directory that you can write to.") from None


def _probe(path: str) -> None:
    """Fail now, rather than after a long sweep."""
    with contextlib.suppress(FileNotFoundError):
        os.stat(path)
    real = os.path.realpath(path)
    # The page is renamed into place, which would replace a device or a pipe.
    if path.endswith("/") or (os.path.exists(real) and not os.path.isfile(real)):
        raise OSError(errno.EINVAL, "it is not a regular file")
    if os.path.exists(real) and not os.access(real, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    tempfile.TemporaryFile(dir=os.path.dirname(real)).close()


def _sweep(site: Site, query: Query, args: argparse.Namespace) -> Swept:
    found: list[Row] = []
    problem = None
    history = rows.history(site, query.name, selection_of(args), runner_of(args))
    with contextlib.closing(history):
        try:
            for row in history:
                found.append(row)
        except (rows.AllFailed, NotCached) as error:
            problem = error
    flats, _ = timeline.flattened(found)
    paths = _numbers(flats)
    charts = {path: [_plottable(flat.get(path)) for flat in flats] for path in paths[:_CHARTS]}
    return Swept(query, [r._replace(json=None) for r in found], charts, paths[_CHARTS:], problem)


def _plottable(value: Any) -> values.Number | None:
    return value if values.is_number(value) and abs(value) <= sys.float_info.max else None


def _numbers(flats: list[timeline.Flat]) -> list[str]:
    """The paths to chart, best first: those that change, and among them the least nested."""
    first: dict[str, values.Number] = {}
    changing = set()
    for flat in reversed(flats):
        for path, value in flat.items():
            if _plottable(value) is not None and first.setdefault(path, value) != value:
                changing.add(path)
    return sorted(first, key=lambda path: (path not in changing, _depth(path)))


def _depth(path: str) -> int:
    return path.count(".") + path.count("[")


def _current(site: Site, queries: list[Query], cached: bool) -> dict[str, Result | GraftError]:
    answers: dict[str, Result | GraftError] = {}
    options, evaluation = Options(comparable=True, cached_only=cached), None
    with Worktrees(site.repository) as worktrees:
        for query in queries:
            try:
                evaluation = evaluation or Evaluation(site, None, options, worktrees)
                answers[query.name] = evaluation.answer(query)
            except GraftError as error:
                answers[query.name] = error
    return answers


def _tag(spec: str, *content: str, **data: object) -> Markup:
    """`spec` is `name.class.class`."""
    name, *classes = spec.split(".")
    attributes = f' class="{" ".join(classes)}"' if classes else ""
    attributes += "".join(f' data-{key}="{html.escape(str(each))}"' for key, each in data.items())
    inner = (each if isinstance(each, Markup) else html.escape(printable(each)) for each in content)
    return Markup(f"<{name}{attributes}>{''.join(inner)}</{name}>")


def _page(
    name: str,
    swept: list[Swept],
    current: dict[str, Result | GraftError],
    verdicts: list[checks.Verdict],
    plotly: str,
) -> str:
    assets = resources.files("graft.cli") / "page"
    data = jsonio.dumps(list(map(_chart_data, swept))).decode().replace("<", "\\u003c")
    shown = swept[0].rows
    first, last = min(row.date for row in shown)[:10], max(row.date for row in shown)[:10]
    summary = f"{plural(len(shown), 'commit')}, {first} to {last} · written {times.stamp()[:10]}"
    body = _tag(
        "main",
        _tag("header", _tag("h1", name), _tag("p.muted", summary)),
        _tag("h2", "Working tree"),
        _tag("div.tiles", *(_tile(query, answer) for query, answer in current.items())),
        *(_checks(verdicts) if verdicts else ()),
        _tag("h2", "History", _tag("small", "Drag to zoom, double-click to reset.")),
        _tag("noscript", "The charts need JavaScript."),
        _tag("div.queries", *(_history(at, each) for at, each in enumerate(swept))),
    )
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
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


def _chart_data(swept: Swept) -> dict[str, Any]:
    commits = [
        {
            "id": row.commit[:7],
            "tags": printable(", ".join(row.tags)),
            "date": row.date,
            "subject": tables.fit(printable(row.subject), 200),
            "error": row.error and printable(row.error),
        }
        for row in swept.rows
    ]
    # As text, so that a hover shows all the digits of an integer too large for JavaScript.
    series = [
        [None if value is None else tables.cell(value) for value in each]
        for each in swept.charts.values()
    ]
    return {"commits": commits, "series": series}


def _tile(name: str, answer: Result | GraftError) -> Markup:
    if isinstance(answer, GraftError):
        return _tag("div.card", _tag("h3", name), _problem(answer, answer.summary))
    title = _tag("h3", name, _tag("small", "uncommitted") if answer.metadata.get("dirty") else "")
    flat = values.flatten(answer.data)
    if values.is_number(flat.get(".")):
        return _tag("div.card", title, _tag("p.figure", _brief(flat["."])))
    pairs = (
        _tag("div", _tag("dt", tables.fit_path(path, 60)), _tag("dd", _brief(flat[path])))
        for path in sorted(flat, key=_depth)[:_VALUES]
    )
    more = len(flat) - _VALUES
    note = _tag("p.muted", f"and {plural(more, 'more value')}") if more > 0 else ""
    return _tag("div.card", title, _tag("dl", *pairs), note)


def _brief(value: Any) -> str:
    return tables.fit(tables.brief(value), 120)


def _problem(error: GraftError, text: str) -> Markup:
    return _tag("p.muted" if isinstance(error, NotCached) else "p.problem", text)


def _checks(verdicts: list[checks.Verdict]) -> Iterator[Markup]:
    passed = sum(verdict.status == "pass" for verdict in verdicts)
    base = next((each.base_commit for each in verdicts if each.base_commit), None)
    against = f", against the base {base[:7]}" if base else ""
    yield _tag("h2", "Checks", _tag("small", f"{passed} of {len(verdicts)} passed{against}."))
    numbers = (_tag("th.number", name) for name in ("Value", "Base", "Delta"))
    head = _tag("tr", _tag("th", "Result"), _tag("th", "Check"), *numbers, _tag("th", "Limit"))
    yield _tag("div.card.checks", _tag("table", head, *map(_verdict, verdicts)))


def _verdict(verdict: checks.Verdict) -> Markup:
    numbers = ["" if n is None else tables.brief(n) for n in (verdict.value, verdict.base)]
    error = verdict.error
    return _tag(
        "tr",
        _tag("td", _tag(f"span.badge.{verdict.status}", verdict.status)),
        _tag("td", verdict.check.name, _tag("small", verdict.check.description)),
        *(_tag("td.number", each) for each in (*numbers, tables.signed(verdict.delta))),
        _tag("td", f"{error.summary} {error.remedy}" if error else "; ".join(limits_of(verdict))),
    )


def _history(at: int, swept: Swept) -> Markup:
    parts = [_tag("h3", swept.query.name, _tag("small", swept.query.description))]
    if isinstance(swept.problem, NotCached):
        parts.append(_problem(swept.problem, "None of these commits has a cached result."))
    elif swept.problem:
        parts.append(_problem(swept.problem, "Every commit failed."))
    elif not swept.charts:
        parts.append(_tag("p.muted", "Its results hold no numbers to chart."))
    figures = (
        _tag("figure", _caption(path, series), _tag("div.chart", query=at, series=index))
        for index, (path, series) in enumerate(swept.charts.items())
    )
    parts.append(_tag("div.charts", *figures))
    if swept.left_out:
        names = some([tables.fit_path(path, 60) for path in swept.left_out])
        note = (
            f"Only {_CHARTS} numbers are charted, those that change first. Left out: {names}. "
            "Pick others with the query's jq key."
        )
        parts.append(_tag("p.muted", note))
    if gaps := [row for row in swept.rows if row.error]:
        title = _tag("summary", f"{plural(len(gaps), 'commit')} without a result")
        parts.append(_tag("details", title, _tag("div.gaps", *_gaps(gaps))))
    return _tag("section.card.wide" if len(swept.charts) > 1 else "section.card", *parts)


def _caption(path: str, series: Series) -> Markup:
    known = [value for value in series if value is not None]
    old, new = known[0], known[-1]
    kind = "changed" if len(set(known)) > 1 else "added"
    change = Difference(path, kind, old, new, values.delta(old, new))
    name = "" if path == "." else tables.fit_path(path, 80)
    return _tag("figcaption", _tag("b", name), _tag("span.muted", timeline.worded(change)))


def _gaps(gaps: Iterable[Row]) -> Iterator[Markup]:
    for row in gaps:
        where = _tag("code", timeline.label(row))
        yield _tag("p", where, f" {row.date[:10]} {row.subject}", _tag("samp", row.error or ""))
