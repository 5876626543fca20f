"""Draw coverage as its percentage, whole or by group."""

from graft.history.series import Cells, SeriesTable
from graft.parsers.kinds import Kind
from graft.report.charts import amounts
from graft.report.charts.families import Family
from graft.report.charts.view import View, computed, sum_at, trace_of
from graft.system.values import Number

_NUMBERS = {"percent", "covered", "total"}


def view(table: SeriesTable, family: Family) -> View | None:
    """Return the view of a family that is a summary of coverage."""
    if not family.members.keys() >= _NUMBERS:
        return None
    percent = trace_of(table, "total", "total", family.members["percent"])
    return View(family.name, "%", False, [percent], percent, Kind.COVERAGE)


def view_of_groups(table: SeriesTable, found: list[Family]) -> View | None:
    """Return one view for all the families of a grouped result, if it is coverage."""
    by_name = {family.name: family for family in found}
    if not by_name.keys() >= _NUMBERS:
        return None
    percent, covered, lines = by_name["percent"], by_name["covered"], by_name["total"]
    traces, rest = amounts.largest_members(table, percent, sizes=lines)
    hit = [covered.members[name] for name in rest if name in covered.members]
    every = [lines.members[name] for name in rest if name in lines.members]

    def joint_percentage(cells: Cells) -> Number | None:
        count = sum_at(cells, every)
        return 100 * sum_at(cells, hit) / count if count else None

    if rest:
        traces.append(computed(table, f"{len(rest):,} others", "other", joint_percentage))
    overlaid = percent._replace(name="", adds_up=False)
    return amounts.with_total(table, overlaid, "%", traces)._replace(kind=Kind.COVERAGE)
