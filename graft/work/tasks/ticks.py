"""Find the ticks that have not yet reached the checkout that holds a change's plan.

That checkout is the change's home. A box that is ticked in another checkout, on the default
branch or in a merged pull request counts too, unless the home or the main checkout has had that
tick and cleared it. So does a checkout's tick that it left behind on its branch.
"""

import functools

from graft.git import branches, operations
from graft.work.records import as_strings
from graft.work.tasks import copies
from graft.work.tasks.copies import Copies, Place
from graft.work.tasks.graph import Graph, Task
from graft.work.worktrees import registry

_BRANCHES_SEARCHED = 200


class Ticks:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.main, self.copies = graph, graph.main, Copies(graph)
        self.repository = graph.store.location.require_repository()
        roots = filter(None, [self.main, *registry.present(graph.store).values()])
        self.checkouts = list(dict.fromkeys(roots))
        self.places = [*self._merged(), *map(Place, self.checkouts)]
        self._refs = functools.cache(lambda: branches.ref_names(self.repository))
        self._left_on = functools.cache(self._ticks_left_on)

    def _merged(self) -> list[Place]:
        """Return the commits with merged work that the main checkout may lack."""
        tips = branches.default_tips(self.repository)
        tips |= branches.upstream_tips(
            self.repository, next(iter(tips), "").removeprefix("origin/")
        )
        found = {tip: name for name, tip in tips.items()}
        found = registry.merged_on_github(self.graph.store) | found
        pulled = self.main and self.copies.head(self.main)[0]
        return [Place(name, commit) for commit, name in found.items() if commit != pulled]

    def elsewhere(self, change: str) -> dict[str, list[Place]]:
        """Return the places whose tick counts, for each label whose box is open at home."""
        found: dict[str, list[Place]] = {}
        home, main = Place(self.graph.roots[change]), Place(self.main or "")
        content = self.copies.content
        usual = {content(home, change), content(main, change) if self.main else ()} - {()}
        for place in self.places:
            if place != home and (place == main or content(place, change) not in usual):
                for label in self._counting(place, change):
                    found.setdefault(label, []).append(place)
        return found

    def _counting(self, place: Place, change: str) -> set[str]:
        """Return the labels that are ticked in a place, open at home, and were not cleared."""
        plan, home = self.graph.checklists[change].items, self.graph.roots[change]
        place = self.copies.before_deletion(place, change)
        labels = {label for label in self.copies.ticked(place, change) if not plan[label].done}
        if labels and self.copies.archived_since(place, Place(home), change):
            return set()  # they are the ticks of an earlier change with this name
        for root in dict.fromkeys(filter(None, [home, self.main])):
            if labels and root != place.name:
                now = copies.match(plan, self.copies.items(Place(root), change))
                is_open = {label for label in labels if label in now and not now[label].done}
                for version in self.copies.since_fork(place, root, change) if is_open else ():
                    labels -= is_open & copies.ticked(plan, version)
        return labels

    def apply(self) -> set[str]:
        """Record in each task where else it is ticked, and return the ids of the done ones."""
        done = set()
        for change, source in self.graph.checklists.items():
            elsewhere = self.elsewhere(change)
            for label, item in source.items.items():
                task = self.graph.tasks[id := f"{change}/{label}"]
                if label in elsewhere or task.ticked_in or task.ticked_on or task.reopened:
                    home = [Place(self.graph.roots[change])] if item.done else []
                    places = self._not_overruled(task, id, home or elsewhere.get(label, []))
                    if self._record(task, id, places):
                        done.add(id)
                elif item.done:
                    done.add(id)
        return done

    def _not_overruled(self, task: Task, id: str, places: list[Place]) -> list[Place]:
        """Leave out the ticks that `task reopen` set aside, for as long as that reopening holds."""
        if not isinstance(task.reopened, dict):
            del task.reopened
            return places
        change, _, label = id.partition("/")
        root, despite = task.reopened.get("in"), as_strings(task.reopened.get("despite"))
        counting = [place for place in places if place.name not in despite]
        if root in self.checkouts and label not in self.copies.ticked(Place(root), change):
            counting = [each for each in counting if not self.copies.shares_tick(each, root, id)]
        elif root:  # the box is ticked there again, or the worktree is gone
            counting = places
        if counting or not places:
            del task.reopened
        return counting

    def _record(self, task: Task, id: str, places: list[Place]) -> bool:
        """Note where the task is ticked, and return whether it is done."""
        change, _, label = id.partition("/")
        if not places and self._is_out_of_sight(task, change, label):
            return True
        place, home = next(iter(places), None), self.graph.roots[change]
        if place and place.name == home != self.main and not task.ticked_in:
            return True  # and `ticked_on` stays, for when its worktree switches branch
        at_home = place and place.name == home == self.main and task.ticked_in and task.ticked_on
        if at_home and task.ticked_on == self.copies.head(home)[1]:
            task.ticked_in = task.ticked_on  # the main checkout has only switched to that branch
            return True
        del task.ticked_in, task.ticked_on
        if place and place.name != home:
            task.ticked_in = place.name
            if place.commit is None and (branch := self.copies.head(place.name)[1]):
                task.ticked_on = branch
        return bool(places)

    def _is_out_of_sight(self, task: Task, change: str, label: str) -> bool:
        """Tell whether the tick's checkout is only in a rebase, or has left it on a branch."""
        root, branch = task.ticked_in or self.graph.roots[change], task.ticked_on
        was_done = task.status == "completed"
        if not task.ticked_in and (root == self.main or not branch or not was_done):
            return False
        if was_done and root in self.checkouts and operations.unfinished(root) == "rebase":
            return True
        name = self._left_on(str(branch), change).get(label) if branch else None
        if name and root not in self.checkouts:
            task.ticked_in = name
        return bool(name)

    def _ticks_left_on(self, branch: str, change: str) -> dict[str, str]:
        """Map the labels ticked on a branch to its name: the local one, or else a remote's."""
        for root in self.checkouts:
            if self.copies.head(root)[1] == branch:
                return {}  # that checkout's files decide
        refs = [ref for ref in self._refs() if _branch_in(ref) == branch]
        places = self._tips([ref for ref in refs if ref.startswith("refs/heads/")] or refs)
        return {label: each.name for each in places for label in self._counting(each, change)}

    def _tips(self, refs: list[str]) -> list[Place]:
        tips = ((ref.split("/", 2)[2], branches.tip(self.repository, ref)) for ref in refs)
        return [Place(name, tip) for name, tip in tips if tip]

    def branch_with(self, id: str) -> str | None:
        """Return a branch that has committed the tick of an open task, whether or not it counts."""
        change, _, label = id.partition("/")
        at_home = self.copies.content(Place(self.graph.roots[change]), change)
        refs = sorted(self._refs(), key=lambda ref: not ref.endswith(f"/{change}"))
        for place in self._tips(refs[:_BRANCHES_SEARCHED]):
            differs = self.copies.content(place, change) != at_home
            is_ticked = differs and label in self.copies.ticked(place, change)
            if is_ticked and label in self._counting(place, change):
                return place.name
        return None


def _branch_in(ref: str) -> str:
    """Return `login` for both refs/heads/login and refs/remotes/origin/login."""
    return ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1]


def done_ids(graph: Graph) -> set[str]:
    """Return the ids of the tasks whose box counts as ticked."""
    if graph.store.location.repository and graph.checklists:
        return Ticks(graph).apply()
    lists = graph.checklists.items()
    return {f"{c}/{label}" for c, each in lists for label, item in each.items.items() if item.done}
