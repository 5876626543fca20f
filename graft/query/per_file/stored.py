"""Keep a per-file query's values and steps in its database, apart for each definition."""

from collections.abc import Collection, Iterable

from graft.cache import keys
from graft.cache.file_store import FileStore
from graft.config import Query
from graft.query.per_file import versions
from graft.query.per_file.versions import Step
from graft.query.per_file.worker import Pair
from graft.query.project import Project

# A value is reused whichever files are selected and whatever is made of their sum.
_NOT_IN_VALUES = {"name", "files", "needs", "attributes", "jq", "schema", "deterministic"}
_IN_STEPS = ("place", "files", "needs", "attributes", "counted")


class Stored:
    def __init__(self, project: Project, query: Query) -> None:
        self.store = FileStore(project.cache, query.name, project.reporter)
        components = project.definitions.resolve(query, {}).components
        shaping = {name: each for name, each in components.items() if name not in _NOT_IN_VALUES}
        self.value_space = keys.digest("values", shaping)
        self._step_space = keys.digest("steps", bool(query.each), [*map(components.get, _IN_STEPS)])

    def close(self) -> None:
        self.store.close()

    def values(self, wanted: Collection[str]) -> dict[str, bytes]:
        return self.store.get(self.value_space, wanted)

    def add_values(self, values: dict[str, bytes]) -> bool:
        return self.store.put(self.value_space, values)

    def drop_values(self, unwanted: Iterable[str]) -> bool:
        return self.store.delete(self.value_space, unwanted)

    def steps(self, pairs: Iterable[Pair]) -> dict[Pair, Step]:
        by_key = {old + new: (old, new) for old, new in pairs if old}
        found = self.store.get(self._step_space, by_key)
        return {by_key[key]: versions.decode(stored) for key, stored in found.items()}

    def add_steps(self, steps: dict[Pair, Step]) -> None:
        """Store steps. One from no commit is left out, since it is as large as the tree."""
        encoded = {old + new: versions.encode(step) for (old, new), step in steps.items() if old}
        self.store.put(self._step_space, encoded)
