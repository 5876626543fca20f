"""Tell whether a coverage report that lacks a file measures files like it."""

import functools
import posixpath
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from graft.git.patch import Patch

_ONE_TOOL_MEASURES = (
    (".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx", ".vue", ".svelte"),
    (".c", ".cc", ".cpp", ".cxx"),
    (".java", ".kt"),
)
_MANIFESTS = (
    *("graft.yaml", "package.json", "pyproject.toml", "setup.py", "go.mod", "Cargo.toml"),
    *("pom.xml", "build.gradle", "build.gradle.kts", "composer.json", "Gemfile"),
)
# Tests and the configuration of tools, by their paths from the directory of a package.
_NO_SOURCE = re.compile(
    r"(^|[/._-])(tests?|testdata|testutils?|conftest|e2e|__mocks__|__fixtures__)[/._-]"
    r"|[a-z]Tests?[/.]|/testFixtures/|^spec/|[._-]spec\.|\.(stories|cy|bench|d)\.\w+$"
    r"|^(\.|(setup|noxfile|manage|[Gg]ulpfile|Gruntfile|[^/]*\.(config|conf|setup)[^/]*)\.\w+$)"
    r"|^build\.rs$"
)
_BESIDE_THE_SOURCE = re.compile(
    r"docs?|examples?|samples?|scripts?|tools|bench(es|marks?)?|vendor|third_party|dist|build"
)
_LEFT_OUT_ON_PURPOSE = re.compile(
    rb"^\W*((istanbul|[cv]8) ignore file|go:build |Code generated .* DO NOT EDIT|@generated)", re.M
)


class _Place(NamedTuple):
    language: str
    package: str  # its directory, as "" or "a/b/"
    folder: str  # the first one below that, or "" for the package's own files


class MeasuredPlaces:
    """Where a report has source files."""

    def __init__(self, reported: Iterable[str], patch: Patch) -> None:
        self._reported, self._patch = reported, patch
        self._package_of = functools.cache(self._find_package)

    def hold(self, path: str) -> bool:
        """Return whether a file is source code in one of these places, in the same language."""
        if not (place := self._place(path)):
            return False
        if not _has_manifest(place.package, self._patch.old_text):
            place = _in_any_sibling(place)  # a new package is held to those beside it
        # Source files at the top of a package make all its folders such places.
        is_flat = place._replace(folder="") in self._places
        if place in self._places or (is_flat and not _BESIDE_THE_SOURCE.fullmatch(place.folder)):
            return not _LEFT_OUT_ON_PURPOSE.search((self._patch.new_text(path) or b"")[:2000])
        return False

    @functools.cached_property
    def _places(self) -> set[_Place]:
        in_tree = (path for path in self._reported if self._patch.new_text(path) is not None)
        places = set(filter(None, map(self._place, in_tree)))
        return places | set(map(_in_any_sibling, places))

    def _place(self, path: str) -> _Place | None:
        """Return where a source file lies, or None for a test or a tool's configuration."""
        package = self._package_of(path.rpartition("/")[0])
        inside, extension = path.removeprefix(package), posixpath.splitext(path)[1]
        if not extension or _NO_SOURCE.search(inside):
            return None
        language = next((each[0] for each in _ONE_TOOL_MEASURES if extension in each), extension)
        return _Place(language, package, posixpath.dirname(inside).partition("/")[0])

    def _find_package(self, directory: str) -> str:
        while directory and not _has_manifest(directory + "/", self._patch.new_text):
            directory = directory.rpartition("/")[0]
        return directory and directory + "/"


def _has_manifest(package: str, read: Callable[[str], bytes | None]) -> bool:
    return any(read(package + name) is not None for name in _MANIFESTS)


def _in_any_sibling(place: _Place) -> _Place:
    return place._replace(package=re.sub("[^/]+/$", "*/", place.package))
