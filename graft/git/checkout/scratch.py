"""Temporary directories that are removed even if graft is killed.

Before a directory is made, an intent file in the cache names it and its process. The process keeps
that file locked, so an unlocked one tells the next run what a killed one left.
"""

import contextlib
import os
import re
import tempfile

from graft import fastpath
from graft.fastpath import dependencies
from graft.git.repository import Repository
from graft.system import files
from graft.system.signals import shielded

PREFIX = "graft-tmp"
_NAME = re.compile(PREFIX + "-[0-9a-f]{16}")  # of a directory, and of its intent file
_MARKER = ".graft-in-use"  # the oldest file of a directory, which a cleaner deletes first


class Scratch:
    """A temporary directory that is gone after `close` or, after a kill, after the next run."""

    def __init__(self, repository: Repository | None, parent: str | None = None) -> None:
        self._repository, self._parent = repository, parent
        self._undo = contextlib.ExitStack()

    def __enter__(self) -> str:
        try:
            return self.make()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_: object) -> None:
        self.close()

    def make(self) -> str:
        parent = os.path.realpath(self._parent or tempfile.gettempdir())
        if not self._parent:
            files.make_private(parent)  # it may have been cleaned away since it was chosen
        _remove_abandoned()
        name = f"{PREFIX}-{os.urandom(8).hex()}"
        directory, intent = f"{parent}/{name}", f"{_intents_of(self._repository)}/{name}"
        with shielded():
            with contextlib.suppress(OSError):  # graft also works with a cache that is read-only
                file = _create(intent)
                self._undo.callback(os.close, file)
                os.write(file, b"%d %s" % (os.getpid(), os.fsencode(directory)))
            self._undo.callback(_remove, directory, intent)
            os.mkdir(directory, 0o700)
            os.close(os.open(f"{directory}/{_MARKER}", os.O_CREAT | os.O_WRONLY, 0o600))
        return directory

    def close(self) -> None:
        with shielded():
            self._undo.close()


def was_cleaned(directory: str) -> bool:
    """Return whether something other than graft has begun to delete a `Scratch` directory."""
    return not os.path.exists(f"{directory}/{_MARKER}")


def clean_up(repository: Repository) -> None:
    """Remove what killed runs left, and end any receipt when a run that is alive now dies."""
    _remove_abandoned()
    folder = _intents_of(repository)
    with contextlib.suppress(PermissionError):
        for name in dependencies.names_in(folder):
            process, _ = _read(f"{folder}/{name}")
            if process.isdigit():
                dependencies.track_process(int(process))
            else:
                dependencies.mark_uncacheable()


def _all_intents() -> str:
    return f"{files.staging_in(fastpath.cache_root())}/intents"


def _intents_of(repository: Repository | None) -> str:
    """Return a folder for each repository, so that a run ends no other repository's receipts."""
    owner = repository.owner_dir if repository else ""
    return f"{_all_intents()}/{fastpath.digest(os.fsencode(owner)).hex()}"


def _create(intent: str) -> int:
    for _ in range(10):
        with contextlib.suppress(FileNotFoundError):  # another run removed the empty folder
            return files.open_locked(intent)
    return files.open_locked(intent)


def _read(intent: str) -> tuple[str, str]:
    """Return the process id and the directory that an intent file names."""
    try:
        text = os.fsdecode(files.read(intent, 1 << 20))
    except OSError:
        text = ""
    process, _, directory = text.partition(" ")
    return process, directory


def _remove(directory: str, intent: str) -> None:
    """Remove a directory, then its intent file. What cannot be removed is left for the next run."""
    with contextlib.suppress(OSError):
        if os.path.basename(directory) == os.path.basename(intent):  # else it is half written
            files.remove(directory)
        files.remove(intent)
    _remove_if_empty(os.path.dirname(intent))


def _remove_abandoned() -> None:
    """Remove each intent file that is not locked, of any repository, and its directory."""
    with contextlib.suppress(OSError):
        for digest in files.names_in(_all_intents()):
            folder = f"{_all_intents()}/{digest}"
            for name in filter(_NAME.fullmatch, files.names_in(folder)):
                with contextlib.suppress(OSError), open(f"{folder}/{name}", "rb+") as intent:
                    if files.try_lock(intent.fileno()):
                        _remove(_read(intent.name)[1], intent.name)
            _remove_if_empty(folder)


def _remove_if_empty(folder: str) -> None:
    files.remove_if_empty(folder)
    files.remove_if_empty(_all_intents())
