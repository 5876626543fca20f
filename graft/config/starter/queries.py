"""The three queries that every new graft.yaml has."""

import json
import os
from collections import Counter

_LANGUAGES = {
    "Python": "py", "JavaScript": "js jsx mjs cjs", "TypeScript": "ts tsx", "Go": "go",
    "Rust": "rs", "C": "c h", "C++": "cc cpp cxx hpp", "Java": "java", "Kotlin": "kt",
    "C#": "cs", "Ruby": "rb", "PHP": "php", "Swift": "swift", "Scala": "scala",
    "shell": "sh bash", "Lua": "lua", "Elixir": "ex exs", "Haskell": "hs", "Zig": "zig",
    "Vue": "vue", "Svelte": "svelte",
}  # fmt: skip

_QUERIES = r"""
  files:
    description: Number of files
    unit: files
    files: ["*", "!/report.html"]
    count: files
    by: extension
  todos:
    description: Lines that say TODO or FIXME
    unit: lines
    files: ["*", "!graft.yaml", "!/report.html"]
    match: '\b(TODO|FIXME)\b'
    by: {by}
  lines:
    description: Lines of {counted}
    unit: lines
    files: {patterns}
    count: lines
    by: {by}
"""


def suited_to(paths: list[str], prefix: str) -> str:
    """Return per-file queries that suit the paths, which are relative to the directory `prefix`."""
    by_suffix = {suffix: name for name, all in _LANGUAGES.items() for suffix in all.split()}
    code = {path: name for path in paths if (name := by_suffix.get(os.path.splitext(path)[1][1:]))}
    languages = [name for name, _ in Counter(code.values()).most_common(5)]
    patterns = [f"*.{suffix}" for name in languages for suffix in _LANGUAGES[name].split()]
    depth = prefix.count("/") + _telling_depth(list(code) or paths)
    return _QUERIES.format(
        counted=" and ".join(", ".join(languages).rsplit(", ", 1)) or "text",
        patterns=json.dumps(patterns or ["*", "!graft.yaml", "!/report.html"]),
        by="directory" if depth == 1 else f"directory:{depth}",
    ).lstrip("\n")


def _telling_depth(paths: list[str]) -> int:
    """Return 2 if most paths lie deep in one directory, such as packages/, and otherwise 1."""
    nested = Counter(path.partition("/")[0] for path in paths if path.count("/") > 1)
    return 2 if 3 * max(nested.values(), default=0) > 2 * len(paths) else 1
