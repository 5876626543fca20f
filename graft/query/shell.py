"""Start a query's `setup` and `run` in a checkout, and turn what went wrong into an error."""

import functools
import os
import signal
import threading
from typing import NamedTuple

from graft.cache import locking
from graft.cache.entry import MAX_OUTPUT
from graft.config import Query
from graft.errors import ConfigError, QueryFailed
from graft.query import checkout_path, output, shell_errors
from graft.query.project import Project
from graft.query.subject import Request
from graft.system import files, jsonio, process

# `git rev-parse --local-env-vars`. In a hook they would aim the command at the commit being made.
# GIT_CONFIG_COUNT stays: it is the user's own configuration, which graft obeys too.
_GIT_VARIABLES = {
    "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG",
    "GIT_CONFIG_PARAMETERS", "GIT_DIR", "GIT_GRAFT_FILE", "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE", "GIT_INTERNAL_SUPER_PREFIX", "GIT_NO_REPLACE_OBJECTS", "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX", "GIT_REPLACE_REF_BASE", "GIT_SHALLOW_FILE", "GIT_WORK_TREE",
}  # fmt: skip


def parts_as_json(request: Request, root: str) -> bytes:
    """Return the data of a composed query's parts by name, with their paths below `root`."""
    parts = {name: checkout_path.restore_root(part, root) for name, part in request.parts.items()}
    return jsonio.dumps({name: jsonio.Verbatim(part.json) for name, part in parts.items()})


class Shell(NamedTuple):
    """Runs the scripts of one request."""

    project: Project
    request: Request
    stop: threading.Event | None

    def set_up(self, root: str, git_variables: dict[str, str]) -> None:
        if setup := (query := self.request.query).setup:
            self._start(setup, f"the setup of query '{query.name}'", root, git_variables, None)

    def run(self, root: str, git_variables: dict[str, str], scratch: str) -> tuple[bytes, bool]:
        """Run the command in the checkout at `root`, and return its parsed output as JSON.

        Paths in it are moved to the caller's own checkout. The flag says whether any were.
        """
        project, query = self.project, self.request.query
        stdin = parts_as_json(self.request, root) + b"\n" if self.request.parts else b""
        os.mkdir(directory := f"{scratch}/graft-output-{os.urandom(8).hex()}")
        try:
            variables = git_variables | {"GRAFT_OUTPUT": directory}
            done = self._start(query.run, f"query '{query.name}'", root, variables, stdin)
            data = self._parse(done, root, directory)
        finally:
            files.remove(directory)
        if done.stderr.strip():
            project.reporter.hint(
                f"query '{query.name}' wrote to stderr; `state query --refresh -v` shows it"
            )
        own = project.definitions.checkout  # on a cluster's worker, not its repository's root
        moved = checkout_path.move(data, {root, project.repository.root or own} - {own}, own)
        return moved, moved != data

    def _parse(self, done: process.Completed, root: str, directory: str) -> bytes:
        from graft.query import report_paths, reports

        query = self.request.query
        paths = report_paths.for_checkout(self.project, query, self.request.subject, root)
        try:
            return reports.of_run(query, done, directory, paths)
        except QueryFailed as error:
            raise QueryFailed(error.cause, error.remedy, self._excerpt(done, root)) from None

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
        env.pop("GRAFT_OUTPUT", None)  # that of a query which runs graft
        if "GRAFT_CACHE_DIR" in env:
            env["GRAFT_CACHE_DIR"] = project.cache.root
        env |= git_variables | dict(key.query.env) | locking.callers_variable(project.cache, key)
        root = project.definitions.directory
        return env | {"GRAFT_QUERY": key.query.name, "GRAFT_COMMIT": key.commit, "GRAFT_ROOT": root}

    def _start(
        self, script: str, what: str, root: str, git_variables: dict[str, str], stdin: bytes | None
    ) -> process.Completed:
        """Run a script and require that it succeeds. `stdin` is None for the setup."""
        query, reporter = self.request.query, self.project.reporter
        env = self._environment(git_variables) | {"PWD": self._directory(root)}
        watcher = shell_errors.Watcher(script, query.shell[0])
        start = functools.partial(
            process.run, cwd=env["PWD"], env=env, timeout=query.timeout, stop=self.stop
        )

        def on_stderr(chunk: bytes) -> None:
            watcher.feed(chunk)
            if reporter.verbose:
                reporter.stderr(chunk)

        limit, accepted = (None, (0,)) if stdin is None else (MAX_OUTPUT, query.exit_codes)
        try:
            argv = [*query.shell, "-c"]
            done = start([*argv, script], limit=limit, stdin=stdin or b"", on_stderr=on_stderr)
        except OSError as error:
            cause = f"{what} cannot start the shell '{query.shell[0]}': {error.strerror}"
            raise QueryFailed(cause) from None
        if failure := _failure(done, query, accepted):
            raise QueryFailed(f"{what} {failure[0]}", failure[1], self._excerpt(done, root))
        if complaint := watcher.complaint(lambda probe: start([*argv, probe], limit=None), env):
            raise QueryFailed(
                f"{what} could not start a program: {self._as_callers(complaint, root)}",
                "Install it or add it to PATH. If it is optional, test for it with `command -v`.",
            )
        return done

    def _excerpt(self, done: process.Completed, root: str) -> str:
        return self._as_callers(output.excerpt(done), root)

    def _as_callers(self, message: str, root: str) -> str:
        return message.replace(root, self.project.definitions.checkout)


def _failure(
    done: process.Completed, query: Query, accepted: tuple[int, ...]
) -> tuple[str, str] | None:
    """Return the cause and the remedy if a command failed."""
    if done.cut_short == "time":
        cause = f"timed out after {query.timeout:g} second{'s' * (query.timeout != 1)}"
        return cause, "If it needs longer, raise `timeout:` in graft.yaml."
    if done.cut_short == "size":
        return f"printed more than the limit of {MAX_OUTPUT >> 20} MiB", ""
    if done.status < 0:
        names = {each.value: each.name for each in signal.Signals}
        return "was killed by " + names.get(-done.status, f"signal {-done.status}"), ""
    if done.status not in accepted:
        has_report = query.parse != "json" or done.stdout[:100].lstrip().startswith((b"{", b"["))
        remedy = "If this status means success, list it under `exit_codes:` in graft.yaml."
        return f"failed with exit status {done.status}", remedy if has_report else ""
    return None
