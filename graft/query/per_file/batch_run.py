"""Start a query's `each` on files that lie ready in a directory, and return their values."""

import os
from collections.abc import Collection

from graft.query.command import reports, script
from graft.query.per_file import batch_output
from graft.query.per_file.batch_paths import BatchPaths, as_argument
from graft.query.per_file.batching import lossy


def run(
    launcher: script.Launcher, batch: Collection[str], present: Collection[str], scratch: str
) -> dict[str, bytes]:
    """Run the command once on the paths of `batch`. `present` are all files in the directory."""
    project, query = launcher.project, launcher.query
    checkouts = filter(None, (project.repository.root, project.definitions.checkout))
    paths = BatchPaths(present, launcher.root, project.prefix, checkouts)
    arguments = [as_argument(path, project.prefix) for path in sorted(batch)]
    with script.output_directory(scratch) as directory:
        done = launcher.run(query.each, directory, arguments)
        if query.parse == "json" and any(lossy(path) != path for path in batch):
            # A script that echoes such a name prints what is not UTF-8, and so not yet JSON.
            done.stdout[:] = os.fsdecode(bytes(done.stdout)).encode(errors="backslashreplace")
        with launcher.reading(done):
            data = reports.of_run(query, done, directory, paths)
            return batch_output.split(query, data, batch, paths)
