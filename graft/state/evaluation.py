"""Answer queries about one commit or about the working tree.

`Evaluation.lookup` is the one function that decides whether a stored result is valid.
"""

from __future__ import annotations

import contextlib
import functools
import os
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass

from graft import config, text, times
from graft.config import Query
from graft.errors import GraftError, Interrupted, NotCached, QueryFailed, RepositoryError
from graft.git import status
from graft.git.status import Change, Kind, TreeState
from graft.git.temporary import TemporaryWorktree
from graft.state import invalidation, keys, misses, places, running
from graft.state.byproducts import ByProducts
from graft.state.cache import TREES
from graft.state.keys import Key
from graft.state.result import FORMAT, Result, checksum
from graft.state.site import Site

IN_PLACE, WORKTREE = "in-place", "worktree"


@dataclass(frozen=True)
class Options:
    refresh: bool = False
    cached_only: bool = False
    refuse_dirty: bool = False  # no temporary worktree while there are uncommitted changes
    stop: threading.Event | None = None


def answer(site: Site, name: str, revision: str | None, options: Options) -> Result:
    """One query about a revision, or about the working tree."""
    query = site.config.query(name)
    commit = None if revision is None else site.repository.resolve(revision, site.witness)
    with contextlib.closing(TemporaryWorktree(site.repository)) as worktree:
        return Evaluation(site, commit, options, worktree).answer(query)


class Evaluation:
    def __init__(
        self, site: Site, commit: str | None, options: Options, worktree: TemporaryWorktree
    ) -> None:
        """With no commit, the subject is the working tree; a bare repository's is HEAD."""
        self.site, self.options, self.worktree = site, options, worktree
        self.about_tree = commit is None and site.repository.root is not None
        if self.about_tree:
            commit = self.tree.commit
        self.commit = commit or site.repository.resolve("HEAD", site.witness)

    @functools.cached_property
    def tree(self) -> TreeState:
        return status.scan(self.site.repository, self.site.witness)

    def answer(self, query: Query) -> Result:
        key = self.key(query)
        if not self.options.refresh and (result := self.lookup(key)):
            return result
        if self.site.listener.verbose:
            why = "--refresh was given" if self.options.refresh else misses.why(self.site, key)
            self.site.listener.explain(f"{query.name}: miss: {why}")
        if self.options.cached_only:
            subject = "the working tree" if key.changes else f"commit {key.commit[:7]}"
            raise NotCached(f"no cached result of '{query.name}' for {subject}")
        running.check(query)
        in_place = self._runs_in_place(query)
        with self._turn(key) as waited:
            if waited and in_place:  # the other run may have left files
                del self.tree
                self.commit = self.tree.commit if self.about_tree else self.commit
                key, in_place = self.key(query), self._runs_in_place(query)
            if self.options.refresh:
                invalidation.drop_for_refresh(self.site, [key, *self._alias(key)])
            elif result := self.lookup(key):
                return result
            with self.site.listener.busy(f"running {query.name}"):
                return self._run_in_place(key) if in_place else self._run_in_worktree(key)

    def key(self, query: Query) -> Key:
        definition = keys.digest(self.site.definition(query))
        return Key(query, self.commit, definition, self._counted(query) if self.about_tree else ())

    def lookup(self, key: Key) -> Result | None:
        if self.about_tree and self.tree.unknown:
            return None
        for each in (*self._alias(key), key):
            result = self.site.cache.read(self._path(each))
            if result is None or result.metadata["definition"] != each.definition:
                continue
            if (result.metadata["commit_hash"], result.metadata.get("tree")) != (
                each.commit,
                each.tree,
            ):
                continue
            self._warn_if_incomplete(each)
            if self.site.listener.verbose:
                self.site.listener.explain(f"{key.query.name}: hit: {misses.source(each, result)}")
            return result
        return None

    def _path(self, key: Key) -> str:
        return self.site.cache.path(
            key.query.name, f"{TREES}/{key.tree}" if key.changes else key.commit
        )

    def _relevant(self, query: Query, tree: TreeState) -> list[Change]:
        """The differences from HEAD that could shape this query's result."""
        root = self.site.repository.root
        return [
            change
            for change in tree.changes
            if change.kind is not Kind.UNTRACKED
            or not (
                os.path.basename(change.path) == config.FILE_NAME
                or f"{root}/{change.path}" == self.site.config.path
            )
        ]

    def _counted(self, query: Query) -> list[Change]:
        changes = self._relevant(query, self.tree)
        by_products = ByProducts(self.site, query.name) if changes else ()
        return [change for change in changes if change not in by_products]

    def _alias(self, key: Key) -> list[Key]:
        """The key of the last run, if the tree is exactly as that run left it."""
        changes = self._relevant(key.query, self.tree) if self.about_tree else None
        if not changes:
            return []
        found = ByProducts(self.site, key.query.name).found_by_last_run(self.tree, changes)
        return [] if found is None or found == key.changes else [key._replace(changes=found)]

    def _runs_in_place(self, query: Query) -> bool:
        if self.about_tree:
            return True
        if self.site.repository.root is None:
            return False
        try:
            if (
                not self.options.refuse_dirty
                and self.site.repository.resolve("HEAD") != self.commit
            ):
                return False
            tree = self.tree
        except RepositoryError:  # HEAD is a branch that has no commit yet
            return False
        if tree.commit == self.commit and not tree.unknown and not self._counted(query):
            return True
        if self.options.refuse_dirty and (edited := tree.paths(Kind.STAGED, Kind.EDITED)):
            raise GraftError(
                f"the working tree has uncommitted changes: {text.some(edited)}",
                "Please commit or stash them first, or pass --allow-dirty.",
            )
        return False

    @contextlib.contextmanager
    def _turn(self, key: Key) -> Iterator[bool]:
        """Wait until nobody else is computing this result. Yields whether somebody was."""
        callers = places.callers()
        if (token := places.call_token(self.site, key)) in callers:
            names = [each.split("/", 2)[-1] for each in [*callers[callers.index(token) :], token]]
            raise QueryFailed(f"queries call each other in a cycle: {' -> '.join(names)}")
        if callers:  # the holder may be the very run that is waiting for this one
            yield False
            return
        waited = False

        def wait() -> None:
            nonlocal waited
            if not waited:
                self.site.listener.explain(f"{key.query.name}: waiting for another graft's run")
            waited = True
            if self.options.stop and self.options.stop.is_set():
                raise Interrupted(2)
            time.sleep(0.02)

        with self.site.cache.locked(keys.digest(token), wait):
            yield waited

    def _run_in_place(self, key: Key) -> Result:
        site, query, before = self.site, key.query, self.tree
        directory = places.directory(site, key, site.repository.root or "")
        with places.hook_index(site) as index:
            env = places.environment(site, key, in_place=True) | index
            data = running.run(
                query, directory, env, site.listener, setup=False, stop=self.options.stop
            )
        after = self.tree = status.scan(site.repository)
        if unknown := before.unknown or after.unknown:
            site.listener.warn(
                f"the result is not cached, as the tree's state is unknown: {unknown.cause}. "
                f"{unknown.remedy}"
            )
            return self._result(key, data, IN_PLACE, dirty=None)
        if moved := self._moved(query, before, after):
            site.listener.warn(
                f"the result of '{query.name}' is not cached: {moved} during the run"
            )
            return self._result(key, data, IN_PLACE, dirty=True)
        self._warn_if_incomplete(key)
        result = self._result(key, data, IN_PLACE)
        self._store(key, result)
        self._note_by_products(key, before, after)
        return result

    def _moved(self, query: Query, before: TreeState, after: TreeState) -> str | None:
        """What changed under the run, even if it has changed back."""
        if before.commit != after.commit:
            return "HEAD changed"
        untracked = {*before.paths(Kind.UNTRACKED), *after.paths(Kind.UNTRACKED)}
        changes = set(self._relevant(query, before)) ^ set(self._relevant(query, after))
        moved = {change.path for change in changes if change.kind is not Kind.UNTRACKED}
        moved |= _touched(before, after) - untracked
        return f"{text.some(sorted(moved))} changed" if moved else None

    def _note_by_products(self, key: Key, before: TreeState, after: TreeState) -> None:
        left, touched = self._relevant(key.query, after), _touched(before, after)
        written = [each for each in left if each.kind is Kind.UNTRACKED and each.path in touched]
        by_products = ByProducts(self.site, key.query.name)
        if new := [change.path for change in written if change.path not in before.signatures]:
            self.site.listener.note(
                f"query '{key.query.name}' left untracked files: {text.some(new)}. "
                "Consider adding them to .gitignore."
            )
        if written or by_products.known:
            by_products.record(written, key.changes, after, left)

    def _run_in_worktree(self, key: Key) -> Result:
        site = self.site
        checkout = self.worktree.at(key.commit)
        if gaps := checkout.gaps:
            path, why = min(gaps.items())
            more = f" (and {len(gaps) - 1:,} more)" if len(gaps) > 1 else ""
            site.listener.warn(
                f"the checkout is incomplete, so nothing is cached: {path}{more}: {why}"
            )
        directory = places.directory(site, key, checkout.root)
        env = places.environment(site, key, in_place=False)
        data = running.run(
            key.query, directory, env, site.listener, setup=True, stop=self.options.stop
        )
        if gaps:
            return self._result(key, data, WORKTREE, incomplete=True)
        result = self._result(key, data, WORKTREE)
        self._store(key, result)
        return result

    def _warn_if_incomplete(self, key: Key) -> None:
        for kind, problem in (
            (Kind.MISSING, "the working tree is incomplete"),
            (Kind.UNVERIFIED, "files behind a git filter were touched and may differ"),
        ):
            if changes := [change for change in key.changes if change.kind is kind]:
                paths = text.some([change.path for change in changes], 3)
                why = f" ({changes[0].state})" if kind is Kind.MISSING else ""
                self.site.listener.warn(
                    f"{problem}, so this result is not filed under the commit: {paths}{why}"
                )

    def _result(self, key: Key, data: bytes, ran: str, **overrides: object) -> Result:
        metadata = {
            "query_name": key.query.name,
            "commit_hash": key.commit,
            "timestamp": times.stamp(),
            "command": key.query.run,
            "deterministic": key.query.deterministic,
            "dirty": key.dirty,
            **({"incomplete": True} if key.incomplete else {}),
            "ran": ran,
            "format": FORMAT,
            "definition": key.definition,
            **({"tree": key.tree} if key.changes else {}),
            "checksum": checksum(data),
        }
        return Result(metadata | overrides, data)

    def _store(self, key: Key, result: Result) -> None:
        if self.site.cache.write(self._path(key), result):
            misses.remember(self.site, key, result)


def _touched(before: TreeState, after: TreeState) -> set[str]:
    return {path for path, _ in before.signatures.items() ^ after.signatures.items()}
