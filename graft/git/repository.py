"""Find and open a repository, and resolve revisions in it."""

from __future__ import annotations

import contextlib
import math
import os
import re
from collections.abc import Iterable, Iterator

import pygit2

from graft.errors import RepositoryError
from graft.fastpath import dependencies
from graft.git import configuration, damage, opening, workarounds
from graft.git.replacements import Replacements, find_refs
from graft.git.workarounds import FAILURES, message_of
from graft.system import files

OWNER_FILE = "graft-owner"  # in a private repository: the common directory of the user's

# Where `git rev-parse` looks for a short ref name, in order.
_REF_FORMATS = (
    "{}",
    "refs/{}",
    "refs/tags/{}",
    "refs/heads/{}",
    "refs/remotes/{}",
    "refs/remotes/{}/HEAD",
)
_PLAIN_REVISION = re.compile(r"([^~^:{]+)(?:[~^]\d*|\^\{\w*\})*")


class NoRepository(RepositoryError):
    """There is no repository here at all, as opposed to one that cannot be read."""


class Repository:
    """A checkout, or a bare repository if `root` is None. Each thread needs its own handle."""

    def __init__(self, git_dir: str, root: str | None = None, bare: bool = False) -> None:
        self.raw = opening.open_repository(git_dir, bare)
        if root:
            self.raw.workdir = workarounds.raw_path(root)
        self.git_dir = os.path.realpath(self.raw.path)
        self.root = os.path.realpath(self.raw.workdir) if self.raw.workdir else None
        self.common_dir = opening.common_dir_of(self.git_dir)
        # A later libgit2 reads other ref stores, in which graft would not see a ref move.
        self._refs_are_files = opening.extension(self.raw.config, "refstorage") in (None, "files")
        if not self._refs_are_files:
            dependencies.mark_uncacheable()
        self.borrowed: list[str] = []  # further object directories, which only this handle reads
        self._replacements: tuple[Replacements, dependencies.Dependencies] | None = None
        self.owner_dir = self.common_dir  # the user's, even from a temporary worktree
        if self.common_dir != self.git_dir:
            with contextlib.suppress(FileNotFoundError):
                self.owner_dir = os.fsdecode(files.read(f"{self.common_dir}/{OWNER_FILE}", 1 << 20))

    @classmethod
    def discover(cls, start: str) -> Repository:
        """Open the repository around `start`. GIT_DIR counts only where git needs it to find one.

        Hooks inherit a GIT_DIR that would make any subdirectory pass for the top of the tree.
        """
        git_dir, root = dependencies.getenv("GIT_DIR"), dependencies.getenv("GIT_WORK_TREE")
        ceilings = dependencies.getenv("GIT_CEILING_DIRECTORIES") or ""
        start = os.path.realpath(start)
        top = _nearest_root(start)
        try:
            found = pygit2.discover_repository(start, False, ceilings)
        except FAILURES as error:
            raise RepositoryError(
                f"cannot look for a repository at {start}: {message_of(error)}"
            ) from None
        if git_dir and (root or not found):
            repository = cls(os.path.abspath(git_dir), os.path.realpath(root or "."))
            if found is None or files.within(start, repository.root):
                dependencies.mark_uncacheable()
                return repository
        if found is None and top and os.path.isfile(f"{top}/.git"):
            raise RepositoryError(
                f"{top}/.git points to no repository",
                "If that has moved, run `git worktree repair` in it.",
            )
        if found is None:
            raise NoRepository(
                f"not a git repository: {start}", "Run graft inside one, or name one with -C DIR."
            )
        dependencies.track(f"{found}HEAD", *filter(os.path.exists, [f"{found}commondir"]))
        repository = cls(found)
        dependencies.track(f"{repository.common_dir}/config")
        # From the git directory alone, libgit2 can only guess where a `.git` file lies.
        if top and os.path.isfile(f"{top}/.git") and repository.root not in (None, top):
            stated = repository.git_dir == repository.common_dir and repository.setting(
                "core.worktree"
            )
            if not stated and not files.within(start, repository.git_dir):
                return cls(found, top)
        return repository

    def reopen(self) -> Repository:
        """Return a new handle, which has cached nothing and may be used by another thread."""
        handle = Repository(self.git_dir, self.root)
        for directory in self.borrowed:
            handle.borrow(directory)
        return handle

    def borrow(self, object_directory: str) -> None:
        self.raw.odb.add_disk_alternate(object_directory)
        self.borrowed.append(object_directory)

    def object_directories(self) -> list[str]:
        """Return its own and its alternates. libgit2 follows a relative alternate only once."""
        found = [os.path.realpath(f"{self.common_dir}/objects")]
        for directory in found:  # the list grows by the alternates of each
            dependencies.track(listing := f"{directory}/info/alternates")
            with contextlib.suppress(OSError):
                for line in os.fsdecode(files.read(listing, 100 << 20)).split("\n"):
                    path = os.path.realpath(os.path.join(directory, line))
                    if path not in found and os.path.isdir(path):
                        found.append(path)
        return found

    def owner(self) -> Repository:
        """Return the user's repository: this one, unless it is a temporary worktree."""
        return self if self.owner_dir == self.common_dir else Repository(self.owner_dir)

    @property
    def name(self) -> str:
        """The main checkout's directory name, the same from every linked worktree."""
        parent, name = os.path.split(self.owner_dir)
        return (os.path.basename(parent) if name == ".git" else name.removesuffix(".git")) or "repo"

    @property
    def shallow(self) -> bool:
        return os.path.exists(f"{self.common_dir}/shallow")

    def setting(self, name: str) -> str | None:
        self.track_config()
        with self.attempting("read the git configuration"):
            return workarounds.config_value(self.raw.config, name)

    def enabled(self, name: str, default: bool) -> bool:
        self.track_config()
        try:
            return bool(self.raw.config.get_bool(name))
        except FAILURES:
            return default

    def track_config(self) -> None:
        """Depend on every file that libgit2 reads settings from."""
        if not dependencies.first_time(("config", self.git_dir)):
            return
        paths = [f"{self.common_dir}/config"]
        if self.enabled("extensions.worktreeConfig", False):
            paths.append(f"{self.git_dir}/config.worktree")
        with self.attempting("read the git configuration"):
            configuration.track(paths + configuration.outer_files(self.raw))

    def replacements(self) -> Replacements:
        """Return what `git replace` has put in place of commits, and depend on that."""
        if not self._replacements or not self._replacements[1].unchanged():
            with dependencies.recording() as needs, self.attempting("read the replace refs"):
                refs = find_refs(self.common_dir)
                if refs and not self.enabled("core.useReplaceRefs", True):
                    refs = {}
                found = Replacements(self.raw, self.common_dir, refs, self.object_directories)
            self._replacements = found, needs
        found, needs = self._replacements
        dependencies.include(needs)
        return found

    def resolve(self, spec: str) -> str:
        """Return the full id of the commit that a revision names. Tags are peeled."""
        if dependencies.first_time(("revision", self.git_dir, spec)):
            self._track_revision(spec)
        replacements, name = self.replacements(), re.sub(r"^@(?=$|[~^])", "HEAD", spec)
        try:
            if "\0" in spec:
                raise KeyError(spec)
            if replacements.commits and (parts := re.fullmatch(r"([^~^:]+)([~^].*)", name)):
                start, steps = self.raw.revparse_single(parts[1]), parts[2]
                found = replacements.history.revparse_single(f"{start.id}{steps}")
            else:
                found = self.raw.revparse_single(name)
        except FAILURES as error:
            raise self._revision_error(spec, error) from None
        try:
            return replacements.checked(str(found.peel(pygit2.Commit).id))
        except FAILURES:
            self._refuse_unreadable(f"resolve '{spec}'", [str(found.id)], limit=1)
            raise RepositoryError(f"'{spec}' names a {found.type_str}, not a commit") from None

    def commit(self, commit: str) -> pygit2.Commit:
        with self.attempting(f"read commit {commit[:7]}", commit):
            return self.raw[commit].peel(pygit2.Commit)

    def ref_names(self) -> list[str]:
        with self.attempting("list the refs"):
            names = map(os.fsdecode, self.raw.raw_listall_references())
        kinds = ("refs/heads/", "refs/tags/", "refs/remotes/")
        return ["HEAD", *(name.split("/", 2)[2] for name in names if name.startswith(kinds))]

    def remote_names(self) -> list[str]:
        with self.attempting("list the remotes"):
            return list(filter(None, self.raw.remotes.names()))

    def has(self, object_id: object) -> bool:
        """Return whether an object exists. Anything that is not a full id gives False."""
        return bool(re.fullmatch("[0-9a-f]{40}", str(object_id))) and str(object_id) in self.raw

    @contextlib.contextmanager
    def attempting(self, task: str, *tips: str) -> Iterator[None]:
        """Turn libgit2's errors into `RepositoryError("cannot TASK: ...")`, with a remedy.

        A task that reads history passes the commits it starts from, so that a bad one is named.
        """
        try:
            yield
        except FAILURES as error:
            self._refuse_unreadable(task, tips)
            cause, remedy = damage.explain(self.raw, error)
            raise RepositoryError(f"cannot {task}: {cause}", remedy) from None

    def _refuse_unreadable(self, task: str, tips: Iterable[str], limit: float = math.inf) -> None:
        if found := damage.unreadable_commit(self.raw, tips, self.shallow, limit):
            raise RepositoryError(f"cannot {task}: {found[0]}", found[1]) from None

    def _start_of(self, name: str) -> list[str]:
        """Return the id of the object that a ref or an id names, if any, without parsing it."""
        with contextlib.suppress(*FAILURES):
            ref = self.raw.lookup_reference_dwim("HEAD" if name == "@" else name)
            return [str(ref.resolve().target)]
        if not re.fullmatch("[0-9a-f]{4,}", name):
            return []
        try:
            self.raw.odb.read(name)
        except FAILURES as error:
            return [name] if workarounds.is_corrupt_object(error) else []
        return [name]

    def _revision_error(self, spec: str, error: Exception) -> RepositoryError:
        with self.attempting("read HEAD"):
            unborn = self.raw.head_is_unborn
        if unborn and spec.startswith(("HEAD", "@")):
            return RepositoryError(
                "this repository has no commits yet", "Make a first commit, then ask again."
            )
        if workarounds.is_ambiguous_id(error):
            return RepositoryError(f"'{spec}' is ambiguous", "Give more digits of the commit id.")
        if spec.isprintable() and (plain := _PLAIN_REVISION.fullmatch(spec)):
            steps = sum(int(each or 1) for each in re.findall(r"[~^](\d{0,9})", spec))
            self._refuse_unreadable(f"resolve '{spec}'", self._start_of(plain[1]), steps)
        remedy = "Name a branch, tag or commit, as for `git rev-parse`."
        if ".." in spec:
            remedy = "Name one commit here, not a range."
        elif self.shallow:
            remedy = "This is a shallow clone: get more of it with `git fetch --unshallow --tags`."
        return RepositoryError(f"unknown revision '{spec}'", remedy)

    def _track_revision(self, spec: str) -> None:
        """Depend on the files that decide which commit `spec` names."""
        plain = _PLAIN_REVISION.fullmatch(spec) if self._refs_are_files else None
        if not plain or not spec.isprintable() or re.search(r"-g[0-9a-f]{4,}$", plain[1]):
            dependencies.mark_uncacheable()  # reflogs, dates, searches, `git describe` output
            return
        name = "HEAD" if plain[1] == "@" else plain[1]
        if name != spec:
            dependencies.track(f"{self.common_dir}/shallow", f"{self.common_dir}/info/grafts")
        if re.fullmatch(r"[0-9a-fA-F]{4,40}", name):
            objects = f"{self.common_dir}/objects"
            dependencies.track(f"{objects}/pack", f"{objects}/{name[:2].lower()}")
        self.track_ref(name)

    def track_ref(self, name: str) -> None:
        """Depend on the files that decide which ref a short name means, and where that points."""
        dependencies.track(f"{self.common_dir}/packed-refs")
        for ref_format in _REF_FORMATS:
            ref = ref_format.format(name)
            for _ in range(10):  # follow symbolic refs
                dependencies.track(f"{self.git_dir}/{ref}", f"{self.common_dir}/{ref}")
                try:
                    target = self.raw.references[ref].target
                except FAILURES:
                    break
                if not isinstance(target, str):
                    return
                ref = target


def _nearest_root(start: str) -> str | None:
    """Return the nearest directory that has a `.git`."""
    for directory in files.upwards(start):
        marker = f"{directory}/.git"
        is_git_dir = os.path.isfile(f"{marker}/HEAD")
        dependencies.track(f"{marker}/HEAD" if is_git_dir else marker)
        if is_git_dir or os.path.isfile(marker):
            return directory
    return None


def entry_in(tree: pygit2.Tree, path: str) -> pygit2.Object | None:
    return tree[path] if path in tree else None  # noqa: SIM401


def limit_object_cache() -> None:
    """Keep a long-running process small. By default libgit2 caches up to 256 MiB of objects."""
    pygit2.settings.cache_max_size(256 << 10)


def tune_for_reading_history() -> None:
    """Suit this whole process to reading through large packs, which by default all stay mapped."""
    # As in git, zlib's checksum will do.
    pygit2.option(pygit2.enums.Option.ENABLE_STRICT_HASH_VERIFICATION, False)
    pygit2.settings.mwindow_size = 8 << 20
    pygit2.settings.mwindow_mapped_limit = 128 << 20
