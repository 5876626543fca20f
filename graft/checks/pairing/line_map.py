"""Follow the lines of changed files from the old side of a patch to the new."""

import bisect
import itertools
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator

from graft.checks.pairing.moves import LONG, Block, moved_blocks
from graft.checks.pairing.side import CLAUSE, SEQUEL, WORD, SideText
from graft.git.patch import Hunk, Patch

_LONE_OPENING = re.compile(r"\w+\(")


class LineMap:
    """Where each line went that is still there, though perhaps shifted, re-indented or moved.

    Such a line is an anchor if it has words. The lines between two anchors are a gap: they were
    removed, added or edited.
    """

    def __init__(self, patch: Patch, old_paths: set[str], new_paths: set[str]) -> None:
        """Read those of the paths that the patch touches, on both sides."""
        came = {
            path: origin
            for path, origin in patch.origins.items()
            if origin is not None and (origin in old_paths or path in new_paths)
        }
        added = sorted((new_paths & patch.origins.keys()) - came.keys())
        deleted = sorted(old_paths & patch.deleted)
        self.old = _read(patch.old_text, [*came.values(), *deleted])
        self.new = _read(patch.new_text, [*came, *added])
        self.hunks: list[list[Hunk]] = []  # of each file, with its lines as the sides index them
        self.kept: dict[int, int] = {}  # what the diff alone says
        self.forward: dict[int, int] = {}
        self.backward: dict[int, int] = {}
        self.renamed = {origin: path for path, origin in came.items()}
        # For each new file, the other file from which most code moved into it.
        self.donors: dict[str, str] = {}

        self._follow_lines(patch, came)
        self._follow_files(set(deleted), set(added))
        self._old_anchors = _anchors(self.old, self.forward)
        self._new_anchors = _anchors(self.new, self.backward)

    def old_gap(self, at: int) -> range:
        return _gap(self._old_anchors, at)

    def new_gap(self, at: int) -> range:
        return _gap(self._new_anchors, at)

    def replacements(self, gap: range) -> list[range]:
        """Return the new gaps that follow or precede the same anchor as an old gap does."""
        above, below = self.forward.get(gap.start - 1), self.forward.get(gap.stop)
        found = [] if above is None else [self.new_gap(above + 1)]
        if below is not None:
            found.append(range(self.new_gap(below).start, below))
        return list(dict.fromkeys(found))

    def old_scope(self, at: int) -> Hashable:
        """Identify the block around an old line, in terms that `new_scope` shares."""
        heading = self.old.heading(at)
        if heading in self.forward:
            return self.forward[heading]
        above = self.forward.get(self.old_gap(heading).start - 1)
        return above, *WORD.findall(self.old.lines[heading])[:2]

    def new_scope(self, at: int) -> Hashable:
        heading = self.new.heading(at)
        if heading in self.backward:
            return heading
        return self.new_gap(heading).start - 1, *WORD.findall(self.new.lines[heading])[:2]

    def old_displaced(self, at: int) -> str | None:
        """Return an old line's text, if it is still by its anchor but a twin has claimed it there.

        That happens when two functions end alike and one of them moves.
        """
        return _displaced(self.old, self.new, self.forward, self.backward, self.old_gap(at), at)

    def new_displaced(self, at: int) -> str | None:
        return _displaced(self.new, self.old, self.backward, self.forward, self.new_gap(at), at)

    def _follow_lines(self, patch: Patch, came: dict[str, str]) -> None:
        runs: list[Block] = []
        for path, origin in came.items():
            if (old := self.old.spans.get(origin)) and (new := self.new.spans.get(path)):
                hunks = patch.hunks(path)
                runs += _unchanged(hunks, old, new)
                self.hunks.append(
                    [Hunk(old[a.start : a.stop], new[b.start : b.stop]) for a, b in hunks]
                )
        self.kept = {was: now for run in runs for was, now in run}
        # A diff also matches stray lines of unrelated code, and the like ends of two functions.
        # So its short runs, and the ends of its long ones, must compete with blocks that moved.
        short = []
        for run in map(self._trimmed, runs):
            self._claim(run[LONG:-LONG])
            if self._length(run):
                short += [run[:LONG], run[-LONG:]] if len(run) > 2 * LONG else [run]
        moved = list(moved_blocks(self.old, self.new, self.kept, self.forward, came))
        for block in sorted(short + moved, key=self._length, reverse=True):
            if not self._is_stray(block):
                self._claim(block)
        # Twins may have competed for the same lines. The loser gets what is left.
        if moved:
            for block in list(moved_blocks(self.old, self.new, self.forward, self.forward, came)):
                self._claim(block)

    def _follow_files(self, deleted: set[str], added: set[str]) -> None:
        """Find the renames that git missed because too much changed, and join the files' edges."""
        flows = Counter((self.old.paths[a], self.new.paths[b]) for a, b in self.forward.items())
        for (origin, path), _ in flows.most_common():
            if origin in deleted and path in added and origin not in self.renamed:
                self.renamed[origin] = path
                added.remove(path)
            elif self.renamed.get(origin) != path:
                self.donors.setdefault(path, origin)
        for origin, path in self.renamed.items():
            if (was := self.old.spans.get(origin)) and (now := self.new.spans.get(path)):
                self._claim([(was[0], now[0]), (was[-1], now[-1])])

    def _trimmed(self, run: Block) -> Block:
        """Drop a first line like `except:` and a last like `assert (`, which belong to hunks."""
        if run and _LONE_OPENING.fullmatch(self.old.bare[run[-1][0]]):
            run = run[:-1]
        if not (run and SEQUEL.match(self.old.lines[run[0][0]])):
            return run
        return list(itertools.dropwhile(lambda pair: CLAUSE.match(self.old.lines[pair[0]]), run))

    def _is_stray(self, block: Block) -> bool:
        """Tell whether a run is a single line, whose neighbours have both gone somewhere else."""
        if self._length(block) != 1:
            return False
        neighbours = self.old.before(block[0][0], 1) + self.old.after(block[-1][0], 1)
        went = [self.forward[each] for each in neighbours if each in self.forward]
        return len(went) == 2 and not went[0] < block[0][1] < went[1]

    def _length(self, block: Block) -> int:
        return sum(1 for was, _ in block if WORD.search(self.old.lines[was]))

    def _claim(self, block: Block) -> None:
        free = [(a, b) for a, b in block if a not in self.forward and b not in self.backward]
        for was, now in free:
            if len(free) == len(block) or WORD.search(self.old.lines[was]):
                self.forward[was], self.backward[now] = now, was


def _read(text_of: Callable[[str], bytes | None], paths: Iterable[str]) -> SideText:
    return SideText({path: text for path in paths if (text := text_of(path)) is not None})


def _unchanged(hunks: list[Hunk], old: range, new: range) -> Iterator[Block]:
    """Yield the runs of lines between a file's hunks. `old` and `new` are its spans."""
    was = now = 1
    for hunk in hunks:
        yield list(zip(old[was : hunk.old.start], new[now : hunk.new.start], strict=True))
        was, now = hunk.old.stop, hunk.new.stop
    yield list(zip(old[was:-1], new[now:-1], strict=False))


def _displaced(
    side: SideText,
    other: SideText,
    there: dict[int, int],
    back: dict[int, int],
    gap: range,
    at: int,
) -> str | None:
    for anchor in (gap.start - 1, gap.stop):
        if at not in there and anchor in there and abs(at - anchor) <= LONG:
            place = there[anchor] + at - anchor
            if place in back and other.bare[place] == side.bare[at]:
                return side.bare[at]
    return None


def _anchors(side: SideText, followed: dict[int, int]) -> list[int]:
    return sorted([*side.edges, *(at for at in side.worded if at in followed)])


def _gap(anchors: list[int], at: int) -> range:
    """Return the gap that holds a line, or that ends at it if it is an anchor."""
    below = bisect.bisect_left(anchors, at)
    return range(anchors[below - 1] + 1 if below else 0, anchors[below])
