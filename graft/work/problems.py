"""What a command found to be wrong, and the lines of log.jsonl that record it."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from graft.system import jsonio, times
from graft.work.records import Json

LOG = "log.jsonl"


class Problem(NamedTuple):
    """Something that was wrong. It is either mended and logged, or only reported."""

    event: str
    subject: str
    detail: str
    mendable: bool = True

    def view(self) -> Json:
        return {"event": self.event, "subject": self.subject, "detail": self.detail}


def by_urgency(problem: Problem) -> bool:
    """Sort first the problems that a shortened list must not leave out."""
    return problem.event not in ("unwritable", "lost")


def extended_log(lines: list[bytes], problems: Iterable[Problem], size: int) -> bytes:
    """Return the log with a line for each problem. Beyond `size` bytes, the oldest lines go."""
    new = (jsonio.dumps({"timestamp": times.stamp(), **each.view()}) for each in problems)
    log = b"\n".join([*lines, *new, b""])
    return log[-size:].partition(b"\n")[2] if len(log) > size else log


def logged_at(line: bytes) -> float | None:
    """Return the time of a log line: now if it has none, None if the line is not JSON."""
    try:
        entry = jsonio.loads_plain(line.removeprefix(b"\xef\xbb\xbf"))
    except ValueError:
        return None
    return (isinstance(entry, dict) and times.moment(entry.get("timestamp"))) or time.time()
