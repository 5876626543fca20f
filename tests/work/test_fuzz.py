"""Work state on generated files. FUZZ_EXAMPLES=5000 makes a long, random run."""

import json
import re
import shutil
from pathlib import Path

from hypothesis import assume, given
from hypothesis import strategies as st

from graft.system import times
from graft.work import store
from graft.work.location import Location
from graft.work.tasks import checklist
from graft.work.tasks.board import open_board
from graft.work.workflows import actions
from graft.work.workflows.workflow import get, load_all
from tests.bad_input.test_fuzz import ANY, fuzz, record, soup, words

LINE = soup(
    *("- [ ] ", "- [x] ", "1. []", "1.1", "1.2", "T1", "**", " (depends on ", "Depends on: "),
    *" \t()-,é#\ufeff\x0c\u2028",
    size=6,
)


@fuzz
@given(st.lists(LINE, max_size=6), words("\n", "\r\n", "\r"), words("utf-8-sig", "utf-16"))
def test_a_checklist_reads_alike_however_saved_and_ticks_one_box(lines, newline, encoding):
    def seen(items):
        return [(each.label, each.done, each.description, each.needs) for each in items.values()]

    assume(not any(re.search(r"\[\][(\[]", line) for line in lines))  # a tick would make a link
    lines = ["# Tasks", *lines, "- [ ] 9 Last"]
    Path("tasks.md").write_bytes(newline.join(lines).encode(encoding))
    source = checklist.read("tasks.md")
    assert seen(source.items) == seen(checklist.parse("\n".join(lines)))
    for label, item in source.items.items():
        assert set(source.dependencies(item)[0]) <= set(source.items)
        expected = {key: each.done for key, each in source.items.items()} | {label: not item.done}
        source = checklist.tick(source, label, not item.done)
        found = checklist.read("tasks.md").items
        assert {key: each.done for key, each in found.items()} == expected


def state_with(tmp_path, files):
    directory = tmp_path / "state"
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    for name, content in files.items():
        (directory / name).write_text(json.dumps(content))
    return store.transaction(Location(str(directory), str(tmp_path), str(tmp_path), None))


@fuzz
@given(
    record(
        [
            "status",
            "phase_status",
            "current_phase",
            "total_phases",
            "started_at",
            "last_update",
            "next_steps",
            "context",
            "agents",
            "phases_completed",
            "files_modified",
            "start_commit",
            "description",
        ],
        words("done", "2", 3, "0001-01-01T00:00+23:00", "9999-12-31T23:59-23:00"),
    )
)
def test_a_workflow_file(tmp_path, fields):
    with state_with(tmp_path, {"w.json": {"workflow": "w", "own": 1, **fields}}) as state:
        workflow = get(state, "w")
        assert times.moment(workflow.view().last_update) is not None
        actions.update(state, workflow, context={"k": 1}, agents=[("a", "done")])
        actions.finish(state, workflow, None, failed=False)
        actions.archive(state, workflow)
        (archived,) = load_all(state, archived=True)
    assert (archived.status, archived.record.own) == ("completed", 1)


IDS = words("a", "b", "c/1", "c/2", "c/3")
TASK = record(["status", "depends_on", "blocks", "declared", "output"], st.lists(IDS, max_size=3))


@fuzz
@given(
    st.dictionaries(IDS, TASK | ANY),
    st.dictionaries(IDS, TASK) | ANY,
    record(["task_id", "status", "context"], IDS),
)
def test_a_graph_file_gives_an_order_that_honours_its_edges(tmp_path, tasks, retired, current):
    (change := tmp_path / "openspec/changes/c").mkdir(parents=True, exist_ok=True)
    (change / "tasks.md").write_text("- [ ] 1 One\n- [ ] 2 Two (depends on 1)\n")
    graph_file = {"tasks": tasks, "retired": retired}
    files = {"dependency-graph.json": graph_file, "current-task.json": current}
    with state_with(tmp_path, files) as state:
        graph = open_board(state).graph
    assert sorted(graph.file.execution_order) == sorted(graph.tasks)
    for at, id in enumerate(graph.file.execution_order):
        assert set(graph.needs[id]) <= set(graph.file.execution_order[:at])
        assert graph.view(id).id == id
