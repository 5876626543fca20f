"""Read JSON and JSON Lines, with numbers kept as they are spelled."""

from graft.parsers.report import BadReport
from graft.system import jsonio


def one_value(content: bytes) -> bytes:
    try:
        return jsonio.compact(content)
    except ValueError as error:
        remedy = "The command must print exactly one JSON value, and anything else to stderr."
        if "after document" in str(error):
            remedy += " For one value a line, set `parse: jsonl`."
        raise BadReport(str(error) if content.strip() else "it printed nothing", remedy) from None


def values(content: bytes) -> list[bytes]:
    """Return the value of each line as compact JSON."""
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
