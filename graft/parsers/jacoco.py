"""Read JaCoCo's XML report, which Kover and Pester write too."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from graft.parsers import coverage, xml
from graft.parsers.paths import PathResolver
from graft.parsers.report import BadReport


class Module(NamedTuple):
    name: str  # of the group or report
    namesakes: int  # how many groups of that name came before it in its report


Source = tuple[Module, str]  # with the path from the source root
Listing = tuple[str, Module, coverage.Lines]  # with the path from the repository's root, if known


def read(content: bytes, paths: PathResolver) -> list[Listing]:
    files: dict[Source, coverage.Lines] = defaultdict(coverage.Lines)
    lines = coverage.Lines()  # of the file that is being read
    ended: Counter[str] = Counter()  # the groups so far, by name
    recognised = False  # other tools have a <report> too
    for element in xml.elements(content, "report"):
        if element.name == "line":
            if not element.inside("sourcefile"):
                raise BadReport("it has a <line> outside any <sourcefile>")
            lines.add(element["nr"], element.get("ci", "0"))
        elif element.name == "sourcefile":
            files[_module(element, ended), _from_source_root(element)].merge(lines)
            lines = coverage.Lines()
        elif element.name in ("group", "report"):
            ended[element.get("name")] += 1
        elif element.name in ("sessioninfo", "counter"):
            recognised = True
    if not files and not recognised:
        raise BadReport("it has no <sourcefile>, <sessioninfo> or <counter>")
    resolved = _resolve(files, paths)
    return [(resolved[source], source[0], lines) for source, lines in files.items()]


def _module(file: xml.Element, ended: Counter[str]) -> Module:
    names = []  # of the groups around the file, from the innermost to the report
    group = file.inside("group", "report")
    while group:
        names.append(group.get("name"))
        group = group.inside("group", "report")
    name, *outer = names
    return Module(name, ended[name] + outer.count(name))


def _from_source_root(file: xml.Element) -> str:
    package = file.inside("package")
    directory = package["name"] + "/" if package and package["name"] else ""
    return directory + file["name"].removeprefix(directory)


def result(reports: Sequence[list[Listing]], paths: PathResolver) -> bytes:
    """Merge reports. Files that were not found and share a name become `name`, `name #2`, ..."""
    by_path = defaultdict(list)
    for path, module, lines in itertools.chain(*reports):
        by_path[path].append((module, lines))
    files = []
    for path, listed in by_path.items():
        if len(listed) == 1 or paths.tree.has(path):
            files += [(path, lines) for _, lines in listed]
            continue
        identities = [(module, _listed(lines)) for module, lines in listed]
        ranks = {each: rank for rank, each in enumerate(sorted(set(identities)), 1)}
        for identity, (_, lines) in zip(identities, listed, strict=True):
            files.append((path if ranks[identity] == 1 else f"{path} #{ranks[identity]}", lines))
    return coverage.result([files], paths)


def _listed(lines: coverage.Lines) -> tuple[int, ...]:
    """Return the numbers of a file's lines, which are the same in every run."""
    return tuple(sorted({*lines.covered, *lines.missed}))


def _resolve(files: dict[Source, coverage.Lines], paths: PathResolver) -> dict[Source, str]:
    """Find each file by its package. Among several, take the one in the module of that name."""
    endings = paths.ending_with({name for _, name in files})
    modules = {module.name for module, _ in files}
    resolved, owners = {}, {}
    for source in files:
        module, name = source
        found = endings.get(name, [])
        found = [path for path in found if path.startswith(paths.directory)] or found
        own = [path for path in found if f"/{module.name}/" in "/" + path[: -len(name)]]
        if own:
            found = own
        elif len(found) > 1:  # those of the report's other modules are taken
            found = [path for path in found if modules.isdisjoint(path[: -len(name)].split("/"))]
        found = [path for path in found if "/src/test/" not in "/" + path] or found
        resolved[source] = coverage.only_one(name, found, paths) or paths.below_root(name) or name
        if own or resolved[source] not in owners:
            owners[resolved[source]] = source
    for source, path in resolved.items():
        # A file with other lines is another module's, such as a generated one that git lacks.
        if owners[path] != source and _listed(files[source]) != _listed(files[owners[path]]):
            resolved[source] = paths.below_root(source[1]) or source[1]
    return resolved
