"""Read Checkstyle XML, which many linters of other languages write too."""

from collections import defaultdict
from sys import intern

from graft.parsers import xml
from graft.parsers.findings import ByPath, Row
from graft.parsers.paths import PathResolver
from graft.parsers.report import BadReport


class _Positions(dict[str | None, int]):
    """Lines and columns by their text. Tools write "", "undefined" or -1 where they have none."""

    def __missing__(self, text: str | None) -> int:
        digits = (text or "").strip()
        self[text] = int(digits) if digits.isdecimal() and len(digits) < 16 else -1
        return self[text]


def read(content: bytes, _: PathResolver) -> ByPath:
    files: ByPath = defaultdict(list)
    rows: list[Row] = files[""]
    positions = _Positions()

    def start_file(attributes: xml.Attributes) -> None:
        nonlocal rows
        rows = files[attributes["name"]]

    def end_file() -> None:
        nonlocal rows
        rows = files[""]

    def start_error(attributes: xml.Attributes) -> None:
        get = attributes.get
        if (level := get("severity", "")) != "ignore":
            line, column = positions[get("line")], positions[get("column")]
            rule = intern(get("source", ""))
            rows.append((line, column, rule, intern(level.lower()), get("message", "")))

    def crashed(trace: str) -> None:
        first = trace.strip().partition("\n")[0]
        raise BadReport(f"it says that the tool failed on a file: {first[:200]!r}")

    starts = {"file": start_file, "error": start_error}
    xml.read(content, ("checkstyle",), starts, {"file": end_file}, {"exception": crashed})
    return files
