"""Recognise the entries that an earlier release stored, and that may be wrong."""

import re
import shutil

from graft.cache import checkout_path
from graft.cache.entry import COMPARABLE, Result
from graft.cache.keys import Key
from graft.config import Query
from graft.fastpath import dependencies
from graft.git import linked
from graft.query.command import shell_errors
from graft.query.project import Project


def may_be_wrong(project: Project, result: Result, key: Key) -> bool:
    stored, query = result.metadata, key.query
    # It misread [ and ( in the inputs, and so may have copied this from another commit.
    if stored.inputs and set("[(") & set("".join(query.inputs)) and stored.inputs != key.inputs:
        return True
    if names_a_worktree(result):
        return True
    if stored.ran in COMPARABLE or stored.verified:
        return False
    return (  # it ran this in place, and did not watch the run
        _left_files(project, query)
        or _lacks_program(query)
        or _names_another_checkout(project, result)
    )


def names_a_worktree(result: Result) -> bool:
    return b"graft-tmp-" in result.json and bool(re.search(rb"graft-tmp-[0-9a-f]{16}", result.json))


def names_root(result: Result, root: str) -> bool:
    """Return whether the data has the path of a checkout, and not the placeholder for it."""
    return checkout_path.remove_root(result.json, root, False)[1] is not None


def _left_files(project: Project, query: Query) -> bool:
    """Return whether files appeared during such runs. Each was taken for a by-product."""
    return dependencies.exists(f"{project.cache.directory}/{query.name}/left")


def _lacks_program(query: Query) -> bool:
    """Return whether a pipeline starts with a program that is missing. Its output was stored."""
    names = [name for name, _ in shell_errors.piped_programs(query.run) if "/" not in name]
    if not names:
        return False
    path = dict(query.env).get("PATH", dependencies.getenv("PATH"))
    return not all(shutil.which(name, path=path) for name in names)


def _names_another_checkout(project: Project, result: Result) -> bool:
    if b"/" not in result.json:
        return False
    repository = project.repository
    dependencies.track(f"{repository.common_dir}/worktrees")
    roots = {repository.common_dir.removesuffix("/.git")}
    roots.update(each.path for each in linked.every(repository))
    roots.discard(repository.root or "")
    return any(names_root(result, root) for root in roots)
