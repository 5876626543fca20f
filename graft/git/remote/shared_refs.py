"""Store files in commits under refs/notes/graft/, where `push` and `pull` keep results.

A ref there is named after its commit and never moves, so no two pushers ever share one. A new
commit has all older ones as ancestors, after which their refs can go without loss.
"""

import contextlib
import re
from collections.abc import Iterable, Iterator

import pygit2
from pygit2.enums import FileMode

from graft.git.repository import Repository
from graft.git.workarounds import FAILURES, object_size
from graft.system.files import directory_lock, remove

PREFIX = "refs/notes/graft/"
MAX_BLOB = 16 << 20
_MAX_ENTRIES = 2_000_000

Blob = pygit2.Oid
Listing = dict[str, Blob]


def tips(repository: Repository) -> dict[str, str]:
    """Return the target of each ref under PREFIX, by the ref's name."""
    references = repository.raw.references
    found = {}
    for name in filter(lambda name: name.startswith(PREFIX), references):
        with contextlib.suppress(*FAILURES):
            found[name] = str(references[name].resolve().target)
    return found


def listing(
    repository: Repository, tip: str, layout: re.Pattern[str], depth: int
) -> tuple[Listing, int]:
    """Return a commit's files whose paths match `layout`, and the number of other entries."""
    found: Listing = {}
    others = seen = 0
    try:
        pending = [("", repository.raw[tip].peel(pygit2.Commit).tree)]
        while pending and seen <= _MAX_ENTRIES:
            prefix, tree = pending.pop()
            for entry in tree:
                path, seen = f"{prefix}{entry.name}", seen + 1
                if isinstance(entry, pygit2.Tree) and path.count("/") < depth:
                    pending.append((f"{path}/", entry))
                elif entry.filemode == FileMode.BLOB and layout.fullmatch(path):
                    found[path] = entry.id
                else:
                    others += 1
    except FAILURES:
        return found, others + 1
    return found, others + len(pending)


def read(repository: Repository, blob: pygit2.Oid) -> bytes:
    """Return a blob's content. Raises ValueError if it is unreadable or too large to load."""
    try:
        size = object_size(repository.raw, blob)
        content = repository.raw.odb.read(blob)[1] if size <= MAX_BLOB else None
    except FAILURES:
        raise ValueError("git cannot read it") from None
    if content is None:
        raise ValueError(f"it is larger than the limit of {MAX_BLOB >> 20} MiB")
    return content


def blob_id(content: bytes) -> pygit2.Oid:
    return pygit2.hash(content)


def add_blob(repository: Repository, content: bytes) -> pygit2.Oid:
    with repository.attempting("write a result into the repository"):
        return repository.raw.create_blob(content)


def supersede(repository: Repository, old: dict[str, str], files: Listing) -> str:
    """Replace the `old` refs with one whose commit holds `files`, and return its name."""
    raw = repository.raw
    with repository.attempting("write the refs of shared results"):
        index = pygit2.Index()
        for path in sorted(files):
            index.add(pygit2.IndexEntry(path, files[path], FileMode.BLOB))
        tree = index.write_tree(raw)
        commits = sorted(set(old.values()))
        parents = [one for one in commits if not any(raw.descendant_of(c, one) for c in commits)]
        if len(parents) == 1 and repository.commit(parents[0]).tree_id == tree:
            commit = parents[0]
        else:
            nobody = pygit2.Signature("graft", "graft@invalid", offset=0)
            commit = str(raw.create_commit(None, nobody, nobody, "Add results\n", tree, parents))
        ref = create_ref(repository, commit)
    drop(
        repository, (name for name, tip in old.items() if made_by_graft(name, tip) and name != ref)
    )
    return ref


def create_ref(repository: Repository, commit: str) -> str:
    """Create the ref that is named after a commit, and return its name."""
    with _locked(repository, ref := PREFIX + commit):
        repository.raw.references.create(ref, commit, force=True)
    return ref


@contextlib.contextmanager
def _locked(repository: Repository, ref: str) -> Iterator[None]:
    """Let one process at a time change these refs. A leftover `.lock` is then a killed run's."""
    with directory_lock(repository.common_dir):
        remove(f"{repository.common_dir}/{ref}.lock")
        yield


def drop_superseded(repository: Repository) -> None:
    """Drop each of graft's refs that another of them descends from."""
    fixed = {ref: tip for ref, tip in tips(repository).items() if made_by_graft(ref, tip)}
    for ref, tip in fixed.items():
        with contextlib.suppress(*FAILURES):
            if any(repository.raw.descendant_of(other, tip) for other in fixed.values()):
                drop(repository, [ref])


def latest_first(repository: Repository, found: dict[str, str]) -> list[tuple[str, str]]:
    """Order refs and their targets so that each comes before those that it descends from."""

    def ancestors(tip: str) -> int:
        with contextlib.suppress(*FAILURES):
            return sum(repository.raw.descendant_of(tip, other) for other in found.values())
        return 0

    return sorted(found.items(), key=lambda item: -ancestors(item[1]))


def made_by_graft(ref: str, tip: str) -> bool:
    """Return whether graft made a ref, which means that nobody will move it."""
    return ref == PREFIX + tip


def drop(repository: Repository, refs: Iterable[str]) -> None:
    for ref in refs:
        with contextlib.suppress(*FAILURES), _locked(repository, ref):
            repository.raw.references.delete(ref)
