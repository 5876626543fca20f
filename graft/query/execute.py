"""One run of a query in the user's tree or in a worktree, and whether its result may be kept."""

import threading
import time
from dataclasses import dataclass, field

from graft.cache.entry import FORMAT, IN_PLACE, WORKTREE, Result, checksum
from graft.cache.keys import Key
from graft.git import status
from graft.git.worktree import overlay
from graft.git.worktree.temporary import Worktrees
from graft.query import command, places
from graft.query.dirty_tree import Changes
from graft.query.project import Site
from graft.system import text, times


@dataclass
class Run:
    data: bytes
    ran: str
    doubts: dict[str, object] = field(default_factory=dict)  # metadata of a result not to be kept

    def result(self, key: Key) -> Result:
        query, now = key.query, time.time()
        occasional = {
            "incomplete": key.incomplete,
            "expires": query.ttl and times.stamp(now + query.ttl, precise=True),
            "inputs": key.inputs,
            "tree": key.tree,
        }
        metadata = {
            "query_name": query.name,
            "commit_hash": key.commit,
            "timestamp": times.stamp(now),
            "command": query.command,
            "deterministic": query.deterministic,
            "dirty": key.dirty,
            "ran": self.ran,
            "format": FORMAT,
            "definition": key.definition,
            **{field: value for field, value in occasional.items() if value},
            "checksum": checksum(self.data),
        }
        return Result(metadata | self.doubts, self.data)


def in_place(
    site: Site, key: Key, before: Changes, stdin: bytes, stop: threading.Event | None
) -> tuple[Run, Changes]:
    """Also returns the tree as the run left it."""
    query, listener = key.query, site.listener
    directory = places.directory(site, key, site.repository.root or "")
    with places.hook_index(site) as index:
        env = places.environment(site, key, in_place=True) | index
        data = command.Launcher(query, directory, env, listener, stop).run(stdin)
    after = Changes(site, query, status.scan(site.repository))
    if unknown := before.tree.unknown or after.tree.unknown:
        listener.warn(
            f"the result is not cached, as the tree's state is unknown: {unknown.cause}. "
            f"{unknown.remedy}"
        )
        return Run(data, IN_PLACE, {"dirty": None}), after
    if moved := after.moved_since(before):
        listener.warn(f"the result of '{query.name}' is not cached: {moved} during the run")
        return Run(data, IN_PLACE, {"dirty": True}), after
    written = after.written_since(before)
    if new := [change.path for change in written if change.path not in before.signatures]:
        listener.note(
            f"query '{query.name}' left untracked files: {text.brief_list(new)}. "
            "Consider adding them to .gitignore."
        )
    if edited := [
        c.path for c in written if c.path not in new and not before.by_products.has_met(c)
    ]:
        listener.note(
            f"{text.brief_list(edited)} changed while query '{query.name}' ran. If it was you who "
            "edited it, ask again with --refresh; if the query, consider .gitignore."
        )
    if written or after.by_products.known:
        after.by_products.record(written, key.changes, after.tree, after.relevant)
    return Run(data, IN_PLACE), after


def in_worktree(
    site: Site,
    key: Key,
    worktrees: Worktrees,
    uncommitted: Changes | None,
    stdin: bytes,
    stop: threading.Event | None,
) -> Run:
    query, listener = key.query, site.listener
    checkout = worktrees.at(key.commit, tuple(site.place + path for path in query.keep))
    doubts: dict[str, object] = {}
    gaps = checkout.gaps
    if uncommitted:
        changes = uncommitted.to_lay_over
        gaps = overlay.lay_over(checkout, site.repository, changes, uncommitted.signatures)
    if gaps and key.inputs and (inputs := site.inputs(query)):
        gaps = {path: why for path, why in gaps.items() if inputs.reaches(path, checkout.root)}
    if gaps:
        path, why = min(gaps.items())
        more = f" (and {len(gaps) - 1:,} more)" if len(gaps) > 1 else ""
        listener.warn(f"the checkout is incomplete, so nothing is cached: {path}{more}: {why}")
        doubts["incomplete"] = True
    directory = places.directory(site, key, checkout.root)
    env = places.environment(site, key, in_place=False)
    launcher = command.Launcher(query, directory, env, listener, stop)
    launcher.set_up()
    return Run(launcher.run(stdin), WORKTREE, doubts)
