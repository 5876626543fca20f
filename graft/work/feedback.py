"""Feedback that is given in one worktree and has to be applied in others."""

import re

from graft.errors import GraftError
from graft.git import checkouts
from graft.system import times
from graft.work import local, names, registry
from graft.work.store import Record, Store, records, strings

LOG: tuple[str, Record] = "feedback-log.json", {"entries": []}
MAIN = "(main)"  # stands for the main checkout among the names of changes


def status_of(entry: Record) -> object:
    return entry.get("status") or "pending"


class Feedback:
    """`applied_in` lists where an entry was applied. One marked `applied` without it is settled."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.document = store.open(*LOG)
        self.entries = records(self.document["entries"])
        self.here = registry.change_here(store) or MAIN
        live, known = registry.live(store), registry.entries(store)
        self._open = [change for change in live if known[change].get("status") != "merged"]
        roots = live | ({MAIN: store.place.main} if store.place.main else {})
        self._roots = roots
        self._states = {
            name: local.state(store, root) for name, root in roots.items() if local.exists(root)
        }
        self._applied = {
            name: set(strings(state["feedback_applied"]))
            for name, state in self._states.items()
            if name == MAIN or not local.is_inherited(store, state, name)
        }

    def get(self, id: str) -> Record:
        by_id = {str(entry["id"]): entry for entry in self.entries if "id" in entry}
        spelled = f"feedback-{int(id):03}" if id.isascii() and id.isdigit() and len(id) < 9 else id
        if entry := by_id.get(id) or by_id.get(spelled):
            return entry
        raise names.unknown("feedback", id, by_id)

    def add(self, pattern: str, fields: Record) -> Record:
        # An id that was pruned or lost must not return: worktrees remember having applied it.
        used = [self.document.get("last_id"), *(entry.get("id") for entry in self.entries)]
        used += (id for state in self._states.values() for id in state["feedback_applied"])
        numbers = (re.fullmatch(r"feedback-([0-9]{1,9})", str(id)) for id in used)
        id = f"feedback-{max((int(each[1]) for each in numbers if each), default=0) + 1:03}"
        entry = {
            "id": id,
            "timestamp": times.stamp(),
            "pattern": pattern,
            "pattern_signature": "-".join(re.findall(r"\w+", pattern.lower()))[:80],
            **fields,
            "status": "pending",
        }
        self.document["entries"].append(entry)
        self.document["last_id"] = id
        return entry

    def is_pending_in(self, entry: Record, name: str) -> bool:
        status, applied = status_of(entry), strings(entry.get("applied_in"))
        affected = strings(entry.get("affected_worktrees"))
        return (
            (status == "pending" or (status == "applied" and bool(applied)))
            and name not in applied
            and str(entry.get("id")) not in self._applied.get(name, ())
            and (not affected or name in affected or self._roots.get(name) in affected)
        )

    def pending_in(self, entry: Record) -> list[str]:
        return [change for change in self._open if self.is_pending_in(entry, change)]

    def is_open(self, entry: Record) -> bool:
        return status_of(entry) == "pending" or bool(self.pending_in(entry))

    def is_pending_here(self, entry: Record) -> bool:
        if self.here != MAIN:
            return self.is_pending_in(entry, self.here)
        return self.is_open(entry) and MAIN not in strings(entry.get("applied_in"))

    def view(self, entry: Record) -> Record:
        return entry | {"status": status_of(entry), "pending_in": self.pending_in(entry)}

    def apply(self, entry: Record) -> None:
        id, status = str(entry.get("id")), entry.get("status")
        if status in ("rejected", "superseded", "reverted"):
            raise GraftError(
                f"{id} is {status}", f"Revive it with `graft feedback mark {id} pending`."
            )
        if status != "applied" or entry.get("applied_in"):
            entry["applied_in"] = list(
                dict.fromkeys([*strings(entry.get("applied_in")), self.here])
            )
        entry.update(status="applied", updated_at=times.stamp())
        if (root := self._roots.get(self.here)) and not checkouts.operation(root):
            state = local.state(self.store, root)
            if id not in state["feedback_applied"]:
                state["feedback_applied"].append(id)
                state["last_activity"] = times.stamp()

    def mark(self, entry: Record, status: str) -> None:
        """For all worktrees at once. `pending` asks each to apply it again."""
        entry.pop("applied_in", None)
        entry.update(status=status, updated_at=times.stamp())
        id = str(entry.get("id"))
        for name, applied in self._applied.items():
            if status == "pending" and id in applied:
                applied.remove(id)
                state = self._states[name]
                state["feedback_applied"] = [
                    each for each in state["feedback_applied"] if each != id
                ]

    def prune(self, before: float) -> list[str]:
        """Drop what was settled before that moment."""

        def is_stale(entry: Record) -> bool:
            last = times.moment(entry.get("updated_at") or entry.get("timestamp"))
            known = entry.get("status") in ("applied", "rejected", "superseded", "reverted")
            return known and last is not None and last < before and not self.is_open(entry)

        stale = list(filter(is_stale, self.entries))
        if stale:
            self.document.setdefault("last_id", self.entries[-1].get("id"))
            self.document["entries"] = [
                each for each in self.document["entries"] if each not in stale
            ]
            self.entries = records(self.document["entries"])
        return [str(entry.get("id")) for entry in stale]
