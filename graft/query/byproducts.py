"""Remember which untracked files were written while a query ran in place.

Nothing shows who wrote such a file: the command, or the user saving it at that moment. So it is
only a *leftover*, and still counts in every key. It becomes a *by-product*, which does not count,
once a run in a temporary worktree has written the same path, since nobody else writes there.
"""

from collections.abc import Iterable, Sequence

from graft.cache import keys
from graft.cache.keys import Fingerprint
from graft.cache.store import WRITTEN, Cache
from graft.fastpath import dependencies
from graft.git.changes import Change, Kind

_MAX_REMEMBERED = 10_000


class WrittenFiles:
    """One query's leftovers and by-products in one checkout, kept as a hint in the cache."""

    def __init__(self, cache: Cache, query: str, root: str | None) -> None:
        self._cache, self._query, self._checkout = cache, query, keys.digest(root)
        self._name = f"{query}/{WRITTEN}/{self._checkout}"
        hint = cache.read_hint(self._name) or cache.read_hint(self._unverified_name)
        try:
            # Path -> its state after the last run that wrote it.
            self._states = {str(each[0]): each[-1] for each in hint["written"]}
            self._proofs = dict(hint.get("proofs", ()))  # path -> the digest of the definition
        except (KeyError, TypeError, ValueError, IndexError):
            self._states, self._proofs = {}, {}

    def is_leftover(self, change: Change) -> bool:
        """Return whether an untracked file is as a run of this query left it."""
        known = change.kind is Kind.UNTRACKED and self._states.get(change.path)
        return bool(known) and known == keys.fingerprint(change).state

    def is_proven(self, path: str, definition: str) -> bool:
        """Return whether a run of this definition has written the path in a temporary worktree."""
        return bool(self._proofs.get(path) == definition)

    def unproven(self, definition: str) -> list[str]:
        return [path for path in self._states if not self.is_proven(path, definition)]

    def record(self, written: Iterable[Change]) -> None:
        """Note what a run wrote. A leftover that it did not write again is no longer one."""
        states = {path: state for path, state in self._states.items() if path in self._proofs}
        states |= {change.path: keys.fingerprint(change).state for change in written}
        if states != self._states:
            self._states = states
            self._save()

    def prove(self, paths: Iterable[str], definition: str) -> None:
        self._proofs |= dict.fromkeys(paths, definition)
        self._save()

    def _save(self) -> None:
        recent = list(self._states.items())[-_MAX_REMEMBERED:]
        proofs = [(path, self._proofs[path]) for path, _ in recent if path in self._proofs]
        self._cache.write_hint(self._name, {"written": recent, "proofs": proofs})

    @property
    def _unverified_name(self) -> str:
        return f"{self._query}/left/{self._checkout}"

    def unverified_key(self, commit: str, changes: Sequence[Change]) -> list[Fingerprint] | None:
        """Return the differences in the key of an unverified result that left this very tree."""
        hint = self._cache.read_hint(self._unverified_name)
        if hint.get("left") != keys.digest(commit, list(map(tuple, keys.fingerprints(changes)))):
            return None
        try:
            return [Fingerprint(*map(str, each)) for each in hint["found"]]
        except (KeyError, TypeError):
            return None


def has_unverified_leftovers(cache: Cache, query: str) -> bool:
    """Return whether files appeared during runs whose results lack the metadata `verified`.

    The release that stored those results took every such file for a by-product.
    """
    return dependencies.exists(f"{cache.directory}/{query}/left")
