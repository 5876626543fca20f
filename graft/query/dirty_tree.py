"""Pick the uncommitted changes that count for one query. They become part of its `Key`."""

import functools
import os
import stat
from collections.abc import Iterator
from dataclasses import replace

from graft import config
from graft.cache.keys import Fingerprint
from graft.config import Query
from graft.fastpath import Signature, dependencies, signature
from graft.git.changes import Change, Kind, Staged, state_of
from graft.git.scan import Scan
from graft.query.byproducts import ByProducts
from graft.query.inputs import Inputs
from graft.query.project import Project
from graft.system import text


class RelevantChanges:
    """A scan of the working tree, as one query sees it."""

    def __init__(self, project: Project, query: Query, scan: Scan) -> None:
        self._project, self._query, self.scan = project, query, scan
        self.signatures = scan.signatures
        self._all = [change for change in scan.changes if not self._is_config_file(change)]
        self._in_place_only: set[Change] = set()
        inputs = project.definitions.inputs(query)
        if inputs and inputs.literal_paths:
            named = dict(self._ignored_inputs(inputs))
            # Such as src/__pycache__ for the input `src/`. The other side of a diff has none.
            self._in_place_only = {each for each in named if not inputs.names_itself(each.path)}
            self._all += named
            self.signatures = scan.signatures | {each.path: known for each, known in named.items()}
        # Inputs that match nothing are a mistake, so then every file counts.
        self._inputs = inputs if project.definitions.hash_inputs(query, scan.commit) else None
        self.relevant = [change for change in self._all if self._concerns(change.path)]

    @functools.cached_property
    def by_products(self) -> ByProducts:
        return ByProducts(self._project.cache, self._query.name, self._project.repository.root)

    @property
    def counted(self) -> list[Change]:
        """The changes in the key of a run in place."""
        return [change for change in self.relevant if change not in self.by_products]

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
        return [c for c in self._all if self._can_be_copied(c) and c not in self.by_products]

    @property
    def before_last_run(self) -> list[Fingerprint] | None:
        """If the tree is as the query's last run left it, the differences in that run's key."""
        if not self.relevant:
            return None
        return self.by_products.before_last_run(self.scan.commit, self.relevant)

    def moved_since(self, before: "RelevantChanges") -> str | None:
        """Describe what changed during a run, even if it changed back. Untracked files may."""
        if before.scan.commit != self.scan.commit:
            return "HEAD changed"
        both = [*before.scan.changes, *before._all, *self.scan.changes, *self._all]
        untracked = {change.path for change in both if change.kind is Kind.UNTRACKED}
        different = set(before.relevant) ^ set(self.relevant)
        moved = {change.path for change in different if change.kind is not Kind.UNTRACKED}
        moved.update(filter(self._concerns, self._touched_since(before) - untracked))
        return f"{text.brief_list(sorted(moved))} changed" if moved else None

    def written_since(self, before: "RelevantChanges") -> list[Change]:
        """Return the untracked files that appeared or were written during a run."""
        touched = self._touched_since(before)
        return [c for c in self._all if c.kind is Kind.UNTRACKED and c.path in touched]

    def _touched_since(self, before: "RelevantChanges") -> set[str]:
        if before.signatures == self.signatures:  # usual, and much quicker to find out
            return set()
        return {path for path, _ in before.signatures.items() ^ self.signatures.items()}

    def _concerns(self, path: str) -> bool:
        inputs = self._inputs
        if inputs is None or inputs.matches(path) or path in self._links_to_inputs:
            return True
        return path in self.scan.submodules and inputs.may_match_below(path)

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

    def _ignored_inputs(self, inputs: Inputs) -> Iterator[tuple[Change, Signature]]:
        """Yield the ignored files that `inputs` names without a wildcard, which count too."""
        ignored = self.scan.ignored
        directories = tuple(path for path in ignored if path.endswith("/"))
        pending = {path.rstrip("/") for path in ignored if inputs.names_literally(path)}
        pending.update(path for path in inputs.literal_paths if path.startswith(directories))
        while pending:
            path = pending.pop()
            found = dependencies.stat(full := f"{self._project.repository.root}/{path}")
            if found and stat.S_ISDIR(found.st_mode) and not os.path.islink(full):
                pending.update(f"{path}/{name}" for name in os.listdir(full))
            elif found and inputs.matches(path):
                yield Change(path, Kind.UNTRACKED, state_of(full, found)), signature(found)
