"""Tell graft's current-task.json from one that another tool keeps under the same name."""

from graft.work.tasks.graph import CURRENT, CurrentTask, Graph


def keep_current_task(graph: Graph) -> None:
    """Have current-task.json copied before a claim replaces it, if it is another tool's."""
    store, id = graph.store, graph.current.task_id
    if isinstance(id, str) and (id in graph.tasks or id in graph.retired):
        return
    if not isinstance(written := store.read(CURRENT.name), dict):
        return
    # graft writes every field, even when idle.
    is_partial = not written.keys() >= vars(CurrentTask.empty()).keys()
    if id is not None or (is_partial and any(written.values())):
        store.keep_before_replacing(CURRENT)
