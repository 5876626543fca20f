"""Write blobs to the disk with the bytes and modes that `git checkout` would give them."""

import errno
import os
import shutil
import stat
from collections.abc import Mapping
from typing import NamedTuple

from graft.errors import RepositoryError
from graft.git import lfs
from graft.git.checkout.conversion import Attributes, Converter
from graft.git.repository import Repository
from graft.git.trees.objects import Objects

_EMPTY_BLOB = bytes.fromhex("e69de29bb2d1d6434b8b29ae775ad8c2e48c5391")  # need not be stored
_UNSAFE = frozenset(("..", ".", "", ".git"))
# These are the fault of one name. Others, such as a full disk, are raised.
_BAD_NAME = (errno.EEXIST, errno.EILSEQ, errno.EINVAL, errno.ENAMETOOLONG, errno.ENOTDIR)


class TreeFile(NamedTuple):
    """A file or link of a commit: all that decides what a checkout writes at its path."""

    blob: bytes  # the id, in 20 bytes
    mode: int  # git's, such as 0o100644
    attributes: Attributes


class Writer:
    """Each thread needs its own."""

    def __init__(self, repository: Repository, store: Repository | None = None) -> None:
        """`repository` has the settings. Blobs and LFS objects come from `store`, if given."""
        self._store = store or repository
        self._objects, self._converter = Objects(self._store), Converter(repository)

    def size(self, file: TreeFile) -> int:
        """Return about how much of the disk a file will take."""
        try:
            if file.attributes.get("filter") != "lfs":
                return self._objects.size(file.blob)
            content = self._objects.read(file.blob)
        except RepositoryError:  # `write` will say so
            return 0
        pointer = lfs.parse_pointer(content)
        return pointer.size if pointer else len(content)

    def write(self, root: str, files: Mapping[str, TreeFile]) -> dict[str, RepositoryError]:
        """Write files by their paths below `root`. Returns those that it left out, and why.

        Nothing may be at those paths yet, and no link may lead to them.
        """
        errors: dict[str, RepositoryError] = {}
        directories = {""}
        # Every directory exists before any link does, so nothing is written through a link.
        for path in files:
            directory = path.rpartition("/")[0]
            if not is_safe(path):
                errors[path] = RepositoryError("its path is unsafe")
            elif directory not in directories:
                try:
                    os.makedirs(f"{root}/{directory}", exist_ok=True)
                    directories.add(directory)
                except OSError as error:
                    errors[path] = _fault_of_name(error)
        for path, file in files.items():
            if path not in errors:
                try:
                    self._write_file(f"{root}/{path}", file)
                except RepositoryError as error:
                    errors[path] = error
                except OSError as error:
                    errors[path] = _fault_of_name(error)
        return {
            path: RepositoryError(f"cannot write {path}: {error.cause}", error.remedy)
            for path, error in errors.items()
        }

    def _write_file(self, target: str, file: TreeFile) -> None:
        content = b"" if file.blob == _EMPTY_BLOB else self._objects.read(file.blob)
        if stat.S_ISLNK(file.mode):
            if not content or b"\0" in content:
                raise RepositoryError("it is a link with no valid target")
            os.symlink(content, target)
            return
        content = self._converter.convert(content, file.blob.hex(), file.attributes)
        pointer = lfs.parse_pointer(content) if file.attributes.get("filter") == "lfs" else None
        large_file = pointer and lfs.find_object(self._store, pointer)
        if pointer and not large_file:
            raise RepositoryError("its LFS object is missing; run `git lfs fetch --all`")
        mode = 0o777 if file.mode & stat.S_IXUSR else 0o666
        with open(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as opened:
            opened.write(content)
        if large_file:
            shutil.copyfile(large_file, target)


def is_safe(path: str) -> bool:
    """Return whether a path stays inside its worktree, and out of any git directory."""
    return _UNSAFE.isdisjoint(path.lower().split("/"))


def _fault_of_name(error: OSError) -> RepositoryError:
    if error.errno not in _BAD_NAME:
        raise error
    return RepositoryError(str(error.strerror))
