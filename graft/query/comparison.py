"""Put two results of one query side by side, with the patch that led from one to the other."""

import functools
from typing import Any

from graft.config import Query
from graft.git.patch import Patch
from graft.git.status.changes import Unhashed
from graft.query import result_paths
from graft.query.project import Project
from graft.query.subject import Subject


class Comparison:
    """With `resolved`, the paths in both results are from the root already."""

    def __init__(
        self, project: Project, query: Query, old: Subject, new: Subject, *, resolved: bool = False
    ) -> None:
        self._resolved = resolved
        self._project, self._query, self.old, self.new = project, query, old, new

    @functools.cached_property
    def patch(self) -> Patch:
        return Patch(self._project.repository, self._commit(self.old), self._commit(self.new))

    def resolve_paths(self, old: Any, new: Any) -> None:
        """Rewrite in place the paths in both sides' data as paths from the root."""
        for subject, data in () if self._resolved else ((self.old, old), (self.new, new)):
            result_paths.resolve(self._project, self._query, subject, data)

    def _commit(self, subject: Subject) -> str:
        if scan := subject.scan:
            edits = scan.own_edits()
            too_large = {each.path for each in edits if type(each.state) is Unhashed}
            paths = {each.path for each in edits} - too_large
            return self._project.drafts.of_working_tree(scan, paths)
        return subject.staged or subject.commit
