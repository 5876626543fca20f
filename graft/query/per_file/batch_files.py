"""Write a batch's files into a new directory, as a checkout would."""

import contextlib
import errno
import os
from collections.abc import Iterator, Mapping

from graft.errors import RepositoryError
from graft.git.checkout import filters
from graft.git.checkout.conversion import Converter
from graft.git.repository import Repository
from graft.git.trees.objects import Objects
from graft.query.per_file.each_version import LINK, PROGRAM, Version
from graft.query.per_file.versions import File

EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"  # which a repository need not store

_UNSAFE = frozenset(("..", ".", "", ".git"))
# These are the fault of one name. Others, such as a full disk, end the sweep.
_BAD_NAME = (errno.EEXIST, errno.EILSEQ, errno.EINVAL, errno.ENAMETOOLONG, errno.ENOTDIR)


class BatchWriter:
    def __init__(self, repository: Repository) -> None:
        self._repository, self._objects = repository, Objects(repository)
        self._converter = Converter(repository)

    def size(self, file: File) -> int:
        """Return about how much of the disk a file will take."""
        try:
            if "filter=lfs" not in file.version:
                return self._objects.size(file.blob)
            pointer = filters.parse_pointer(content := self._objects.read(file.blob))
        except RepositoryError:  # `write` will say so
            return 0
        return pointer.size if pointer else len(content)

    def write(self, root: str, versions: Mapping[str, str]) -> dict[str, RepositoryError]:
        """Write files by path into a new `root`. Returns why some could not be written."""
        errors: dict[str, RepositoryError] = {}
        parsed = {path: Version.parse(version) for path, version in versions.items()}
        directories = {""}
        for path in parsed:
            with _noting(errors, path):
                if not _UNSAFE.isdisjoint(path.lower().split("/")):
                    raise RepositoryError("its path is unsafe")
                if (directory := path.rpartition("/")[0]) not in directories:
                    os.makedirs(f"{root}/{directory}", exist_ok=True)
                    directories.add(directory)
        # Every directory exists before any link does, so nothing is written through a link.
        for path, version in parsed.items():
            if path not in errors:
                with _noting(errors, path):
                    self._write_file(f"{root}/{path}", version)
        return errors

    def _write_file(self, target: str, version: Version) -> None:
        blob, attributes = version.blob, version.attributes
        content = b"" if blob == EMPTY_BLOB else self._objects.read(bytes.fromhex(blob))
        if version.mode == LINK:
            if not content or b"\0" in content:
                raise RepositoryError("it is a link with no valid target")
            os.symlink(content, target)
            return
        content = self._converter.convert(content, blob, attributes)
        mode = 0o777 if version.mode == PROGRAM else 0o666
        with open(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(content)
        is_lfs = attributes.get("filter") == "lfs"
        if is_lfs and (problem := filters.apply(filters.LFS, target, self._repository)):
            os.unlink(target)
            raise RepositoryError(problem)


@contextlib.contextmanager
def _noting(errors: dict[str, RepositoryError], path: str) -> Iterator[None]:
    try:
        yield
    except RepositoryError as error:
        errors[path] = RepositoryError(f"cannot write {path}: {error.cause}", error.remedy)
    except OSError as error:
        if error.errno not in _BAD_NAME:
            raise
        errors[path] = RepositoryError(f"cannot write {path}: {error.strerror}")
