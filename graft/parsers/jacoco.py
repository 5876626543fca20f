"""Read JaCoCo's XML report, which Kover and Pester write too."""

from collections import defaultdict

from graft.parsers import coverage, xml
from graft.parsers.paths import PathResolver
from graft.parsers.report import BadReport

Source = tuple[str, str]  # the name of the group or report, and the path from the source root


def read(content: bytes, paths: PathResolver) -> list[tuple[str, coverage.FileCoverage]]:
    files: dict[Source, coverage.Lines] = defaultdict(coverage.Lines)
    groups: list[str] = []
    package = ""
    current: coverage.Lines | None = None
    recognised = False  # other tools have a <report> too

    def start_group(attributes: xml.Attributes) -> None:
        groups.append(attributes.get("name", ""))

    def recognise(_: xml.Attributes) -> None:
        nonlocal recognised
        recognised = True

    def start_package(attributes: xml.Attributes) -> None:
        nonlocal package
        package = attributes["name"] and attributes["name"] + "/"

    def start_file(attributes: xml.Attributes) -> None:
        nonlocal current
        current = files[groups[-1], package + attributes["name"].removeprefix(package)]

    def start_line(attributes: xml.Attributes) -> None:
        if current is None:
            raise BadReport("it has a <line> outside any <sourcefile>")
        current.add(attributes["nr"], attributes.get("ci", "0"))

    starts = {
        "report": start_group,
        "group": start_group,
        "sessioninfo": recognise,
        "counter": recognise,
        "package": start_package,
        "sourcefile": start_file,
        "line": start_line,
    }
    xml.read(content, ("report",), starts, {"group": groups.pop})
    if not files and not recognised:
        raise BadReport("it has no <sourcefile>, <sessioninfo> or <counter>")
    return coverage.renamed(files, _resolve(list(files), paths))


def _resolve(sources: list[Source], paths: PathResolver) -> dict[Source, str]:
    """Find each file by its package. Among several, take the one in the module of that name."""
    endings = paths.ending_with({name for _, name in sources})
    resolved = {}
    for group, name in sources:
        found = endings.get(name, [])
        found = [path for path in found if path.startswith(paths.directory)] or found
        found = [path for path in found if f"/{group}/" in "/" + path[: -len(name)]] or found
        found = [path for path in found if "/src/test/" not in "/" + path] or found
        resolved[group, name] = found[0] if len(found) == 1 else paths.below_root(name) or name
    return resolved
