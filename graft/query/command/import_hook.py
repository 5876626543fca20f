"""Make a Python import from a temporary worktree what it would import from the user's checkout.

A copy of this file, with a call of `install` at its end, is the `sitecustomize` of each Python that
a command starts. So it keeps to what every Python 3 has, and imports little.
"""

import os
import sys
from importlib.machinery import FileFinder, ModuleSpec, PathFinder

# How the names of directories of installed code start. The last is setuptools' tree of links.
_INSTALLED = ("site-packages", "dist-packages", "__editable__.")
_PREFIXES = {os.path.realpath(sys.prefix), os.path.realpath(getattr(sys, "base_prefix", "/"))}


class Move:
    """From the real paths of the user's checkouts to a temporary worktree."""

    def __init__(self, checkouts: "list[str]", worktree: str) -> None:
        self._checkouts = sorted(checkouts, key=len, reverse=True)  # one may lie in another
        self._worktree = worktree

    def path(self, path: str) -> str:
        """Return a path's place in the worktree, or the path itself if it is not to be moved."""
        if not os.path.isabs(path):
            return path
        return self.literally(os.path.realpath(path)) or path

    def literally(self, path: str) -> "str | None":
        """Return the place in the worktree of a path that spells out a checkout, if it has one."""
        if (path + "/").startswith(self._worktree + "/"):  # TMPDIR may lie in the checkout
            return None
        for checkout in self._checkouts:
            if (path + "/").startswith(checkout + "/"):
                old, new = checkout, self._worktree
                for part in filter(None, path[len(checkout) :].split("/")):
                    old, new = old + "/" + part, new + "/" + part
                    if _is_environment(old) or (
                        not os.path.exists(new) and _holds_dependencies(old)
                    ):
                        return None
                return new
        return None


def _is_environment(directory: str) -> bool:
    return (
        os.path.basename(directory).startswith(_INSTALLED)
        or directory in _PREFIXES
        or any(os.path.exists(directory + name) for name in ("/pyvenv.cfg", "/conda-meta"))
    )


def _holds_dependencies(directory: str) -> bool:
    """Return whether this is a target of `pip install`, or another repository."""
    return any(name == ".git" or name.endswith(".dist-info") for name in _names_in(directory))


def _names_in(directory: str) -> "list[str]":
    try:
        return os.listdir(directory)
    except OSError:
        return []


def install(checkouts: "list[bytes]", worktree: bytes) -> None:
    move = Move([os.fsdecode(each) for each in checkouts], os.fsdecode(worktree))
    _move_search_path(move)
    _move_setuptools_tables(move)
    for finder in sys.meta_path:
        if hasattr(finder, "find_spec") and hasattr(finder, "__dict__"):
            _move_found_modules(finder, move)
    # This file hides the environment's own. If there is none, `site` expects the ImportError.
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    finally:
        sys.modules.setdefault("sitecustomize", this)


class _NoModules(FileFinder):
    def find_spec(self, fullname: str, target: object = None) -> None:
        return None


def _move_search_path(move: Move) -> None:
    """Move what .pth files have added. A script's own directory is not on the path yet.

    graft has moved the PYTHONPATH that it passed on, so what is left there is the command's wish.
    """
    wanted = [os.path.abspath(each) for each in os.environ.get("PYTHONPATH", "").split(":") if each]
    entries = [each for each in sys.path if each != os.path.dirname(__file__)]
    sys.path[:] = [each if each in wanted else move.path(each) for each in entries]
    for entry in entries:
        if entry not in sys.path and any(name.endswith(".egg-info") for name in _names_in(entry)):
            # `setup.py develop` leaves the metadata, which its scripts need, beside the code.
            sys.path.append(entry + "/.")
            sys.path_importer_cache[entry + "/."] = _NoModules(entry)


def _move_setuptools_tables(move: Move) -> None:
    """Move the tables of setuptools' finders, from which namespace packages get their paths."""
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable___"):
            mapping = getattr(module, "MAPPING", {})
            mapping.update({package: move.path(path) for package, path in mapping.items()})
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(move.path, paths)


def _move_found_modules(finder: object, move: Move) -> None:
    """Move the modules that an install's own finder, or its symbolic link, leads to."""
    find = finder.find_spec  # type: ignore[attr-defined]

    def find_spec(*arguments: object, **keywords: object) -> "ModuleSpec | None":
        spec = find(*arguments, **keywords)  # type: ModuleSpec | None
        if spec is None or not spec.has_location or not spec.origin:
            return spec
        if finder is PathFinder and move.literally(spec.origin):
            return spec  # such as the sibling of a script that is run through $GRAFT_ROOT
        moved = move.path(spec.origin)
        return spec if moved == spec.origin else _spec_at(spec.name, moved)

    def of_class(*arguments: object, **keywords: object) -> "ModuleSpec | None":
        return find_spec(*arguments[1:], **keywords)

    # It must stay a bound method, since pytest makes PathFinder's an attribute of its own class.
    finder.find_spec = (  # type: ignore[attr-defined]
        classmethod(of_class) if isinstance(finder, type) else find_spec
    )


def _spec_at(name: str, path: str) -> "ModuleSpec | None":
    """Return the module at a path. At this commit it may be a package instead, or the reverse."""
    from importlib.util import spec_from_file_location

    stem = os.path.splitext(path)[0]
    if os.path.basename(stem) == "__init__":
        stem = os.path.dirname(stem)
    for candidate in (path, stem + "/__init__.py", stem + ".py"):
        if os.path.isfile(candidate):
            return spec_from_file_location(name, candidate)
    return None
