"""Pick the uncommitted changes that count for one query. They become part of its `Key`."""

import functools
import os
import stat
from collections.abc import Iterator
from dataclasses import replace

from graft import config
from graft.config import Query
from graft.fastpath import Signature, dependencies, signature
from graft.git.changes import Change, Kind, Staged, state_of
from graft.git.scan import Scan
from graft.query.byproducts import WrittenFiles
from graft.query.inputs import Inputs
from graft.query.project import Project
from graft.system import files


class RelevantChanges:
    """A scan of the working tree, as one query sees it."""

    def __init__(self, project: Project, query: Query, scan: Scan, definition: str) -> None:
        self._project, self._query, self.scan, self._definition = project, query, scan, definition
        self.signatures = scan.signatures
        self.config_files = {each.path for each in scan.changes if self._is_config_file(each)}
        self._all = [each for each in scan.changes if not self._is_config_file(each)]
        self._in_place_only: set[Change] = set()
        self._inputs = inputs = project.definitions.inputs(query)
        if inputs:
            new_links = self._new_links(inputs)
            if not project.definitions.hash_inputs(query, scan.commit) or new_links:
                self._inputs = None
            unscanned = dict(self._unscanned_inputs(inputs, new_links))
            self._all += unscanned
            # Such as src/__pycache__ for the input `src/`. The other side of a diff has none.
            self._in_place_only = {
                each
                for each in unscanned
                if not inputs.names_itself(each.path) or self._is_behind_scanned_link(each.path)
            }
            if unscanned:
                self.signatures = scan.signatures | {
                    c.path: known for c, known in unscanned.items()
                }
        self.relevant = [change for change in self._all if self.concerns(change.path)]

    def rescanned(self) -> "RelevantChanges":
        scan = self._project.scanner.scan(self._project.repository)
        return RelevantChanges(self._project, self._query, scan, self._definition)

    @functools.cached_property
    def written_files(self) -> WrittenFiles:
        return WrittenFiles(self._project.cache, self._query.name, self._project.repository.root)

    @property
    def uses_inputs(self) -> bool:
        """Whether the query's `inputs` narrow this tree, or the whole of it has to count."""
        return self._inputs is not None

    @property
    def counted(self) -> list[Change]:
        """The changes in the key of a run in place."""
        return [change for change in self.relevant if not self._is_by_product(change)]

    @property
    def isolated(self) -> list[Change]:
        """The changes in the key of a run in a worktree, where a conflict counts as resolved."""
        return [
            each._replace(state=replace(each.state, conflicted=False))
            if isinstance(each.state, Staged)
            else each
            for each in filter(self._can_be_copied, self.counted)
        ]

    @property
    def overlay(self) -> list[Change]:
        """The changes to apply to a clean checkout of HEAD, to get this tree."""
        return [c for c in self._all if self._can_be_copied(c) and not self._is_by_product(c)]

    def may_be_rewritten(self, change: Change) -> bool:
        """Return whether it is no surprise if a run writes this untracked file."""
        if change.kind is not Kind.UNTRACKED:
            return False
        written = self.written_files
        return written.is_leftover(change) or written.is_proven(change.path, self._definition)

    def concerns(self, path: str) -> bool:
        inputs = self._inputs
        if inputs is None or inputs.matches(path) or path in self._links_to_inputs:
            return True
        return path in self.scan.submodules and inputs.may_match_below(path)

    def concerns_directory(self, path: str) -> bool:
        return self._inputs is None or path == "." or self._inputs.may_match_below(path)

    def _is_by_product(self, change: Change) -> bool:
        if change.kind is not Kind.UNTRACKED:
            return False
        written = self.written_files
        return written.is_proven(change.path, self._definition) and written.is_leftover(change)

    def _new_links(self, inputs: Inputs) -> list[str]:
        """Return the uncommitted links among the inputs, which may lead to unlisted files."""
        root = self._project.repository.root or ""
        paths = sorted({change.path for change in self._all})
        links = [p for p in paths if os.path.islink(f"{root}/{p}") and inputs.reach(p, root)]
        if links:
            self._project.reporter.warn(
                f"{self._query.lines['inputs']}: the inputs of '{self._query.name}' lead through "
                f"the uncommitted link {links[0]}, so every file counts"
            )
        return links

    @functools.cached_property
    def _links_to_inputs(self) -> dict[str, str]:
        repository, inputs = self._project.repository, self._inputs
        return inputs.hasher.hash(repository, self.scan.commit).links if inputs else {}

    def _can_be_copied(self, change: Change) -> bool:
        return change.kind is not Kind.MISSING and change not in self._in_place_only

    def _is_config_file(self, change: Change) -> bool:
        """Return whether a change is an untracked graft.yaml, which users need not commit."""
        return change.kind is Kind.UNTRACKED and (
            os.path.basename(change.path) == config.FILE_NAME
            or f"{self._project.repository.root}/{change.path}" == self._project.config.path
        )

    def _is_behind_scanned_link(self, path: str) -> bool:
        return any(above in self.scan.signatures for above in files.upwards(path))

    def _unscanned_inputs(
        self, inputs: Inputs, new_links: list[str]
    ) -> Iterator[tuple[Change, Signature]]:
        """Yield the inputs that a scan does not see: ignored ones, and those behind links.

        A wildcard alone selects no ignored file. It has to be named, or reached through a link.
        """
        repository, scan = self._project.repository, self.scan
        root, visited = repository.root or "", set()
        links = [*new_links, *inputs.hasher.hash(repository, scan.commit).candidates]
        pending = {path.rstrip("/") for path in scan.ignored if inputs.names_literally(path)}
        pending.update(inputs.literal_paths, filter(inputs.matches, links))
        for path in filter(inputs.leads_through, [*links, *scan.ignored]):
            pending.update([path] if os.path.islink(f"{root}/{path}") else ())
        while pending:
            path = pending.pop()
            real = os.path.realpath(full := f"{root}/{path}")
            inside, linked = os.path.relpath(real, root), self._is_behind_scanned_link(path)
            if (inside in scan.signatures or inside in scan.directories) and (
                inside == path or linked
            ):
                continue
            found = dependencies.stat(full)
            if found and stat.S_ISDIR(found.st_mode):
                if real not in visited and inputs.may_match_below(path):  # links may form a loop
                    visited.add(real)
                    pending.update(f"{path}/{name}" for name in files.names_in(full))
            elif found and inputs.matches(path):
                name = (
                    f"{path}/." if path in scan.signatures else path
                )  # apart from the link itself
                yield Change(name, Kind.UNTRACKED, state_of(full, found)), signature(found)
