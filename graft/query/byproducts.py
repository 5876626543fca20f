"""Remember the untracked files that a query's own runs write, so that they cause no miss."""

from collections.abc import Sequence

from graft.cache import keys
from graft.cache.keys import Fingerprint
from graft.cache.store import Cache
from graft.git.changes import Change, Kind

_MAX_REMEMBERED = 10_000


class ByProducts:
    """One query's by-products in one checkout, kept as a hint in the cache."""

    def __init__(self, cache: Cache, query: str, root: str | None) -> None:
        self._cache, self._name = cache, f"{query}/left/{keys.digest(root)}"
        hint = cache.read_hint(self._name)
        try:
            # Path -> how many runs wrote it, and its state after the last.
            self._written = {path: (int(runs), state) for path, runs, state in hint["written"]}
            self._after = hint["left"]  # the digest of the tree as the last run left it
            self._before = [Fingerprint(*map(str, each)) for each in hint["found"]]
        except (KeyError, TypeError, ValueError):
            self._written, self._after, self._before = {}, None, []

    def __contains__(self, change: Change) -> bool:
        """Return whether two runs have written an untracked file, and nobody has since."""
        runs, state = self._written.get(change.path, (0, None))
        return change.kind is Kind.UNTRACKED and runs >= 2 and state == _state(change)

    def written_before(self, path: str) -> bool:
        return path in self._written

    def before_last_run(self, commit: str, changes: Sequence[Change]) -> list[Fingerprint] | None:
        """If the tree is as the last run left it, return the differences in that run's key."""
        return self._before if self._after == _tree_digest(commit, changes) else None

    def record(
        self,
        written: Sequence[Change],
        before: Sequence[Fingerprint],
        commit: str,
        after: Sequence[Change],
    ) -> None:
        """Note what a run wrote, and how the tree differed from HEAD before and after it."""
        if not written and self._after is None:
            return
        for change in written:
            self._written[change.path] = self._written.get(change.path, (0,))[0] + 1, _state(change)
        recent = list(self._written.items())[-_MAX_REMEMBERED:]
        hint = {
            "written": [(path, *record) for path, record in recent],
            "left": _tree_digest(commit, after),
            "found": list(map(tuple, before)),
        }
        self._cache.write_hint(self._name, hint)


def _state(change: Change) -> str:
    return keys.fingerprint(change).state


def _tree_digest(commit: str, changes: Sequence[Change]) -> str:
    return keys.digest(commit, list(map(tuple, keys.fingerprints(changes))))
