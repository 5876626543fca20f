"""Write the first `state:` section of a repository, for `graft init`."""

import json
import os
import re
from collections import Counter

from graft.config import nodes, parse
from graft.errors import ConfigError
from graft.system import files

_LANGUAGES = {
    "Python": "py", "JavaScript": "js jsx mjs cjs", "TypeScript": "ts tsx", "Go": "go",
    "Rust": "rs", "C": "c h", "C++": "cc cpp cxx hpp", "Java": "java", "Kotlin": "kt",
    "C#": "cs", "Ruby": "rb", "PHP": "php", "Swift": "swift", "Scala": "scala",
    "shell": "sh bash", "Lua": "lua", "Elixir": "ex exs", "Haskell": "hs", "Zig": "zig",
    "Vue": "vue", "Svelte": "svelte",
}  # fmt: skip

_EMPTY_SECTION = re.compile(r"^state *:[ \t]*(\{ *\}|~|null)?[ \t]*(#[^\r\n]*)?(\r?\n|\Z)", re.M)
_QUERIES = r"""state:
  files:
    description: Number of files
    unit: files
    count: files
    by: extension
  todos:
    description: Lines that say TODO or FIXME
    unit: lines
    files: ["*", "!graft.yaml"]
    match: '\b(TODO|FIXME)\b'
    by: {by}
  lines:
    description: Lines of {counted}
    unit: lines
    files: {patterns}
    count: lines
    by: {by}
"""


def section_for(paths: list[str], prefix: str) -> str:
    """Return per-file queries that suit the paths, which are relative to the directory `prefix`."""
    by_suffix = {suffix: name for name, all in _LANGUAGES.items() for suffix in all.split()}
    code = {path: name for path in paths if (name := by_suffix.get(os.path.splitext(path)[1][1:]))}
    languages = [name for name, _ in Counter(code.values()).most_common(5)]
    patterns = [f"*.{suffix}" for name in languages for suffix in _LANGUAGES[name].split()]
    depth = prefix.count("/") + _telling_depth(list(code) or paths)
    return _QUERIES.format(
        counted=", ".join(languages) or "text",
        patterns=json.dumps(patterns or ["*", "!graft.yaml"]),
        by="directory" if depth == 1 else f"directory:{depth}",
    )


def _telling_depth(paths: list[str]) -> int:
    """Return 2 if most paths lie deep in one directory, such as packages/, and otherwise 1."""
    nested = Counter(path.partition("/")[0] for path in paths if path.count("/") > 1)
    return 2 if 3 * max(nested.values(), default=0) > 2 * len(paths) else 1


def add_section(path: str, section: str) -> None:
    """Create the file, or add to it without changing a byte of what it holds."""
    raw = files.read(path, nodes.MAX_BYTES) if os.path.lexists(path) else b""
    old = files.read_text(path, nodes.MAX_BYTES, ConfigError) if raw else ""
    document = nodes.parse(old, path)
    if parse(document).queries:
        raise ConfigError(
            f"{files.display_path(path)} already has state queries, and is left as it is",
            "See them with `graft state list`.",
        )
    newline = "\r\n" if "\r\n" in old else "\n"
    section = section.replace("\n", newline)
    if empty := _EMPTY_SECTION.search(old):
        heading = f"state:{' ' + empty[2] if empty[2] else ''}{newline}"
        new = old[: empty.start()] + heading + section.partition("\n")[2] + old[empty.end() :]
    else:
        gap = newline if old.endswith("\n") else newline + newline
        new = old + gap + section if old else section
    try:
        parse(nodes.parse(new, path)).query("files")
    except ConfigError:
        raise ConfigError(
            f"{files.display_path(path)} is laid out so that nothing can be appended to it",
            "Add a section like this by hand:\n" + section.rstrip(),
        ) from None
    files.rewrite(path, new.encode(json.detect_encoding(raw)))
