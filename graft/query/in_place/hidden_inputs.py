"""Find the inputs that a scan's paths do not show: ignored files, and files behind links."""

import os
import stat
from collections.abc import Iterator, Sequence

from graft.cache.inputs import Inputs
from graft.fastpath import Signature, dependencies, signature
from graft.git.status.changes import Change, ChangeKind, state_of
from graft.git.status.scan import Scan
from graft.system import files


def doubtful_links(inputs: Inputs, scan: Scan, root: str, committed: Sequence[str]) -> list[str]:
    """Return the links through which an uncommitted change may reach the inputs unnoticed.

    `committed` are HEAD's links that may lead to inputs.
    """
    paths = sorted({change.path for change in scan.changes})
    new = (path for path in paths if os.path.islink(f"{root}/{path}"))
    found = [link for link in new if committed or inputs.reach(link, root)]
    unmatched = [path for path in paths if not inputs.matches(path)]
    for link in committed if unmatched else ():
        target = f"{os.path.realpath(f'{root}/{link}')}/".removeprefix(f"{root}/")
        inside = (path.removeprefix(target) for path in unmatched if path.startswith(target))
        if any(inputs.matches(f"{link}/{path}") for path in inside):
            found.append(link)
    return found


def is_behind_scanned_link(path: str, scan: Scan) -> bool:
    return any(above in scan.signatures for above in files.upwards(path))


def unscanned(
    inputs: Inputs, scan: Scan, root: str, links: Sequence[str]
) -> Iterator[tuple[Change, Signature]]:
    """Yield the inputs that a scan does not see: ignored ones, and those behind links.

    A wildcard alone selects no ignored file. It has to be named, or reached through a link.
    """
    visited = set()
    pending = {path.rstrip("/") for path in scan.ignored if inputs.names_literally(path)}
    pending.update(inputs.literal_paths, filter(inputs.matches, links))
    for path in filter(inputs.leads_through, [*links, *scan.ignored]):
        pending.update([path] if os.path.islink(f"{root}/{path}") else ())
    while pending:
        path = pending.pop()
        real = os.path.realpath(full := f"{root}/{path}")
        inside, linked = os.path.relpath(real, root), is_behind_scanned_link(path, scan)
        if (inside in scan.signatures or inside in scan.directories) and (inside == path or linked):
            continue
        found = dependencies.stat(full)
        if found and stat.S_ISDIR(found.st_mode):
            if real not in visited and inputs.may_match_below(path):  # links may form a loop
                visited.add(real)
                pending.update(f"{path}/{name}" for name in files.names_in(full))
        elif found and inputs.matches(path):
            name = f"{path}/." if path in scan.signatures else path  # apart from the link itself
            yield Change(name, ChangeKind.UNTRACKED, state_of(full, found)), signature(found)
