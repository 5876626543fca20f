"""Put two results of one query side by side, with the patch that led from one to the other."""

import functools
from typing import Any

from graft.config import Query
from graft.git.changes import Unhashed
from graft.git.patch import Patch
from graft.parsers import kinds
from graft.parsers.kinds import Finding
from graft.query import report_paths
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
        findings = kinds.findings_in(data)
        written = (each.path for each in findings if each.path)
        paths = report_paths.from_root(self._project, self._query, subject, written)
        if not paths:
            return findings
        return [each._replace(path=paths[each.path]) if each.path else each for each in findings]

    def covered_files(self, subject: Subject, data: dict[str, Any]) -> dict[str, Any]:
        """Return the files of one side's coverage, by their paths from the root."""
        paths = report_paths.from_root(self._project, self._query, subject, data["files"])
        return {paths.get(path, path): file for path, file in data["files"].items()}

    def _commit(self, subject: Subject) -> str:
        if scan := subject.scan:
            edits = scan.own_edits()
            too_large = {each.path for each in edits if type(each.state) is Unhashed}
            paths = {each.path for each in edits} - too_large
            return self._project.drafts.of_working_tree(scan, paths)
        return subject.staged or subject.commit
