"""The work state of a repository, read and written as a person with an editor would."""

import json
import time


def state(repo):
    return repo.path / ".claude/state"


def put(repo, files):
    """Write {name: bytes, or a value as JSON} into the state directory."""
    for name, value in files.items():
        content = value if isinstance(value, bytes) else json.dumps(value)
        repo.write({f".claude/state/{name}": content})


def load(repo, name):
    return json.loads((state(repo) / name).read_bytes())


def ask(repo, *args, **options):
    return json.loads(repo.graft(*args, "--json", **options).stdout)


def tree(directory):
    """Every file's mode and content."""
    return {
        str(path.relative_to(directory)): (
            path.stat().st_mode,
            path.is_file() and path.read_bytes(),
        )
        for path in directory.rglob("*")
    }


def days_ago(days, form="%Y-%m-%dT%H:%M:%SZ"):
    return time.strftime(form, time.gmtime(time.time() - days * 86400))
