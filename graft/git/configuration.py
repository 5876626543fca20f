"""Make libgit2 read the configuration that git reads, and list the files that it comes from.

GIT_CONFIG_PARAMETERS does not count, neither here nor for the commands that graft runs. It holds
the `-c` options of the one git command that started a hook.
"""

import os
import re
import tempfile
import weakref
from collections.abc import Iterable, Iterator

import pygit2
from pygit2.enums import ConfigLevel

from graft.fastpath import dependencies
from graft.git import workarounds
from graft.git.patterns import git_pattern
from graft.git.workarounds import ConfigEntry

_NAMES = {
    ConfigLevel.SYSTEM: "gitconfig",
    ConfigLevel.XDG: "config",
    ConfigLevel.GLOBAL: ".gitconfig",
}
_NO_FILE = f"{os.devnull}/none"  # it cannot exist, so nothing can be read from it or replace it
_KEY = re.compile(r"[A-Za-z0-9-]+(?:\..*)?\.[A-Za-z][A-Za-z0-9-]*")
_IF_REMOTE = re.compile(r"includeif\.hasconfig:remote\.\*\.url:(.*)\.path")
# The paths that libgit2 reads for itself, each with its default in `user_config_file`.
_USER_FILES = {"core.excludesfile": "ignore", "core.attributesfile": "attributes"}
_DEEPEST_INCLUDE = 10  # as in git
OPTIONAL = ":(optional)"  # before a path: the default applies if nothing is there


def user_config_file(name: str) -> str:
    base = dependencies.getenv("XDG_CONFIG_HOME") or dependencies.expanduser("~/.config")
    return f"{base}/git/{name}"


def apply_variables(raw: pygit2.Repository) -> None:
    """Have one handle obey the GIT_CONFIG_* variables. Raises ValueError where git refuses them.

    libgit2 knows some of them, but only along with GIT_INDEX_FILE and the rest of a hook's.
    """
    for level, path in _chosen_files(raw).items():
        workarounds.set_config_file(raw, level, path)
    _override(raw, _settings_in_variables())


def apply_newer_syntax(raw: pygit2.Repository) -> None:
    """Have one handle obey `includeIf "hasconfig:..."` and `:(optional)`, which libgit2 lacks."""
    entries = sorted(workarounds.config_entries(raw.config), key=lambda each: each.level)
    urls = [each.value or "" for each in entries if re.fullmatch(r"remote\..+\.url", each.name)]
    seen = {each.name: each.value for each in entries}
    meant = {each.name: each.value for each in _with_includes_by_remote(raw, entries, urls)}
    for name, default in _USER_FILES.items():
        if (value := meant.get(name) or "").startswith(OPTIONAL):
            path = dependencies.expanduser(value.removeprefix(OPTIONAL))
            exists = dependencies.stat(os.path.join(raw.workdir or raw.path, path))
            meant[name] = path if exists else user_config_file(default)
    differing = [each for each in meant.items() - seen.items() if not each[0].startswith("include")]
    if differing:
        _override(raw, [*_settings_in_variables(), *(setting_text(*each) for each in differing)])


def _with_includes_by_remote(
    raw: pygit2.Repository, entries: list[ConfigEntry], urls: list[str], depth: int = 0
) -> Iterator[ConfigEntry]:
    """Yield the entries, each followed by those that it includes because a remote's URL matches."""
    for entry in entries:
        yield entry
        if (condition := _IF_REMOTE.fullmatch(entry.name)) and _matches_any(condition[1], urls):
            if depth == _DEEPEST_INCLUDE:
                raise ValueError(f"the includes of {entry.file} go round in a circle")
            path = os.path.join(os.path.dirname(entry.file), os.path.expanduser(entry.value or ""))
            track([path])
            included = workarounds.config_entries(workarounds.included_config(raw, path))
            yield from _with_includes_by_remote(raw, included, urls, depth + 1)


def _matches_any(pattern: str, urls: list[str]) -> bool:
    try:
        return any(re.fullmatch(git_pattern(f"/{pattern}"), url) for url in urls)
    except ValueError:  # git skips a bad pattern too
        return False


def _override(raw: pygit2.Repository, settings: Iterable[str]) -> None:
    """Put settings above those of all files, in place of any that were put there before."""
    if text := "".join(settings):
        # libgit2 reads settings only from files, and goes back to them. This one has no name.
        file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(raw, file.close)
        file.write(os.fsencode(text))
        file.seek(0)
        workarounds.set_config_file(raw, ConfigLevel.APP, f"/dev/fd/{file.fileno()}")


def outer_files(raw: pygit2.Repository) -> list[str]:
    """Return the config files outside the repository, present or not, and depend on variables."""
    dependencies.getenv("HOME")
    chosen = _chosen_files(raw)
    paths = [path for path in chosen.values() if path != _NO_FILE]
    for level in _NAMES.keys() - chosen.keys():
        directories = pygit2.settings.search_path[level].split(os.pathsep)
        paths += (f"{directory}/{_NAMES[level]}" for directory in directories if directory)
    if ConfigLevel.XDG not in chosen:  # libgit2's search path lacks a directory that is absent
        paths.append(user_config_file("config"))
    if list(_settings_in_variables()):
        paths += _included_files(raw.config, "", ConfigLevel.APP)
    return paths


def track(config_files: list[str]) -> None:
    """Depend on config files, and on those that they include."""
    paths = list(config_files)
    for path in paths:  # the list grows as it is read
        dependencies.track(path)
        if os.path.isfile(path) and os.access(path, os.R_OK) and len(paths) < 100:
            included = _included_files(pygit2.Config(path), os.path.dirname(path))
            paths += (each for each in included if each not in paths)


def _included_files(
    config: pygit2.Config, directory: str, level: ConfigLevel = ConfigLevel.LOCAL
) -> list[str]:
    """Return the files that one level of a configuration includes, whatever the condition."""
    return [
        os.path.join(directory, os.path.expanduser(entry.value or ""))
        for entry in workarounds.config_entries(config)
        if entry.level == level and re.fullmatch(r"include.*\.path", entry.name)
    ]


def _chosen_files(raw: pygit2.Repository) -> dict[ConfigLevel, str]:
    """Return the files that variables put in place of the usual ones."""
    chosen = {}
    if (path := dependencies.getenv("GIT_CONFIG_GLOBAL")) is not None:
        chosen = {ConfigLevel.GLOBAL: path, ConfigLevel.XDG: ""}
    if (path := dependencies.getenv("GIT_CONFIG_SYSTEM")) is not None:
        chosen[ConfigLevel.SYSTEM] = path
    if pygit2.Config.parse_bool(dependencies.getenv("GIT_CONFIG_NOSYSTEM") or "0"):
        chosen[ConfigLevel.SYSTEM] = ""
    # git reads a relative path after it has moved to the top of the working tree.
    top = raw.workdir or raw.path
    return {
        level: _NO_FILE if path in ("", os.devnull) else os.path.join(top, path)
        for level, path in chosen.items()
    }


def _settings_in_variables() -> Iterator[str]:
    """Yield the settings that GIT_CONFIG_COUNT announces, in the syntax of a config file."""
    count = dependencies.getenv("GIT_CONFIG_COUNT") or "0"
    if not count.strip().isdecimal():
        raise ValueError("GIT_CONFIG_COUNT is not a number")
    for number in range(int(count)):
        names = f"GIT_CONFIG_KEY_{number}", f"GIT_CONFIG_VALUE_{number}"
        key, value = map(dependencies.getenv, names)
        if key is None or value is None or not _KEY.fullmatch(key):
            raise ValueError(f"{' and '.join(names)} do not name a setting and its value")
        yield setting_text(key, value)


def setting_text(key: str, value: str | None) -> str:
    """Return a setting in the syntax of a config file."""
    section, _, name = key.rpartition(".")
    section, dot, subsection = section.partition(".")
    header = f"{section} {_quoted(subsection)}" if dot else section
    return f"[{header}]\n\t{name}" + ("\n" if value is None else f" = {_quoted(value)}\n")


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text).replace("\n", r"\n") + '"'
