"""Untracked files that a query's own runs write, remembered for each checkout."""

from collections.abc import Sequence

from graft.cache import keys, store
from graft.git.status import Change, Kind, TreeState
from graft.query.project import Site


class ByProducts:
    def __init__(self, site: Site, query: str) -> None:
        self._cache = site.cache
        self._path = f"{site.cache.directory}/{query}/left/{keys.digest(site.repository.root)}"
        site.witness.file(self._path)
        note = store.read_note(self._path)
        try:
            # Path -> how many runs wrote it, and its state after the last.
            self._written = {path: (int(runs), state) for path, runs, state in note["written"]}
            self._left = note["left"]
            self._found = [Change(path, Kind(kind), state) for path, kind, state in note["found"]]
        except (KeyError, TypeError, ValueError):
            self._written, self._left, self._found = {}, None, []

    def __contains__(self, change: Change) -> bool:
        runs, state = self._written.get(change.path, (0, None))
        return change.kind is Kind.UNTRACKED and runs >= 2 and state == change.state

    def has_met(self, change: Change) -> bool:
        """Whether an earlier run wrote this path."""
        return change.path in self._written

    def found_by_last_run(self, tree: TreeState, changes: Sequence[Change]) -> list[Change] | None:
        """If the tree is exactly as the last run left it, the changes that counted for that run."""
        return self._found if self._left == _digest(tree, changes) else None

    def record(
        self,
        written: Sequence[Change],
        found: Sequence[Change],
        tree: TreeState,
        left: Sequence[Change],
    ) -> None:
        """A run that `found` some changes wrote some files, and `left` the tree with others."""
        for change in written:
            self._written[change.path] = self._written.get(change.path, (0,))[0] + 1, change.state
        recent = list(self._written.items())[-10_000:]
        self._left, self._found = _digest(tree, left), list(found)
        note = {
            "written": [(path, *record) for path, record in recent],
            "left": self._left,
            "found": [tuple(change) for change in found],
        }
        self._cache.write_note(self._path, note)

    @property
    def known(self) -> bool:
        return self._left is not None


def _digest(tree: TreeState, changes: Sequence[Change]) -> str:
    return keys.digest(tree.commit, [tuple(change) for change in changes])
