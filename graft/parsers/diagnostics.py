"""Read what compilers and linters print: `path:line:column: message`, and layouts like it."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator

from graft.parsers import detect, text
from graft.parsers.findings import ByPath
from graft.parsers.paths import PathResolver
from graft.parsers.report import BadReport

_PATH = r"(?P<path>(?:file://)?(?:/?[A-Za-z]:[\\/])?[^\s:|\"`][^:|\"`\t]{0,1000}?)"
_LINE, _COLUMN = r"(?P<line>\d{1,15})", r"(?P<column>\d{1,15})"
_PLACE = rf"{_PATH}(?::cell \d+)?:{_LINE}(?:[:.]{_COLUMN})?(?::\d+:\d+|-\d+(?:[:.]\d+)?)?"
_TAG = r"(?:vet: |\[(?P<level>ERROR|WARN|WARNING)\] +)?"
_TEXT = r"(?P<text>\S.*)"
_LAYOUTS = [
    re.compile(layout)
    for layout in (
        rf"{_TAG}{_PLACE}(?::(?!\d) *| (?=(?:error |warning )?[A-Z]+\d+\b)){_TEXT}",
        rf" *+{_PLACE} - (?=error|warning|information){_TEXT}",  # tsc --pretty, pyright
        rf"{_PATH}\({_LINE}(?:, ?{_COLUMN})?(?:,\d+,\d+)?\) ?: {_TEXT}",  # tsc, MSVC
        rf"{_TAG}{_PATH}:\[{_LINE},{_COLUMN}\] {_TEXT}",  # Maven
        rf"(?P<level>[ew]): {_PLACE} {_TEXT}",  # Kotlin
        rf"{_PATH}(?<=\w): (?=(?:error|warning): ){_TEXT}",  # about a whole file
    )
]
_ARROW = re.compile(rf" *--> {_PLACE}")  # below its message, from ruff and rustc
_INDENTED = re.compile(rf" +(?:cell \d+:)?{_LINE}:{_COLUMN} +{_TEXT}")  # below its path
_STYLISH = re.compile(r"(error|warning|✖|⚠) +(.*?)(?:  ([\w@/-]+))?")
_STYLISH_START = re.compile(r" +\d+:\d+ +(?:error|warning)  ")
_STYLISH_RULE = re.compile(r"(?<=[^\s|])  +[a-z@][\w@/-]+$")
_CARETS = re.compile(r"[\s~]*+\^[\s~^]*+")
_NUMBERED_EXCERPT = re.compile(r" *+\d*+ \|")
_TEMPLATE_TRACE = re.compile(r"(?:recursively )?required (?:from|by|for)|in .?constexpr.? exp")
_FILE_NAME = re.compile(r"[^=(){};,']*\.[A-Za-z][\w+-]*")
_TIME = re.compile(r"(?:^|[\sT\[(])\d\d?$")

_LEVEL = r"(?P<level>(?i:fatal error|fatal|error|warning|note|help|info(?:rmation)?|hint|style))"
_CODE = r"(?P<rule>[A-Z]{1,8}\d{1,5})"
_NAME = r"[\w@][\w@/.+=,#-]*+"
_MESSAGE = r"(?P<message>.*)"

# The styles of the text that follows a place. The first that matches all of it is taken.
_STYLES = [
    re.compile(style)
    for style in (
        rf"{_MESSAGE} \[(?P<level>Error|Warning)(?:/(?P<rule>\S+))?\]",  # eslint --format unix
        rf"{_LEVEL} {_CODE} ?: {_MESSAGE}",  # tsc, MSVC, C#
        rf"{_LEVEL}\[(?P<rule>{_NAME})\]:? (?:\[\*\] )?{_MESSAGE}",  # rustc, ty
        rf"{_LEVEL}: {_MESSAGE} \[(?P<rule>-?{_NAME})\]",  # mypy, gcc, clang, shellcheck
        rf"{_LEVEL}: {_MESSAGE} \((?P<rule>report[A-Z]\w+)\)",  # pyright
        rf"{_LEVEL}: {_MESSAGE}",
        rf"\[{_LEVEL}\] {_MESSAGE} \((?P<rule>{_NAME})\)",  # yamllint
        rf"(?P<rule>(?P<level>[CRWEFI])\d{{4}}): {_MESSAGE}",  # pylint
        rf"\[(?P<rule>(?P<level>[CRWEFI])\d{{4}})[^\]]*+\] {_MESSAGE}",  # pylint -f parseable
        rf"\[(?P<rule>[A-Z]+\d+|[a-z]+(?:-[a-z]+)+)\] {_MESSAGE}",  # ruff --output-format pylint
        r"(?P<level>[CRWEFI]): (?:\[Correct\w+\] )?"
        rf"(?:(?P<rule>[A-Z]\w*+(?:/\w++)+): )?{_MESSAGE}",  # rubocop
        rf"{_CODE} {_LEVEL}: {_MESSAGE}",  # hadolint
        rf"(?:{_LEVEL} )?{_CODE}(?:/\S+)?:? (?:\[\*\] )?{_MESSAGE}",  # ruff, flake8, markdownlint
        rf"(?P<rule>[a-z]++(?:-[a-z0-9]++)+|SyntaxError): (?:\[\*\] )?{_MESSAGE}",  # ruff's names
        rf"{_MESSAGE} \((?P<rule>[a-z][a-z0-9_-]++|[A-Z]+\d+)\)",  # golangci-lint, staticcheck
        rf"{_MESSAGE} \[(?P<rule>[A-Za-z][\w-]++)\]",  # Checkstyle, actionlint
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

_OTHER_LAYOUT = re.compile(
    r"::(?:error|warning) .*file=|In .+ line \d+:$|\S+: line \d+, col \d+, |##vso\[task\.logissue"
    r"| +Location: \S+:\d+| *[╭┌]─+[▸\[ ]|\S+:\d+:\d+ \S+ .*━"
    r"|(?!\d+ )[^\s|\"'`][^|\"'`]{0,1000}\.[A-Za-z]\w*+:\d+:\d+: (?!note:)"
)
_SOME_FINDING = re.compile(r'\w\.[A-Za-z]\w{0,9}[:(]\d+[:,]\d|^\[?\{\s*"|^[\[{]$|^<\?xml')
_TOTAL = re.compile(
    r"(?:Found |✖ |\d+ files? inspected, )?(\d{1,9})"
    r" (?:errors?(?:\.$| in )|problems?(?:$| \()|offenses? detected|issues?:$)"
)
# After an error in the project's settings, or one without a line, little or nothing is checked.
_GAVE_UP = re.compile(
    r"(?:[^:]+\.json(?:\(\d+,\d+\):|:\d+:\d+ -) )?error TS\d+:"  # tsc
    r"|(?:[A-Za-z]:)?[^:|]*[^:|)\s] ?: (?:fatal )?error (?:[A-Z]+\d+ ?)?:"  # MSBuild's tools
    r"|[^|]*\) ?: error (?:MSB|NETSDK|NU)\d+:"  # MSBuild itself
    r"|\S+:\d+:\d+: F00\d\d: "  # pylint
)
_SUMMARY = re.compile(r"Build (?:succeeded|FAILED)\.$|\[ERROR\] Failed to execute goal ")
_BUILD_NODE = re.compile(r"^ *\d+(?::\d+)?>(?=\S)")  # MSBuild's prefix in a parallel build
_ONE_A_LINE = "Have the tool print `path:line:column: message`, or write SARIF for `parse: sarif`."


def read(content: bytes, paths: PathResolver) -> ByPath:
    if (other := detect.format_of(content)) not in (None, "diagnostics"):
        raise BadReport(f"it is {other}, not lines of `path:line: message`")
    lines = [_BUILD_NODE.sub("", line.rstrip()) for line in text.lines(content)]
    lines = list(_with_first_lines_only(lines))
    files: ByPath = defaultdict(list)
    passed_over = []
    heading = ""  # the last line that is neither indented nor a diagnostic
    found_at = -2
    in_summary = False  # where MSBuild and Maven repeat what they have said
    said = set()
    for at, line in enumerate(lines):
        if found_at == at - 1 and _is_excerpt(lines, at):
            continue
        if _GAVE_UP.match(line):
            raise BadReport(f"the tool could not check the project: {line[:300]!r}")
        in_summary = in_summary or _SUMMARY.match(line) is not None
        if fields := _on_one_line(line, paths) or _below_heading(line, heading, paths):
            found_at = at
            body = fields["text"] + _wrapped_rest(lines, at, fields["text"])
            rule, level, message = _split(body)
            if not _is_note(rule, level) and not _TEMPLATE_TRACE.match(message):
                level = level or {"e": "error", "w": "warning"}.get(fields["level"][:1].lower(), "")
                place = int(fields["line"] or -1), int(fields["column"] or -1)
                if not (in_summary and (fields["path"], place, body) in said):
                    files[fields["path"]].append((*place, fields["rule"] or rule, level, message))
                said.add((fields["path"], place, body))
        elif line:
            passed_over.append(line)
            heading = heading if line[0].isspace() else line
    _check_complete(passed_over, sum(map(len, files.values())))
    return files


def _with_first_lines_only(lines: list[str]) -> Iterator[str]:
    """Cut eslint's messages of several lines to their first, with the rule that ends their last."""
    at = 0
    while at < len(lines):
        line, at = lines[at], at + 1
        if _STYLISH_START.match(line) and not _STYLISH_RULE.search(line):
            for end in range(at, len(lines)):
                if _STYLISH_START.match(lines[end]) or _TOTAL.match(lines[end]):
                    break
                if rule := _STYLISH_RULE.search(lines[end]):
                    line, at = line + rule[0], end + 1
                    break
        yield line


def _split(body: str) -> tuple[str, str, str]:
    """Return the rule, the level and the message. What the text does not give is ""."""
    for style in _STYLES:
        if match := style.fullmatch(body):
            parts = match.groupdict("")
            level = parts.get("level", "").lower()
            return parts.get("rule", ""), _LEVELS.get(level, level), parts["message"].strip()
    return "", "", body


def _is_note(rule: str, level: str) -> bool:
    """Return whether a diagnostic only adds to another. ShellCheck's notes stand alone."""
    return level in ("note", "help") and not rule.startswith("SC")


def _fields(match: re.Match[str], **more: str) -> dict[str, str]:
    return defaultdict(str, match.groupdict(""), **more)


def _on_one_line(line: str, paths: PathResolver) -> dict[str, str] | None:
    for layout in _LAYOUTS if ":" in line else ():
        if (match := layout.fullmatch(line)) and _is_path(fields := _fields(match), paths):
            return fields
    return None


def _is_path(fields: dict[str, str], paths: PathResolver) -> bool:
    """Tell a file's name from a time of day, a program's name or a piece of source code."""
    path = fields["path"]
    if path.startswith(("--> ", "In file included from ")):
        return False
    if _FILE_NAME.fullmatch(re.split(r"[\\/]", path)[-1]):
        return True
    if fields["line"] and " " not in path and not _TIME.search(path):
        return "(" not in path and "[" not in path
    return paths.names_a_file(path)


def _below_heading(line: str, heading: str, paths: PathResolver) -> dict[str, str] | None:
    if match := _ARROW.fullmatch(line):
        return _fields(match, text=heading)
    if not heading or not (match := _INDENTED.fullmatch(line)):
        return None
    fields = _fields(match, path=heading.removesuffix(":"))
    if not _is_path(fields, paths):
        return None
    if stylish := _STYLISH.fullmatch(re.sub(" {3,}", "  ", fields["text"])):
        level = {"✖": "error", "⚠": "warning"}.get(stylish[1], stylish[1])
        fields.update(text=f"{level}: {stylish[2]}", rule=stylish[3] or "")
    return fields


def _is_excerpt(lines: list[str], at: int) -> bool:
    return at + 1 < len(lines) and _CARETS.fullmatch(lines[at + 1]) is not None


def _wrapped_rest(lines: list[str], at: int, start: str) -> str:
    """Return the rest of a message that `mypy --pretty` wrapped, above its indented excerpt."""
    for end in range(at + 1, min(at + 20, len(lines))) if start.startswith("error:") else ():
        if lines[end].startswith("    ") and _is_excerpt(lines, end):
            return "".join(" " + line for line in lines[at + 1 : end])
        if not lines[end] or lines[end].startswith(("  ", "\t")) or _LAYOUTS[0].match(lines[end]):
            break
    return ""


def _check_complete(passed_over: list[str], count: int) -> None:
    """Refuse output that holds findings which were not read."""
    for line in itertools.filterfalse(_NUMBERED_EXCERPT.match, passed_over):
        if _OTHER_LAYOUT.match(line) or (not count and _SOME_FINDING.search(line)):
            raise BadReport(f"graft does not know the layout of {line[:100]!r}", _ONE_A_LINE)
        if (total := _TOTAL.match(line)) and int(total[1]) > count:
            raise BadReport(f"it says {line[:100]!r}, but graft could read {count}", _ONE_A_LINE)
