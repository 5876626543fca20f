"""Read SARIF 2.1, the standard format of static analysers."""

import re
from collections import defaultdict
from typing import Any
from urllib.parse import unquote

from graft.parsers import text
from graft.parsers.findings import ByPath, FindingRow
from graft.parsers.paths import PathResolver
from graft.parsers.report import CUT_SHORT, BadReport
from graft.system import jsonio

Object = dict[str, Any]

_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\d{1,6})\}")
_TOOL_FAILED = "Run the tool by itself to see why it fails."


def read(content: bytes, _: PathResolver) -> ByPath:
    try:
        log = jsonio.loads(text.decode(content).encode())
    except ValueError as error:
        raise BadReport(f"it is invalid JSON: {error}", CUT_SHORT) from None
    if not isinstance(log, dict) or "runs" not in log:
        raise BadReport("it has no `runs`", "For other JSON, use `parse: json` with `jq`.")
    if _get(log, "version", str).startswith("1."):
        raise BadReport("it is SARIF 1", "Have the tool write version 2.1.")
    if not (runs := _objects(log, "runs")):
        raise BadReport("it holds no run of a tool", _TOOL_FAILED)
    files: ByPath = defaultdict(list)
    for fields in runs:
        run = _Run(fields)
        _check_success(fields, run)
        for result in filter(_is_finding, _objects(fields, "results")):
            path, row = run.finding(result)
            files[path].append(row)
    return files


def _get(parent: Object, key: str, wanted: type) -> Any:
    """Return a property of the wanted type. An absent one is empty, or -1 if it is a number."""
    if (value := parent.get(key)) is None:
        return -1 if wanted is int else wanted()
    if type(value) is float and value.is_integer():
        value = int(value)
    if type(value) is not wanted or (isinstance(value, int) and abs(value) >= 10**15):
        raise BadReport(f"a `{key}` has a value that SARIF does not allow")
    return value


def _objects(parent: Object, key: str) -> list[Object]:
    items: list[Object] = _get(parent, key, list)
    if not all(type(item) is dict for item in items):
        raise BadReport(f"an item of `{key}` is not an object")
    return items


def _item(items: list[Object], index: int) -> Object:
    return items[index] if 0 <= index < len(items) else {}


def _check_success(fields: Object, run: "_Run") -> None:
    for invocation in _objects(fields, "invocations"):
        notes = _objects(invocation, "toolExecutionNotifications")
        notes = notes + _objects(invocation, "toolConfigurationNotifications")
        errors = [note for note in notes if run.level_of(note) == "error"]
        if errors or invocation.get("executionSuccessful") is False:
            sign = "an error notification" if errors else "`executionSuccessful` is false"
            cause = f"it says that the tool failed ({sign})"
            path, (*_, message) = run.finding(_item(errors or notes, 0))
            why = ": ".join(filter(None, (path, message[:200])))
            raise BadReport(f"{cause}: {why!r}" if why else cause, _TOOL_FAILED)
    if fields.get("results") is None:
        raise BadReport("a run has no `results`, so its tool did not finish", _TOOL_FAILED)


def _is_finding(result: Object) -> bool:
    states = [each.get("status", each.get("state")) for each in _objects(result, "suppressions")]
    return (
        (not states or "rejected" in states)
        and _get(result, "kind", str).lower() not in ("pass", "notapplicable")
        and result.get("baselineState") != "absent"
    )


class _Component:
    """A tool's driver, or one of its extensions."""

    def __init__(self, fields: Object) -> None:
        self.name = _get(fields, "name", str)
        self.messages = _get(fields, "globalMessageStrings", dict)
        self.rules = _objects(fields, "rules")
        self.rules_by_id = {_get(rule, "id", str): rule for rule in self.rules}
        self.notifications = _objects(fields, "notifications")


class _Run:
    """One run of a tool, with the tables that its results refer to."""

    def __init__(self, fields: Object) -> None:
        tool = _get(fields, "tool", dict)
        self.driver = _Component(_get(tool, "driver", dict))
        self.extensions = dict(enumerate(map(_Component, _objects(tool, "extensions"))))
        self.named = {each.name: each for each in self.extensions.values() if each.name}
        self.artifacts = _objects(fields, "artifacts")
        self.bases = _get(fields, "originalUriBaseIds", dict)

    def finding(self, result: Object) -> tuple[str, FindingRow]:
        reference = _get(result, "rule", dict)
        owner = _get(reference, "toolComponent", dict)
        component = self.extensions.get(_get(owner, "index", int)) or self.named.get(
            _get(owner, "name", str), self.driver
        )
        id = _get(result, "ruleId", str) or _get(reference, "id", str)
        index = max(_get(result, "ruleIndex", int), _get(reference, "index", int))
        rule = component.rules_by_id.get(id) or _item(component.rules, index)
        default = _get(_get(rule, "defaultConfiguration", dict), "level", str)
        failing = _get(result, "kind", str).lower() in ("", "fail")
        level = _get(result, "level", str) or (default or "warning" if failing else "none")
        places = (_get(each, "physicalLocation", dict) for each in _objects(result, "locations"))
        place: Object = next(filter(None, places), {})
        region = _get(place, "region", dict)
        return self._path(_get(place, "artifactLocation", dict)), (
            _get(region, "startLine", int),
            _get(region, "startColumn", int),
            id or _get(rule, "id", str),
            level.strip().lower(),
            _message(_get(result, "message", dict), rule, component),
        )

    def level_of(self, notification: Object) -> str:
        reference, known = _get(notification, "descriptor", dict), self.driver.notifications
        named = (each for each in known if each.get("id") == reference.get("id"))
        descriptor = next(named, _item(known, _get(reference, "index", int)))
        default = _get(_get(descriptor, "defaultConfiguration", dict), "level", str)
        return str(_get(notification, "level", str) or default).lower()

    def _path(self, location: Object) -> str:
        if "uri" not in location:
            location = _get(_item(self.artifacts, _get(location, "index", int)), "location", dict)
        uri: str = _get(location, "uri", str)
        seen = set()
        while uri and not re.match(r"/|[A-Za-z][\w+.-]*:", uri):
            if (base := _get(location, "uriBaseId", str)) in seen:
                break
            seen.add(base)
            location = _get(self.bases, base, dict)
            if prefix := _get(location, "uri", str):
                uri = f"{prefix.removesuffix('/')}/{uri}"
        return uri if uri.startswith("file:") else unquote(uri)


def _message(message: Object, rule: Object, component: _Component) -> str:
    template = _get(message, "text", str) or _get(message, "markdown", str)
    if not template and (id := _get(message, "id", str)):
        strings = _get(_get(rule, "messageStrings", dict), id, dict)
        template = _get(strings or _get(component.messages, id, dict), "text", str) or id
    arguments = _get(message, "arguments", list)

    def fill(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0][0]
        index = int(match[1])
        known = index < len(arguments) and isinstance(arguments[index], str | int | float)
        return str(arguments[index]) if known else match[0]

    # Tools that pass no arguments do not double their braces.
    return text.without_colour(_PLACEHOLDER.sub(fill, template) if arguments else template)
