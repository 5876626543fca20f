"""Record what was learnt: shared preferences and patterns, and each change's decisions."""

from typing import Any

from graft.system import times
from graft.work import names
from graft.work.records import Json, Record, as_list
from graft.work.store import StateFile, Store


class SharedContext(Record):
    user_preferences: Json
    common_patterns: Json


class ChangeContext(Record):
    change_name: str
    decisions_made: list[Any]
    files_touched: list[Any]
    notes: list[Any]


SHARED = StateFile(
    "context/shared.json", SharedContext(user_preferences={"discovered": []}, common_patterns={})
)


def changes(store: Store) -> list[str]:
    found = store.names_in("context")
    return [name[:-5] for name in found if name.endswith(".json") and name != "shared.json"]


def file_of(change: str) -> StateFile[ChangeContext]:
    empty = ChangeContext(change_name=change, decisions_made=[], files_touched=[], notes=[])
    return StateFile(f"context/{change}.json", empty)


def of_change(store: Store, change: str) -> ChangeContext:
    return store.open(file_of(names.check_file_name(change, "change", ("shared",))))


def add_shared(store: Store, preferences: list[str], feedback: str | None, patterns: Json) -> None:
    shared = store.open(SHARED)
    section = shared.user_preferences
    known = section["discovered"] = as_list(section.get("discovered"))
    for text in preferences:
        if all(each.get("preference") != text for each in known if isinstance(each, dict)):
            found = {"preference": text, "discovered_at": times.stamp(), "from_feedback": feedback}
            known.append(found)
    shared.common_patterns.update(patterns)
