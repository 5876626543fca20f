"""Tell which format a report looks like, for the remedy of an error."""

import re

from graft.parsers import text

_XML_PROLOG = r"(?:<[?!][^>]*+>\s*+)*+<(?:\w++:)?"
_JSON = r'(?=\{\s*["}]|\[\s*[\[\]{"])'
_SIGNS = {
    "diagnostics": r'[^\s:"<]+\.\w+(?::\d+:|\(\d+,\d+\):)',
    "junit": _XML_PROLOG + r"testsuites?[\s/>]",
    "Clover XML": _XML_PROLOG + r"coverage\b[^>]*+>\s*<project\b",
    "cobertura": _XML_PROLOG + r"coverage(?=[\s/>])[^>]*line-rate",
    "jacoco": _XML_PROLOG + r"report\s+name=",
    "checkstyle": _XML_PROLOG + r"checkstyle[\s/>]",
    "XML": r"<\?xml|<!|<[\w:-]+(?:\s|/?>(?!:))",
    "sarif": r'\{(?=.*"runs"\s*:).*(?:sarif|"2\.1\.0"|"driver")',
    "jsonl": _JSON + r"[^\n]*[}\]]\s*\n" + _JSON,
    "json": _JSON,
    "lcov": r"(?:TN:[^\n]*\n\s*)?SF:",
    "gocover": r"mode: (?:set|count|atomic)\b",
}


def format_of(content: bytes) -> str | None:
    """Return a value of `parse`, or the name of a format that graft does not read, or None."""
    start = text.decode(content[:4096]).lstrip()
    return next((name for name, sign in _SIGNS.items() if re.match(sign, start, re.S)), None)
