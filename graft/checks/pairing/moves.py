"""Find the blocks of lines that a diff shows as removed and added, but that only moved.

A block that was re-indented where it stands is found in the same way.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping

from graft.checks.pairing.side import MANY_WORDS, SideText

Block = list[tuple[int, int]]  # lines of the old side, each with the line that it became

LONG = 6  # so many equal lines are no coincidence
_TRIES = 3
_LOOK_BACK = 50


def moved_blocks(
    old: SideText,
    new: SideText,
    kept: Mapping[int, int],
    taken: Mapping[int, int],
    came: Mapping[str, str],
) -> Iterator[Block]:
    """Yield the longest block around each added line. Blocks may overlap.

    The diff has `kept` some lines, and a block may overrule it except for those that are `taken`.
    `came` has the old path of each new file that has one.
    """
    old_text, new_text = _texts(old, taken.keys()), _texts(new, set(taken.values()))
    arrived = set(kept.values())
    # Each removed line is listed under its text, and again under its file and text.
    removed: dict[object, list[int]] = defaultdict(list)
    for position, (at, text) in enumerate(old_text):
        if text is not None and at not in kept:
            removed[text].append(position)
            removed[old.paths[at], text].append(position)

    seen: Counter[object] = Counter()
    covered = 0
    for position, (at, text) in enumerate(new_text):
        if text not in removed or at in arrived:
            continue
        keys = (came.get(new.paths[at]), text), text
        if position >= covered:
            # Where a text repeats, its n-th copy most likely comes from the n-th.
            starts = (each for key in keys for each in _near(removed.get(key, []), seen[key]))
            grown = (_grow(old_text, new_text, each, position) for each in dict.fromkeys(starts))
            block, ahead = max(grown, key=lambda each: len(each[0]))
            covered = position + ahead
            lines = [was for was, _ in block]
            if _is_distinctive(old, lines) and not _is_copy(old, lines, kept):
                yield block
        for key in keys:
            seen[key] += 1


_Texts = list[tuple[int, str | None]]


def _texts(side: SideText, taken: Collection[int]) -> _Texts:
    """List the lines with words and their text, which is None where a block must end."""
    return [
        (at, None if at in taken or at in side.edges else side.bare[at])
        for at in sorted([*side.worded, *side.edges])
    ]


def _near(positions: list[int], rank: int) -> list[int]:
    rank = min(rank, len(positions) - 1)
    return positions[rank : rank + _TRIES + 1] + positions[max(0, rank - _TRIES) : rank]


def _grow(old: _Texts, new: _Texts, was: int, now: int) -> tuple[Block, int]:
    """Extend a pair of equal lines both ways. Return the block, and how far ahead it reaches."""

    def equal(offset: int) -> bool:
        text = old[was + offset][1]
        return text is not None and text == new[now + offset][1]

    first, end = 0, 1
    while first > -_LOOK_BACK and equal(first - 1):
        first -= 1
    while equal(end):
        end += 1
    return [(old[was + each][0], new[now + each][0]) for each in range(first, end)], end


def _is_copy(side: SideText, lines: list[int], kept: Mapping[int, int]) -> bool:
    """Tell whether most of a block is also still where it was."""
    telling = [at for at in lines if side.weight(at)] or lines
    return 2 * sum(at in kept for at in telling) >= len(telling)


def _is_distinctive(side: SideText, lines: list[int]) -> bool:
    """Tell whether lines are unlikely to have been written twice, as `except:` and `pass` are."""
    if len(lines) == 1 or len(lines) >= LONG:
        return len(lines) > 1
    words = sum(map(side.weight, lines))
    has_heading = any(side.weight(at) and side.opens_block(at) for at in lines[:-1])
    at_top_level = any(side.weight(at) and not side.indent(at) for at in lines)
    return words >= (2 if has_heading or at_top_level else MANY_WORDS)
