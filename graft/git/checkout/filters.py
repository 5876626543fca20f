"""Handle the conversions that libgit2 lacks: LFS, filter drivers and other encodings."""

import codecs
import contextlib
import hashlib
import os
import re
import shutil
from collections.abc import Iterable
from typing import NamedTuple

import pygit2

from graft.errors import RepositoryError
from graft.git import settings
from graft.git.checkout import attributes
from graft.git.repository import Repository
from graft.system import files

LFS = "LFS"
_MAX_POINTER = 1024
_ATTRIBUTES = ("filter", "working-tree-encoding", "ident")
_POINTER = re.compile(rb"version https://\S+\n(?:.*\n)*?oid sha256:([0-9a-f]{64})\nsize (\d+)\n")


class Pointer(NamedTuple):
    """The LFS object that a pointer file stands for."""

    sha256: str
    size: int

    def encode(self) -> bytes:
        lines = "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize {}\n"
        return lines.format(*self).encode()


class Filters:
    def __init__(self, repository: Repository, rules: Iterable[bytes]) -> None:
        """`rules` are the contents of the tree's .gitattributes files."""
        self._repository = repository
        text = b"\n".join([*map(settings.read_rules, settings.attribute_files(repository)), *rules])
        self._may_have = {
            name: attributes.prefilter(lines)
            for name in _ATTRIBUTES
            if (lines := re.findall(rb"(?m)^.*\s%s\b" % name.encode(), text))
        }
        self._miscased = None
        if pygit2.LIBGIT2_VER < (1, 9, 1) and repository.enabled("core.ignoreCase", False):
            self._miscased = attributes.matched_only_in_another_case(text)

    def _attribute(self, path: str, name: str) -> object:
        """Return a path's attribute. libgit2 is slow, so it is asked only if a rule may match."""
        if name not in self._may_have or not self._may_have[name](path):
            return None
        return self._repository.raw.get_attr(os.fsencode(path), name)

    def conversion(self, path: str) -> str | None:
        """Return `LFS`, a description of another conversion that only git applies, or None."""
        if self._miscased and (pattern := self._miscased(path)):
            raise RepositoryError(
                f"git applies the attributes of '{pattern}' to {path}, since core.ignoreCase is "
                f"set, but libgit2 {pygit2.LIBGIT2_VERSION} does not",
                "Upgrade to libgit2 1.9.1, or write the pattern for both cases, as in *.[bB]at.",
            )
        if not self._may_have:
            return None
        raw, driver = self._repository.raw, self._attribute(path, "filter")
        if driver == "lfs":
            return LFS
        if isinstance(driver, str) and any(
            self._repository.setting(f"filter.{driver}.{step}")
            for step in ("smudge", "clean", "process")
        ):
            return f"the filter '{driver}'"
        encoding, ident = (self._attribute(path, name) for name in _ATTRIBUTES[1:])
        if not (isinstance(encoding, str) or ident) or path not in raw.index:
            return None
        content = raw[raw.index[path].id].read_raw()
        if ident and not _at_most_one_ident(content):
            return "ident to more than one $Id"
        recoded = isinstance(encoding, str) and is_recoded(content, encoding)
        return f"working-tree-encoding={encoding}" if recoded else None


def _at_most_one_ident(content: bytes) -> bool:
    """Return whether libgit2, which expands only the first `$Id`, does what git would."""
    starts = [match.start() for match in re.finditer(rb"\$Id(:[^$\n]*)?\$", content)]
    return b"$Id" not in content or starts == [content.index(b"$Id")]


def is_recoded(content: bytes, encoding: str) -> bool:
    """Return whether the encoding changes any byte. Git leaves content that is not UTF-8 alone."""
    try:
        return bool(content) and content.decode().encode(encoding) != content
    except UnicodeDecodeError:
        return False
    except (LookupError, UnicodeError):
        return True


def apply(conversion: str, path: str, store: Repository) -> str | None:
    """Convert a file that libgit2 has written. Returns None, or the reason why it cannot."""
    if conversion == LFS:
        wanted = read_pointer(path)
        if wanted and not _fill_from_lfs(store, wanted, path):
            return "its LFS object is missing; run `git lfs fetch --all`"
        return None
    with open(path, "rb+") as file:
        if (content := encode_as(file.read(), conversion)) is None:
            return f"graft cannot apply {conversion}"
        file.seek(0)
        file.truncate(file.write(content))
    return None


def encode_as(content: bytes, conversion: str) -> bytes | None:
    """Apply a single-byte working-tree-encoding. For others iconv and Python differ: give None."""
    with contextlib.suppress(LookupError, UnicodeError):
        codec = codecs.lookup(conversion.removeprefix("working-tree-encoding=")).name
        if re.fullmatch(r"iso8859-\d+|cp125[0-47]|koi8-[ru]", codec):
            return content.decode().encode(codec)
    return None


def parse_pointer(content: bytes) -> Pointer | None:
    match = (
        _POINTER.match(content.replace(b"\r\n", b"\n")) if len(content) <= _MAX_POINTER else None
    )
    return Pointer(match[1].decode(), int(match[2])) if match else None


def read_pointer(path: str) -> Pointer | None:
    try:
        return None if os.path.islink(path) else parse_pointer(files.read(path, _MAX_POINTER))
    except OSError:
        return None


def sha256_of(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def lfs_storage(repository: Repository) -> str:
    owner = repository.owner()
    return os.path.join(owner.common_dir, owner.setting("lfs.storage") or "lfs")


def _fill_from_lfs(store: Repository, wanted: Pointer, path: str) -> bool:
    """Replace a pointer file with its object. Returns False if the local store lacks it."""
    name, size = wanted
    source = f"{lfs_storage(store)}/objects/{name[:2]}/{name[2:4]}/{name}"
    if not os.path.isfile(source) or os.path.getsize(source) != size or sha256_of(source) != name:
        return False
    shutil.copyfile(source, path)
    return True
