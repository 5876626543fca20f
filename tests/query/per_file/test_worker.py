"""A worker's process gives what the worker itself does."""

import contextlib
import threading

from graft.query.per_file.versions import File
from graft.query.per_file.worker import WorkerProcess
from graft.query.per_file.workers import make_worker
from graft.query.project import open_project


def test_the_process_does_the_work(repo):
    repo.define({"lines": {"count": "lines", "files": "*.py"}})
    head = repo.commit({"a.py": "1\n2\n"})
    project = open_project(str(repo.path))
    query = project.config.query("lines")
    own = make_worker(project, project.repository, query, None)
    step = own.versions.step(None, head)
    with contextlib.closing(WorkerProcess(project.repository, query, "")) as process:
        process.wait_until_ready(threading.Event())
        assert process.call("steps", [(None, head)]) == {(None, head): step}
        file = File("a.py", step["a.py"], head)
        assert process.call("measure", [file]) == [(file, b"2")]
