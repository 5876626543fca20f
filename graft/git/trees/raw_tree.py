"""Compare the bytes of two tree objects. An entry is a mode, a space, a name, a NUL and an id."""

import re
from bisect import bisect
from itertools import accumulate

_find_entries = re.compile(rb"[0-7]+ [^\0]+\0.{20}", re.DOTALL).findall
_ID = 20
_RULES = b".gitattributes"
_MOST_REPLACED = 8  # beyond this, parsing the whole tree is quicker


class RawTree:
    __slots__ = ("_ends", "_entries", "_number", "raw", "rules")

    def __init__(self, raw: bytes) -> None:
        self.raw, self._number = raw, int.from_bytes(raw, "little")
        self._entries: set[bytes] | None = None
        self._ends: list[int] | None = None  # where each entry ends
        self.rules = self._file_id(_RULES) if _RULES in raw else None  # of its .gitattributes

    def entries(self) -> set[bytes]:
        if self._entries is None:
            listed = _find_entries(self.raw)
            self._entries, self._ends = set(listed), [0, *accumulate(map(len, listed))]
        return self._entries

    def _file_id(self, name: bytes) -> bytes | None:
        """Return the id of the regular file with this name, if there is one."""
        clue, at = b" %b\0" % name, -1
        while (at := self.raw.find(clue, at + 1)) >= 0:
            if self.raw.startswith(b"100", at - 6) and self._entry_around(at).start == at - 6:
                return self.raw[at + len(clue) :][:_ID]
        return None

    def changes_to(self, new: "RawTree") -> tuple[set[bytes], set[bytes]]:
        """Return the entries that only this tree has, and those that only the new one has."""
        if len(self.raw) == len(new.raw) and (replaced := self._replaced_in(new)) is not None:
            return {self.raw[each] for each in replaced}, {new.raw[each] for each in replaced}
        return self.entries() - new.entries(), new.entries() - self.entries()

    def _replaced_in(self, new: "RawTree") -> list[slice] | None:
        """Find the differing entries without parsing the new tree, if only a few ids differ."""
        replaced: list[slice] = []
        differing = self._number ^ new._number
        while differing:
            entry = self._entry_around((differing.bit_length() - 1) >> 3)
            if len(replaced) == _MOST_REPLACED:
                return None
            differing &= (1 << 8 * (entry.stop - _ID)) - 1
            if differing.bit_length() > 8 * entry.start:  # its mode or its name differs
                return None
            replaced.append(entry)
        new._ends = self._ends
        return replaced

    def _entry_around(self, position: int) -> slice:
        if self._ends is None:
            self.entries()
        assert self._ends is not None
        following = bisect(self._ends, position)
        return slice(self._ends[following - 1], self._ends[following])
