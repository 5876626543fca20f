"""`graft task`."""

from graft.cli.grammar.base import Parser, add_format, work_command


def _task_command(group: Parser, name: str, summary: str, description: str, example: str) -> Parser:
    parser = work_command(group, name, summary, f"task:{name}", description, example)
    parser.option("id", metavar="ID", completes="tasks", help="the task, such as login/1.2")
    return parser


def _add_after(parser: Parser, required: bool) -> None:
    parser.option(
        "--after",
        metavar="ID",
        action="extend",
        nargs="+",
        default=[],
        required=required,
        completes="tasks",
        help="tasks that must be completed first",
    )


def _add_change(parser: Parser) -> None:
    parser.option("--change", completes="changes", help="only the tasks of this change")


def _add_by(parser: Parser) -> None:
    parser.option("--by", metavar="WHO", help="who claims it (default: $USER)")


def declare(group: Parser) -> None:
    group.explain(
        "Tasks come from the checkboxes of openspec/changes/CHANGE/tasks.md, or are added by hand. "
        "All worktrees share one graph, and tasks.md alone decides what is done.",
        examples=[("Take a task that is ready", "graft task next --claim --by agent-1")],
    )
    parser = _task_command(
        group,
        "add",
        "add a task",
        "Adds a task that no tasks.md has.",
        "release 'Tag and publish' --after login/2.1",
    )
    parser.option("description", metavar="DESCRIPTION", help="what is to be done")
    _add_after(parser, required=False)
    parser = _task_command(
        group,
        "depend",
        "make a task wait for others",
        "Adds dependencies, or removes ones that it added. A cycle is refused and spelled out.",
        "search/1.1 --after login/1.2",
    )
    _add_after(parser, required=True)
    parser.flag("--remove", help="stop waiting for them instead")

    parser = _task_command(
        group,
        "start",
        "claim a task",
        "Claims a task that nobody else holds.",
        "login/1.2 --by agent-1",
    )
    parser.answer_is_no = "The task waits for others."
    _add_by(parser)
    parser.flag("--force", help="although it is claimed or not ready")
    parser = _task_command(
        group,
        "done",
        "complete a task",
        "Ticks its box in the copy of tasks.md that counts, and updates the other state.",
        "login/1.2 --check",
    )
    parser.answer_is_no = "--check was given and a check is breached."
    parser.option("--output", metavar="JSON", help="a result for the tasks that follow")
    parser.flag("--check", help="only if graft state check passes")
    parser = _task_command(
        group,
        "block",
        "mark a task as blocked",
        "Keeps a task from being handed out until it is reopened or started.",
        "login/1.3 --reason 'Needs a key'",
    )
    parser.option("--reason", metavar="TEXT", help="what it is blocked on")
    _task_command(
        group,
        "reopen",
        "make a task pending again",
        "Clears its tick, claim or block.",
        "login/1.2",
    )
    _task_command(
        group,
        "remove",
        "remove a task that was added by hand",
        "Removes it and the edges to it. A task of a tasks.md goes when its line does.",
        "release",
    )

    parser = work_command(
        group,
        "list",
        "show the tasks",
        "task:list_tasks",
        "Shows the tasks of all changes.",
        "--ready",
    )
    parser.flag("--ready", help="only pending ones that wait for nothing")
    parser.option(
        "--status",
        choices=["pending", "in_progress", "completed", "blocked", "ready", "waiting"],
        help="only these; a pending task is ready or waiting",
    )
    _add_change(parser)
    parser = work_command(
        group,
        "next",
        "show or claim a task that is ready",
        "task:next_task",
        "Picks the first ready task, preferring the change of this worktree. Two callers never "
        "claim the same one.",
        "--claim --by agent-1 --json",
    )
    parser.answer_is_no = "No task is ready."
    parser.flag("--claim", help="claim it in the same step")
    _add_by(parser)
    _add_change(parser)
    parser = group.command("graph", "show what can run in parallel")
    parser.explain(
        "Shows the tasks in waves: those of one wave need only earlier waves.",
        examples=[("As a diagram", "graft task graph --format mermaid")],
    )
    add_format(parser, ("mermaid", "json"), default="text")
    _add_change(parser)
    parser.runs("task:show_graph")
