"""A record is a view of a JSON object, and leaves the rest of it as it was."""

from graft.work.records import to_json
from graft.work.tasks.graph import CurrentTask, Task


def test_changes_keep_unknown_fields_their_order_and_odd_values():
    stored = {"mine": 1, "status": [None], "__class__": 2, "of": 3, "reason": "x"}
    task = Task.of(stored)
    assert (task.status, task.output, "output" in task) == ([None], None, False)
    task.output, task.status = 7, "pending"
    del task.reason, task.held
    expected = {"mine": 1, "status": "pending", "__class__": 2, "of": 3, "output": 7}
    assert list(stored.items()) == list(expected.items())
    assert to_json([task]) == [expected]


def test_empty_records_share_no_container():
    CurrentTask.empty().context["a"] = 1
    assert CurrentTask.empty().context == {}
