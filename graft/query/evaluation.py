"""Answer queries about one commit or about the working tree.

`Evaluation.lookup` is the one function that decides whether a stored result is valid.
"""

from __future__ import annotations

import contextlib
import functools
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from graft.cache.entry import IN_PLACE, WORKTREE, Result
from graft.cache.keys import Key
from graft.config import Query
from graft.errors import GraftError, NotCached, RepositoryError
from graft.git import status
from graft.git.status import Change, Kind, TreeState
from graft.git.worktree.temporary import Worktrees
from graft.query import command, execute, explain_miss, invalidation, turns
from graft.query.dirty_tree import Changes
from graft.query.project import Site
from graft.system import jsonio, text, times


@dataclass(frozen=True)
class Options:
    refresh: bool = False
    cached_only: bool = False
    refuse_dirty: bool = False  # no temporary worktree while there are uncommitted changes
    comparable: bool = False  # only results from worktrees, which can be compared with each other
    stop: threading.Event | None = None


def answer(site: Site, name: str, revision: str | None, options: Options) -> Result:
    """One query about a revision, or about the working tree."""
    query = site.config.query(name)
    commit = None if revision is None else site.repository.resolve(revision, site.witness)
    with Worktrees(site.repository) as worktrees:
        return Evaluation(site, commit, options, worktrees).answer(query)


def cached(site: Site, commit: str | None) -> dict[str, Result]:
    """The result of each query that has a valid one for the commit, or for the working tree."""
    evaluation, found = Evaluation.of_cache(site, commit), {}
    for query in site.config.queries.values():
        with contextlib.suppress(GraftError):
            found[query.name] = evaluation.answer(query)
    return found


class Evaluation:
    """Each query is answered once, however many others are composed of it."""

    def __init__(
        self, site: Site, commit: str | None, options: Options, worktrees: Worktrees
    ) -> None:
        """With no commit, the subject is the working tree; a bare repository's is HEAD."""
        self.site, self.options, self.worktrees = site, options, worktrees
        self.about_tree = commit is None and site.repository.root is not None
        if self.about_tree:
            commit = self.tree.commit
            if options.comparable and self.tree.unknown:
                raise self.tree.unknown
        self.commit = commit or site.repository.resolve("HEAD", site.witness)
        self._answers: dict[str, Result] = {}
        self._doubts: dict[str, dict[str, object]] = {}

    @classmethod
    def of_cache(cls, site: Site, commit: str | None, comparable: bool = False) -> Evaluation:
        """One that runs nothing, and so has nothing to clean up."""
        options = Options(cached_only=True, comparable=comparable)
        return cls(site, commit, options, Worktrees(site.repository))

    @functools.cached_property
    def tree(self) -> TreeState:
        return status.scan(self.site.repository, self.site.witness)

    def answer(self, query: Query) -> Result:
        if query.name not in self._answers:
            if query.compose and not self.options.cached_only:
                command.check(self.site, query)  # before its parts take their time
            parts = self._parts(query)
            key = self._key(query, parts)
            found = None if self.options.refresh else self.lookup(key)
            self._answers[query.name] = found or self._compute(key, parts)
        return self._answers[query.name]

    def key(self, query: Query) -> Key:
        return self._key(query, self._parts(query))

    def _parts(self, query: Query) -> dict[str, Result]:
        return {name: self.answer(self.site.config.queries[name]) for name in query.compose}

    def lookup(self, key: Key) -> Result | None:
        if (self.about_tree and self.tree.unknown) or key.query.ttl == 0:
            return None
        if any(part in self._doubts for part in key.query.compose):
            return None
        cache = self.site.cache
        for each, name in self._names(key):
            result = cache.read(cache.path(each.query.name, name))
            if result is None:
                continue
            metadata = result.metadata
            same_subject = metadata.get("tree") == each.tree and (
                metadata["commit_hash"] == each.commit
                or (each.inputs is not None and metadata.get("inputs") == each.inputs)
            )
            if metadata["definition"] != each.definition or not same_subject:
                continue
            if self.options.comparable and metadata["ran"] != WORKTREE:
                continue
            if each.query.ttl:
                expires = times.moment(metadata.get("expires")) or 0
                if not 0 < expires - time.time() <= each.query.ttl + 1:  # or the clock went back
                    continue
                self.site.witness.until(expires)
            if self.site.listener.verbose:
                self.site.listener.explain(
                    f"{key.query.name}: hit: {explain_miss.source(each, result)}"
                )
            metadata["commit_hash"] = each.commit
            if name != each.name:
                cache.write(cache.path(each.query.name, each.name), result)
            if each.changes:
                self._warn_if_incomplete(each)
            return result
        return None

    def _names(self, key: Key) -> Iterator[tuple[Key, str]]:
        """Where the result may be, the likeliest first."""
        subjects = [key]
        if self.about_tree and key.query.run and not self.options.comparable:
            found = Changes(self.site, key.query, self.tree).found_by_last_run
            if found is not None and found != key.changes:
                subjects.insert(0, replace(key, changes=found))
        for each in subjects:
            yield each, each.name
            if shared := each.shared_name:
                yield each, shared

    def _key(self, query: Query, parts: dict[str, Result]) -> Key:
        definition, digest = self.site.definition(query, parts)
        changes: list[Change] = []
        if query.run and self.about_tree:
            found = Changes(self.site, query, self.tree)
            changes = found.comparable if self.options.comparable else found.counted
        if not changes:  # it may still know of the tree through its parts
            changes = [_as_change(name, p) for name, p in parts.items() if "tree" in p.metadata]
        find_inputs = functools.partial(self.site.inputs_at, commit=self.commit)
        return Key(query, self.commit, digest, definition, find_inputs, changes)

    def _compute(self, key: Key, parts: dict[str, Result]) -> Result:
        site, query = self.site, key.query
        if site.listener.verbose:
            why = "--refresh was given" if self.options.refresh else explain_miss.why(site, key)
            site.listener.explain(f"{query.name}: miss: {why}")
        if self.options.cached_only:
            subject = "the working tree" if key.changes else f"commit {key.commit[:7]}"
            raise NotCached(f"no cached result of '{query.name}' for {subject}")
        command.check(site, query)
        in_place = self._runs_in_place(query)
        with turns.take(site, key, self.options.stop) as waited:
            if waited and in_place:  # the other run may have left files
                self._see(status.scan(site.repository))
                key, in_place = self._key(query, parts), self._runs_in_place(query)
            if self.options.refresh:
                invalidation.drop_for_refresh(site, key, [name for _, name in self._names(key)])
            elif result := self.lookup(key):
                return result
            with site.listener.busy(f"running {query.name}"):
                run = self._run(key, parts, in_place)
            for name, part in parts.items():
                run.doubts.update(self._doubts.get(name, {}))
                run.ran = IN_PLACE if part.metadata["ran"] == IN_PLACE else run.ran
            if site.definition(query, parts)[1] != key.definition:
                site.listener.warn(f"the result is not cached: a tool of '{query.name}' changed")
                run.doubts.setdefault("dirty", True)
            return self._keep(key, run)

    def _run(self, key: Key, parts: dict[str, Result], in_place: bool) -> execute.Run:
        site, query, stop = self.site, key.query, self.options.stop
        given = {name: jsonio.Verbatim(part.json) for name, part in parts.items()}
        stdin = jsonio.dumps(given) + b"\n" if parts else b""
        if not query.run:
            run = execute.Run(command.shape(query, stdin[:-1]), WORKTREE)
        elif in_place:
            run, after = execute.in_place(site, key, Changes(site, query, self.tree), stdin, stop)
            self._see(after.tree)
        else:
            uncommitted = Changes(site, query, self.tree) if key.own_changes else None
            run = execute.in_worktree(site, key, self.worktrees, uncommitted, stdin, stop)
        command.validate(site, query, run.data)
        return run

    def _see(self, tree: TreeState) -> None:
        self.tree = tree
        if self.about_tree:
            self.commit = tree.commit

    def _runs_in_place(self, query: Query) -> bool:
        repository = self.site.repository
        if self.options.comparable or repository.root is None or not query.run:
            return False
        if self.about_tree:
            return True
        try:
            if not self.options.refuse_dirty and repository.resolve("HEAD") != self.commit:
                return False
            tree = self.tree
        except RepositoryError:  # HEAD is a branch that has no commit yet
            return False
        at_head = tree.commit == self.commit and not tree.unknown
        if at_head and not Changes(self.site, query, tree).counted:
            return True
        if self.options.refuse_dirty and (edited := tree.paths(Kind.STAGED, Kind.EDITED)):
            raise GraftError(
                f"the working tree has uncommitted changes: {text.brief_list(edited)}",
                "Please commit or stash them first, or pass --allow-dirty.",
            )
        return False

    def _warn_if_incomplete(self, key: Key) -> None:
        for kind, problem in (
            (Kind.MISSING, "the working tree is incomplete"),
            (Kind.UNVERIFIED, "files behind a git filter were touched and may differ"),
        ):
            if changes := [each for each in key.own_changes if each.kind is kind]:
                paths = text.brief_list([change.path for change in changes], 3)
                why = f" ({changes[0].state})" if kind is Kind.MISSING else ""
                self.site.listener.warn(
                    f"{problem}, so this result is not filed under the commit: {paths}{why}"
                )

    def _keep(self, key: Key, run: execute.Run) -> Result:
        query, cache, result = key.query, self.site.cache, run.result(key)
        self._warn_if_incomplete(key)
        if run.doubts:
            self._doubts[query.name] = run.doubts
        elif query.ttl != 0:
            names = filter(None, (key.shared_name, key.name))
            if all(cache.write(cache.path(query.name, name), result) for name in names):
                explain_miss.remember(self.site, key, result)
        return result


def _as_change(name: str, part: Result) -> Change:
    metadata = part.metadata
    clean = Kind.MISSING if metadata.get("incomplete") else Kind.UNVERIFIED
    return Change(name, Kind.EDITED if metadata["dirty"] else clean, metadata["tree"])
