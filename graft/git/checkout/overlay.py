"""Apply the user's uncommitted changes to a clean checkout of HEAD."""

import os
import shutil
from collections.abc import Sequence

import pygit2
from pygit2.enums import FileMode

from graft.errors import RepositoryError
from graft.fastpath import Signature, signature
from graft.git import workarounds
from graft.git.checkout.checkout import Checkout
from graft.git.checkout.cleaning import Unusable
from graft.git.repository import Repository
from graft.git.status.changes import Change, Marker, Staged, SubmoduleHead
from graft.git.workarounds import FAILURES
from graft.system import files


def apply(
    checkout: Checkout,
    source: Repository,
    changes: Sequence[Change],
    signatures: dict[str, Signature],
) -> dict[str, str]:
    """Copy changed files that still have their `signatures`, and stage what the user staged.

    Returns the paths that the checkout then lacks, each with the reason.
    """
    incomplete: dict[str, str] = {}
    with source.attempting("copy the uncommitted changes"):
        staged = [(path, state) for path, _, state in changes if isinstance(state, Staged)]
        # A submodule's own HEAD overrides the commit that is staged for it.
        modules = {path: state.id for path, state in staged if state.mode == FileMode.COMMIT}
        modules |= {path: each.id for path, _, each in changes if isinstance(each, SubmoduleHead)}
        # Those that are deleted, or have files in their place.
        gone = {path for path, _, state in changes if state is Marker.DELETED or path in signatures}
        gone |= {path for path, state in staged if not state.mode and path not in modules}
        modules = {path: commit for path, commit in modules.items() if path not in gone}
        for path, commit in sorted(modules.items()):
            owner, inner = _owner(checkout, path, gone)
            try:
                owner.modules[inner].switch(commit)
            except (Unusable, RepositoryError, *FAILURES):
                incomplete[path] = "this change to a submodule can be measured once it is committed"
        paths = sorted({change.path for change in changes} - modules.keys())
        incomplete |= {path: why for path, why in checkout.incomplete.items() if path not in paths}
        for path, _, state in changes:
            if state is Marker.NESTED_REPOSITORY:
                incomplete[path] = (
                    "an untracked repository cannot be copied; ignore it or remove it"
                )
        written = [path for path in paths if path in signatures]
        incomplete |= checkout.expect_changes(written, set(paths).difference(written))
        # Delete first, since a new file may take an old directory's name. Never follow a link.
        for path in paths:
            target = f"{checkout.root}/{path}"
            if os.path.realpath(parent := os.path.dirname(target)) == parent:
                checkout.mtimes.note(target)
                files.remove(target)
                while parent != checkout.root and os.path.isdir(parent) and not os.listdir(parent):
                    os.rmdir(parent)
                    parent = os.path.dirname(parent)
        for path in written:
            if _copy(
                f"{source.root}/{path}", target := f"{checkout.root}/{path}", signatures[path]
            ):
                checkout.mtimes.advance(target)
            else:
                incomplete[path] = "it changed while it was being copied"
        _stage(checkout, staged, gone)
    return incomplete


def _owner(checkout: Checkout, path: str, gone: set[str], start: int = 0) -> tuple[Checkout, str]:
    """Return the checkout or submodule whose index has a path, and the path within it."""
    for prefix, module in checkout.modules.items():
        if path.startswith(f"{prefix}/", start) and path[:start] + prefix not in gone:
            return _owner(module, path, gone, start + len(prefix) + 1)
    return checkout, path[start:]


def _copy(origin: str, target: str, known: Signature) -> bool:
    parent = os.path.dirname(target)
    try:
        if os.path.realpath(parent) != parent:
            return False
        follow = signature(os.lstat(origin)) != known  # an ignored input has its target's signature
        os.makedirs(parent, exist_ok=True)
        shutil.copy(origin, target, follow_symlinks=follow)
        return signature(os.stat(origin, follow_symlinks=follow)) == known
    except (FileNotFoundError, IsADirectoryError, shutil.SpecialFileError):
        return False


def _stage(checkout: Checkout, staged: list[tuple[str, Staged]], gone: set[str]) -> None:
    opened: dict[str, pygit2.Index] = {}
    for path, state in sorted(staged, key=lambda each: each[1].mode != 0):  # deletions first
        owner, inner = _owner(checkout, path, gone)
        if (file := f"{owner.repository.git_dir}/index") not in opened:
            opened[file] = workarounds.IndexFile(file)
        index = opened[file]
        if state.mode:
            index.add(pygit2.IndexEntry(inner, pygit2.Oid(hex=state.id), FileMode(state.mode)))
            if state.intent_to_add:
                workarounds.mark_intent_to_add(index, inner)
        elif inner in index:
            index.remove(inner)
    for index in opened.values():
        index.write()
