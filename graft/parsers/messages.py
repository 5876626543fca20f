"""Split the text of a compiler's or linter's diagnostic into its rule, level and message."""

import re

_LEVEL = r"(?P<level>(?i:fatal error|fatal|error|warning|note|help|info(?:rmation)?|hint|style))"
_CODE = r"(?P<rule>[A-Z]{1,8}\d{1,5})"
_NAME = r"[\w@][\w@/.+=,#-]*+"
_TEXT = r"(?P<message>.*)"

# The first style that matches the whole text is taken.
_STYLES = [
    re.compile(style)
    for style in (
        rf"{_TEXT} \[(?P<level>Error|Warning)(?:/(?P<rule>\S+))?\]",  # eslint --format unix
        rf"{_LEVEL} {_CODE} ?: {_TEXT}",  # tsc, MSVC, C#
        rf"{_LEVEL}\[(?P<rule>{_NAME})\]:? (?:\[\*\] )?{_TEXT}",  # rustc, ty
        rf"{_LEVEL}: {_TEXT} \[(?P<rule>-?{_NAME})\]",  # mypy, gcc, clang, shellcheck
        rf"{_LEVEL}: {_TEXT} \((?P<rule>report[A-Z]\w+)\)",  # pyright
        rf"{_LEVEL}: {_TEXT}",
        rf"\[{_LEVEL}\] {_TEXT} \((?P<rule>{_NAME})\)",  # yamllint
        rf"(?P<rule>(?P<level>[CRWEFI])\d{{4}}): {_TEXT}",  # pylint
        rf"\[(?P<rule>(?P<level>[CRWEFI])\d{{4}})[^\]]*+\] {_TEXT}",  # pylint -f parseable
        rf"\[(?P<rule>[A-Z]+\d+|[a-z]+(?:-[a-z]+)+)\] {_TEXT}",  # ruff --output-format pylint
        r"(?P<level>[CRWEFI]): (?:\[Correct\w+\] )?"
        rf"(?:(?P<rule>[A-Z]\w*+(?:/\w++)+): )?{_TEXT}",  # rubocop
        rf"{_CODE} {_LEVEL}: {_TEXT}",  # hadolint
        rf"(?:{_LEVEL} )?{_CODE}(?:/\S+)?:? (?:\[\*\] )?{_TEXT}",  # ruff, flake8, markdownlint
        rf"(?P<rule>[a-z]++(?:-[a-z0-9]++)+|SyntaxError): (?:\[\*\] )?{_TEXT}",  # ruff's names
        rf"{_TEXT} \((?P<rule>[a-z][a-z0-9_-]++|[A-Z]+\d+)\)",  # golangci-lint, staticcheck
        rf"{_TEXT} \[(?P<rule>[A-Za-z][\w-]++)\]",  # Checkstyle, actionlint
    )
]
_LEVELS = {
    "c": "convention",
    "r": "refactor",
    "w": "warning",
    "e": "error",
    "f": "fatal",
    "i": "info",
    "fatal error": "error",
    "information": "info",
}


def split(text: str) -> tuple[str, str, str]:
    """Return the rule, the level and the message. What the text does not give is ""."""
    for style in _STYLES:
        if match := style.fullmatch(text):
            parts = match.groupdict("")
            level = parts.get("level", "").lower()
            return parts.get("rule", ""), _LEVELS.get(level, level), parts["message"].strip()
    return "", "", text


def is_note(rule: str, level: str) -> bool:
    """Return whether a diagnostic only adds to another. ShellCheck's notes stand alone."""
    return level in ("note", "help") and not rule.startswith("SC")
