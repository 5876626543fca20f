"""Decide whether a task is done, from its box at home and the ticks that other places have.

A box that is ticked in another checkout, on the default branch or in a merged pull request counts
too, unless `task reopen` set that tick aside. So does a checkout's tick that it left behind on
its branch. This module reads nothing: `copies` finds the ticks.
"""

from typing import NamedTuple

from graft.work.records import Json, as_strings
from graft.work.tasks.graph import Task
from graft.work.tasks.plans import Plans


class Place(NamedTuple):
    """A checkout, or a commit, that may have a copy of each tasks.md."""

    name: str  # a checkout's path, a branch or a pull request
    commit: str | None = None  # None for a checkout, whose files count as they are on disk


class Clearing(NamedTuple):
    """The ticks of a checkout in which a task was reopened."""

    ticked: set[str]  # the labels that are ticked there now
    shared: dict[Place, set[str]]  # those that were ticked when it last met each other place


class Ticks(NamedTuple):
    """The ticks of one change outside its home, under the labels that the home uses."""

    elsewhere: dict[str, list[Place]]  # a label that is open at home -> where it is ticked
    left_on: dict[str, dict[str, str]]  # a task's `ticked_on` -> label -> the ref with its tick
    clearings: dict[str, Clearing]  # by the checkout that a task's `reopened` names


NO_TICKS = Ticks({}, {}, {})


class Ruling(NamedTuple):
    """Whether a task is done, and the fields that the task keeps about its tick."""

    done: bool
    ticked_in: str | None = None
    ticked_on: str | None = None
    reopened: Json | None = None


_DONE, _OPEN = Ruling(True), Ruling(False)


def judge(task: Task, change: str, label: str, plans: Plans, ticks: Ticks) -> Ruling:
    """Return whether the task of that label is done. Only `mark` changes the task."""
    home, is_ticked_at_home = plans.homes[change], plans.checklists[change].items[label].done
    if not (label in ticks.elsewhere or task.ticked_in or task.ticked_on or task.reopened):
        return _DONE if is_ticked_at_home else _OPEN
    places = [Place(home)] if is_ticked_at_home else ticks.elsewhere.get(label, [])
    reopened = task.reopened if isinstance(task.reopened, dict) else None
    if counting := _despite(reopened, label, places, ticks) if reopened else places:
        return _ticked_in(counting[0], task, home, plans)
    ruling = _out_of_sight(task, label, home, plans, ticks)
    return ruling._replace(reopened=reopened) if places else ruling


def mark(task: Task, ruling: Ruling) -> None:
    """Store the ruling's fields in the task."""
    if (task.ticked_in, task.ticked_on, task.reopened) != ruling[1:]:
        del task.ticked_in, task.ticked_on, task.reopened
        fields = ruling._asdict().items()
        vars(task).update({key: value for key, value in fields if value and key != "done"})


def _despite(reopened: Json, label: str, places: list[Place], ticks: Ticks) -> list[Place]:
    """Leave out the ticks that `task reopen` set aside, for as long as that reopening holds."""
    others = [place for place in places if place.name not in as_strings(reopened.get("despite"))]
    if not (root := reopened.get("in")):
        return others
    clearing = ticks.clearings.get(str(root))
    if clearing is None or label in clearing.ticked:
        return places  # the worktree is gone, or the box is ticked there again
    return [place for place in others if label not in clearing.shared[place]]


def _ticked_in(place: Place, task: Task, home: str, plans: Plans) -> Ruling:
    branch = None if place.commit else plans.checkouts[place.name].branch
    if place.name != home:
        return Ruling(True, place.name, branch)
    if home != plans.main and not task.ticked_in:
        return Ruling(True, None, task.ticked_on)  # kept for when the worktree switches branch
    main_only_switched_to_it = home == plans.main and task.ticked_in and task.ticked_on == branch
    return Ruling(True, branch, branch) if main_only_switched_to_it else _DONE


def _out_of_sight(task: Task, label: str, home: str, plans: Plans, ticks: Ticks) -> Ruling:
    """Keep a task done whose checkout is only in a rebase, or has left the tick on a branch."""
    root, was_done = str(task.ticked_in or home), task.status == "completed"
    was_ticked_in_own_worktree = home != plans.main and task.ticked_on and was_done
    if not task.ticked_in and not was_ticked_in_own_worktree:
        return _OPEN
    if was_done and plans.is_rebasing(root):
        return Ruling(True, task.ticked_in, task.ticked_on)
    if ref := ticks.left_on.get(str(task.ticked_on), {}).get(label):
        return Ruling(True, task.ticked_in if root in plans.checkouts else ref, task.ticked_on)
    return _OPEN
