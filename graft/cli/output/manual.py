"""Lay out one of graft's own man pages as plain text. It knows only the roff that they use."""

import re
import textwrap
from collections.abc import Iterator

_WIDTH = 79
_STEP = "    "
_BREAK = re.compile(r"^\.(SH|SS|TP|PP|nf|fi)\b ?", re.MULTILINE)
_ESCAPE = re.compile(r"\\(f.|\(..|\[u[0-9A-F]+\]|.)")
_GLYPHS = {"-": "-", "e": "\\", "(aq": "'", "(ga": "`", "(ha": "^", "(ti": "~"}


def plain_text(page: str) -> str:
    _, *pieces = _BREAK.split(page)
    blocks = map(_block, pieces[::2], pieces[1::2])
    text = "\n\n".join(filter(None, map("\n".join, blocks)))
    return re.sub(r"(?m)^(\S.*\n)\n", r"\1", text) + "\n"  # no gap below a heading


def _block(request: str, source: str) -> Iterator[str]:
    """Yield the lines of a request that starts a paragraph, with the text up to the next one."""
    lines = [text for line in source.splitlines() if (text := _text(line)) or request == "nf"]
    if request == "nf":
        yield from (f"{_STEP * 2}{line}".rstrip() for line in lines[1:])
        return
    if request in ("SH", "SS", "TP"):
        yield {"SH": "", "SS": "  ", "TP": _STEP}[request] + lines.pop(0).strip('"')
    margin = _STEP * (2 if request == "TP" else 1)
    yield from textwrap.wrap(
        " ".join(lines),
        _WIDTH,
        initial_indent=margin,
        subsequent_indent=margin,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _text(line: str) -> str:
    """Return what a line prints, without its fonts."""
    if line.startswith("."):
        request, _, rest = line.partition(" ")
        line = {".B": rest, ".I": rest, ".BR": rest.replace(" ", "")}.get(request, "")
    return _ESCAPE.sub(_glyph, line)


def _glyph(escape: re.Match[str]) -> str:
    name = escape[1]
    return chr(int(name[2:-1], 16)) if name.startswith("[") else _GLYPHS.get(name, "")
