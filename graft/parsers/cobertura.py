"""Read Cobertura XML, as coverage.py, Istanbul, gcovr and Coverlet write it."""

from collections import defaultdict

from graft.parsers import coverage, xml
from graft.parsers.paths import PathResolver, is_installed
from graft.parsers.report import BadReport


def read(content: bytes, paths: PathResolver) -> list[tuple[str, coverage.FileCoverage]]:
    files: dict[str, coverage.Lines] = defaultdict(coverage.Lines)
    sources: list[str] = []
    name = ""
    own, in_methods = coverage.Lines(), coverage.Lines()  # of the open class
    current: coverage.Lines | None = None
    recognised = False  # Clover and others have the same root element

    def start_root(attributes: xml.Attributes) -> None:
        nonlocal recognised
        recognised = recognised or "line-rate" in attributes

    def start_packages(_: xml.Attributes) -> None:
        nonlocal recognised
        recognised = True

    def start_class(attributes: xml.Attributes) -> None:
        nonlocal name, own, in_methods, current
        name, own, in_methods = attributes["filename"], coverage.Lines(), coverage.Lines()
        current = own

    def start_methods(_: xml.Attributes) -> None:
        nonlocal current
        current = in_methods

    def end_methods() -> None:
        nonlocal current
        current = own

    def end_class() -> None:
        # Methods repeat their class's lines. Istanbul adds their headers, which are no statements.
        if own.missed:
            own.covered.extend(set(own.missed).intersection(in_methods.covered))
        files[name].merge(own if own.covered or own.missed else in_methods)

    def start_line(attributes: xml.Attributes) -> None:
        if current is None:
            raise BadReport("it has a <line> outside any <class>")
        current.add(attributes["number"], attributes["hits"])

    starts = {
        "coverage": start_root,
        "packages": start_packages,
        "class": start_class,
        "methods": start_methods,
        "line": start_line,
    }
    ends = {"methods": end_methods, "class": end_class}
    xml.read(content, ("coverage",), starts, ends, {"source": sources.append})
    if not files and not recognised:
        raise BadReport("it has no <packages>")
    return coverage.renamed(files, _resolve(list(files), sources, paths))


def _resolve(names: list[str], sources: list[str], paths: PathResolver) -> dict[str, str]:
    """Find each file below one of the source roots, or without them if they lead nowhere."""
    prefixes = {source.strip().rstrip("/\\") + "/" for source in sources if source.strip()}
    absolute = {name for name in names if paths.is_absolute(name)}
    relative = [name for name in names if name not in absolute]
    joined = paths.find_all([prefix + name for prefix in prefixes for name in relative])
    if not joined and not any(map(is_installed, prefixes)):
        return paths.resolve_all(names)
    resolved = paths.resolve_all(absolute)
    for name in relative:
        found = {joined[prefix + name] for prefix in prefixes if prefix + name in joined}
        if not found and len(prefixes) == 1:  # an untracked file, or an installed one
            whole = min(prefixes) + name
            found = {paths.below_root(whole) or (whole if is_installed(whole) else name)}
        resolved[name] = found.pop() if len(found) == 1 else name
    return resolved
