"""Work out a workflow's status, whichever words and fields its author used for it."""

import re

from graft.work.records import Json, as_list, as_strings

_SYNONYMS = {
    "in_progress": "in_progress inprogress active running started working",
    "paused": "paused waiting on_hold interrupted",
    "completed": "completed complete done finished success succeeded successful all_done "
    "completed_successfully workflow_complete workflow_completed",
    "error": "error failed failure",
}
_STATUS_OF = {word: status for status, words in _SYNONYMS.items() for word in words.split()}
_IDLE = ("idle", "none", "inactive")
_ENDED = ("cancelled", "canceled", "aborted", "abandoned", "archived", "closed", "merged")
_END_MARKS = ("completed_at", "completedAt", "finished_at", "finishedAt")
PHASE_FIELDS = ("current_phase", "currentPhase", "phase")


def _word(text: object) -> str:
    return "_".join(re.findall(r"[^\W_]+", str(text).lower())) if isinstance(text, str) else ""


def known_status(text: object) -> str | None:
    return _STATUS_OF.get(_word(text))


def is_over(status: object) -> bool:
    """Tell whether a status says that there is nothing to go on with."""
    return known_status(status) == "completed" or _word(status) in (*_IDLE, *_ENDED)


def phase_number(value: object) -> int | None:
    match = re.fullmatch(r"(?:phase\s*)?([0-9]{1,9})(?:\.0)?", str(value).strip().lower())
    return int(match[1]) if match else None


def of_workflow(fields: Json, phase: object, total: int | None) -> str:
    """Return one of the four known statuses, `idle`, or else the file's own words."""
    if written := fields.get("status"):
        return known_status(written) or as_strings(written)[0]
    of_phase = known_status(fields.get("phase_status"))
    if of_phase and of_phase != "completed":
        return of_phase
    for words in (fields.get("state"), fields.get("workflow_status"), phase):
        if is_over(words):
            return known_status(words) or _word(words)
    if _says_finished(fields) or _has_done_every_phase(fields, phase, total):
        return "completed"
    if of_phase:
        return "in_progress" if (phase_number(phase) or 0) < (total or 0) else of_phase
    if is_over(words := fields.get("phase_status")):
        return _word(words)
    return "idle" if _is_idle(fields, phase) else "in_progress"


def _says_finished(fields: Json) -> bool:
    flagged = any(fields.get(key) is True for key in ("completed", "complete", "finished", "done"))
    return flagged or any(fields.get(key) for key in _END_MARKS)


def _has_done_every_phase(fields: Json, phase: object, total: int | None) -> bool:
    if fields.get("phases_pending"):
        return False
    listed = fields.get("phases")
    if phases := list(listed.values()) if isinstance(listed, dict) else as_list(listed):
        statuses = [each.get("status") if isinstance(each, dict) else each for each in phases]
        if all(known_status(each) == "completed" or each == "skipped" for each in statuses):
            return len(phases) >= (total or 0)
    done = fields.get("phases_completed") or fields.get("completed_phases")
    names = set(as_strings(done))
    if total:
        count = done if type(done) is int else len(names)
        return count >= total or (phase_number(phase) or 0) > total
    if phases:
        return names.issuperset(as_strings(phases))
    return bool(names) and "phases_pending" in fields and names.issuperset(as_strings(phase))


def _is_idle(fields: Json, phase: object) -> bool:
    """Tell whether the file has a place for a workflow or a phase, and nothing in either."""
    if fields.get("active") is False:
        return True
    has_place = not fields.keys().isdisjoint(("workflow", *PHASE_FIELDS))
    signs = ("workflow", "next_steps", "phase_status", "phases_pending", "agents")
    return has_place and phase in (None, "") and not any(map(fields.get, signs))
