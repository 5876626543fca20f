"""Fill in LFS files for `BatchWriter`."""

import shutil

from graft.git import lfs
from graft.git.repository import Repository

LFS = "LFS"
parse_pointer = lfs.parse_pointer


def apply(_: str, path: str, store: Repository) -> str | None:
    """Replace a pointer file with its object. Returns None, or the reason why it cannot."""
    if pointer := lfs.read_pointer(path):
        if not (source := lfs.find_object(store, pointer)):
            return "its LFS object is missing; run `git lfs fetch --all`"
        shutil.copyfile(source, path)
    return None
