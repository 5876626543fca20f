"""Everything that relies on what pygit2 and libgit2 do not promise: private API and error text.

Each function says why it is needed. tests/git/test_workarounds.py fails when a library changes.
"""

import os
import re
import struct
import sys
import threading
from collections.abc import Iterable
from functools import cache, partial
from typing import Any, NamedTuple, cast

import pygit2
from pygit2.enums import ConfigLevel, Option, RepositoryOpenFlag
from pygit2.errors import check_error
from pygit2.ffi import C, ffi

# What pygit2 raises for libgit2's errors. Older releases use only the built-in types.
FAILURES = (pygit2.GitError, KeyError, ValueError, OSError)

ASSUME_UNCHANGED, CONFLICTED = 0x8000, 0x3000  # in `IndexEntry.flags`
INTENT_TO_ADD, SKIP_WORKTREE = 0x2000, 0x4000  # in `IndexEntry.extended_flags`

# libgit2 has no error codes for these cases. Part of its message -> (cause, remedy).
_UNSUPPORTED = {
    "'link'": (
        "libgit2 cannot read a split index",
        "Run `git config core.splitIndex false && git update-index --no-split-index`.",
    ),
    "'sdir'": (
        "libgit2 cannot read a sparse index",
        "Run `git sparse-checkout reapply --no-sparse-index`.",
    ),
}

# The numbers of some global options in libgit2 1.9.
_OPTIONS = {
    "GET_EXTENSIONS": 33,
    "GET_HOMEDIR": 37,
    "SET_HOMEDIR": 38,
    "SET_SERVER_CONNECT_TIMEOUT": 39,
    "SET_SERVER_TIMEOUT": 41,
}

_32_BITS = 0xFFFFFFFF
_C: Any = C
_ffi: Any = ffi
_OPENING = threading.Lock()

# Before 1.20, pygit2's Python half raises on a path that is not UTF-8. Make it pass one through.
if _to_bytes := getattr(pygit2.utils, "to_bytes", None):
    _to_bytes.__defaults__ = ("utf-8", "surrogateescape")
    vars(pygit2.index)["to_str"] = os.fsdecode
    vars(pygit2.remotes)["maybe_string"] = lambda pointer: _text(pointer) if pointer else None


def message_of(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return str(error.args[0] if len(error.args) == 1 else error).strip()


def unsupported(error: Exception) -> tuple[str, str] | None:
    """Return a cause and a remedy if libgit2 refused an index that git accepts."""
    return next((why for clue, why in _UNSUPPORTED.items() if clue in message_of(error)), None)


def missing_object(error: Exception) -> str | None:
    """Return the id of the object that an error reports as absent. No error code says so."""
    clues = r"^|object not found.*\(|Unable to read tree "
    match = re.search(rf"(?:{clues})([0-9a-f]{{7,}})\)?$", message_of(error))
    return match[1] if match else None


def is_corrupt_object(error: Exception) -> bool:
    clues = "loose object|zlib|inflat|object hash mismatch|invalid pack file|delta"
    return bool(re.search(clues, message_of(error)))


def is_ambiguous_id(error: Exception) -> bool:
    return "ambiguous" in str(error) and "too short" not in str(error)


def is_failed_key_exchange(error: Exception) -> bool:
    """Return whether an SSH host has no key of the types asked for. libssh2 has no code for it."""
    return "exchange encryption keys" in message_of(error)


def open_for_any_owner(git_dir: str, flags: RepositoryOpenFlag) -> pygit2.Repository:
    """Open a repository whoever owns it. The caller must check `safe.directory` itself.

    libgit2 looks for that setting in the usual files only. Its check can be switched off only for
    the whole process, so that is done only after a failure, and for the one call.
    """
    try:
        return pygit2.Repository(git_dir, flags)
    except FAILURES:
        with _OPENING:
            checked = pygit2.option(Option.GET_OWNER_VALIDATION)
            pygit2.option(Option.SET_OWNER_VALIDATION, False)
            try:
                return pygit2.Repository(git_dir, flags)
            finally:
                pygit2.option(Option.SET_OWNER_VALIDATION, checked)


@cache
def _library() -> Any:
    import ctypes

    library = ctypes.CDLL(sys.modules["pygit2._libgit2"].__file__)
    library.git_libgit2_opts.argtypes = [ctypes.c_int]  # the rest are variadic, which ARM must know
    return library


def call(function: str, *arguments: Any) -> int:
    """Call a function of libgit2 that pygit2 does not declare. Pointers may be cffi's."""
    from ctypes import c_void_p

    converted = (
        c_void_p(int(_ffi.cast("uintptr_t", each))) if isinstance(each, _ffi.CData) else each
        for each in arguments
    )
    return int(getattr(_library(), function)(*converted))


def _option(name: str, argument: Any) -> None:
    """Use a global option of libgit2 that pygit2 offers only from 1.18.2 on."""
    check_error(call("git_libgit2_opts", getattr(Option, name, _OPTIONS[name]), argument))


def known_extensions() -> list[str]:
    """Return the names of the `extensions.*` settings that libgit2 supports."""
    _option("GET_EXTENSIONS", names := _ffi.new("git_strarray *"))
    found = [_text(names.strings[at]) for at in range(names.count)]
    _C.git_strarray_dispose(names)
    return found


def swap_home(directory: str | None) -> str:
    """Set libgit2's home directory, and return the previous one. None makes it read HOME again."""
    _option("GET_HOMEDIR", buffer := _ffi.new("git_buf *"))
    previous = _text(buffer.ptr) if buffer.size else ""
    _C.git_buf_dispose(buffer)
    _option("SET_HOMEDIR", None if directory is None else os.fsencode(directory))
    return previous


def set_timeouts(connect_seconds: int, silent_seconds: int) -> None:
    _option("SET_SERVER_CONNECT_TIMEOUT", connect_seconds * 1000)
    _option("SET_SERVER_TIMEOUT", silent_seconds * 1000)


def set_config_file(raw: pygit2.Repository, level: ConfigLevel, path: str) -> None:
    """Replace one level of a handle's configuration, which pygit2's `add_file` refuses to do.

    libgit2 would then write settings to that file, in place of the repository's own. pygit2 does
    not declare the function that prevents it.
    """
    import ctypes

    config = raw.config
    check_error(
        _C.git_config_add_file_ondisk(_pointer(config), os.fsencode(path), level, raw._repo, True)
    )
    only_local = _ffi.new("int[]", [ConfigLevel.LOCAL])
    check_error(call("git_config_set_writeorder", _pointer(config), only_local, ctypes.c_size_t(1)))


def included_config(raw: pygit2.Repository, path: str) -> pygit2.Config:
    """Read one config file for a repository. pygit2 would skip its conditional includes."""
    config, level = pygit2.Config(), ConfigLevel.LOCAL
    check_error(
        _C.git_config_add_file_ondisk(_pointer(config), os.fsencode(path), level, raw._repo, True)
    )
    return config


def object_size(raw: pygit2.Repository, id: pygit2.Oid) -> int:
    """Return an object's size without loading it, which pygit2 can do only from 1.19.2 on."""
    if hasattr(pygit2.Odb, "read_header"):
        return raw.odb.read_header(id)[1]
    database, size, kind = _ffi.new("void **"), _ffi.new("size_t *"), _ffi.new("int *")
    check_error(call("git_repository_odb", database, raw._repo))
    try:
        check_error(call("git_odb_read_header", size, kind, database[0], id.raw))
    finally:
        call("git_odb_free", database[0])
    return int(size[0])


def merge_file(raw: pygit2.Repository, sides: Iterable[pygit2.IndexEntry]) -> bytes | None:
    """Merge a file's base, our and their version. Return the content, or None for a conflict.

    pygit2 fails on content that is not UTF-8, and before 1.18.1 does not report a conflict.
    """
    result = _ffi.new("git_merge_file_result *")
    entries = [side._to_c() for side in sides]  # each with the buffer that holds its path
    pointers = (entry for entry, _ in entries)
    check_error(_C.git_merge_file_from_index(result, raw._repo, *pointers, ffi.NULL))
    content = _ffi.buffer(result.ptr, result.len)[:] if result.automergeable else None
    _C.git_merge_file_result_free(result)
    return content


def raw_path(path: str) -> str:
    """Return a path for pygit2 calls that are declared to take text but insist on UTF-8."""
    return cast(str, os.fsencode(path))


class IndexFile(pygit2.Index):
    """An index that belongs to no repository."""

    _index: Any = ffi.NULL  # without this, one that fails to open prints a traceback when freed


class IndexEntry(NamedTuple):
    """The start of libgit2's `git_index_entry`. Sizes and inodes are cut to 32 bits."""

    ctime_seconds: int
    ctime_nanoseconds: int
    mtime_seconds: int
    mtime_nanoseconds: int
    inode: int
    mode: int
    size: int
    id: bytes
    flags: int
    extended_flags: int


# Its layout, without device, owner and path. Reading field by field is three times slower.
_ENTRY_LAYOUT = struct.Struct("iIiI 4x II 8x I 20s HH 0P" + "x" * ffi.sizeof("char *"))


def packed_entries(index: pygit2.Index) -> dict[str, bytes]:
    """Return the entries by path. pygit2's own entries lack the flags and the file times."""
    if ffi.sizeof("git_index_entry") != _ENTRY_LAYOUT.size:
        raise ValueError("this version of libgit2 lays out index entries in an unknown way")
    pointers = list(map(partial(_C.git_index_get_byindex, index._index), range(len(index))))
    paths = os.fsdecode(b"\0".join([ffi.string(each.path) for each in pointers])).split("\0")
    return dict(zip(paths, [ffi.buffer(each)[:] for each in pointers], strict=False))


def unpack_entries(packed: dict[str, bytes]) -> dict[str, IndexEntry]:
    fields = map(_ENTRY_LAYOUT.unpack, packed.values())
    return dict(zip(packed, map(partial(tuple.__new__, IndexEntry), fields), strict=True))


def mark_intent_to_add(index: pygit2.Index, path: str) -> None:
    """Flag an entry as `git add -N` does. pygit2 cannot set flags."""
    entry = _C.git_index_get_bypath(index._index, os.fsencode(path), 0)
    _ffi.cast("git_index_entry *", entry).flags_extended |= INTENT_TO_ADD


def add_entry(index: pygit2.Index, path: str, id: bytes, mode: int, status: os.stat_result) -> None:
    """Add an entry with its file's `lstat`, so that git need not read the file. pygit2 cannot."""
    entry, name = _ffi.new("git_index_entry *"), _ffi.new("char[]", os.fsencode(path))
    entry.path, entry.mode = name, mode
    _ffi.buffer(_ffi.addressof(entry, "id"))[:] = id
    entry.ctime = divmod(status.st_ctime_ns, 10**9)
    entry.mtime = divmod(status.st_mtime_ns, 10**9)
    entry.dev, entry.ino = status.st_dev & _32_BITS, status.st_ino & _32_BITS
    entry.uid, entry.gid = status.st_uid, status.st_gid
    entry.file_size = status.st_size & _32_BITS
    check_error(_C.git_index_add(index._index, entry))


class ConfigEntry(NamedTuple):
    name: str
    value: str | None
    level: int
    include_depth: int
    file: str


def config_entries(config: pygit2.Config) -> list[ConfigEntry]:
    """Return the entries in the order of each file.

    pygit2's own do not say what included them. They also fail on a name that is not UTF-8 and,
    before pygit2 1.19.2, on a key with no value.
    """
    iterator, entry = _ffi.new("git_config_iterator **"), _ffi.new("git_config_entry **")
    check_error(_C.git_config_iterator_new(iterator, _pointer(config)))
    found = []
    try:
        while (status := _C.git_config_next(entry, iterator[0])) != _C.GIT_ITEROVER:
            check_error(status)
            each = entry[0]
            value = _text(each.value) if each.value else None
            file = _text(each.origin_path) if each.origin_path else ""
            found.append(ConfigEntry(_text(each.name), value, each.level, each.include_depth, file))
    finally:
        _C.git_config_iterator_free(iterator[0])
    return found


def config_value(config: pygit2.Config, name: str) -> str | None:
    """Return a setting, or None. Before 1.19.2, pygit2 fails on a key with no value."""
    entry = _ffi.new("git_config_entry **")
    status = _C.git_config_get_entry(entry, _pointer(config), os.fsencode(name))
    if status == _C.GIT_ENOTFOUND:
        return None
    check_error(status)
    value = _text(entry[0].value) if entry[0].value else None
    _C.git_config_entry_free(entry[0])
    return value


def _pointer(config: Any) -> Any:
    """Return the `git_config *`, whose attribute had another name in pygit2 1.17."""
    return config._c_config if hasattr(config, "_c_config") else config._config


def _text(pointer: Any) -> str:
    return os.fsdecode(ffi.string(pointer))
