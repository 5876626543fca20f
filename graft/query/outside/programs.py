"""Digest a program together with what decides its behaviour: its interpreter and its packages.

A launcher, such as the `pytest` in a virtual environment, is the same file in every version.
"""

import contextlib
import os
import re
import stat
from collections.abc import Iterator

from graft import fastpath
from graft.cache import keys
from graft.fastpath import dependencies
from graft.query.outside import digests
from graft.system import files, jsonio

_PYTHON = r"(?:python|pypy)[\d.]*t?"
_PACKAGE_DIRECTORIES = ("lib*/py*/site-packages", "lib/py*/dist-packages")
# A version manager's shim starts one of these namesakes, and the files that choose among them.
_BEHIND_SHIMS = {
    "/shims": ("../versions/*/bin/{}", "../installs/*/*/bin/{}", "../version"),
    "/.cargo/bin": ("../../.rustup/toolchains/*/bin/{}", "../../.rustup/settings.toml"),
}


def find(name: str, directories: list[str]) -> str | None:
    """Return the program that a shell would start, and depend on every place that it looks."""
    paths = (os.path.join(directory, name) for directory in directories)
    return next(filter(is_program, paths), None)


def is_program(path: str) -> bool:
    status = digests.status_of(path)
    return bool(status and stat.S_ISREG(status.st_mode) and os.access(path, os.X_OK))


def digest(path: str, directories: list[str]) -> str:
    """Return a digest that is the same for an equal installation elsewhere."""
    own = [path]
    for ending, patterns in _BEHIND_SHIMS.items():
        if (directory := os.path.dirname(path)).endswith(ending):
            for pattern in patterns:
                own += digests.expand(directory, pattern.format(os.path.basename(path)))
    interpreters = filter(None, (_interpreter(each, directories) for each in own))
    every = list(dict.fromkeys([*own, *interpreters]))
    sites = dict.fromkeys(site for each in every for site in _python_sites(each))
    modules = dict.fromkeys(filter(None, map(_node_modules_of, own)))
    packages = [*map(_packages_in, sites), *map(node_packages, modules)]
    return keys.digest([*map(_content, every)], [each for each in packages if each])


def _content(path: str) -> str | None:
    if not (status := digests.status_of(path)):
        return None
    if status.st_size <= digests.SMALL:
        with contextlib.suppress(OSError):  # a launcher spells out where its environment lies
            prefix = os.path.dirname(os.path.dirname(os.path.realpath(path))).rstrip("/")
            content = files.read(path, digests.SMALL)
            return keys.digest_bytes(content.replace(os.fsencode(f"{prefix}/bin/"), b""))
    return digests.of_file(path, status)


def _interpreter(path: str, directories: list[str]) -> str | None:
    """Return the program after a script's `#!`, unless that is a shell."""
    with contextlib.suppress(OSError), open(path, "rb") as file:
        found = re.match(rb"#!\s*(?:\S*/env\s+(?:-\S+\s+)*)?([^\s\0]+)", file.read(512))
        if found and not found[1].endswith(b"sh"):
            return find(os.fsdecode(found[1]), directories)
    return None


def _python_sites(path: str) -> Iterator[str]:
    """Yield the directories of packages, if the program is Python or lies in an environment."""
    is_python = re.fullmatch(_PYTHON, os.path.basename(path))
    for each in (path, os.path.realpath(path)):
        prefix = os.path.dirname(os.path.dirname(each))
        with contextlib.suppress(OSError):
            settings = dependencies.read(f"{prefix}/pyvenv.cfg", digests.SMALL)
            yield from _sites_in(prefix)
            if not re.search(rb"include-system-site-packages\s*=\s*true", settings):
                return
    if is_python:
        for each in (prefix, f"{prefix}/local", dependencies.expanduser("~/.local")):
            yield from _sites_in(each)


def _sites_in(prefix: str) -> list[str]:
    found = (site for pattern in _PACKAGE_DIRECTORIES for site in digests.expand(prefix, pattern))
    return list(dict.fromkeys(map(os.path.realpath, found)))


def python_packages(directory: str) -> list[str]:
    """Return the packages of a virtual environment."""
    return [name for site in _sites_in(directory) for name in _packages_in(site)]


def _packages_in(site: str) -> list[str]:
    """Return the installed packages. The name of each one's record has its version in it."""
    records = (".dist-info", ".egg-info", ".egg", ".egg-link")
    return sorted(name for name in dependencies.names_in(site) if name.endswith(records))


def _node_modules_of(path: str) -> str | None:
    for each in (path, os.path.realpath(path)):
        above, found, _ = each.partition("/node_modules/")
        if found:
            return f"{above}/node_modules"
    return None


def node_packages(directory: str) -> list[str]:
    """Return the names and versions of the installed packages."""
    found = [os.path.basename(each) for each in digests.expand(directory, ".pnpm/*@*")]
    for pattern in ("*/package.json", "@*/*/package.json"):
        for path in digests.expand(directory, pattern):
            with contextlib.suppress(OSError, ValueError, TypeError, KeyError):
                version = jsonio.loads(files.read(path, 16 << 20))["version"]
                found.append(f"{path.removeprefix(directory)}@{version}")
    return found


def installation_stamp(search_path: str) -> str:
    """Return a digest that changes when any program on PATH, or a package of its Python, does."""
    paths = []
    for directory in filter(os.path.isabs, dict.fromkeys(search_path.split(":"))):
        for name in sorted(files.names_in(directory)):
            paths.append(f"{directory}/{name}")
            if name in ("python", "python3"):
                paths += _python_sites(paths[-1])
    signatures = []
    for path in paths:
        with contextlib.suppress(OSError):
            signatures.append(fastpath.signature(os.stat(path)))
    return keys.digest_bytes(repr(signatures).encode())
