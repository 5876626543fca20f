"""Find and open a repository, and resolve revisions in it."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator
from typing import cast

import pygit2
from pygit2.enums import RepositoryOpenFlag

from graft.errors import RepositoryError
from graft.fastpath.witness import NOBODY, Witness
from graft.system import files

# What pygit2 raises for libgit2's errors; older releases use the built-in types alone.
FAILURES = (pygit2.GitError, KeyError, ValueError, OSError)

# `git rev-parse --local-env-vars`: each ties a git command to one particular repository.
LOCAL_VARIABLES = frozenset(
    [
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_CONFIG",
        "GIT_CONFIG_PARAMETERS",
        "GIT_CONFIG_COUNT",
        "GIT_OBJECT_DIRECTORY",
        "GIT_DIR",
        "GIT_WORK_TREE",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_GRAFT_FILE",
        "GIT_INDEX_FILE",
        "GIT_NO_REPLACE_OBJECTS",
        "GIT_REPLACE_REF_BASE",
        "GIT_PREFIX",
        "GIT_INTERNAL_SUPER_PREFIX",
        "GIT_SHALLOW_FILE",
        "GIT_COMMON_DIR",
    ]
)

_REF_PLACES = (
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
    """One thread's handle on a checkout, or on a bare repository (`root` is None)."""

    def __init__(self, git_dir: str, root: str | None = None, bare: bool = False) -> None:
        self.raw = _open(git_dir, bare)
        if root:
            self.raw.workdir = exact(root)
        self.git_dir = os.path.realpath(self.raw.path)
        self.root = os.path.realpath(self.raw.workdir) if self.raw.workdir else None
        self.common_dir = self.git_dir
        with contextlib.suppress(FileNotFoundError):  # pygit2 has no attribute for it
            pointer = os.fsdecode(files.read(f"{self.git_dir}/commondir", 1 << 20)).rstrip("\r\n")
            self.common_dir = os.path.realpath(os.path.join(self.git_dir, pointer))

    @classmethod
    def discover(cls, start: str, witness: Witness = NOBODY) -> Repository:
        """The repository around `start`. GIT_DIR counts only where git needs it to find one.

        Hooks inherit a GIT_DIR that would make any subdirectory pass for the top of the tree.
        """
        git_dir, root = witness.variable("GIT_DIR"), witness.variable("GIT_WORK_TREE")
        ceilings = witness.variable("GIT_CEILING_DIRECTORIES") or ""
        start = os.path.realpath(start)
        top = _top_of(start, witness)
        try:
            found = pygit2.discover_repository(start, False, ceilings)
        except FAILURES as error:
            raise RepositoryError(
                f"cannot look for a repository at {start}: {reason(error)}"
            ) from None
        if git_dir and (root or not found):
            repository = cls(os.path.abspath(git_dir), os.path.realpath(root or "."))
            if found is None or files.within(start, repository.root):
                witness.doubt()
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
        witness.file(f"{found}HEAD", *filter(os.path.exists, [f"{found}commondir"]))
        repository = cls(found)
        witness.file(f"{repository.common_dir}/config")
        # From the git directory alone, libgit2 can only guess where a `.git` file lies.
        if top and os.path.isfile(f"{top}/.git") and repository.root not in (None, top):
            stated = repository.git_dir == repository.common_dir and repository.setting(
                "core.worktree"
            )
            if not stated and not files.within(start, repository.git_dir):
                return cls(found, top)
        return repository

    def reopen(self) -> Repository:
        """Another handle, which has cached nothing and may go to another thread."""
        return Repository(self.git_dir, self.root)

    @property
    def name(self) -> str:
        """The main checkout's directory name, the same from every linked worktree."""
        parent, name = os.path.split(self.common_dir)
        return (os.path.basename(parent) if name == ".git" else name.removesuffix(".git")) or "repo"

    @property
    def shallow(self) -> bool:
        return os.path.exists(f"{self.common_dir}/shallow")

    def setting(self, name: str) -> str | None:
        with self.reading("read the git configuration"):
            config = self.raw.config
            return config[name] if name in config else None  # noqa: SIM401

    def enabled(self, name: str, default: bool) -> bool:
        try:
            return bool(self.raw.config.get_bool(name))
        except FAILURES:
            return default

    def resolve(self, spec: str, witness: Witness = NOBODY) -> str:
        """The full id of the commit that `spec` names, never a tag's."""
        if witness is not NOBODY:
            self._witness_revision(spec, witness)
        try:
            if "\0" in spec:
                raise KeyError(spec)
            found = self.raw.revparse_single(re.sub(r"^@(?=$|[~^])", "HEAD", spec))
        except FAILURES as error:
            raise self._unknown(spec, error) from None
        try:
            return str(found.peel(pygit2.Commit).id)
        except FAILURES:
            raise RepositoryError(f"'{spec}' names a {found.type_str}, not a commit") from None

    def commit(self, commit: str) -> pygit2.Commit:
        with self.reading(f"read commit {commit[:7]}"):
            return self.raw[commit].peel(pygit2.Commit)

    def ref_names(self) -> list[str]:
        with self.reading("list the refs"):
            names = map(os.fsdecode, self.raw.raw_listall_references())
        kinds = ("refs/heads/", "refs/tags/", "refs/remotes/")
        return ["HEAD", *(name.split("/", 2)[2] for name in names if name.startswith(kinds))]

    def remote_names(self) -> list[str]:
        with self.reading("list the remotes"):
            return list(filter(None, self.raw.remotes.names()))

    def has(self, object_id: object) -> bool:
        """Takes whatever a file holds in the place of an id."""
        return bool(re.fullmatch("[0-9a-f]{40}", str(object_id))) and str(object_id) in self.raw

    @contextlib.contextmanager
    def reading(self, task: str) -> Iterator[None]:
        """Give libgit2's errors a cause and a remedy."""
        try:
            yield
        except FAILURES as error:
            cause, remedy = f"cannot {task}: {reason(error)}", ""
            if "not found" in cause or isinstance(error, KeyError):
                remedy = "Check the repository with `git fsck`."
                if any(
                    entry.name.endswith((".promisor", ".partialclone")) for entry in self.raw.config
                ):
                    cause = f"cannot {task}: this is a partial clone, and objects are missing"
                    remedy = (
                        "graft cannot fetch them on demand. Get them with `git fetch --refetch "
                        "--no-filter`, or clone without --filter."
                    )
            raise RepositoryError(cause, remedy) from None

    def _unknown(self, spec: str, error: Exception) -> RepositoryError:
        with self.reading("read HEAD"):
            unborn = self.raw.head_is_unborn
        if unborn and spec.startswith(("HEAD", "@")):
            return RepositoryError(
                "this repository has no commits yet", "Make a first commit, then ask again."
            )
        if "ambiguous" in str(error) and "too short" not in str(error):
            return RepositoryError(f"'{spec}' is ambiguous", "Give more digits of the commit id.")
        remedy = "Name a branch, tag or commit, as for `git rev-parse`."
        if ".." in spec:
            remedy = "Name one commit here, not a range."
        elif self.shallow:
            remedy = "This is a shallow clone: get more of it with `git fetch --unshallow --tags`."
        return RepositoryError(f"unknown revision '{spec}'", remedy)

    def _witness_revision(self, spec: str, witness: Witness) -> None:
        plain = _PLAIN_REVISION.fullmatch(spec)
        if not plain or not spec.isprintable() or re.search(r"-g[0-9a-f]{4,}$", plain[1]):
            witness.doubt()  # reflogs, dates, searches, `git describe` output
            return
        name = "HEAD" if plain[1] == "@" else plain[1]
        if name != spec:
            witness.file(f"{self.common_dir}/shallow", f"{self.common_dir}/info/grafts")
        if re.fullmatch(r"[0-9a-fA-F]{4,40}", name):
            objects = f"{self.common_dir}/objects"
            witness.file(f"{objects}/pack", f"{objects}/{name[:2].lower()}")
        witness.file(f"{self.common_dir}/packed-refs")
        for place in _REF_PLACES:
            ref = place.format(name)
            for _ in range(10):  # along symbolic refs
                witness.file(f"{self.git_dir}/{ref}", f"{self.common_dir}/{ref}")
                try:
                    target = self.raw.references[ref].target
                except FAILURES:
                    break
                if not isinstance(target, str):
                    return
                ref = target


def _top_of(start: str, witness: Witness) -> str | None:
    """The nearest directory that has a `.git`."""
    for directory in files.upwards(start):
        marker = f"{directory}/.git"
        is_whole = os.path.isfile(f"{marker}/HEAD")
        witness.file(f"{marker}/HEAD" if is_whole else marker)
        if is_whole or os.path.isfile(marker):
            return directory
    return None


def entry_in(tree: pygit2.Tree, path: str) -> pygit2.Object | None:
    return tree[path] if path in tree else None  # noqa: SIM401


def cache_little() -> None:
    """For a process that may run for days. libgit2 would keep up to 256 MiB of objects."""
    pygit2.settings.cache_max_size(256 << 10)


def exact(path: str) -> str:
    """For the pygit2 calls that are declared to take text, but encode it as strict UTF-8."""
    return cast(str, os.fsencode(path))


def reason(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return str(error.args[0] if len(error.args) == 1 else error).strip()


def _open(git_dir: str, bare: bool) -> pygit2.Repository:
    try:
        return pygit2.Repository(
            git_dir, RepositoryOpenFlag.NO_SEARCH | (RepositoryOpenFlag.BARE if bare else 0)
        )
    except FAILURES as error:
        cause, remedy = reason(error), ""
    if "refstorage" in cause.lower():
        cause = "its refs are in the reftable format, which libgit2 cannot read"
        remedy = "Convert them with `git refs migrate --ref-format=files`."
    elif "sha256" in cause or "objectformat" in cause.lower():
        cause = "its objects are named by SHA-256, which libgit2 cannot read"
        remedy = "Use a SHA-1 repository; `git fast-export` and `git fast-import` convert one."
    elif "not owned" in cause:
        top = os.path.realpath(git_dir).removesuffix("/.git")
        cause = "it is owned by another user"
        remedy = (
            f"If you trust it, run `git config --global --add safe.directory {top}`. "
            "Only exact paths and * count there."
        )
    raise RepositoryError(f"cannot open the repository at {git_dir}: {cause}", remedy)
