"""What the tests of queries share."""

import os
import subprocess
from pathlib import Path

from tests.support import COUNT, wait_until

READ = COUNT + "cat value.json"

# Part of a command: says that it has got this far, then waits for `release`.
PAUSE = ': > "$HOME/paused"; until [ -e "$HOME/released" ]; do sleep 0.02; done; '


def start_with(repo, query=READ, **others):
    """Commit the query `q` and a value.json that holds 1, and return the commit's id."""
    repo.define({"q": query, **others})
    return repo.commit({"value.json": "1"})


def two_commits(repo, query=READ, **others):
    """The ids of a commit whose value.json holds 1, and of HEAD, where it holds 2."""
    return start_with(repo, query, **others), repo.commit({"value.json": "2"})


def wait_for_pause():
    wait_until((Path.home() / "paused").exists)


def release():
    (Path.home() / "released").touch()


def error_of(repo, *args, status=1, **options):
    """The message of a `graft state query` that has to fail."""
    done = repo.graft("state", "query", *args, status=status, **options)
    assert done.stdout == ""
    assert "graft: error: " in done.stderr
    # The name of a test is in its directory's, and must not pass for part of a message.
    return done.stderr.replace(str(Path(os.environ["HOME"]).parent), "")


def filed_under(repo, commit):
    return [entry for entry in repo.entries() if entry.name == f"{commit}.json"]


def is_running(pid):
    """Zombies count as dead: in a container there may be nobody to collect them."""
    done = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return done.stdout.strip()[:1] not in ("", "Z")
