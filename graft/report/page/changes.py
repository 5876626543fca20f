"""List a query's largest changes, each with its commit and what is behind it."""

from collections.abc import Iterator

from graft.git.remote.forges import Forge
from graft.history.causes import Cause
from graft.history.series import label
from graft.parsers.kinds import Kind
from graft.report.charts.largest import LargeChange
from graft.report.gather import Panel
from graft.report.page.markup import Markup, apart, brief, signed, tag
from graft.system import display, values

_CAUSES = 3


def listed(forge: Forge | None, panel: Panel) -> Markup:
    has_views = len(panel.chart.views) > 1
    return tag("ol.moves", *(_item(forge, has_views, *each) for each in panel.changes))


def _item(forge: Forge | None, has_views: bool, change: LargeChange, causes: list[Cause]) -> Markup:
    view, trace, old, new, before, after, is_one_commit = change
    subject = display.fit(new.subject, 120)
    commit = tag("code", new.commit[:7])
    if not is_one_commit:
        commit = tag("code", f"{old.commit[:7]}..{new.commit[:7]}")
        subject = f"Several commits, up to: {subject}"
    if new.tags:
        subject = f"From {label(old)} to {label(new)}"
    if forge:
        link = forge.link(new.commit, None if is_one_commit else old.commit)
        commit = tag("a", commit, href=link, rel="noreferrer")
    names = view.name * has_views, trace.label * (trace is not view.headline)
    name = " / ".join(filter(None, names))
    facts = f" · {new.date[:10]} · {name}{': ' * bool(name)}{_move(change)}"
    delta = tag("b.delta", signed(values.delta(before or 0, after or 0) or 0))
    lines = tag("p", subject), tag("p.muted", commit, facts), *_causes(view.kind, causes)
    return tag("li", delta, tag("div", *lines))


def _move(change: LargeChange) -> str:
    if change.before is None:
        return f"new, {brief(change.after)}"
    if change.after is None:
        return f"{brief(change.before)} → gone"
    return " → ".join(apart(change.before, change.after))


def _causes(kind: Kind | None, causes: list[Cause]) -> Iterator[Markup]:
    for name, delta in causes[:_CAUSES]:
        if kind is Kind.TESTS:
            what = "now fails" if delta > 0 else "no longer fails"
        else:
            what = signed(delta) + " missed" * (kind is Kind.COVERAGE)
        yield tag("p.cause", tag("code", tag("bdi", name), title=name), tag("span", what))
    if more := len(causes[_CAUSES:]):
        yield tag("p.cause", f"and {more:,} more")
