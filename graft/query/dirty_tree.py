"""Which differences between the working tree and HEAD count for one query."""

import functools
import os
import stat
from collections.abc import Iterator

from graft import config
from graft.config import Query
from graft.fastpath import Signature, signature
from graft.fastpath.witness import settled
from graft.git import status
from graft.git.status import Change, Kind, TreeState
from graft.query.byproducts import ByProducts
from graft.query.inputs import Inputs
from graft.query.project import Site
from graft.system import text


class Changes:
    def __init__(self, site: Site, query: Query, tree: TreeState) -> None:
        self._site, self._query, self.tree = site, query, tree
        inputs = site.inputs(query)
        self.signatures = tree.signatures
        self._all = [change for change in tree.changes if not self._is_definition(change)]
        self._only_in_place: set[Change] = set()
        if inputs and inputs.named:
            named = dict(self._ignored_but_named(inputs))
            # Such as src/__pycache__ for `src/`: the other side of a comparison has none.
            self._only_in_place = {each for each in named if not inputs.names_itself(each.path)}
            self._all = sorted([*self._all, *named])
            self.signatures = tree.signatures | {each.path: known for each, known in named.items()}
        # Inputs that match nothing are a mistake, so then everything counts.
        self._inputs = inputs if site.inputs_at(query, tree.commit) else None
        self.relevant = [change for change in self._all if self.concerns(change.path)]

    @functools.cached_property
    def _links(self) -> dict[str, str]:
        """Those on the way to the inputs. Only a change outside the inputs makes them matter."""
        if self._inputs is None:
            return {}
        return self._inputs.selection.at(self._site.repository, self.tree.commit).links

    @functools.cached_property
    def by_products(self) -> ByProducts:
        return ByProducts(self._site, self._query.name)

    @property
    def counted(self) -> list[Change]:
        return [change for change in self.relevant if change not in self.by_products]

    @property
    def comparable(self) -> list[Change]:
        """Those that count, as a worktree has them: there, a conflict is resolved."""
        return [
            change._replace(state=change.state.removesuffix(" conflicted"))
            for change in self.counted
            if self._can_be_laid_over(change)
        ]

    @property
    def to_lay_over(self) -> list[Change]:
        """What makes a checkout of HEAD into this tree."""
        return [c for c in self._all if self._can_be_laid_over(c) and c not in self.by_products]

    def _can_be_laid_over(self, change: Change) -> bool:
        return change.kind is not Kind.MISSING and change not in self._only_in_place

    @property
    def found_by_last_run(self) -> list[Change] | None:
        """If the tree is exactly as the last run left it, what counted for that run."""
        return (
            self.by_products.found_by_last_run(self.tree, self.relevant) if self.relevant else None
        )

    def concerns(self, path: str) -> bool:
        inputs = self._inputs
        if inputs is None or inputs.matches(path) or path in self._links:
            return True
        return path in self.tree.submodules and inputs.may_match_below(path)

    def moved_since(self, before: "Changes") -> str | None:
        """What changed under a run, even if it has changed back."""
        if before.tree.commit != self.tree.commit:
            return "HEAD changed"
        untracked = {c.path for c in [*before._all, *self._all] if c.kind is Kind.UNTRACKED}
        different = set(before.relevant) ^ set(self.relevant)
        moved = {change.path for change in different if change.kind is not Kind.UNTRACKED}
        tracked = self._touched_since(before) - untracked - self._definitions(before)
        moved.update(filter(self.concerns, tracked))
        return f"{text.brief_list(sorted(moved))} changed" if moved else None

    def written_since(self, before: "Changes") -> list[Change]:
        touched = self._touched_since(before)
        return [c for c in self._all if c.kind is Kind.UNTRACKED and c.path in touched]

    def _touched_since(self, before: "Changes") -> set[str]:
        return {path for path, _ in before.signatures.items() ^ self.signatures.items()}

    def _definitions(self, before: "Changes") -> set[str]:
        return {
            c.path for c in [*before.tree.changes, *self.tree.changes] if self._is_definition(c)
        }

    def _is_definition(self, change: Change) -> bool:
        return change.kind is Kind.UNTRACKED and (
            os.path.basename(change.path) == config.FILE_NAME
            or f"{self._site.repository.root}/{change.path}" == self._site.config.path
        )

    def _ignored_but_named(self, inputs: Inputs) -> Iterator[tuple[Change, Signature]]:
        root, witness = self._site.repository.root or "", self._site.witness
        ignored = [path for path in self.tree.ignored if inputs.names_outright(path)]
        folders = tuple(path for path in self.tree.ignored if path.endswith("/"))
        pending = {path.rstrip("/") for path in ignored}
        pending.update(path for path in inputs.named if path.startswith(folders))
        while pending:
            path = pending.pop()
            witness.file(full := f"{root}/{path}")
            found, _ = settled(os.stat, full)
            if found and stat.S_ISDIR(found.st_mode) and not os.path.islink(full):
                pending.update(f"{path}/{name}" for name in os.listdir(full))
            elif found and inputs.matches(path):
                yield Change(path, Kind.UNTRACKED, status.describe(full, found)), signature(found)
