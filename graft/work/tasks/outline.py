"""Read what surrounds the checkboxes of a tasks.md: headings, nesting and detail lines."""

import re
from typing import NamedTuple

from graft.work.tasks.checklist import TaskFile

_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")
_FENCE = re.compile(r"\s*+(`{3,}+(?!.*`)|~{3,}+)(.*)")
_HASHES = re.compile(r" {0,3}#{1,6}(?:\s+(.*)|$)")
_BOLD = re.compile(r"\*\*([^*]+)\*\*:?")
_UNDERLINE = re.compile(r"={2,}|-{2,}")
_NEW_BLOCK = re.compile(r"(?:[-*+]|\d{1,9}[.)])(?:\s|$)|[>|]|<!|[-*_=]{3,}$|```|~~~")


class Entry(NamedTuple):
    """A task's position in its file."""

    line: int
    indent: int
    heading: str | None
    section: int  # the line of its heading, or 0
    parent: str | None  # the label of the task that it is a sub-step of
    details: list[str]  # its further lines, without its sub-steps


def read(file: TaskFile) -> dict[str, Entry]:
    """Return an entry for each task, by label."""
    matches = list(_LINE.finditer(file.text))
    lines = [match[1].lstrip("\ufeff").rstrip() for match in matches]
    fenced, boxes = _fenced(lines), [(item.box[0], label) for label, item in file.items.items()]
    boxes.reverse()
    entries: dict[str, Entry] = {}
    around: list[str] = []  # the tasks that the current line may belong to, outermost first
    numbered: dict[str, str] = {}  # a number as written -> the last task of this section with it
    heading, section = None, 0
    for at, (match, line) in enumerate(zip(matches, lines, strict=True)):
        indent = len(wide := line.expandtabs(4)) - len(wide.lstrip())
        if boxes and boxes[-1][0] < match.end():
            label = boxes.pop()[1]
            while around and entries[around[-1]].indent + 2 > indent:
                around.pop()
            number = label.partition("-")[0]  # a repeated label has a suffix
            parents = filter(None, [*around[-1:], _numbered_parent(number, numbered)])
            parent = max(parents, key=lambda each: entries[each].line, default=None)
            entries[label] = Entry(at + 1, indent, heading, section, parent, [])
            around.append(label)
            numbered[number] = label
            continue
        if line and at not in fenced:
            inside = bool(around) and indent >= entries[around[0]].indent + 2
            if not inside and (title := _heading(lines, at)) is not None:
                heading, section, around, numbered = title, at + 1, [], {}
            elif at and (not lines[at - 1] or _NEW_BLOCK.match(line.lstrip())):
                while around and entries[around[-1]].indent >= indent:
                    around.pop()
        if around:
            entries[around[-1]].details.append(line)
    return entries


def _numbered_parent(number: str, numbered: dict[str, str]) -> str | None:
    """Return the task 1.2, or else the task 1, for the number 1.2.3."""
    while number := number.rpartition(".")[0]:
        if number in numbered:
            return numbered[number]
    return None


def _heading(lines: list[str], at: int) -> str | None:
    """Return the title if the line is a heading. A bold line of its own is used as one too."""
    if hashes := _HASHES.match(line := lines[at]):
        title = hashes[1] or ""
        return bare.rstrip() if (bare := title.rstrip("#")).endswith(" ") else title
    if at and lines[at - 1]:
        return None
    if bold := _BOLD.fullmatch(line):
        return bold[1]
    underlined = at + 1 < len(lines) and _UNDERLINE.fullmatch(lines[at + 1])
    return line.strip() if underlined and not _NEW_BLOCK.match(line.lstrip()) else None


def _fenced(lines: list[str]) -> set[int]:
    """Return the lines after the opening of each code fence, up to its end if it has one."""
    found: set[int] = set()
    opening, start = "", 0
    for at, line in enumerate(lines):
        if not (fence := _FENCE.match(line)):
            continue
        if not opening:
            opening, start = fence[1], at
        elif fence[1].startswith(opening) and not fence[2]:
            found.update(range(start + 1, at + 1))
            opening = ""
    return found
