"""`graft worktree`."""

from graft.cli.grammar.base import Parser, count, work_command


def declare(group: Parser) -> None:
    group.explain(
        "A change can have a worktree of its own, whose copy of tasks.md is the one that counts.",
        examples=[("Start on a change", 'cd "$(graft worktree add login)"')],
    )
    parser = work_command(
        group,
        "add",
        "give a change a branch and a worktree",
        "worktree:add",
        "Checks out the branch CHANGE, made if need be, at ../REPO-CHANGE and prints that path. "
        "If the worktree is already there, this adopts it or records its pull request.",
        "login --pr 42",
    )
    parser.option("change", metavar="CHANGE", completes="changes", help="the change")
    parser.option("--pr", "--mr", metavar="N", type=count, help="its pull request")
    parser.option(
        "--base",
        metavar="REF",
        completes="refs",
        help="start a new branch here, not at origin/CHANGE or HEAD",
    )
    work_command(
        group,
        "list",
        "show the worktrees",
        "worktree:list_worktrees",
        "Shows each worktree as active, merged, abandoned or unknown, as far as git can tell.",
        "--json",
    )
    parser = work_command(
        group,
        "remove",
        "remove the worktree of a change",
        "worktree:remove",
        "Deletes the worktree, with its ignored files, unless it holds uncommitted or unmerged "
        "work. The branch stays.",
        "login",
    )
    parser.option("change", metavar="CHANGE", completes="changes", help="the change")
    parser.flag("--force", help="although work would be lost")
