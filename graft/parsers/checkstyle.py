"""Read Checkstyle XML, which many linters of other languages write too."""

from collections import defaultdict

from graft.parsers import xml
from graft.parsers.findings import ByPath
from graft.parsers.paths import PathResolver
from graft.parsers.report import BadReport


def read(content: bytes, _: PathResolver) -> ByPath:
    files: ByPath = defaultdict(list)
    for element in xml.elements(content, "checkstyle"):
        # Told to go on after an exception, Checkstyle writes it as a finding.
        if element.name == "exception" or element.get("message").startswith("Got an exception - "):
            first = (element.get("message") or "".join(element.text)).strip().partition("\n")[0]
            raise BadReport(f"it says that the tool failed on a file: {first[:200]!r}")
        if element.name == "file":
            files.setdefault(element["name"], [])  # a clean file helps to place the others' paths
        elif element.name == "error" and element.get("severity") != "ignore":
            file = element.inside("file")
            line, column = _position(element.get("line")), _position(element.get("column"))
            rule, level = element.get("source"), element.get("severity").lower()
            row = line, column, rule, level, element.get("message")
            files[file["name"] if file else ""].append(row)
    return files


def _position(written: str) -> int:
    """Read a line or column. Tools write "", "undefined" or -1 where they have none."""
    digits = written.strip()
    return int(digits) if digits.isdecimal() and len(digits) < 16 else -1
