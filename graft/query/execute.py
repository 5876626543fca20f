"""Run a query's command, in the user's working tree or in a temporary worktree."""

import contextlib
import enum
import os
import shutil
import signal
import threading
from collections.abc import Iterator
from typing import NamedTuple

from graft.cache import locking
from graft.cache.entry import IN_PLACE, MAX_OUTPUT, WORKTREE
from graft.errors import ConfigError, QueryFailed
from graft.git import index
from graft.git.scan import Scan
from graft.git.worktree import overlay
from graft.git.worktree.scratch import Scratch
from graft.query import editable_install, output
from graft.query.dirty_tree import RelevantChanges
from graft.query.project import Project
from graft.query.subject import Request
from graft.system import jsonio, process, text

# `git rev-parse --local-env-vars`. In a hook they would aim the command at the commit being made.
# GIT_CONFIG_COUNT stays: it is the user's own configuration, which graft obeys too.
_GIT_VARIABLES = {
    "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG",
    "GIT_CONFIG_PARAMETERS", "GIT_DIR", "GIT_GRAFT_FILE", "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE", "GIT_INTERNAL_SUPER_PREFIX", "GIT_NO_REPLACE_OBJECTS", "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX", "GIT_REPLACE_REF_BASE", "GIT_SHALLOW_FILE", "GIT_WORK_TREE",
}  # fmt: skip


class Doubt(enum.Flag):
    """Reasons to print a result without storing it."""

    NONE = 0
    UNKNOWN_TREE = enum.auto()  # the working tree could not be compared with HEAD
    CHANGED = enum.auto()  # files, HEAD or a tool changed during the run
    INCOMPLETE = enum.auto()  # the temporary worktree lacked files


class Run(NamedTuple):
    data: bytes
    ran: str
    doubt: Doubt = Doubt.NONE
    scan_after: Scan | None = None  # the working tree as a run in place left it


def run(
    project: Project,
    request: Request,
    in_place: RelevantChanges | None,
    stop: threading.Event | None,
) -> Run:
    """Compute a result: in the working tree if that is given, else in a temporary worktree."""
    query = request.query
    if not query.run:
        done = Run(output.apply_jq(query, _parts_as_json(request)), WORKTREE)
    elif in_place:
        done = _in_place(_Shell(project, request, stop), in_place)
    else:
        done = _in_worktree(_Shell(project, request, stop))
    if schema := project.definitions.schema(query):
        output.check_schema(query, schema, done.data)
    return done


def _in_place(shell: "_Shell", before: RelevantChanges) -> Run:
    project, query, reporter = shell.project, shell.request.query, shell.project.reporter
    with _users_git_variables(project) as variables:
        data = shell.run(project.repository.root or "", variables)
    after = RelevantChanges(project, query, project.scanner.scan(project.repository))
    doubt = Doubt.NONE
    if error := before.scan.error or after.scan.error:
        doubt = Doubt.UNKNOWN_TREE
        cause = f"the result is not cached, as the tree's state is unknown: {error.cause}."
        reporter.warn(f"{cause} {error.remedy}")
    elif moved := after.moved_since(before):
        doubt = Doubt.CHANGED
        reporter.warn(f"the result of '{query.name}' is not cached: {moved} during the run")
    else:
        _record_by_products(shell, before, after)
    return Run(data, IN_PLACE, doubt, after.scan)


def _record_by_products(shell: "_Shell", before: RelevantChanges, after: RelevantChanges) -> None:
    name, reporter = shell.request.query.name, shell.project.reporter
    written, by_products = after.written_since(before), after.by_products
    if new := [each.path for each in written if each.path not in before.signatures]:
        reporter.note(
            f"query '{name}' left untracked files: {text.brief_list(new)}. "
            "Consider adding them to .gitignore."
        )
    edited = [each.path for each in written if each.path in before.signatures]
    if edited := [path for path in edited if not by_products.written_before(path)]:
        reporter.note(
            f"{text.brief_list(edited)} changed while query '{name}' ran. If it was you who "
            "edited it, ask again with --refresh; if the query, consider .gitignore."
        )
    by_products.record(written, shell.request.key.differences, after.scan.commit, after.relevant)


@contextlib.contextmanager
def _users_git_variables(project: Project) -> Iterator[dict[str, str]]:
    """Yield what git needs in place. In a hook it sees a copy of the index being committed."""
    repository, variables = project.repository, {}
    if "GIT_DIR" in os.environ and not os.path.exists(f"{repository.root}/.git"):
        variables = {"GIT_DIR": repository.git_dir, "GIT_WORK_TREE": repository.root or ""}
    if (original := index.hook_index(repository)) is None:
        yield variables
        return
    with Scratch(repository) as scratch:
        yield variables | {"GIT_INDEX_FILE": shutil.copy2(original, scratch)}


def _in_worktree(shell: "_Shell") -> Run:
    project, (query, subject, _, tree, changes, key) = shell.project, shell.request
    keep = tuple(project.prefix + path for path in query.keep)
    checkout = project.worktrees.check_out(subject.commit, keep)
    lacking = checkout.incomplete
    if tree and changes:
        lacking = overlay.apply(checkout, project.repository, tree.overlay, tree.signatures)
    if lacking and key.inputs and (inputs := project.definitions.inputs(query)):
        lacking = {path: why for path, why in lacking.items() if inputs.reach(path, checkout.root)}
    if lacking:
        path, why = min(lacking.items())
        more = f" (and {len(lacking) - 1:,} more)" if len(lacking) > 1 else ""
        project.reporter.warn(
            f"the checkout is incomplete, so nothing is cached: {path}{more}: {why}"
        )
    editable_install.warn(project, query)
    variables = {"GIT_NO_REPLACE_OBJECTS": "1"}  # libgit2 ignored them when it checked out
    with checkout.guarded():
        data = shell.run(checkout.root, variables, with_setup=True)
    return Run(data, WORKTREE, Doubt.INCOMPLETE if lacking else Doubt.NONE)


def _parts_as_json(request: Request) -> bytes:
    return jsonio.dumps({name: jsonio.Verbatim(part.json) for name, part in request.parts.items()})


class _Shell(NamedTuple):
    """Runs the scripts of one request."""

    project: Project
    request: Request
    stop: threading.Event | None

    def run(self, root: str, git_variables: dict[str, str], with_setup: bool = False) -> bytes:
        """Run the command in the checkout at `root`, and return its output as a result's data."""
        query, directory = self.request.query, self._directory(root)
        env = self._environment(git_variables) | {"PWD": directory}
        if with_setup and query.setup:
            self._start(query.setup, f"the setup of query '{query.name}'", env, (0,), None)
        stdin = _parts_as_json(self.request) + b"\n" if self.request.parts else b""
        what = f"query '{query.name}'"
        done = self._start(query.run, what, env, query.exit_codes, MAX_OUTPUT, stdin)
        return output.apply_jq(query, output.parse(query, done))

    def _directory(self, root: str) -> str:
        query, commit = self.request.query, self.request.subject.commit
        relative = os.path.normpath(self.project.prefix + query.working_dir)
        if f"{relative}/".startswith("../"):
            where = query.lines["source"]
            raise ConfigError(f"{where}: the command's working_dir lies outside the repository")
        if not os.path.isdir(path := os.path.normpath(f"{root}/{relative}")):
            raise QueryFailed(
                f"query '{query.name}' runs in {relative}/, which does not exist at {commit[:7]}"
            )
        return path

    def _environment(self, git_variables: dict[str, str]) -> dict[str, str]:
        project, key = self.project, self.request.key
        given = {**os.environ, **project.definitions.variables}
        env = {k: v for k, v in given.items() if v is not None and k not in _GIT_VARIABLES}
        if "GRAFT_CACHE_DIR" in env:
            env["GRAFT_CACHE_DIR"] = project.cache.root
        env |= git_variables | dict(key.query.env) | locking.callers_variable(project.cache, key)
        root = project.definitions.directory
        return env | {"GRAFT_QUERY": key.query.name, "GRAFT_COMMIT": key.commit, "GRAFT_ROOT": root}

    def _start(
        self,
        script: str,
        what: str,
        env: dict[str, str],
        accepted: tuple[int, ...],
        limit: int | None,
        stdin: bytes = b"",
    ) -> process.Completed:
        query, reporter = self.request.query, self.project.reporter
        try:
            done = process.run(
                [*query.shell, "-c", script],
                cwd=env["PWD"],
                env=env,
                timeout=query.timeout,
                limit=limit,
                stdin=stdin,
                on_stderr=reporter.stderr if reporter.verbose else None,
                stop=self.stop,
            )
        except OSError as error:
            cause = f"{what} cannot start the shell '{query.shell[0]}': {error.strerror}"
            raise QueryFailed(cause) from None
        if failure := _failure(done, query.timeout, accepted):
            raise QueryFailed(f"{what} {failure[0]}", failure[1], output.excerpt(done))
        return done


def _failure(
    done: process.Completed, timeout: float, accepted: tuple[int, ...]
) -> tuple[str, str] | None:
    """Return the cause and the remedy if a command failed."""
    if done.cut_short == "time":
        cause = f"timed out after {timeout:g} second{'s' * (timeout != 1)}"
        return cause, "If it needs longer, raise `timeout:` in graft.yaml."
    if done.cut_short == "size":
        return f"printed more than the limit of {MAX_OUTPUT >> 20} MiB", ""
    if done.status < 0:
        names = {each.value: each.name for each in signal.Signals}
        return "was killed by " + names.get(-done.status, f"signal {-done.status}"), ""
    if done.status not in accepted:
        printed_json = done.stdout[:100].lstrip().startswith((b"{", b"["))
        remedy = "If this status means success, list it under `exit_codes:` in graft.yaml."
        return f"failed with exit status {done.status}", remedy if printed_json else ""
    return None
