"""Temporary directories that are removed even if graft is killed.

Before a directory is made, an intent file in the cache names it. Its process keeps that file
locked, so an unlocked one tells the next run what a killed one left. The directory is locked too,
for when the cache cannot be written or has been deleted: the next one made beside it removes it.
"""

import contextlib
import os
import tempfile

from graft import fastpath
from graft.git.checkout import intents, legacy
from graft.git.repository import Repository
from graft.system import files
from graft.system.signals import shielded

_MARKER = ".graft-locked"  # in a directory whose process holds its lock for as long as it lives


class Scratch:
    """A temporary directory that is gone after `close` or, after a kill, after the next run."""

    def __init__(self, repository: Repository, parent: str | None = None) -> None:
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
        _remove_abandoned(self._repository)
        _remove_unlocked(parent)
        path = f"{parent}/{intents.new_name()}"
        with shielded():
            self._undo.callback(_remove_empty_folders, folder := _intents_of(self._repository))
            self._undo.enter_context(intents.recorded(folder, path))
            os.mkdir(path, 0o700)
            self._undo.enter_context(files.directory_lock(path))
            os.close(os.open(f"{path}/{_MARKER}", os.O_CREAT | os.O_WRONLY, 0o600))
        return path

    def close(self) -> None:
        with shielded():
            self._undo.close()


def was_cleaned(directory: str) -> bool:
    """Return whether something other than graft has begun to delete a `Scratch` directory."""
    return not os.path.exists(f"{directory}/{_MARKER}")


def clean_up(repository: Repository) -> None:
    """Remove what killed runs left, and end any receipt when a run that is alive now dies."""
    _remove_abandoned(repository)
    for folder in (_intents_of(repository), legacy.intents_of(repository)):
        intents.track_owners(folder)


def _all_intents() -> str:
    return f"{files.staging_in(fastpath.cache_root())}/intents"


def _intents_of(repository: Repository) -> str:
    """Return a folder for each repository, so that a run ends no other repository's receipts."""
    return f"{_all_intents()}/{fastpath.digest(os.fsencode(repository.owner_dir)).hex()}"


def _remove_abandoned(repository: Repository) -> None:
    legacy.clean_up(repository)
    with contextlib.suppress(OSError):
        for name in files.names_in(_all_intents()):
            intents.remove_abandoned(folder := f"{_all_intents()}/{name}")
            _remove_empty_folders(folder)


def _remove_empty_folders(folder: str) -> None:
    files.remove_if_empty(folder)
    files.remove_if_empty(os.path.dirname(folder))


def _remove_unlocked(parent: str) -> None:
    with contextlib.suppress(OSError):
        for name in filter(intents.NAME.fullmatch, os.listdir(parent)):
            path = f"{parent}/{name}"
            with contextlib.suppress(OSError):
                if os.lstat(f"{path}/{_MARKER}").st_uid == os.geteuid():
                    with files.directory_lock(path, wait=False):
                        files.remove(path)
