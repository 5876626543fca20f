"""Follow the refs of `git replace`, which libgit2 ignores.

A commit's replacement gives it other parents, another date and another message. A replacement
that changes files is an error: libgit2 cannot be made to read it, and results are stored under
the ids of commits and files, which must go on meaning one content.
"""

import contextlib
import functools
import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

import pygit2

from graft.errors import RepositoryError
from graft.fastpath import dependencies

_LONGEST_CHAIN = 4  # of replacements that are replaced in turn, as in git


class Replacements:
    """The replacements in force. Raises libgit2's errors, and refuses all but those of commits."""

    def __init__(
        self,
        raw: pygit2.Repository,
        common_dir: str,
        refs: dict[str, str],
        object_directories: Callable[[], list[str]],
    ) -> None:
        self._raw, self._common_dir, self._refs = raw, common_dir, refs
        self._object_directories = object_directories
        self.commits: dict[str, pygit2.Commit] = {}  # by the id of the one that is replaced
        for original in self._refs:
            # `git filter-repo` leaves a ref for each commit that it has deleted.
            if original in raw:
                found = raw[self._end_of_chain(original)]
                if not isinstance(found, pygit2.Commit):
                    raise self._refusal(original, f"replaces a {found.type_str}")
                self.commits[original] = found

    def checked(self, commit: str) -> str:
        """Return the id that was given, unless git sees other files in that commit."""
        replacement = self.commits.get(commit)
        if replacement and replacement.tree_id != self._raw[commit].peel(pygit2.Tree).id:
            raise self._refusal(commit, f"gives commit {commit[:7]} other files")
        return commit

    @functools.cached_property
    def history(self) -> pygit2.Repository:
        """A handle with no refs, in which commits have the parents that git shows.

        libgit2 takes other parents only from `info/grafts`, which it reads once, on opening.
        """
        lines = [
            " ".join(map(str, [original, *replacement.parent_ids]))
            for original, replacement in self.commits.items()
        ]
        for name in ("info/grafts", "shallow"):  # of two lines for one commit, the later counts
            with contextlib.suppress(FileNotFoundError):
                lines += Path(self._common_dir, name).read_text().splitlines()
        with tempfile.TemporaryDirectory() as directory:
            pygit2.init_repository(directory, bare=True)
            Path(directory, "info/grafts").write_text("".join(f"{line}\n" for line in lines))
            handle = pygit2.Repository(directory)
            for objects in self._object_directories():
                handle.odb.add_disk_alternate(objects)
        return handle

    def _end_of_chain(self, original: str) -> str:
        found = original
        for _ in range(_LONGEST_CHAIN):
            found = str(self._raw.references[self._refs[found]].resolve().target)
            if found not in self._refs:
                return found
        raise self._refusal(original, "starts too long a chain of replacements")

    def _refusal(self, original: str, fault: str) -> RepositoryError:
        return RepositoryError(
            f"{self._refs[original]} {fault}, which graft cannot follow",
            f"Remove it with `git replace -d {original[:12]}`, or set GIT_NO_REPLACE_OBJECTS=1 to "
            "ignore all replace refs. graft does follow those of `git replace --graft`.",
        )


def find_refs(common_dir: str) -> dict[str, str]:
    """Return the names of the refs, by the id that each replaces, and depend on them.

    pygit2 can only list every ref, which a repository with many would pay for on each run.
    """
    base = os.path.join(dependencies.getenv("GIT_REPLACE_REF_BASE") or "refs/replace", "")
    names = dependencies.names_in(f"{common_dir}/{base}")
    with contextlib.suppress(FileNotFoundError):
        packed = dependencies.read(f"{common_dir}/packed-refs", 1 << 32)
        names += map(os.fsdecode, re.findall(rb" %s(.*)" % re.escape(os.fsencode(base)), packed))
    if dependencies.getenv("GIT_NO_REPLACE_OBJECTS") is not None:
        return {}
    return {name: base + name for name in names if re.fullmatch("[0-9a-f]{40}", name)}
