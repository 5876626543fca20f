"""Format the verdicts of checks for CI: GitHub's annotations, and GitLab's Code Quality report."""

import collections
import hashlib
import re
from collections.abc import Iterator
from typing import Any

from graft.checks import limits, wording
from graft.checks.culprits import Culprit, culprits_of
from graft.checks.verdict import Verdict
from graft.cli.output import checks
from graft.system.text import printable

_IN_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_IN_PROPERTY = {**_IN_MESSAGE, ":": "%3A", ",": "%2C"}
_SEVERITIES = {"pass": "minor", "fail": "major", "error": "critical"}


def github(verdicts: list[Verdict]) -> Iterator[str]:
    """Yield workflow commands. A step shows the first ten of a level, so the order matters."""
    summary = [wording.tally(verdicts), *filter(None, map(_summary, verdicts))]
    yield _command("notice", "\n".join(summary), title="graft state check")
    if loosened := wording.loosenings_of(verdicts):
        yield _command("warning", "\n".join(loosened), title=wording.LOOSENED)
    for verdict in verdicts:
        for _, message in _problems_without_culprit(verdict):
            yield _command("error", message, title=verdict.check.name)
    for verdict in verdicts:
        level = "warning" if verdict.status == "pass" else "error"
        for each in culprits_of(verdict):
            line = each.line if each.path and (each.line or 0) > 0 else None
            yield _command(
                level,
                each.text,
                file=each.path,
                line=line,
                endLine=each.end_line,
                col=line and each.column,
                title=": ".join(filter(None, (verdict.check.name, each.rule))),
            )


def _summary(verdict: Verdict) -> str | None:
    check, notes = verdict.check, wording.notes_of(verdict)
    if verdict.status == "pass" and not notes:
        return None
    name = f"{check.name} ({check.description.strip()})" if check.description else check.name
    outcome = verdict.error.cause if verdict.error else "; ".join(wording.limits_of(verdict))
    return " ".join([verdict.status.upper(), f"{name}: {outcome}.", *notes])


def _command(level: str, message: str, **properties: str | int | None) -> str:
    known = (f"{key}={_escaped(str(it), _IN_PROPERTY)}" for key, it in properties.items() if it)
    return f"::{level} {','.join(known)}::{_escaped(message, _IN_MESSAGE)}"


def _escaped(text: str, escapes: dict[str, str]) -> str:
    return _readable(text).translate(str.maketrans(escapes))


def _readable(text: str) -> str:
    """Escape control characters and undecodable bytes, but keep line breaks and tabs."""
    return re.sub(r"[^\r\n\t]+", lambda part: printable(part[0]), text)


def gitlab(verdicts: list[Verdict], config_path: str) -> Iterator[dict[str, Any]]:
    """Yield Code Quality issues. One that has no file is put on the check in `config_path`."""
    seen: collections.Counter[str] = collections.Counter()
    for verdict in verdicts:
        name, check_line = verdict.check.name, verdict.check.where.rpartition(":")[2]
        found = [(key, Culprit(message)) for key, message in _problems_without_culprit(verdict)]
        found += ((_identity(each), each) for each in culprits_of(verdict))
        found += ((each, Culprit(each)) for each in wording.loosenings_of([verdict]))
        for key, each in found:
            identity = ascii((name, key))
            seen[identity] += 1  # GitLab shows equal fingerprints once
            lines = {"begin": max(each.line or 1, 1) if each.path else int(check_line)}
            yield {
                "description": _readable(each._replace(path=None).text or name),
                "check_name": printable(each.rule if each.path and each.rule else name),
                "fingerprint": hashlib.sha256(f"{identity}{seen[identity]}".encode()).hexdigest(),
                "severity": _SEVERITIES[verdict.status],
                "location": {
                    "path": printable(each.path or config_path),
                    "lines": lines | ({"end": each.end_line} if each.end_line else {}),
                },
            }


def _identity(culprit: Culprit) -> object:
    """Return what stays the same when lines shift, even if the message quotes a line's number."""
    message = re.sub(r"\d+", "", culprit.message or "") if culprit.line else culprit.message
    return culprit.path, culprit.rule, message


def _problems_without_culprit(verdict: Verdict) -> Iterator[tuple[object, str]]:
    """Yield an identity and a message for an error, and for each breach by a mere number."""
    name = verdict.check.name
    if verdict.error:
        yield "error", f"{name}: {verdict.error}"
    readings = {(it.group, it.key): it for it in (*verdict.groups, *verdict.overall_groups)}
    for breach in verdict.breaches:
        if breach.limit in limits.ON_VALUE:
            reading = readings.get((breach.group, breach.key)) or verdict.overall or verdict
            value, base, _ = checks.numbers_of(reading)
            numbers = f"from {base} to {value}" if base else value
            message = f"{name}: {wording.describe(breach)} ({numbers})\n{verdict.check.description}"
            key = () if breach.key is None else (breach.key,)
            yield (breach.limit, breach.group, *key), message.strip()
