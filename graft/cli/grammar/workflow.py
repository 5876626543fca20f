"""`graft workflow`."""

from graft.cli.grammar.base import Parser, add_pairs, count, work_command

STATUSES = ["in_progress", "paused", "completed", "error"]


def _workflow_command(
    group: Parser, name: str, summary: str, description: str, example: str
) -> Parser:
    parser = work_command(group, name, summary, f"workflow:{name}", description, example)
    parser.option("name", metavar="NAME", completes="workflows", help="the workflow")
    return parser


def _add_notes(parser: Parser) -> None:
    parser.option(
        "--next",
        metavar="STEP",
        action="append",
        help="a next step; repeat it for more; together they replace the earlier ones",
    )
    add_pairs(parser, "--set", "KEY=VALUE", "remember a value, which is JSON or else text")


def declare(group: Parser) -> None:
    group.explain(
        "A workflow records how far a piece of work has come, so that it can go on after an "
        "interruption. Each is a JSON file in .claude/state.",
        examples=[("Begin", "graft workflow start migrate --phases 5 --next 'List the callers'")],
    )
    parser = _workflow_command(
        group,
        "start",
        "begin a workflow",
        "Begins a workflow at phase 1, with a checkpoint of the commit and branch.",
        "migrate --phases 5 --plan docs/plan.md",
    )
    parser.option("--phases", metavar="N", type=count, help="how many phases it has")
    parser.option("--plan", metavar="FILE", completes="file", help="the file that holds its plan")
    parser.option("--description", metavar="TEXT", help="what it is for")
    _add_notes(parser)

    parser = _workflow_command(
        group,
        "update",
        "record progress",
        "Changes what is given, keeps all else, and takes a new checkpoint.",
        "migrate --phase 3 --next 'Drop the old column' --set tests_passed=true",
    )
    parser.option("--phase", metavar="N", type=count, help="the phase that it has reached")
    parser.option("--status", choices=STATUSES, help="its status")
    _add_notes(parser)
    add_pairs(parser, "--agent", "NAME=STATUS", "an agent is pending, in_progress or completed")

    parser = _workflow_command(
        group, "pause", "set a workflow aside", "Marks it paused, with a checkpoint.", "migrate"
    )
    _add_notes(parser)
    _workflow_command(
        group,
        "resume",
        "go on with a workflow",
        "Prints the phase, the next steps, the context and how the repository has moved since the "
        "checkpoint, then marks the workflow in progress.",
        "migrate",
    )
    parser = _workflow_command(
        group,
        "finish",
        "end a workflow",
        "Writes last-completion.json and moves the workflow to the archive.",
        "migrate --summary 'All callers moved'",
    )
    parser.option("--summary", metavar="TEXT", help="how it went")
    parser.option("--error", metavar="WHY", nargs="?", const=True, help="it ended in failure")
    parser.flag("--discard", help="delete its file instead of archiving it")

    parser = work_command(
        group,
        "list",
        "show the workflows",
        "workflow:list_workflows",
        "Shows every workflow, those written by hand too.",
        "--status paused",
    )
    parser.option("--status", choices=STATUSES, help="only those with this status")
    parser.flag("--archived", help="those in the archive instead")
    parser = _workflow_command(
        group,
        "show",
        "show one workflow",
        "Prints a workflow, and changes nothing.",
        "migrate --json",
    )
    parser.flag("--archived", help="the latest of this name in the archive")
