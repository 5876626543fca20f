"""Content that git converts and libgit2 does not: LFS, filter drivers, other encodings."""

import codecs
import contextlib
import hashlib
import os
import re
import shutil
from collections.abc import Iterable

from graft.git import attributes, settings
from graft.git.repository import Repository
from graft.system import files

LFS = "LFS"
POINTER_LIMIT = 1024
_ATTRIBUTES = ("filter", "working-tree-encoding", "ident")
_POINTER = re.compile(rb"version https://\S+\n(?:.*\n)*?oid sha256:([0-9a-f]{64})\nsize (\d+)\n")


class Filters:
    def __init__(self, repository: Repository, rules: Iterable[bytes]) -> None:
        """`rules` are the contents of the tree's .gitattributes files."""
        self._repository = repository
        text = b"\n".join([*map(settings.read, settings.attribute_files(repository)), *rules])
        self._may_have = {
            name: attributes.concerned(lines)
            for name in _ATTRIBUTES
            if (lines := re.findall(rb"(?m)^.*\s%s\b" % name.encode(), text))
        }

    def _attribute(self, path: str, name: str) -> object:
        """Asking libgit2 about every file is slow, and few files need it."""
        if name not in self._may_have or not self._may_have[name](path):
            return None
        return self._repository.raw.get_attr(os.fsencode(path), name)

    def of(self, path: str) -> str | None:
        """`LFS`, words for another conversion that git would apply, or None."""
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
        if ident and not _has_one_ident(content):
            return "ident to more than one $Id"
        recoded = isinstance(encoding, str) and _is_recoded(content, encoding)
        return f"working-tree-encoding={encoding}" if recoded else None


def _has_one_ident(content: bytes) -> bool:
    """Or none. libgit2 expands whatever follows the first `$Id`, and nothing else."""
    starts = [match.start() for match in re.finditer(rb"\$Id(:[^$\n]*)?\$", content)]
    return b"$Id" not in content or starts == [content.index(b"$Id")]


def _is_recoded(content: bytes, encoding: str) -> bool:
    """Git leaves alone what is not UTF-8, and much text is the same in both encodings."""
    try:
        return bool(content) and content.decode().encode(encoding) != content
    except UnicodeDecodeError:
        return False
    except (LookupError, UnicodeError):
        return True


def apply(conversion: str, path: str, store: Repository) -> str | None:
    """Convert a file that libgit2 has written. Returns why it cannot."""
    if conversion == LFS:
        wanted = pointer_in(path)
        if wanted and not _fill_from_lfs(store, wanted, path):
            return "its LFS object is missing; run `git lfs fetch --all`"
        return None
    with open(path, "rb+") as file:
        if (content := in_code_page(file.read(), conversion)) is None:
            return f"graft cannot apply {conversion}"
        file.seek(0)
        file.truncate(file.write(content))
    return None


def in_code_page(content: bytes, conversion: str) -> bytes | None:
    """Apply a working-tree-encoding of one byte a character; in others, iconv and Python differ."""
    with contextlib.suppress(LookupError, UnicodeError):
        codec = codecs.lookup(conversion.removeprefix("working-tree-encoding=")).name
        if re.fullmatch(r"iso8859-\d+|cp125[0-47]|koi8-[ru]", codec):
            return content.decode().encode(codec)
    return None


def pointer(content: bytes) -> tuple[str, int] | None:
    """The SHA-256 and size that an LFS pointer stands for."""
    match = (
        _POINTER.match(content.replace(b"\r\n", b"\n")) if len(content) <= POINTER_LIMIT else None
    )
    return (match[1].decode(), int(match[2])) if match else None


def pointer_in(path: str) -> tuple[str, int] | None:
    try:
        return None if os.path.islink(path) else pointer(files.read(path, POINTER_LIMIT))
    except OSError:
        return None


def sha256_of(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _fill_from_lfs(store: Repository, wanted: tuple[str, int], path: str) -> bool:
    """Put the object from the local LFS store in its pointer's place, if it is there intact."""
    name, size = wanted
    storage = os.path.join(store.common_dir, store.setting("lfs.storage") or "lfs")
    source = f"{storage}/objects/{name[:2]}/{name[2:4]}/{name}"
    if not os.path.isfile(source) or os.path.getsize(source) != size or sha256_of(source) != name:
        return False
    shutil.copyfile(source, path)
    return True
