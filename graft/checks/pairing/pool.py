"""The findings of both sides that are not yet paired."""

from collections.abc import Callable, Hashable, Sequence

from graft.checks.pairing.edits import Edits
from graft.checks.pairing.line_map import LineMap
from graft.checks.pairing.messages import Messages
from graft.checks.pairing.renames import Renames
from graft.checks.pairing.side import SideText
from graft.git.patch import Patch
from graft.parsers.kinds import Finding

# A key is made from a finding and the index of its line, which is None unless its file changed.
FindingKey = Callable[[Finding, int | None], Hashable | None]
LineKey = Callable[[int], Hashable | None]


class Pool:
    """`old` and `new` map the position of each unpaired finding to the index of its line."""

    def __init__(self, old: Sequence[Finding], new: Sequence[Finding], patch: Patch) -> None:
        self.patch = patch
        self.lines = LineMap(patch, _paths(old), _paths(new))
        self.edits = Edits(self.lines)
        self.messages = Messages(patch.origins)
        self.renames = Renames(patch)
        self.old_findings, self.new_findings = old, new
        self.old, self.new = _locate(old, self.lines.old), _locate(new, self.lines.new)

    def pair(
        self, old_key: FindingKey, new_key: FindingKey, detail: Callable[[Finding], Hashable]
    ) -> dict[int | None, int | None]:
        """Pair, in order, the findings that agree in rule, key and detail. None is no key.

        Returns the old line of each new line on which a finding was paired.
        """
        came_from = {}
        # A list for each key would double the memory, so twins are chained instead.
        first: dict[Hashable, int | None] = {}
        next_twin: list[int | None] = [None] * len(self.old_findings)
        for position, at in reversed(self.old.items()):
            finding = self.old_findings[position]
            if (key := old_key(finding, at)) is not None:
                key = finding.rule, key, detail(finding)
                next_twin[position], first[key] = first.get(key), position
        for position in list(self.new) if first else []:
            finding = self.new_findings[position]
            key = finding.rule, new_key(finding, self.new[position]), detail(finding)
            if (twin := first.get(key)) is not None:
                first[key] = next_twin[twin]
                came_from[self.new.pop(position)] = self.old.pop(twin)
        return came_from

    def pair_lines(self, old_key: LineKey, new_key: LineKey) -> None:
        """Pair the findings in changed files that agree in rule, gist and the key of their line."""
        self.pair(
            lambda _, at: None if at is None else old_key(at),
            lambda _, at: None if at is None else new_key(at),
            self.gist,
        )

    def gist(self, finding: Finding) -> str:
        return self.messages.gist(finding.message)

    def new_path(self, old: Finding) -> str | None:
        return old.path and self.lines.renamed.get(old.path, old.path)


def _paths(findings: Sequence[Finding]) -> set[str]:
    return {each.path for each in findings if each.path}


def _locate(findings: Sequence[Finding], side: SideText) -> dict[int, int | None]:
    return dict(enumerate(side.index(each.path, each.line or None) for each in findings))
