"""Read JSON Lines: one value a line, with numbers kept as they are spelled."""

from graft.parsers.report import BadReport
from graft.system import jsonio


def read(content: bytes) -> list[bytes]:
    """Return each value as compact JSON."""
    try:
        lines = jsonio.to_utf8(content).splitlines()
    except ValueError:
        raise BadReport("it is not Unicode text") from None
    return [_value(line, number) for number, line in enumerate(lines, 1) if line.strip()]


def _value(line: bytes, number: int) -> bytes:
    try:
        if b"\0" in line:  # `compact` would take the line for UTF-16
            raise ValueError("it is binary data")
        return jsonio.compact(line)
    except ValueError as error:
        why = str(error).replace(" at line 1, ", " at ")
        raise BadReport(
            f"line {number} is invalid JSON: {why}",
            "Each line must be one whole JSON value, as `jq -c` prints them.",
        ) from None
