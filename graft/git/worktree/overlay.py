"""Lay uncommitted changes over a checkout of HEAD."""

import os
import shutil
from collections.abc import Sequence

import pygit2
from pygit2.enums import FileMode

from graft.fastpath import Signature, signature
from graft.git import index
from graft.git.repository import FAILURES, Repository
from graft.git.status import Change, Kind
from graft.git.worktree.checkout import Checkout
from graft.git.worktree.manifest import Spoiled
from graft.system import files


def lay_over(
    checkout: Checkout,
    source: Repository,
    changes: Sequence[Change],
    signatures: dict[str, Signature],
) -> dict[str, str]:
    """Copy the files, which had these signatures. Returns the gaps that the result has."""
    gaps: dict[str, str] = {}
    with source.reading("copy the uncommitted changes"):
        links = [each for each in changes if each.state.startswith(("commit ", "160000 "))]
        for path, _, state in sorted(links, key=lambda each: (each.path, each.kind != Kind.STAGED)):
            owner, inner = _owner(checkout, path)
            try:
                owner.modules[inner].switch(state.split()[1])
            except (Spoiled, *FAILURES):
                gaps[path] = "this change to a submodule can be measured once it is committed"
        paths = sorted({change.path for change in changes} - {link.path for link in links})
        gaps |= {path: why for path, why in checkout.gaps.items() if path not in paths}
        for path, _, state in changes:
            if state == "repository":
                gaps[path] = "an untracked repository cannot be copied; ignore it or remove it"
        checkout.expect_writes(paths)
        # All that goes, before anything comes: no step may lead through a symbolic link.
        for path in paths:
            target = f"{checkout.root}/{path}"
            if os.path.realpath(parent := os.path.dirname(target)) == parent:
                files.remove(target)
                while parent != checkout.root and os.path.isdir(parent) and not os.listdir(parent):
                    os.rmdir(parent)
                    parent = os.path.dirname(parent)
        for path in filter(signatures.__contains__, paths):
            if not _copy(f"{source.root}/{path}", f"{checkout.root}/{path}", signatures[path]):
                gaps[path] = "it changed while it was being copied"
        _stage(checkout, [change for change in changes if change.kind is Kind.STAGED])
    return gaps


def _owner(checkout: Checkout, path: str) -> tuple[Checkout, str]:
    """The checkout, perhaps a submodule's, whose index has the path, and the path in there."""
    for place, module in checkout.modules.items():
        if path.startswith(f"{place}/"):
            return _owner(module, path.removeprefix(f"{place}/"))
    return checkout, path


def _copy(origin: str, target: str, known: Signature) -> bool:
    parent = os.path.dirname(target)
    try:
        if os.path.realpath(parent) != parent:
            return False
        follow = signature(os.lstat(origin)) != known  # an ignored input is known by its target
        os.makedirs(parent, exist_ok=True)
        shutil.copy(origin, target, follow_symlinks=follow)
        return signature(os.stat(origin, follow_symlinks=follow)) == known
    except (FileNotFoundError, IsADirectoryError, shutil.SpecialFileError):
        return False


def _stage(checkout: Checkout, staged: list[Change]) -> None:
    opened: dict[str, index.Index] = {}
    for path, _, state in sorted(staged, key=lambda each: not each.state.startswith("0 ")):
        owner, inner = _owner(checkout, path)
        location = f"{owner.repository.git_dir}/index"
        if location not in opened:
            opened[location] = index.Index(location)
        mode, content, *remarks = state.split()
        if mode != "0":
            entry = pygit2.IndexEntry(inner, pygit2.Oid(hex=content), FileMode(int(mode, 8)))
            opened[location].add(entry)
            if "intended" in remarks:
                index.mark_intended(opened[location], inner)
        elif inner in opened[location]:
            opened[location].remove(inner)
    for each in opened.values():
        each.write()
