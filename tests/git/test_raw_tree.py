"""The shortcuts of RawTree give what comparing all entries does."""

import random

from graft.git.trees.raw_tree import RawTree

NAMES = [b"a", b"b", b"ab", b"c d", b".gitattributes", b"100644 .gitattributes", b"x" * 30]
NAMES += [b"n%d" % number for number in range(12)]
MODES = [b"100644", b"100755", b"120000", b"40000"]


def test_any_series_of_trees():
    chance, files, old, old_entries = random.Random(0), {}, RawTree(b""), set()

    def some_id():
        return chance.choice([chance.randbytes(20), b"\0" * 20, b"00644 .gitattributes"])

    for _ in range(5000):
        for _ in range(chance.choice([0, 1, 1, 2, 15])):
            name, action = chance.choice(NAMES), chance.random()
            if action < 0.8 and name in files:
                files[name] = files[name][0], some_id()
            elif action < 0.95:
                files[name] = chance.choice(MODES), some_id()
            elif name in files:
                files[chance.choice(NAMES)] = files.pop(name)
        entries = [b"%b %b\0%b" % (mode, name, id) for name, (mode, id) in sorted(files.items())]
        new = RawTree(b"".join(entries))
        assert old.changes_to(new) == (old_entries - set(entries), set(entries) - old_entries)
        mode, id = files.get(b".gitattributes", (b"", None))
        assert new.rules == (id if mode.startswith(b"100") else None)
        old, old_entries = new, set(entries)
