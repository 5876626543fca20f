"""What was learnt: preferences and patterns for all, and decisions, files and notes by change."""

from collections.abc import Mapping, Sequence
from typing import Any

from graft.system import files, times
from graft.work import names
from graft.work.store import Record, Store, listed, records

SHARED: tuple[str, Record] = (
    "context/shared.json",
    {"user_preferences": {"discovered": []}, "common_patterns": {}},
)


def changes(store: Store) -> list[str]:
    found = files.names_in(store.path("context"))
    return [name[:-5] for name in found if name.endswith(".json") and name != "shared.json"]


def file_of(change: str) -> tuple[str, Record]:
    empty: Record = {"change_name": change, "decisions_made": [], "files_touched": [], "notes": []}
    return f"context/{change}.json", empty


def of_change(store: Store, change: str) -> Record:
    return store.open(*file_of(names.check(change, "change", ("shared",))))


def add_shared(
    store: Store, preferences: Sequence[str], feedback: str | None, patterns: Mapping[str, Any]
) -> None:
    shared = store.open(*SHARED)
    discovered = shared["user_preferences"]["discovered"] = listed(
        shared["user_preferences"].get("discovered")
    )
    for text in preferences:
        if all(each.get("preference") != text for each in records(discovered)):
            discovered.append(
                {"preference": text, "discovered_at": times.stamp(), "from_feedback": feedback}
            )
    shared["common_patterns"].update(patterns)


def add_to_change(store: Store, change: str, additions: Mapping[str, Sequence[str]]) -> None:
    record = of_change(store, change)
    for key, texts in additions.items():
        record[key] += [text for text in dict.fromkeys(texts) if text not in record[key]]
