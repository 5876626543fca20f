"""Pick the uncommitted changes that count for one query. They become part of its `Key`."""

import functools
import os
from dataclasses import replace

from graft import config
from graft.cache.inputs import Inputs
from graft.config import Query
from graft.git.status.changes import Change, ChangeKind, Staged
from graft.git.status.scan import Scan
from graft.query.in_place import hidden_inputs
from graft.query.in_place.byproducts import WrittenFiles
from graft.query.project import Project


class RelevantChanges:
    """A scan of the working tree, as one query sees it."""

    def __init__(self, project: Project, query: Query, scan: Scan, definition: str) -> None:
        self._project, self._query, self.scan, self._definition = project, query, scan, definition
        self.signatures = scan.signatures
        self.config_files = {each.path for each in scan.changes if self._is_config_file(each)}
        self._all = [each for each in scan.changes if not self._is_config_file(each)]
        self._in_place_only: set[Change] = set()
        self._inputs = project.definitions.inputs(query)
        self.inputs_digest: str | None = None  # of HEAD's inputs, unless the whole tree counts
        if self._inputs:
            self._apply_inputs(self._inputs)
        self.relevant = [change for change in self._all if self.concerns(change.path)]

    def _apply_inputs(self, inputs: Inputs) -> None:
        """Add the inputs that the scan did not see, and stop using inputs that are in doubt."""
        project, query, scan = self._project, self._query, self.scan
        root = project.repository.root or ""
        _, self._links_to_inputs, _, committed = inputs.hasher.hash(project.repository, scan.commit)
        if links := hidden_inputs.doubtful_links(inputs, scan, root, committed):
            project.reporter.warn(
                f"{query.lines['inputs']}: an uncommitted change may reach the inputs of "
                f"'{query.name}' through the link {links[0]}, so every file counts"
            )
        if hidden := dict(hidden_inputs.unscanned(inputs, scan, root, [*links, *committed])):
            self._all += hidden
            self.signatures = scan.signatures | {each.path: known for each, known in hidden.items()}
        # Worktrees get no file such as src/__pycache__ for the input `src/`, since the commit
        # that they are compared with has none.
        self._in_place_only = {
            each
            for each in hidden
            if not inputs.names_exact_path(each.path)
            or hidden_inputs.is_behind_scanned_link(each.path, scan)
        }
        uncommitted = any(inputs.matches(change.path) for change in self.overlay)
        digest = project.definitions.hash_inputs(query, scan.commit, uncommitted)
        if digest and not links:
            self.inputs_digest = digest
        else:
            self._inputs = None

    def rescanned(self) -> "RelevantChanges":
        scan = self._project.scanner.scan(self._project.repository)
        return RelevantChanges(self._project, self._query, scan, self._definition)

    @functools.cached_property
    def written_files(self) -> WrittenFiles:
        return WrittenFiles(self._project.cache, self._query.name, self._project.repository.root)

    @property
    def counted(self) -> list[Change]:
        """The changes in the key of a run in place."""
        return [change for change in self.relevant if not self._is_by_product(change)]

    @property
    def counted_in_worktree(self) -> list[Change]:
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

    def concerns(self, path: str) -> bool:
        inputs = self._inputs
        if inputs is None or inputs.matches(path) or path in self._links_to_inputs:
            return True
        return path in self.scan.submodules and inputs.may_match_below(path)

    def concerns_directory(self, path: str) -> bool:
        return self._inputs is None or path == "." or self._inputs.may_match_below(path)

    def _is_by_product(self, change: Change) -> bool:
        untracked = change.kind is ChangeKind.UNTRACKED
        return untracked and self.written_files.is_by_product(change, self._definition)

    def _can_be_copied(self, change: Change) -> bool:
        return change.kind is not ChangeKind.MISSING and change not in self._in_place_only

    def _is_config_file(self, change: Change) -> bool:
        """Return whether a change is an untracked graft.yaml, which users need not commit."""
        return change.kind is ChangeKind.UNTRACKED and (
            os.path.basename(change.path) == config.FILE_NAME
            or f"{self._project.repository.root}/{change.path}" == self._project.config.path
        )
