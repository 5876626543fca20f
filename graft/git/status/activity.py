"""Notice that git was used in a checkout, even if HEAD and the index end up as they were."""

import contextlib
import re

from graft.fastpath.dependencies import signature_of
from graft.git import branches
from graft.git.repository import Repository
from graft.git.status import index

# The start of the index's cached tree, which `git add` and its relatives mark invalid with a -1.
_VALID_CACHED_TREE = re.compile(rb"TREE.{4}\0\d+ \d+\n", re.DOTALL)


class GitActivity:
    """Remembers the signatures of git's own files at the moment when it is made."""

    def __init__(self, repository: Repository) -> None:
        paths = [f"{repository.git_dir}/{name}" for name in ("HEAD", "ORIG_HEAD", "logs/HEAD")]
        paths.append(f"{repository.common_dir}/refs/heads/{branches.head(repository)[1]}")
        self._head = {path: signature_of(path) for path in paths}
        self._index_path = index.locate(repository)
        self._index = signature_of(self._index_path)

    def what_changed(self) -> str | None:
        """Return "HEAD" or "the index" if it has been moved since then."""
        if any(signature_of(path) != known for path, known in self._head.items()):
            return "HEAD"
        if signature_of(self._index_path) == self._index:
            return None
        # `git status` rewrites the index too, for editors and prompts, but stages nothing.
        with contextlib.suppress(OSError), open(self._index_path, "rb") as file:
            if _VALID_CACHED_TREE.search(file.read()):
                return None
        return "the index"
