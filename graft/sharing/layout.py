"""The format of shared results: the path and the bytes that each has in a ref."""

import re
from typing import NamedTuple

from graft.cache import keys
from graft.cache.entry import Metadata, Result
from graft.git.remote import shared_refs
from graft.query.project import Project
from graft.system import jsonio, text

# FORMAT/QUERY/CO/MMIT-DEFINITION, where QUERY is a digest of the query's prefix and name.
_PATH = re.compile(r"v1/[0-9a-f]{16}/[0-9a-f]{2}/[0-9a-f]{38}-[0-9a-f]{32}")


class RefContents(NamedTuple):
    """What the commit of one shared ref holds."""

    files: shared_refs.Listing
    understood: bool  # False if it also holds files that this release cannot read


def query_folder(project: Project, name: str) -> str:
    return keys.digest(project.prefix, name)[:16]


def path_of(project: Project, metadata: Metadata) -> str:
    folder, commit = query_folder(project, metadata.query_name), metadata.commit_hash
    return f"v1/{folder}/{commit[:2]}/{commit[2:]}-{metadata.definition}"


def encode(result: Result) -> bytes:
    """Return a result's file, without the fields that say something about this machine."""
    metadata = result.metadata._replace(outside=None, pulled=False, unknown=())
    return b"".join(Result(metadata, result.json).envelope()) + b"\n"


def decode(content: bytes) -> Result:
    """Read a result's file. Raises ValueError unless `encode` could have written it."""
    result = Result.from_entry(content)
    metadata = result.metadata
    local = metadata.unknown or metadata.pulled or metadata.incomplete or metadata.tree is not None
    if local or metadata.missing or metadata.outside is not None or metadata.checkout == "":
        raise ValueError("its metadata is malformed")
    if metadata.dirty is None or not re.fullmatch("[0-9a-f]{40}", metadata.commit_hash):
        raise ValueError("its metadata is malformed")
    if not re.fullmatch(r"[0-9T:Z-]{20}", metadata.timestamp):
        raise ValueError("its timestamp is malformed")
    if jsonio.compact(result.json) != result.json:
        raise ValueError("its data is not in the stored form")
    return result


def read_refs(project: Project) -> dict[str, RefContents]:
    """Return the contents of the local shared refs, by commit id. The first wins a tie in time."""
    found, tips = {}, shared_refs.tips(project.repository)
    for ref, tip in shared_refs.latest_first(project.repository, tips):
        if tip not in found:
            files, others = shared_refs.listing(project.repository, tip, _PATH, depth=3)
            found[tip] = RefContents(files, not others)
            if others:
                count = text.plural(others, "note")
                project.reporter.warn(f"skipping {count} in {ref}: malformed, or of a later format")
    return found
