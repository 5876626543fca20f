"""`graft workflow`."""

from graft.cli.grammar.base import Parser, count, pair, work_command

STATUSES = ["in_progress", "paused", "completed", "error"]


def _workflow_command(group: Parser, name: str, summary: str) -> Parser:
    parser = work_command(group, name, summary)
    parser.argument("NAME", "the workflow", completes="workflows")
    return parser


def _add_notes(parser: Parser) -> None:
    parser.option(
        "--next STEP",
        "a next step; repeat it for more; together they replace the earlier ones",
        action="append",
    )
    parser.repeated("--set KEY=VALUE", "remember a value, which is JSON or else text", type=pair)


def declare(group: Parser) -> None:
    group.description = """A workflow records how far a piece of work has come, so that it can go on
        after an interruption. Each is a JSON file in .claude/state."""
    group.example("Begin", "graft workflow start migrate --phases 5 --next 'List the callers'")

    parser = _workflow_command(group, "start", "begin a workflow")
    parser.description = "Begins a workflow at phase 1, and notes the current commit and branch."
    parser.example_with("migrate --phases 5 --plan docs/plan.md")
    parser.option("--phases N", "how many phases it has", type=count)
    parser.option("--plan FILE", "the file that holds its plan", completes="file")
    parser.option("--description TEXT", "what it is for")
    _add_notes(parser)

    parser = _workflow_command(group, "update", "record progress")
    parser.description = (
        "Changes the fields that you give, and notes the current commit and branch."
    )
    parser.example_with("migrate --phase 3 --next 'Drop the old column' --set tests_passed=true")
    parser.option("--phase N", "the phase that it has reached", type=count)
    parser.option("--status", "its status", choices=STATUSES)
    _add_notes(parser)
    parser.repeated(
        "--agent NAME=STATUS", "an agent is pending, in_progress or completed", type=pair
    )

    parser = _workflow_command(group, "pause", "set a workflow aside")
    parser.description = "Marks the workflow paused, and notes the current commit and branch."
    parser.example_with("migrate")
    _add_notes(parser)

    parser = _workflow_command(group, "resume", "go on with a workflow")
    parser.description = """Prints the phase, the next steps, the context and how the repository has
        moved since the last update, then marks the workflow in progress."""
    parser.example_with("migrate")

    parser = _workflow_command(group, "finish", "end a workflow")
    parser.description = "Writes last-completion.json and moves the workflow to the archive."
    parser.example_with("migrate --summary 'All callers moved'")
    parser.option("--summary TEXT", "how it went")
    parser.option("--error WHY", "it ended in failure", nargs="?", const=True)
    parser.flag("--discard", "delete its file instead of archiving it")

    parser = work_command(group, "list", "show the workflows", runs="list_workflows")
    parser.description = "Shows every workflow, those written by hand too."
    parser.example_with("--status paused")
    parser.option("--status", "only those with this status", choices=STATUSES)
    parser.flag("--archived", "those in the archive instead")

    parser = _workflow_command(group, "show", "show one workflow")
    parser.description = "Prints a workflow, and changes nothing."
    parser.example_with("migrate --json")
    parser.flag("--archived", "the latest of this name in the archive")
