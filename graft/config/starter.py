"""Write the first `state:` section of a repository, for `graft init`."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable

from graft.config import nodes, parse
from graft.errors import ConfigError
from graft.system import files

_LANGUAGES = {
    "python": "py", "javascript": "js jsx mjs cjs", "typescript": "ts tsx", "go": "go",
    "rust": "rs", "c": "c h", "cpp": "cc cpp cxx hpp", "java": "java", "kotlin": "kt",
    "csharp": "cs", "ruby": "rb", "php": "php", "swift": "swift", "scala": "scala",
    "shell": "sh bash", "lua": "lua", "elixir": "ex exs", "haskell": "hs", "zig": "zig",
}  # fmt: skip

_EMPTY_SECTION = re.compile(r"^state *:[ \t]*(\{ *\}|~|null)?[ \t]*(#[^\r\n]*)?(\r?\n|\Z)", re.M)
_GENERAL = """\
state:
  files:
    description: Number of tracked files
    run: git ls-files | wc -l
  todos:
    description: Lines that say TODO or FIXME
    run: git grep -IwE 'TODO|FIXME' -- . ':!graft.yaml' | wc -l
"""


def section_for(paths: Iterable[str]) -> str:
    """Return queries that need only git and a shell, for the commonest languages in the paths."""
    by_suffix = {suffix: name for name, all in _LANGUAGES.items() for suffix in all.split()}
    used = Counter(by_suffix.get(os.path.splitext(path)[1][1:], "") for path in paths)
    del used[""]
    patterns = {
        name: " ".join(f"'*.{suffix}'" for suffix in _LANGUAGES[name].split())
        for name, _ in used.most_common(5)
    } or {"text": ". ':!graft.yaml'"}
    fields = ", ".join(f'"{name}": %d' for name in patterns)
    counts = "".join(f' \\\n        "$(count {each})"' for each in patterns.values())
    return _GENERAL + (
        "  lines:\n"
        "    description: Lines in tracked files, by language\n"
        "    run: |\n"
        "      count() { git grep -Ihc '' -- \"$@\" | awk '{n += $1} END {print n + 0}'; }\n"
        f"      printf '{{{fields}}}'{counts}\n"
    )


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
