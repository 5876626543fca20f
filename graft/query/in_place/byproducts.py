"""Remember which untracked files were written while a query ran in place.

Nothing shows who wrote such a file: the command, or the user saving it at that moment. So it is
only a *leftover*, and still counts in every key. It becomes a *by-product*, which does not count,
once a run in a temporary worktree has written the same path, since nobody else writes there.
"""

from collections.abc import Iterable, Sequence

from graft.cache import keys
from graft.cache.store import WRITTEN, Cache
from graft.git.status.changes import Change, ChangeKind

_MAX_REMEMBERED = 10_000


class WrittenFiles:
    """One query's leftovers and by-products in one checkout, kept as a hint in the cache."""

    def __init__(self, cache: Cache, query: str, root: str | None) -> None:
        self._cache, self._query, self._checkout = cache, query, keys.digest(root)
        self._name = f"{query}/{WRITTEN}/{self._checkout}"
        hint = cache.read_hint(self._name)
        try:
            # Path -> its state after the last run that wrote it.
            self._states = {str(each[0]): each[-1] for each in hint["written"]}
            # The paths that appeared during a run, and that nobody has edited between runs.
            # Each has the digest of the definition that wrote it in a worktree too, if one did.
            self._appeared: dict[str, str | None] = dict(hint.get("appeared", ()))
        except (KeyError, TypeError, ValueError, IndexError):
            self._states, self._appeared = {}, {}

    def is_leftover(self, change: Change) -> bool:
        """Return whether an untracked file is as a run of this query left it."""
        known = change.kind is ChangeKind.UNTRACKED and self._states.get(change.path)
        return bool(known) and known == keys.fingerprint(change).state

    def is_by_product(self, change: Change, definition: str) -> bool:
        return self._appeared.get(change.path) == definition and self.is_leftover(change)

    def unproven(self, definition: str) -> list[str]:
        """Return the leftovers that a run in a worktree could show to be by-products."""
        return [path for path, proof in self._appeared.items() if proof != definition]

    def record(self, before: Sequence[Change], written: Sequence[Change]) -> None:
        """Note what a run wrote, given the changes that it started with."""
        users = {change.path for change in before if not self.is_leftover(change)}
        known = {path: proof for path, proof in self._appeared.items() if path not in users}
        new = {change.path for change in written} - {change.path for change in before}
        # A leftover that this run did not write again is no longer one, unless it is proven.
        states = {path: state for path, state in self._states.items() if known.get(path)}
        states |= {change.path: keys.fingerprint(change).state for change in written}
        appeared = {path: known.get(path) for path in states if path in known or path in new}
        if (states, appeared) != (self._states, self._appeared):
            self._states, self._appeared = states, appeared
            self._save()

    def prove(self, paths: Iterable[str], definition: str) -> None:
        self._appeared |= dict.fromkeys(paths, definition)
        self._save()

    def _save(self) -> None:
        recent = list(self._states.items())[-_MAX_REMEMBERED:]
        appeared = [(path, self._appeared[path]) for path, _ in recent if path in self._appeared]
        self._cache.write_hint(self._name, {"written": recent, "appeared": appeared})
