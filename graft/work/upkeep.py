"""Verify and repair all work state, and clear out what is old."""

from __future__ import annotations

import contextlib
import os
import stat
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from graft.git import branches
from graft.git.worktree import linked
from graft.system import files, jsonio, times
from graft.system.text import brief_list, plural
from graft.work import (
    context,
    drift,
    feedback,
    github,
    graph,
    intake,
    landing,
    progress,
    registry,
    workflows,
)
from graft.work.place import Place
from graft.work.store import LOG, Store, Unreadable, transaction
from graft.work.workflows import Workflow

DAY = 86400
SETTLED_FOR = 30 * DAY

_ALWAYS_THERE = graph.GRAPH, graph.CURRENT, registry.REGISTRY, feedback.LOG, context.SHARED

# What no other layer knows, for each file that can be lost.
_IRREPLACEABLE = {
    graph.GRAPH[0]: "tasks and dependencies added by hand, and tasks' outputs",
    graph.CURRENT[0]: "which task was started last",
    registry.REGISTRY[0]: "pull request numbers, and worktrees that are gone",
    feedback.LOG[0]: "the feedback",
    context.SHARED[0]: "shared preferences and patterns",
}


@dataclass
class Survey:
    """The parts that could be read."""

    workflows: list[Workflow] = field(default_factory=list)
    tasks: graph.Graph | None = None
    feedback: feedback.Feedback | None = None
    worktrees: bool = False
    lost: list[str] = field(default_factory=list)


def ask_github(place: Place, seconds: float) -> tuple[landing.Pulls, dict[str, str]]:
    """Before the lock is taken, so that nobody waits for the network."""
    if place.repository is None or not github.token():
        return {}, {}
    wanted: dict[str, object] = {}
    with transaction(place, dry=True) as store, contextlib.suppress(Unreadable):
        drift.discover(store)
        checked_out = {each.path: each.branch for each in linked.every(place.repository)}
        for entry in registry.entries(store).values():
            branch = checked_out.get(registry.path_of(store, entry))
            if branch and branch != entry.get("branch"):
                wanted[branch] = None
            elif isinstance(entry.get("branch"), str) and entry.get("status") != "merged":
                wanted[entry["branch"]] = entry.get("mr")
    if not wanted:
        return {}, {}
    return github.pulls(branches.remote_urls(place.repository), wanted, seconds)


def survey(store: Store, told: tuple[landing.Pulls, dict[str, str]]) -> Survey:
    """Open everything, which mends it. One unreadable file does not stop the rest."""
    found, (pulls, problems) = Survey(), told
    for why in dict.fromkeys(problems.values()):
        which = [branch for branch, each in problems.items() if each == why]
        store.find("unverified", ", ".join(which), f"not verified: {why}", mendable=False)
    fresh = not set(files.names_in(store.place.directory)) - {".gitignore"}
    found.workflows = list(workflows.every(store))
    with _reporting(store):
        drift.verify(store, pulls, unanswered=problems)
        found.worktrees = True
    with _reporting(store):
        found.tasks = intake.open_graph(store)
    with _reporting(store):
        found.feedback = feedback.Feedback(store)
    for change in context.changes(store):
        with _reporting(store):
            store.inspect(*context.file_of(change))
    with _reporting(store):
        store.inspect(*progress.COMPLETION)
    with _reporting(store):
        _check_log(store)
    for name, empty in _ALWAYS_THERE:
        with _reporting(store):
            store.ensure(name, empty)
    _check_privacy(store)
    found.lost = list(_lost(store, fresh))
    return found


@contextlib.contextmanager
def _reporting(store: Store) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        store.find("unreadable", "state", error.cause, mendable=False)


def _lost(store: Store, fresh: bool) -> Iterator[str]:
    if fresh:
        yield (
            "there was no state, so tasks and worktrees come from git and tasks.md; any workflows, "
            "feedback, context and tasks added by hand cannot be brought back"
        )
    for path in sorted(store.lost):
        name = store.shown(path)
        default = "which feedback was applied" if name.startswith("/") else "all that it held"
        yield f"{name}: could not bring back {_IRREPLACEABLE.get(name, default)}"


def _check_log(store: Store) -> None:
    lines = store.log_lines()
    sound = [line for line in lines if not line.strip() or _logged(line) is not None]
    if len(sound) < len(lines):
        kept = "" if store.dry else f"; kept as {store.keep(store.path(LOG), 'corrupt')}"
        store.find("corrupt", LOG, f"{plural(len(lines) - len(sound), 'line')} of no JSON{kept}")
        store.write_bytes(LOG, b"".join(line + b"\n" for line in sound))


def _logged(line: bytes) -> float | None:
    """When a line was logged: now if it does not say, None if it is damaged."""
    try:
        entry = jsonio.loads_plain(line.removeprefix(b"\xef\xbb\xbf"))
    except ValueError:
        return None
    return (isinstance(entry, dict) and times.moment(entry.get("timestamp"))) or time.time()


def _check_privacy(store: Store) -> None:
    top = store.place.directory
    if not os.path.isdir(top):
        return
    if not os.path.lexists(store.path(".gitignore")):
        store.find("permissions", ".gitignore", "missing, so git would commit the state")
    exposed = []
    for folder in (top, f"{top}/archive", f"{top}/context"):
        if not store.dry:
            files.clear_abandoned(folder)
        inside = [f"{folder}/{name}" for name in files.names_in(folder) if ".json" in name]
        for path in [folder, *inside]:
            with contextlib.suppress(OSError):
                mode = os.lstat(path).st_mode
                if mode & 0o077 and not stat.S_ISLNK(mode):
                    exposed.append(store.shown(path))
                    if not store.dry:
                        os.chmod(path, stat.S_IMODE(mode) & 0o700)
    if exposed:
        store.find("permissions", brief_list(exposed), "open to others; 0700 and 0600 are right")


def prune_settled(store: Store, found: Survey, age: float) -> tuple[list[str], int]:
    """Drop old settled feedback and log lines. Returns the ids, and the number of lines."""
    before = time.time() - age
    ids = found.feedback.prune(before) if found.feedback else []
    dropped = 0
    with _reporting(store):
        lines = store.log_lines()
        recent = [line for line in lines if (_logged(line) or before) >= before]
        if dropped := len(lines) - len(recent):
            store.write_bytes(LOG, b"".join(line + b"\n" for line in recent))
    return ids, dropped


def tidy(
    store: Store, idle: float, archived: float, settled: float, ended: float
) -> dict[str, object]:
    """Each argument is an age in seconds."""
    found, now = survey(store, ({}, {})), time.time()
    deleted = []
    for workflow in workflows.every(store, archived=True):
        match = workflows.ARCHIVED.fullmatch(workflow.file)
        since = times.moment(match[2].replace("-", "T")) if match else None
        if since is not None and now - since > archived:
            store.remove(workflow.file)
            deleted.append(workflow.file)
    stale = [workflow for workflow in found.workflows if now - workflow.updated > idle]
    for workflow in stale:
        progress.archive(store, workflow)
    ids, lines = prune_settled(store, found, settled)
    over = [
        {"change": change, "status": entry["status"], "path": entry.get("path")}
        for change, entry in (registry.entries(store) if found.worktrees else {}).items()
        if entry.get("status") in ("merged", "abandoned")
        and now - (times.moment(entry.get("ended") or entry.get("lastActivity")) or now) >= ended
    ]
    return {
        "archived": [workflow.name for workflow in stale],
        "deleted": deleted,
        "pruned_feedback": ids,
        "pruned_log_lines": lines,
        "worktrees": over,
    }
