"""The text of `graft task show`."""

import textwrap
from collections.abc import Iterator

from graft.cli.commands.work_session import cell
from graft.cli.output import tables, terminal
from graft.system import files
from graft.work.tasks import claims
from graft.work.tasks.details import Dependency, TaskDetails


def lines(task: TaskDetails, status: str) -> Iterator[str]:
    yield f"{terminal.styled(cell(task.id), 'bold')}  {status}"
    for line in task.text.split("\n"):
        text = cell(line.expandtabs(4))
        yield from _wrapped("  ", text, " " * (len(text) - len(text.lstrip()) + 4))
    facts = [
        ("heading", task.heading),
        ("parent", task.parent),
        ("sub-steps", ", ".join(task.substeps) or None),
        ("by", task.assigned_to and claims.describe(task)),
        ("reason", task.reason),
        ("output", task.output),
    ]
    for need in Dependency.each_in(task.dependencies):
        output = "" if need.output is None else f", output {cell(need.output)}"
        facts.append(("after", f"{need.id} ({need.status}){output}"))
    if task.file:
        facts.insert(0, ("file", f"{files.display_path(task.file)}:{task.line}"))
    if shown := [(name, cell(value)) for name, value in facts if value is not None]:
        yield ""
    for name, text in shown:
        yield from _wrapped(f"{name:<11}", text, " " * 11)


def _wrapped(start: str, text: str, margin: str) -> list[str]:
    """Wrap between words only, so that a path or an id can be copied."""
    wrapper = textwrap.TextWrapper(tables.screen_width(), start, margin)
    wrapper.break_long_words = wrapper.break_on_hyphens = False
    return wrapper.wrap(text) or [""]
