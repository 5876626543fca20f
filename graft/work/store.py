"""Find the state directory, and read, change and write back its files under one lock."""

import contextlib
import copy
import errno
import functools
import itertools
import os
import time
from collections.abc import Callable, Iterator
from typing import Any, Generic, NamedTuple, TypeVar

from graft.errors import GraftError
from graft.git import operations
from graft.git.repository import NoRepository, Repository
from graft.system import files, jsonio, times
from graft.system.signals import shielded
from graft.work.records import Json, Record

MAX_SIZE = 16 << 20
LOG = "log.jsonl"
ABSENT: Any = object()
R = TypeVar("R", bound=Record)


class Location(NamedTuple):
    directory: str  # the state directory
    checkout: str | None  # the top of the caller's checkout
    main: str | None  # the top of the main checkout
    repository: Repository | None

    def require_repository(self) -> Repository:
        if self.repository is None:
            raise NoRepository("not a git repository", "Run graft inside one, or use -C DIR.")
        return self.repository


def locate(start: str) -> Location:
    """Find the state directory, which all worktrees of a repository share."""
    try:
        repository = Repository.discover(start)
    except NoRepository:
        top = os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or start)
        return Location(_directory(top), top, top, None)
    common, checkout = repository.owner_dir, repository.root
    linked, repository = repository.git_dir != common, repository.owner()
    main = Repository(common).root if linked else checkout
    # A git directory kept elsewhere does not tell linked worktrees where its checkout is.
    if main and common != f"{main}/.git" and not repository.setting("core.worktree"):
        return Location(_directory(common), checkout, None if linked else main, repository)
    return Location(_directory(main or common), checkout, main, repository)


def _directory(top: str) -> str:
    chosen = os.environ.get("GRAFT_WORK_DIR")
    if not chosen:
        return f"{top}/.claude/state"
    if os.path.lexists(f"{(chosen := os.path.abspath(os.path.expanduser(chosen)))}/.git"):
        remedy = "Give work state a directory of its own."
        raise GraftError(f"GRAFT_WORK_DIR names the checkout {chosen}", remedy)
    return chosen


class StateFile(NamedTuple, Generic[R]):
    name: str  # a path within the state directory, or an absolute one
    empty: R  # supplies the fields that the file lacks


class Unreadable(GraftError):
    """A file could not be read, and is left as it is."""


class Finding(NamedTuple):
    """Something that was wrong. It is either mended and logged, or only reported."""

    event: str
    subject: str
    detail: str
    mendable: bool

    def view(self) -> Json:
        return {"event": self.event, "subject": self.subject, "detail": self.detail}


class Store:
    """The state directory. In a dry run, nothing is written."""

    def __init__(self, location: Location, dry_run: bool) -> None:
        self.location, self.dry_run = location, dry_run
        self.findings: list[Finding] = []
        self.corrupt: set[str] = set()  # paths that did not hold JSON
        self._foreign: set[str] = set()  # paths that hold JSON of another shape
        self._open: dict[str, tuple[Json, bytes]] = {}  # path -> content now, and when read
        self._logged = 0
        # A command resolves the path of each worktree many times.
        self.real_path: Callable[[str], str] = functools.cache(os.path.realpath)

    def path(self, name: str) -> str:
        return os.path.join(self.location.directory, name)

    def name_of(self, path: str) -> str:
        return path.removeprefix(f"{self.location.directory}/")

    def _make_directory(self) -> None:
        os.makedirs(os.path.dirname(self.location.directory), exist_ok=True)
        files.make_private(self.location.directory)
        if not os.path.lexists(ignore := self.path(".gitignore")):
            with files.replacing(ignore) as file:
                file.write(b"*\n")

    def report(self, event: str, subject: str, detail: str, mendable: bool = True) -> None:
        if (finding := Finding(event, subject, detail, mendable)) not in self.findings[-200:]:
            self.findings.append(finding)

    @contextlib.contextmanager
    def reporting_unreadable(self, subject: str = "state") -> Iterator[None]:
        """Leave the block at a file that cannot be read, report it, and go on."""
        try:
            yield
        except Unreadable as error:
            self.report("unreadable", subject, error.cause, mendable=False)

    def read(self, name: str) -> Any:
        """Return the file's JSON, or ABSENT. A corrupt file is moved aside, and so is absent."""
        path = self.path(name)
        try:
            return jsonio.loads_to_rewrite(jsonio.to_utf8(files.read(path, MAX_SIZE)))
        except (FileNotFoundError, NotADirectoryError):
            return ABSENT
        except OSError as error:
            remedy = "Shorten it or move it away." if error.errno == errno.EFBIG else ""
            raise Unreadable(f"cannot read {path}: {error.strerror}", remedy) from None
        except ValueError as error:
            if operations.has_conflict(path):
                raise Unreadable(f"{path} has a merge conflict; keep either side") from None
            why = f"not {error.encoding.upper()}" if type(error) is UnicodeDecodeError else error
            kept = "" if self.dry_run else f"; kept as {self.back_up(path, 'corrupt')}"
            self.remove(path)
            self.report("corrupt", self.name_of(path), f"not valid JSON ({why}){kept}")
            self.corrupt.add(path)
            return ABSENT

    def open(self, file: StateFile[R]) -> R:
        """Return the file's record. `save` writes back any change made to it."""
        path, empty = self.path(file.name), vars(file.empty)
        if path not in self._open:
            found = self.read(path)
            if found is not ABSENT and not _has_shape(found, empty):
                detail = "valid JSON of another shape; a copy is kept before anything replaces it"
                self.report("foreign", self.name_of(path), detail, mendable=False)
                self._foreign.add(path)
                found = ABSENT
            content = {} if found is ABSENT else found
            content |= {k: copy.deepcopy(v) for k, v in empty.items() if content.get(k) is None}
            self._open[path] = content, b"" if path in self.corrupt else jsonio.dumps(content)
        return file.empty.of(self._open[path][0])

    def inspect(self, file: StateFile[R]) -> None:
        """Report a file that is corrupt or of another shape, without rebuilding it."""
        if self.read(file.name) is not ABSENT:
            self.open(file)

    def ensure(self, file: StateFile[R]) -> None:
        """Have `save` create the file if it is missing."""
        record, path = self.open(file), self.path(file.name)
        if os.path.isfile(folder := os.path.dirname(path)):
            raise Unreadable(f"cannot create {path}: {folder} is not a directory")
        if not os.path.lexists(path):
            self._open[path] = vars(record), b""

    def forget_below(self, directory: str) -> None:
        """Keep `save` from writing into a directory that has been removed."""
        self._open = {k: v for k, v in self._open.items() if not k.startswith(f"{directory}/")}

    def save(self) -> None:
        """Write the open files that changed, in the order they were opened, and then the log."""
        for path, (content, before) in self._open.items():
            if (now := jsonio.dumps(content)) != before:
                self._open[path] = content, now
                if path in self._foreign and not self.dry_run:
                    self._foreign.remove(path)
                    kept = self.back_up(path, "kept")
                    self.report("replaced", self.name_of(path), f"its content is kept as {kept}")
                self.write(path, content)
        self.write_log()

    def write(self, name: str, content: Json) -> None:
        self.write_bytes(name, jsonio.dumps(content, pretty=True) + b"\n")

    def write_bytes(self, name: str, content: bytes) -> None:
        path, limit = self.path(name), f"{MAX_SIZE >> 20} MiB"
        if len(content) > MAX_SIZE:
            raise GraftError(f"{path} would pass the limit of {limit}; nothing is changed")

        def replace() -> None:
            with files.replacing(os.path.realpath(path), durable=True) as file:
                file.write(content)

        self._modify(path, replace)

    def remove(self, name: str) -> None:
        self._modify(path := self.path(name), lambda: os.unlink(path))

    def move(self, name: str, to: str) -> None:
        if not self.dry_run:
            files.make_private(os.path.dirname(target := self.path(to)))
            self._modify(target, lambda: os.rename(self.path(name), target))

    def _modify(self, path: str, change: Callable[[], None]) -> None:
        """Make a change on disk, unless this is a dry run. If it fails, try once more."""
        if self.dry_run:
            return
        with contextlib.suppress(OSError):
            return change()
        time.sleep(0.05)
        try:
            change()
        except OSError as error:
            raise GraftError(f"cannot write {path}: {error.strerror}") from None

    def back_up(self, path: str, suffix: str) -> str:
        """Copy a file to a free name in the state directory, and return that name."""
        inside = path.startswith(f"{self.location.directory}/")
        base = f"{path if inside else self.path(os.path.basename(path))}.{suffix}"
        names = itertools.chain([base], (f"{base}.{number}" for number in itertools.count(1)))
        kept = next(name for name in names if not os.path.lexists(name))
        self.write_bytes(kept, files.read(path, MAX_SIZE))
        return self.name_of(kept)

    def write_log(self) -> None:
        new = [each.view() for each in self.findings[self._logged :] if each.mendable]
        self._logged = len(self.findings)
        if new and not self.dry_run:
            lines = [jsonio.dumps({"timestamp": times.stamp(), **each}) for each in new]
            with contextlib.suppress(Unreadable):  # the log must never block work
                log, size = b"\n".join([*self.log_lines(), *lines, b""]), MAX_SIZE // 2
                self.write_bytes(LOG, log[-size:].partition(b"\n")[2] if len(log) > size else log)

    def log_lines(self) -> list[bytes]:
        try:
            return files.read(self.path(LOG), MAX_SIZE).splitlines()
        except FileNotFoundError:
            return []
        except OSError as error:
            raise Unreadable(f"cannot read {self.path(LOG)}: {error.strerror}") from None


@contextlib.contextmanager
def transaction(location: Location, create: bool = True, dry_run: bool = False) -> Iterator[Store]:
    """Lock the state, and save it if the block succeeds. `create` makes a missing directory."""
    exists = os.path.isdir(location.directory)
    store = Store(location, dry_run or not (create or exists))
    store._modify(location.directory, store._make_directory)
    unlocked = store.dry_run and not exists
    with contextlib.nullcontext() if unlocked else files.directory_lock(location.directory):
        try:
            yield store
        except GraftError:
            store.write_log()
            raise
        with shielded():
            store.save()


def _has_shape(found: object, empty: Json) -> bool:
    """Tell whether JSON is our file: it has one of the lists or first two fields of `empty`."""
    marks = [*list(empty)[:2], *(key for key, value in empty.items() if isinstance(value, list))]
    if not isinstance(found, dict) or (found and found.keys().isdisjoint(marks)):
        return False
    containers = (key for key, value in empty.items() if isinstance(value, dict | list))
    return all(found.get(key) is None or type(found[key]) is type(empty[key]) for key in containers)
