"""Run a query in a temporary worktree."""

import contextlib
import os
from collections.abc import Iterator

from graft.cache.entry import WORKTREE
from graft.cache.keys import Key
from graft.fastpath import dependencies, signature
from graft.git.checkout import overlay
from graft.query.command import editable_install
from graft.query.command.shell import Shell
from graft.query.in_place.byproducts import WrittenFiles
from graft.query.project import Project
from graft.query.results import Doubt, Run
from graft.query.subject import NO_COMMIT


def run(shell: Shell) -> dict[str, Run]:
    """Return the run as each query that it served sees it."""
    project, (query, subject, _, tree, changes, key) = shell.project, shell.request
    keep = tuple(project.prefix + path for path in query.keep)
    checkout = project.worktrees.check_out(subject.staged or subject.commit, keep)
    if subject.staged and subject.commit != NO_COMMIT:
        checkout.move_head(subject.commit)
    lacking = checkout.incomplete
    if tree and changes:
        lacking = overlay.apply(checkout, project.repository, tree.overlay, tree.signatures)
    if lacking and key.inputs and (inputs := project.definitions.inputs(query)):
        roots = checkout.root, project.repository.root or checkout.root  # a submodule may be new
        lacking = {p: why for p, why in lacking.items() if any(inputs.reach(p, r) for r in roots)}
    missing = {
        path: commit
        for path, commit in checkout.missing_submodules.items()
        if lacking.get(path) == checkout.incomplete[path]
    }
    if others := {path: why for path, why in lacking.items() if path not in missing}:
        path, why = min(others.items())
        more = f" (and {len(lacking) - 1:,} more)" if len(lacking) > 1 else ""
        project.reporter.warn(
            f"the checkout is incomplete, so nothing is cached: {path}{more}: {why}"
        )
    redirection = editable_install.Redirection(project.repository, checkout.root, checkout.scratch)
    shell = shell._replace(redirection=redirection)
    with checkout.guarded(), shell.tracking(in_place=False):
        shell.set_up(checkout.root, {})
        with _proving_by_products(project, key, checkout.root):
            outputs = shell.run(checkout.root, {}, checkout.scratch)
    doubt = Doubt.INCOMPLETE if others else Doubt.NONE
    return {
        name: Run(*it, WORKTREE, doubt, missing=missing or None, lacking=others)
        for name, it in outputs.items()
    }


@contextlib.contextmanager
def _proving_by_products(project: Project, key: Key, root: str) -> Iterator[None]:
    """Note which of the query's leftovers the block writes in a temporary worktree too."""
    files = WrittenFiles(project.cache, key.query.name, project.repository.root)
    unproven = files.unproven(key.definition.digest)
    before = {path: dependencies.settled_stat(os.lstat, f"{root}/{path}") for path in unproven}
    yield
    written = []
    for path, old in before.items():
        with contextlib.suppress(OSError):
            if signature(os.lstat(f"{root}/{path}")) != (old and signature(old)):
                written.append(path)
    if written:
        files.prove(written, key.definition.digest)
