"""The order that a plan's layout implies: section after section, and sub-steps before a parent.

It is worked out for one command and never stored. A `Gate` stands for many tasks, which keeps the
number of edges linear. An implied edge gives way wherever it would close a cycle.
"""

from bisect import bisect
from collections.abc import Iterable
from itertools import groupby

from graft.work.tasks import outline
from graft.work.tasks.graph import Graph


class Gate:
    """A point in the plan that is reached once all that it needs is completed."""


Node = str | Gate
Edges = dict[Node, list[Node]]  # a node -> those that it waits for


def apply(graph: Graph) -> None:
    """Make the graph's readiness and waves follow the implied order."""
    edges = _Layout(graph).edges()
    met: dict[Node, bool] = {}
    wave: dict[Node, int] = {}
    for node in _needs_first(edges, edges):
        free = all(met[each] for each in edges[node])
        wave[node] = max((wave[each] for each in edges[node]), default=0)
        if isinstance(node, Gate):
            met[node] = free
            continue
        met[node] = graph.tasks[node].status == "completed"
        wave[node] += 1
        if not free:
            graph.held_back.add(node)
    by_wave = groupby(sorted(graph.tasks, key=wave.__getitem__), wave.__getitem__)
    graph.waves = [list(ids) for _, ids in by_wave]
    declared = {id: len(needs) for id, needs in graph.needs.items()}  # they come first
    for node, needs in edges.items():
        graph.implied[node] = needs if isinstance(node, Gate) else needs[declared[node] :]


class _Layout:
    """The edges that all tasks.md files imply."""

    def __init__(self, graph: Graph) -> None:
        self.needs = graph.needs
        self.firm: Edges = {}  # declared edges and those of gates, in the order of the work
        self.substeps: Edges = {}
        self.gates: Edges = {}  # a task -> the gates before it
        self.sections: dict[Node, list[Gate]] = {}  # a section's gate -> all those of its file
        for change, checklist in graph.plans.checklists.items():
            for prefix, file in checklist.files.items():
                self._add_file(f"{change}/{prefix}", outline.read(file))
        self.firm |= {id: [*needs] for id, needs in self.needs.items() if id not in self.firm}

    def _add_file(self, prefix: str, entries: dict[str, outline.Entry]) -> None:
        gates: list[Gate] = []
        before: list[Node] = []
        for _, group in groupby(entries, lambda label: entries[label].section):
            labels = list(group)
            ids = [prefix + label for label in labels]
            if before:
                gates.append(gate := Gate())
                self.firm[gate], self.sections[gate] = before, gates
            self.gates |= {id: [*gates[-1:]] for id in ids}
            parents = {prefix + each: prefix + p for each in labels if (p := entries[each].parent)}
            self._add_section(ids, parents)
            before = [*gates[-1:], *ids]

    def _add_section(self, ids: list[str], parents: dict[str, str]) -> None:
        for id, parent in parents.items():
            self.substeps.setdefault(parent, []).append(id)
        starts: dict[str | None, Gate] = {}  # a parent -> what its sub-steps wait for
        for id in ids:
            inherited: list[Node] = [gate] if (gate := starts.get(parents.get(id))) else []
            self.gates[id] += inherited
            if id not in self.substeps:
                self.firm[id] = [*self.needs[id]]
            elif inherited := inherited + [n for n in self.needs[id] if not _below(n, id, parents)]:
                starts[id] = Gate()
                self.firm[starts[id]] = inherited
        self.firm |= {id: [*self.needs[id]] for id in reversed(ids) if id in self.substeps}

    def edges(self) -> Edges:
        return self._with(self._with(self.firm, self.substeps), self.gates)

    def _with(self, firm: Edges, implied: Edges) -> Edges:
        """Add edges to an acyclic graph. Within a cycle, keep those that agree with its order."""
        cycle = _components({node: firm[node] + implied.get(node, []) for node in firm})
        rank = {node: at for at, node in enumerate(_needs_first(firm, firm))}
        edges = {node: [*needs] for node, needs in firm.items()}
        for node, needs in implied.items():
            for need in needs:
                if cycle[need] != cycle[node] or rank[need] < rank[node]:
                    edges[node].append(need)
                elif gates := self.sections.get(need):
                    # An earlier section needs this task, so it waits only for those before that.
                    reached = bisect(gates, rank[node], key=rank.__getitem__)
                    edges[node] += gates[reached - 1 : reached]
        return edges


def _below(id: str, ancestor: str, parents: dict[str, str]) -> bool:
    while id in parents and id != ancestor:
        id = parents[id]
    return id == ancestor


def _needs_first(edges: Edges, starts: Iterable[Node], seen: set[Node] | None = None) -> list[Node]:
    """Return the nodes that `starts` lead to, in depth-first postorder, and add them to `seen`."""
    seen = set() if seen is None else seen
    order: list[Node] = []
    path: list[Node] = []
    pending = [iter(starts)]
    while pending:
        if (node := next(pending[-1], None)) is None:
            pending.pop()
            order += [path.pop()] if path else []
        elif node not in seen:
            seen.add(node)
            path.append(node)
            pending.append(iter(edges[node]))
    return order


def _components(edges: Edges) -> dict[Node, Node]:
    """Map each node to one member of its strongly connected component (Kosaraju's algorithm)."""
    reverse: Edges = {node: [] for node in edges}
    for node, needs in edges.items():
        for need in needs:
            reverse[need].append(node)
    seen: set[Node] = set()
    roots = reversed(_needs_first(edges, edges))
    return {node: root for root in roots for node in _needs_first(reverse, [root], seen)}
