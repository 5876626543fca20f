"""The sections of `graft resume` and the hook that brief someone who starts work here."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from graft.cli.commands.work_session import cell
from graft.system import times
from graft.system.text import brief_list
from graft.work.briefing import Briefing
from graft.work.feedback import FeedbackView
from graft.work.records import Json

T = TypeVar("T")


def sections(facts: Briefing, limit: int) -> dict[str, list[str]]:
    """Return the lines of each section by title. Of preferences and decisions, the latest stay."""

    def section(items: Sequence[T], describe: Callable[[T], list[str]], see: str) -> list[str]:
        more = [f"and {len(items) - limit:,} more ({see})"] if len(items) > limit else []
        return [line for each in items[:limit] for line in describe(each)] + more

    return {
        "Open feedback to apply here": section(
            facts.feedback_here, _feedback, "graft feedback list --pending"
        ),
        "Decisions": section(facts.decisions[::-1], _decision, "graft context show CHANGE"),
        "Preferences": section(
            facts.preferences[::-1], lambda each: [cell(each)], "graft context show"
        ),
        "Orchestrations": section(facts.orchestrations, _agents, "graft resume --json"),
    }


def unrecognised_file(file: Json) -> str:
    return f"{cell(file['file'])}, changed {times.ago(file['modified'])}"


def _feedback(view: FeedbackView) -> list[str]:
    proposal = vars(view).get("proposed_update")
    headline = f"{cell(view.id)}  {cell(view.pattern)}"
    return [headline, f"  proposal: {cell(proposal)}"] if proposal else [headline]


def _decision(row: Json) -> list[str]:
    return [f"{cell(row['change'])}: {cell(row['decision'])}"]


def _agents(row: Json) -> list[str]:
    done = f"{row['agents_completed']:,} of {row['agents_total']:,} agents done"
    left = [
        f"{cell(each['name'])} ({cell(each['status'] or 'pending')})" for each in row["unfinished"]
    ]
    return [f"{cell(row['workflow'])}: {done}" + (f"; left: {brief_list(left)}" if left else "")]
