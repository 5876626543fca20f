"""Run a query, in the user's working tree or in a temporary worktree, and judge the run."""

import contextlib
import enum
import os
import shutil
import threading
from collections.abc import Iterator
from typing import NamedTuple

from graft.cache.entry import IN_PLACE, WORKTREE
from graft.cache.keys import Key
from graft.fastpath import dependencies, signature
from graft.git.checkout import overlay
from graft.git.checkout.scratch import Scratch
from graft.git.status import index
from graft.query import shaping
from graft.query.command import editable_install
from graft.query.command.shell import Shell, parts_as_json
from graft.query.in_place import movement
from graft.query.in_place.byproducts import WrittenFiles
from graft.query.in_place.dirty_tree import RelevantChanges
from graft.query.project import Project
from graft.query.subject import NO_COMMIT, Request
from graft.system import files, text


class Doubt(enum.Flag):
    """Reasons to print a result without storing it."""

    NONE = 0
    UNKNOWN_TREE = enum.auto()  # the working tree could not be compared with HEAD
    CHANGED = enum.auto()  # files, HEAD or a tool changed during the run
    INCOMPLETE = enum.auto()  # the temporary worktree lacked files


class Run(NamedTuple):
    data: bytes
    has_paths: bool  # whether the caller's root was put into the data, in a worktree's place
    ran: str
    doubt: Doubt = Doubt.NONE
    after: RelevantChanges | None = None  # the working tree as a run in place left it
    provisional: bool = False  # files appeared that the command is not known to write
    missing: dict[str, str] | None = None  # submodules that the worktree lacked -> their commits
    cached: bool = False  # it was added up from stored values alone


def run(
    project: Project,
    request: Request,
    in_place: RelevantChanges | None,
    stop: threading.Event | None,
) -> Run:
    """Compute a result: in the working tree if that is given, else in a temporary worktree."""
    query, shell = request.query, Shell(project, request, stop)
    if not query.run:
        done = Run(parts_as_json(request, project.definitions.checkout), False, WORKTREE)
    else:
        done = _in_place(shell, in_place) if in_place else _in_worktree(shell)
    return done._replace(data=shaping.finish(query, project.definitions.schema(query), done.data))


def _in_place(shell: Shell, before: RelevantChanges) -> Run:
    project, name, reporter = shell.project, shell.request.query.name, shell.project.reporter
    with contextlib.closing(movement.Observer(project.repository, before)) as observer:
        with _scratch_outside_the_tree(project) as scratch:
            variables = _users_git_variables(project, scratch)
            data, _ = shell.run(project.repository.root or "", variables, scratch)
        after, problem, written, transient = observer.finish()
    done = Run(data, False, IN_PLACE, after=after)
    if error := before.scan.error or after.scan.error:
        cause = f"the result is not cached, as the tree's state is unknown: {error.cause}."
        reporter.warn(f"{cause} {error.remedy}")
        return done._replace(doubt=Doubt.UNKNOWN_TREE)
    if written or not problem:
        after.written_files.record(before.relevant, written)
    counted = set(after.counted) if written else set()
    unclear = text.brief_list([*(each.path for each in written if each in counted), *transient])
    if (problem or unclear) and not shell.request.subject.scan:
        # The answer has to be the commit's, and in a worktree nobody can disturb the run.
        cause = problem or f"{unclear} appeared"
        reporter.note(f"{cause} during the run, so '{name}' runs again in a worktree")
        return _in_worktree(shell)._replace(after=after)
    if problem:
        reporter.warn(
            f"the result of '{name}' is not cached: {problem} while it ran. "
            "If the command did that, have it write only to ignored paths or to $TMPDIR."
        )
        return done._replace(doubt=Doubt.CHANGED)
    if unclear:
        reporter.note(
            f"untracked files were written while query '{name}' ran: {unclear}. If it wrote them, "
            "add them to .gitignore; if you did, ask again with --refresh."
        )
    return done._replace(provisional=bool(unclear))


def _scratch_outside_the_tree(project: Project) -> Scratch:
    """Return a temporary directory that will not pass for a change, even if TMPDIR would."""
    # Not `tempfile.gettempdir`, which tries the directory out by writing a file there.
    if files.within(os.path.realpath(os.environ.get("TMPDIR") or "/tmp"), project.repository.root):
        with contextlib.suppress(OSError):
            project.cache.prepare()
            files.make_private(staging := files.staging_in(project.cache.root))
            return Scratch(project.repository, staging)
    return Scratch(project.repository)


def _users_git_variables(project: Project, scratch: str) -> dict[str, str]:
    """Return what git needs in place. In a hook it sees a copy of the index being committed."""
    # Without optional locks, the command's own `git status` leaves the index alone.
    repository, variables = project.repository, {"GIT_OPTIONAL_LOCKS": "0"}
    if "GIT_DIR" in os.environ and not os.path.exists(f"{repository.root}/.git"):
        variables |= {"GIT_DIR": repository.git_dir, "GIT_WORK_TREE": repository.root or ""}
    if original := index.hook_index(repository):
        variables["GIT_INDEX_FILE"] = shutil.copy2(original, scratch)
    return variables


def _in_worktree(shell: Shell) -> Run:
    project, (query, subject, _, tree, changes, key) = shell.project, shell.request
    keep = tuple(project.prefix + path for path in query.keep)
    checkout = project.worktrees.check_out(subject.staged or subject.commit, keep)
    if subject.staged and subject.commit != NO_COMMIT:
        checkout.move_head(subject.commit)
    lacking = checkout.incomplete
    if tree and changes:
        lacking = overlay.apply(checkout, project.repository, tree.overlay, tree.signatures)
    if lacking and key.inputs and (inputs := project.definitions.inputs(query)):
        lacking = {path: why for path, why in lacking.items() if inputs.reach(path, checkout.root)}
    missing = {
        path: commit
        for path, commit in checkout.missing_submodules.items()
        if lacking.get(path) == checkout.incomplete[path]
    }
    if others := {path: why for path, why in lacking.items() if path not in missing}:
        path, why = min(others.items())
        more = f" (and {len(lacking) - 1:,} more)" if len(lacking) > 1 else ""
        project.reporter.warn(
            f"the checkout is incomplete, so nothing is cached: {path}{more}: {why}"
        )
    editable_install.warn(project, query)
    variables = {"GIT_NO_REPLACE_OBJECTS": "1"}  # libgit2 ignored them when it checked out
    with checkout.guarded():
        shell.set_up(checkout.root, variables)
        with _proving_by_products(project, key, checkout.root):
            data, has_paths = shell.run(checkout.root, variables, checkout.scratch)
    doubt = Doubt.INCOMPLETE if others else Doubt.NONE
    return Run(data, has_paths, WORKTREE, doubt, missing=missing or None)


@contextlib.contextmanager
def _proving_by_products(project: Project, key: Key, root: str) -> Iterator[None]:
    """Note which of the query's leftovers the block writes in a temporary worktree too."""
    files = WrittenFiles(project.cache, key.query.name, project.repository.root)
    unproven = files.unproven(key.definition.digest)
    before = {path: dependencies.settled_stat(os.lstat, f"{root}/{path}") for path in unproven}
    yield
    written = []
    for path, old in before.items():
        with contextlib.suppress(OSError):
            if signature(os.lstat(f"{root}/{path}")) != (old and signature(old)):
                written.append(path)
    if written:
        files.prove(written, key.definition.digest)
