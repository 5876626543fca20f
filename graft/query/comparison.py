"""Put two results of one query side by side, with the patch that led from one to the other."""

import functools
from typing import Any

from graft.config import Query
from graft.git.patch import Patch
from graft.parsers import kinds
from graft.parsers.kinds import Finding
from graft.query.project import Project
from graft.query.subject import Subject


class Comparison:
    def __init__(self, project: Project, query: Query, old: Subject, new: Subject) -> None:
        self._project, self._query, self.old, self.new = project, query, old, new

    @functools.cached_property
    def patch(self) -> Patch:
        return Patch(self._project.repository, self._commit(self.old), self._commit(self.new))

    def findings(self, subject: Subject, data: dict[str, Any]) -> list[Finding]:
        """Return the findings of one side's result, in its order and with paths from the root."""
        return kinds.findings_in(data)

    def covered_files(self, subject: Subject, data: dict[str, Any]) -> dict[str, Any]:
        """Return the files of one side's coverage, by their paths from the root."""
        return dict(data["files"])

    def _commit(self, subject: Subject) -> str:
        if subject.scan:
            return self._project.drafts.of_working_tree(subject.scan)
        return subject.staged or subject.commit
