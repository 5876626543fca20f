"""`--in-order`."""

import random
import re

import pytest

from tests.work.helpers import GRAPH, ask, plan, stored, tasks

pytestmark = pytest.mark.usefixtures("in_process")


def written(outline):
    """Spell out "# A|1.1|  1.1.1<2.1" as a tasks.md, where < is "depends on"."""
    lines = outline.replace("|", "\n")
    lines = re.sub(r"(?m)^([ \t]*)(x?)([\dT][\d.]*)", r"\1- [\2] \3 Step \3", lines)
    return re.sub(r"<(.*)", r" (depends on \1)", lines) + "\n"


def waves(repo):
    found = ask(repo, "task", "graph", "--in-order")["waves"]
    return " > ".join(" ".join(id.removeprefix("a/") for id in wave) for wave in found)


@pytest.mark.parametrize(
    ("outline", "expected"),
    [
        ("## A|1.1|1.2|## B|2.1|2.2", "1.1 1.2 > 2.1 2.2"),
        ("1|# A|## Notes|prose|### B|2|#### C|3|## D|4", "1 > 2 > 3 > 4"),
        ("A|=====|1||B|---|2||**C**|3||---||4", "1 > 2 > 3 4"),
        ("## A|1|```sh|# a comment|```|2|#123 is no heading|3", "1 2 3"),
        ("## A|1|```|## B|2", "1 > 2"),
        ("T1 [P]|T2|T3 [P]", "T1 T2 T3"),
        ("1|  2|\t3|  4|5", "3 4 5 > 2 > 1"),
        ("1|1.1|1.1.1|1.2|10|1.10", "1.1.1 1.2 10 1.10 > 1.1 > 1"),
        ("1|- a group|  2", "1 2"),
        ("1|  - a note|    2", "2 > 1"),
        ("1|2<1|  2.1|    2.1.1", "1 > 2.1.1 > 2.1 > 2"),
        ("1|2<1, 2.1|  2.1|  2.2", "1 > 2.1 2.2 > 2"),
        ("1|  1.1<1|  1.2", "1.2 > 1 > 1.1"),
        ("# A|1.1<3.1|1.2|# B|2.1|# C|3.1|3.2", "1.2 3.1 > 1.1 > 2.1 > 3.2"),
        ("# A|1.1|# B|2.1<3.1|# C|3.1|3.2", "1.1 > 3.1 > 2.1 > 3.2"),
        ("# A|1<2|# B|2|  2.1|3", "2.1 > 2 > 1 > 3"),
    ],
)
def test_the_layout_implies_the_order(repo, outline, expected):
    repo.write({plan("a"): written(outline)})
    assert waves(repo) == expected


def test_a_dependency_on_another_change_does_not_pull_its_task_forward(repo):
    repo.write({plan("a"): written("1<b/2"), plan("b"): written("# A|1|# B|2")})
    assert waves(repo) == "b/1 > b/2 > 1"


def test_the_order_is_only_asked_for_and_never_stored(repo):
    repo.write({plan("a"): written("# A|1|  1.1|# B|x2|# C|3")})
    assert list(tasks(repo, "--ready")) == ["a/1", "a/1.1", "a/3"]
    before = stored(repo, GRAPH)
    assert list(tasks(repo, "--ready", "--in-order")) == ["a/1.1"]
    assert list(tasks(repo, "--status", "waiting", "--in-order")) == ["a/1", "a/3"]
    diagram = repo.graft("task", "graph", "--in-order", "--format", "mermaid").stdout
    assert "t0 -.-> t1" in diagram and "g0 -.-> t2" in diagram
    assert stored(repo, GRAPH) == before
    assert ask(repo, "task", "next", "--claim", "--in-order")["id"] == "a/1.1"
    repo.graft("task", "next", "--in-order", status=3)
    assert stored(repo, GRAPH)["execution_order"] == before["execution_order"]


@pytest.mark.parametrize("seed", range(15))
def test_any_plan_can_be_finished_and_declared_dependencies_hold(repo, seed):
    rng = random.Random(seed)
    ids = [f"{change}/{number}" for change in "ab" for number in range(1, 8)]
    for change in "ab":
        lines = (
            "# H|" * (rng.random() < 0.3)
            + "  " * rng.randrange(3)
            + str(number)
            + f"<{rng.choice(ids)}" * (rng.random() < 0.5)
            for number in range(1, 8)
        )
        repo.write({plan(change): written("|".join(lines))})
    for _ in ids:
        id = rng.choice(list(tasks(repo, "--ready", "--in-order")))
        repo.graft("task", "start", id)  # refused if it waits for a declared dependency
        repo.graft("task", "done", id)
    assert {task["status"] for task in tasks(repo).values()} == {"completed"}
