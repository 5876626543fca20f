"""`graft worktree`."""

from graft.cli.grammar.base import Parser, count, work_command


def declare(group: Parser) -> None:
    group.description = """A change is one piece of work, planned in
        openspec/changes/CHANGE/tasks.md. It can have a branch and a worktree of its own. graft then
        reads its tasks from there."""
    group.example("Start on a change", 'cd "$(graft worktree add login)"')

    parser = work_command(group, "add", "give a change a branch and a worktree")
    parser.description = """Checks out the branch CHANGE, made if need be, at ../REPO-CHANGE and
        prints that path. If the worktree is already there, this adopts it or records its pull
        request."""
    parser.example_with("login --pr 42")
    parser.argument("CHANGE", "the change", completes="changes")
    parser.option("--pr --mr N", "its pull request", type=count)
    parser.option(
        "--base REF", "start a new branch here, not at origin/CHANGE or HEAD", completes="refs"
    )

    parser = work_command(group, "list", "show the worktrees", runs="list_worktrees")
    parser.description = """Shows each worktree as active, merged, abandoned or unknown, as far as
        git can tell, whether it has uncommitted changes, and how many commits it is
        ahead of and behind the default branch. It is ready to merge if it is clean and ahead, its
        tasks are done, and it would not conflict."""
    parser.example_with("--json")

    parser = work_command(group, "remove", "remove the worktree of a change")
    parser.description = """Deletes the worktree, with its ignored files, unless it holds
        uncommitted or unmerged work. The branch stays."""
    parser.example_with("login")
    parser.argument("CHANGE", "the change", completes="changes")
    parser.flag("--force", "remove it even if work would be lost")
