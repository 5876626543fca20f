"""Warn when Python in a temporary worktree would import the code of the user's own checkout."""

import contextlib
import glob
import os
import re
import threading
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit
from weakref import WeakKeyDictionary

from graft.config import Query
from graft.query.project import Project
from graft.system import files, jsonio
from graft.system.reporter import Reporter

_RECORDS = ("*.pth", "*.egg-link", "*editable*.py", "*.dist-info/direct_url.json")
_MAX_BYTES = 1 << 20

_lock = threading.Lock()
_checked: WeakKeyDictionary[Reporter, set[tuple[str, ...]]] = WeakKeyDictionary()


def warn(project: Project, query: Query) -> None:
    """Warn if the query's environment is tied to the checkout. Each one is looked at only once."""
    repository, env = project.repository, {**os.environ, **dict(query.env)}
    search_paths = env.get("PATH", ""), env.get("PYTHONPATH", "")
    with _lock:
        checked = _checked.setdefault(project.reporter, set())
        if (key := (repository.git_dir, *search_paths)) in checked:
            return
        checked.add(key)
    main, name = os.path.split(repository.common_dir)
    checkouts = repository.root, main if name == ".git" else None

    def in_checkout(path: str) -> bool:
        path = os.path.realpath(path)
        installed = "/site-packages/" in f"{path}/"  # the environment may lie in the checkout
        return not installed and any(files.within(path, each) for each in checkouts)

    # Relative entries lead into the temporary worktree, as they should.
    programs, modules = (list(filter(os.path.isabs, each.split(":"))) for each in search_paths)
    effect = "so Python imports today's code at every commit"
    forget = "then drop what was cached with `graft state invalidate`"
    if entry := next(filter(in_checkout, modules), None):
        project.reporter.warn(
            f"PYTHONPATH has {entry}, which is in your checkout like an editable install, "
            f"{effect}. Make that entry relative, {forget}."
        )
    for prefix in _environments(programs):
        for record, target in _targets(prefix):
            if in_checkout(target) and not files.within(os.path.realpath(target), prefix):
                project.reporter.warn(
                    f"{files.display_path(record)} is an editable install of your checkout, "
                    f"{effect}. Deactivate that environment and have the query's `setup` "
                    f"install the worktree's own code, {forget}."
                )
                return


def _environments(directories: list[str]) -> list[str]:
    """Return the prefix of each Python on PATH, and the user's own unless a virtualenv hides it."""
    prefixes = [
        os.path.realpath(os.path.dirname(directory.rstrip("/")))
        for directory in directories
        if any(os.path.exists(f"{directory}/{name}") for name in ("python", "python3"))
    ]
    if prefixes and not os.path.exists(f"{prefixes[0]}/pyvenv.cfg"):
        prefixes.append(os.path.expanduser("~/.local"))
    return list(dict.fromkeys(prefixes))


def _targets(prefix: str) -> Iterator[tuple[str, str]]:
    """Yield each file by which an environment imports from elsewhere, with the path it names."""
    for packages in sorted(glob.glob(f"{glob.escape(prefix)}/lib/py*/site-packages")):
        for pattern in _RECORDS:
            for record in sorted(glob.glob(f"{glob.escape(packages)}/{pattern}")):
                with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
                    for path in _paths_in(record):
                        if "\0" not in path:
                            yield record, os.path.join(packages, path)


def _paths_in(record: str) -> list[str]:
    content = files.read(record, _MAX_BYTES)
    if record.endswith(".json"):
        origin = jsonio.loads(content)
        editable = origin["dir_info"]["editable"]
        return [unquote(urlsplit(str(origin["url"])).path)] if editable else []
    text = os.fsdecode(content)
    lines = [line.rstrip() for line in text.splitlines() if not line.startswith("#")]
    quoted = [path for _, path in re.findall(r"""(['"])(/.*?)\1""", "\n".join(lines))]
    return quoted if record.endswith(".py") else lines + quoted
