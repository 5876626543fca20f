"""Bundle a repository's history as bytes, for a machine that shares no disk with this one."""

import contextlib
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import pygit2
from pygit2.enums import FileMode

from graft.errors import GraftError
from graft.git import commits, settings
from graft.git.checkout.scratch import Scratch
from graft.git.repository import Repository
from graft.git.workarounds import FAILURES
from graft.system import files

_CONVERSIONS = {"core.autocrlf": "false", "core.eol": "native"}


class Bundle(NamedTuple):
    name: str
    files: dict[str, bytes]  # within the git directory
    refs: dict[str, str]
    config: dict[str, str]


def create(repository: Repository, wanted: Sequence[str], with_submodules: bool = True) -> Bundle:
    """Bundle the commits, with all branches, tags and history, since a command may ask for them.

    Submodules cannot travel. So `with_submodules`, a wanted commit that has one is an error.
    """
    raw, refs, tips = repository.raw, {}, list(wanted)
    *weaker, own = map(settings.read_rules, settings.attribute_files(repository))
    _refuse_filters(repository, b"\n".join([*weaker, own]), "its git attributes")
    with repository.attempting("pack the repository"), Scratch(repository) as directory:
        packer = _Packer(repository, with_submodules)
        for commit in wanted:
            packer.add_tree(repository.commit(commit).tree, swept=commit)
        for name in ["HEAD", *raw.references]:
            if name.startswith(("HEAD", "refs/heads/", "refs/tags/", "refs/remotes/")):
                with contextlib.suppress(*FAILURES):
                    target = raw[raw.references[name].resolve().target]
                    tips.append(str(target.peel(pygit2.Commit).id))
                    refs[name] = str(target.id)
                    while isinstance(target, pygit2.Tag):
                        packer.builder.add(target.id)
                        target = raw[target.target]
        for original, replacement in repository.replacements().commits.items():
            refs[f"refs/replace/{original}"] = str(replacement.id)
            tips.append(str(replacement.id))
        for each in commits.walk(repository, tips, all_parents=True):
            packer.builder.add(pygit2.Oid(hex=each.id))
            packer.add_tree(repository.commit(each.id).tree, swept=None)
        packer.builder.set_threads(0)
        packer.builder.write(directory)
        content = {f"objects/pack/{f.name}": f.read_bytes() for f in Path(directory).glob("pack-*")}
    content |= {"info/attributes": own, "info/weaker-attributes": b"\n".join(weaker)}
    if repository.shallow:
        content["shallow"] = Path(repository.common_dir, "shallow").read_bytes()
    config = {name: repository.setting(name) or usual for name, usual in _CONVERSIONS.items()}
    return Bundle(repository.name, content, refs, config)


def unpack(bundle: Bundle, directory: str) -> Repository:
    """Create a repository with an empty working tree in `directory`, from a bundle."""
    pygit2.init_repository(root := f"{directory}/{bundle.name}")
    for path, content in bundle.files.items():
        with files.replacing(f"{root}/.git/{path}") as file:
            file.write(content)
    raw = pygit2.Repository(root)
    for name, value in bundle.config.items():
        raw.config[name] = value
    raw.config["core.attributesFile"] = f"{root}/.git/info/weaker-attributes"
    for name, target in bundle.refs.items():
        raw.references.create(name, target, force=True)
    return Repository(f"{root}/.git")


class _Packer:
    """Adds each tree and blob to a pack once. libgit2 would walk every tree for each commit."""

    def __init__(self, repository: Repository, with_submodules: bool) -> None:
        self._with_submodules = with_submodules
        self._repository, self.builder = repository, pygit2.PackBuilder(repository.raw)
        self._seen: set[pygit2.Oid] = set()

    def add_tree(self, top: pygit2.Tree, swept: str | None) -> None:
        pending: list[Iterable[pygit2.Object]] = [[top]]
        while pending:
            for entry in pending.pop():
                if entry is not top and entry.filemode == FileMode.COMMIT:
                    if swept and self._with_submodules:
                        raise _refusal(f"commit {swept[:7]} has the submodule {entry.name}")
                    continue
                if swept and entry.name == ".gitattributes" and isinstance(entry, pygit2.Blob):
                    _refuse_filters(self._repository, entry.data, f"commit {swept[:7]}")
                if entry.id not in self._seen:
                    self._seen.add(entry.id)
                    self.builder.add(entry.id)
                    if isinstance(entry, pygit2.Tree):
                        pending.append(entry)


def _refuse_filters(repository: Repository, attributes: bytes, where: str) -> None:
    for match in re.finditer(rb"(?m)^[^#\n]*\sfilter=([\w.-]+)", attributes):
        if (driver := match[1].decode()) == "lfs":
            raise _refusal(f"{where} uses LFS")
        if any(repository.setting(f"filter.{driver}.{step}") for step in ("smudge", "process")):
            raise _refusal(f"{where} uses the filter '{driver}'")


def _refusal(why: str) -> GraftError:
    return GraftError(
        f"this sweep cannot run on a cluster: {why}, and that does not travel to workers",
        "Sweep these commits without --scheduler.",
    )
