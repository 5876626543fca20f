"""Other people's text: how it is decoded, and how it is kept from acting on a terminal."""

import codecs

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_CONTROLS = (*range(0x20), *range(0x7F, 0xA0))
_DIRECTION_OVERRIDES = (0x2028, 0x2029, *range(0x202A, 0x202F), *range(0x2066, 0x206A))
_ESCAPES = {
    **{code: f"\\x{code:02x}" for code in _CONTROLS},
    **{code: f"\\u{code:04x}" for code in _DIRECTION_OVERRIDES},
    **{0xDC00 + byte: f"\\x{byte:02x}" for byte in range(0x80, 0x100)},
    ord("\n"): "\\n",
    ord("\r"): "\\r",
    ord("\t"): "\\t",
}
_BLOCK_ESCAPES = {code: escape for code, escape in _ESCAPES.items() if chr(code) not in "\n\t"}


def encoding_of(raw: bytes) -> str:
    """The codec that a byte order mark announces, or that the zeros of bare UTF-16 betray."""
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return encoding
    if len(raw) >= 2 and len(raw) % 2 == 0 and bool(raw[0]) != bool(raw[1]):
        return "utf-16-le" if raw[0] else "utf-16-be"
    return "utf-8"


def printable(text: str) -> str:
    """One line in which control characters and undecodable bytes are spelled out."""
    return text if text.isprintable() else text.translate(_ESCAPES)


def printable_block(text: str) -> str:
    """Like `printable`, but lines and tabs stay."""
    return text.replace("\r\n", "\n").translate(_BLOCK_ESCAPES)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def brief_list(names: list[str], limit: int = 5) -> str:
    """The first few names, and how many more there are."""
    shown = ", ".join(printable(name) for name in names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"
