"""Read Cobertura XML, as coverage.py, Istanbul, gcovr and Coverlet write it."""

from collections import defaultdict

from graft.parsers import coverage, xml
from graft.parsers.paths import PathResolver, is_installed
from graft.parsers.report import BadReport


def read(content: bytes, paths: PathResolver) -> list[tuple[str, coverage.FileCoverage]]:
    files: dict[str, coverage.Lines] = defaultdict(coverage.Lines)
    sources: list[str] = []
    own, in_methods = coverage.Lines(), coverage.Lines()  # of the class that is being read
    recognised = False  # Clover and others have the same root element
    for element in xml.elements(content, "coverage"):
        if element.name == "line":
            if not (outer := element.inside("class", "methods")):
                raise BadReport("it has a <line> outside any <class>")
            lines = own if outer.name == "class" else in_methods
            lines.add(element["number"], element["hits"])
        elif element.name == "class":
            files[element["filename"]].merge(_lines_of_class(own, in_methods))
            own, in_methods = coverage.Lines(), coverage.Lines()
        elif element.name == "source":
            sources.append("".join(element.text))
        elif element.name == "packages":
            recognised = True
        elif element.name == "coverage":
            recognised |= "line-rate" in element.attributes
    if not files and not recognised:
        raise BadReport("it has no <packages>")
    return coverage.renamed(files, _resolve(files, sources, paths), paths)


def _lines_of_class(own: coverage.Lines, in_methods: coverage.Lines) -> coverage.Lines:
    """Methods repeat their class's lines. Istanbul adds their headers, which are no statements."""
    own.covered.extend(set(own.missed).intersection(in_methods.covered))
    return own if own.covered or own.missed else in_methods


def _resolve(
    names: dict[str, coverage.Lines], sources: list[str], paths: PathResolver
) -> dict[str, str]:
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
        if len(found) > 1 and not (names[name].covered or names[name].missed):
            found = set()  # nothing depends on which empty __init__.py it is
        resolved[name] = coverage.only_one(name, found, paths) or name
    return resolved
