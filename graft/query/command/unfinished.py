"""Notice a tool that did not finish, from its exit status and from what it printed.

Its report may be well formed all the same, and would pass for one with fewer failures.
"""

import re
from collections.abc import Callable

from graft.config import Query
from graft.config.model import FINDINGS_FORMATS
from graft.errors import QueryFailed
from graft.parsers import kinds
from graft.system import jsonio, process

WITH_FAILURES = ("junit", *FINDINGS_FORMATS)  # the formats that can explain a failing status

_ABORTED = range(124, 128 + 65)  # by `timeout`, for want of the program, or by a signal
_PYTEST = r"(?<![\w.-])py\.?test(?![\w./-])"
_PYTEST_ABORTED = range(2, 6)  # interrupted, crashed, misused, or without tests
_ANY_DATA = ("json", "jsonl", "lines")
_MILD = ("warning", "note", "info", "hint", "style")

# Each pattern matches from the start of a line of stdout or stderr.
_PYTEST_STOPPED = r"!{3,} .*(?:stopping after|Interrupt|Exit).* !{3,}|INTERNALERROR>"
_RUNNER_STOPPED = (
    r"Test Suites: .* \d+ of \d+ total"  # jest
    r"|Vitest caught \d+ unhandled error"
    r"|Testing stopped early"  # Playwright
    r"|Bail out!"  # TAP
    r"|panic: .*\n(?:.*\n){0,5}goroutine \d"  # Go
    r"|.*\d tests? (?:was|were) not run due to"  # nextest
    r"|\[ERROR\] .*The forked VM terminated"  # Surefire
)
_ANALYSER_STOPPED = (
    r"Found .*\(errors prevented further checking\)|\S+ error: INTERNAL ERROR"  # mypy
    # mypy goes on without settings that it cannot parse.
    r"|\S+\.(?:toml|ini|cfg): (?:[A-Z].*\(at (?:line|end)|(?:File|Source) contains )"
    r"|\S+\.(?:toml|ini|cfg): \[[^\]]+\]: (?!python_version)\w+: "
    r"|compilation terminated|\S+ internal compiler error|fatal error: too many errors"  # C
)
_CRASHED = r"Traceback \(most recent call last\)|panic: |Exception in thread |thread .* panicked"
# An error that has no place, and does not just say that warnings are forbidden.
_BUILD_FAILED = (
    r"(?!.*(?:[Ww]arning|violation))"
    r"(?:(?:[^\s:]+: )?(?:fatal )?error(?:\[\w+\])?: |\[ERROR\] Failed to execute goal"
    r"|\S*make\S*: \*\*\* No rule)"
)
_RUN_TO_END = "If an option stops the run at a failure, undo it, as pytest's `--maxfail=0` does."


def was_aborted(query: Query, status: int) -> bool:
    """Return whether a status means that a program was not found, or gave up."""
    if status in _PYTEST_ABORTED and query.parse not in FINDINGS_FORMATS:
        return re.search(_PYTEST, query.run or query.each) is not None
    return status in _ABORTED


def has_failures(data: bytes) -> bool:
    """Return whether tests or findings hold what makes a tool exit with a failing status."""
    result = jsonio.loads(data)
    return any(result.get(key) for key in ("count", "failed", "errors"))


def require_finished(
    query: Query, done: process.Completed, data: bytes, others_failed: Callable[[], bool]
) -> None:
    """Raise unless the tool ran to its end. `data` is the parsed report.

    `others_failed` says whether the run's reports of other formats explain a failing status.
    """
    if query.parse in _ANY_DATA:
        return
    exited = f"query '{query.name}' exited with status {done.status}"
    if words := _last_words(query, done, data):
        remedy = "" if query.parse in FINDINGS_FORMATS else _RUN_TO_END
        raise QueryFailed(f"query '{query.name}' did not finish: {words[:300]}", remedy)
    if was_aborted(query, done.status):
        raise QueryFailed(f"{exited}, which means that its tool did not finish")
    if not done.status or query.parse not in WITH_FAILURES or has_failures(data) or others_failed():
        return
    if query.parse == "diagnostics":
        raise QueryFailed(
            f"{exited}, yet printed no diagnostics",
            "graft reads lines such as `path:line: message`. See whether the tool has crashed.",
        )
    lacking = "no failing test" if query.parse == "junit" else "no findings"
    raise QueryFailed(
        f"{exited}, yet its report has {lacking}", "Run the tool by itself to see why it fails."
    )


def _last_words(query: Query, done: process.Completed, data: bytes) -> str:
    """Return the line in which the tool says that it stopped early, or ""."""
    from graft.parsers import text

    stdout, stderr = (
        text.without_colour(each.decode(errors="replace")) for each in (done.stdout, done.stderr)
    )
    if query.parse not in FINDINGS_FORMATS:
        signs = [_PYTEST_STOPPED, _RUNNER_STOPPED] if done.status else [_PYTEST_STOPPED]
        # What comes before pytest's summary is the output of tests, which may say anything.
        stdout = stdout.rpartition("= short test summary info =")[2]
    else:
        signs = [_ANALYSER_STOPPED]
        if done.status:
            signs.append(_CRASHED)
            levels = [each.level for each in kinds.findings_in(jsonio.loads(data))]
            if levels and all(level in _MILD for level in levels):
                signs.append(_BUILD_FAILED)
    line = re.search(f"(?m)^(?=(?:{'|'.join(signs)})).*", f"{stdout}\n{stderr}")
    return line[0].strip("! \r") if line else ""
