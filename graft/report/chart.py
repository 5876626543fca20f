"""Turn a query's history into its chart: the largest series, and the rest as "other"."""

from collections.abc import Mapping
from operator import itemgetter
from typing import NamedTuple

from graft.history.columns import Columns, series_of
from graft.parsers.kinds import Kind
from graft.report import families, formulas
from graft.report.families import Family, Keys
from graft.report.formulas import Formula, plottable
from graft.report.survey import Survey
from graft.system import values
from graft.system.values import Number

SERIES, VIEWS = 8, 12  # how many series have a colour of their own, and how many views a chart has
_COVERAGE = {"percent", "covered", "total"}
_TESTS = ("failed", "errors", "skipped", "passed")  # stacked from the bottom


class Series(NamedTuple):
    """A `role` is "part", "total", "other" or a status of tests.

    Where the other series do not add up, a "low" and a "high" enclose them.
    """

    label: str
    role: str
    formula: Formula
    keys: list[Keys]  # of the numbers in an ungrouped result that it is the sum of, if it is one
    points: list[Number | None]  # by row


class View(NamedTuple):
    """One way to draw a chart. A result with several families of numbers has several."""

    name: str
    unit: str
    stacked: bool
    series: list[Series]
    headline: Series | None  # the one number that stands for the view
    kind: Kind | None = None  # if it is of tests or of coverage
    members: Mapping[str, int] = {}  # its columns by label, unless the headline tells its changes


class Chart:
    def __init__(self, history: Columns, grouped: bool, unit: str) -> None:
        self.history, self.survey, self._unit = history, Survey(history), unit
        self._keys = {
            index: values.keys_of(history.columns[index].path) or ()
            for index in self.survey.numeric
            if history.columns[index].group is None
        }
        views = self._grouped_views() if grouped else self._views()
        self.views, self.views_left_out = views[:VIEWS], len(views[VIEWS:])
        self._jumps = {
            id(it): formulas.Jumps(it.members.values()) for it in self.views if it.members
        }
        self._fill()

    @property
    def headlines(self) -> list[tuple[str, str, Series]]:
        """Return the few numbers that sum the result up, each with its label and its unit."""
        found = []
        for view in self.views:
            prefix = [view.name] if len(self.views) > 1 and view.name else []
            if whole := view.headline:
                own = [whole.label] if whole.label not in ("", "total", "count") else []
                found.append((" / ".join([*prefix, *own]), view.unit, whole))
            else:
                parts = (each for each in view.series if each.keys)
                found += ((" / ".join([*prefix, it.label]), view.unit, it) for it in parts)
        return list({tuple(each[2].keys): each for each in found}.values())

    def levels(self, series: Series) -> list[Number | None]:
        """Return the points to work out changes from: a part that is gone counts as 0."""
        if series.role != "part":
            return series.points
        pairs = zip(series.points, self.history.rows, strict=True)
        return [0 if point is None and row.error is None else point for point, row in pairs]

    def movers(self, view: View, count: int) -> list[Series]:
        """Return a view's headline if it moves, or else the members that made the largest moves."""
        if view.headline and len(set(view.headline.points) - {None}) > 1:
            return [view.headline]
        if not view.members:
            return []
        columns = self._jumps[id(view)].largest(count)
        labels = {column: name for name, column in view.members.items()}
        found = series_of(self.history.replay(), columns) if columns else []
        return [
            self._column(labels[column], "part", column)._replace(points=[*map(plottable, points)])
            for column, points in zip(columns, found, strict=True)
        ]

    def _grouped_views(self) -> list[View]:
        found = {family.name: family for family in families.of_groups(self.history, self.survey)}
        if found.keys() >= _COVERAGE:
            return [self._coverage_by_group(*(found[key] for key in sorted(_COVERAGE)))]
        return list(map(self._view, found.values()))

    def _views(self) -> list[View]:
        return [
            self._of_a_kind(family) or self._view(family)
            for family in families.of_keys(self._keys, self.survey)
        ]

    def _of_a_kind(self, family: Family) -> View | None:
        """Return the view for the summary of coverage or of tests."""
        members = family.members
        if members.keys() >= _COVERAGE:
            percent = self._column("total", "total", members["percent"])
            return View(family.name, "%", False, [percent], percent, Kind.COVERAGE)
        if {"tests", *_TESTS} <= members.keys():
            series = [self._column(status, status, members[status]) for status in _TESTS]
            keys = [*series[0].keys, *series[1].keys]
            failing = formulas.total([members["failed"], members["errors"]])
            total = self._column("tests", "total", members["tests"])
            headline = Series("failing", "total", failing, keys, [])
            return View(family.name, "tests", True, [*series, total], headline, Kind.TESTS)
        return None

    def _view(self, family: Family) -> View:
        if family.total is None and len(family.members) == 1:
            [(name, column)] = family.members.items()
            only = self._column(name, "total", column)
            return View(family.name, self._unit, False, [only], only)
        series, rest = self._largest(family, family)
        if rest:
            columns, name = [family.members[each] for each in rest], f"{len(rest):,} others"
            ends = {"low": formulas.lowest, "high": formulas.highest}
            roles = {"other": formulas.total} if family.adds_up else ends
            series += (Series(name, role, make(columns), [], []) for role, make in roles.items())
        return self._with_total(family, self._unit, series)

    def _coverage_by_group(self, covered: Family, percent: Family, lines: Family) -> View:
        series, rest = self._largest(percent, lines)
        hit, every = (
            formulas.total([each.members[name] for name in rest if name in each.members])
            for each in (covered, lines)
        )

        def share(row: formulas.Numbers) -> Number | None:
            return 100 * hit(row) / count if (count := every(row)) else None

        series += [Series(f"{len(rest):,} others", "other", share, [], [])] if rest else []
        view = self._with_total(percent._replace(name="", adds_up=False), "%", series)
        return view._replace(kind=Kind.COVERAGE)

    def _largest(self, family: Family, sizes: Family) -> tuple[list[Series], list[str]]:
        """Return the series of the largest members, and the labels of the rest."""
        size = {name: self.survey.sizes[column] for name, column in sizes.members.items()}
        ranked = sorted(family.members, key=lambda name: -size.get(name, 0))
        shown = ranked if len(ranked) <= SERIES + 1 else ranked[:SERIES]
        series = [self._column(name, "part", family.members[name]) for name in shown]
        return series, ranked[len(shown) :]

    def _with_total(self, family: Family, unit: str, series: list[Series]) -> View:
        if family.total is None:
            return View(family.name, unit, False, series, None, members=family.members)
        total = self._column("total", "total", family.total)
        view = View(family.name, unit, family.adds_up, [*series, total], total)
        if len(self.survey.samples) < 2 or len(set(self.survey.numbers(family.total))) > 1:
            return view
        # A total that stands still, as that of done and left does, says nothing of progress.
        has_own_names = any(each.keys for each in series)
        return view._replace(headline=None if has_own_names else total, members=family.members)

    def _column(self, name: str, role: str, column: int) -> Series:
        keys = [self._keys[column]] if column in self._keys else []
        return Series(name, role, itemgetter(column), keys, [])

    def _fill(self) -> None:
        """Work out the points of every series, and note at each row what jumped most."""
        wanted = (each for view in self.views for each in (*view.series, view.headline) if each)
        series = list({id(each): each for each in wanted}.values())
        gap: list[Number | None] = [None] * len(series)
        latest, latest_is_known = gap, False
        table = []
        for row in formulas.rows(self.history):
            if row and row.changed:
                latest = [plottable(each.formula(row.new)) for each in series]
                for jumps in self._jumps.values() if latest_is_known else ():
                    jumps.note(*row)
                latest_is_known = True
            table.append(latest if row else gap)
        for each, column in zip(series, zip(*table, strict=True), strict=True):
            each.points.extend(column)
