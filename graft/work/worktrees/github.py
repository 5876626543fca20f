"""Ask GitHub about pull requests. Whatever goes wrong only means "not verified"."""

import contextlib
import os
import re
import time
from urllib.parse import urlsplit

from graft.git import branches, linked
from graft.work.location import Location
from graft.work.store import Unreadable, transaction
from graft.work.worktrees import drift, registry
from graft.work.worktrees.merge_status import GitHubAnswers

_NAME = r"[\w.-]+/[\w.-]+"  # OWNER/NAME


def ask(location: Location, seconds: float) -> GitHubAnswers:
    """Fetch the pull requests of the unmerged worktrees. Call this before taking the lock."""
    token = (os.environ.get("GH_TOKEN") or os.environ.get("GITHUB_TOKEN") or "").strip()
    if (repository := location.repository) is None or not token:
        return GitHubAnswers({}, {})
    wanted: dict[str, object] = {}  # branch -> the number of its pull request, if known
    with transaction(location, dry_run=True) as store, contextlib.suppress(Unreadable):
        drift.discover(store)
        checked_out = {each.path: each.branch for each in linked.every(repository)}
        for entry in registry.entries(store).values():
            branch = checked_out.get(registry.path_of(store, entry))
            if branch and branch != entry.branch:
                wanted[branch] = None
            elif isinstance(entry.branch, str) and entry.status != "merged":
                wanted[entry.branch] = entry.mr
    api = (os.environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")
    try:
        host = urlsplit(api).hostname or ""
    except ValueError:
        return GitHubAnswers({}, dict.fromkeys(wanted, "GITHUB_API_URL is not a URL"))
    if not wanted or not (remotes := served_remotes(host, branches.remote_urls(repository))):
        return GitHubAnswers({}, {})
    deadline = time.monotonic() + seconds
    from graft.work.worktrees.github_api import Client
    from graft.work.worktrees.pull_search import Branch, PullSearch

    asked = [
        Branch(name, str(number).lstrip("#"), branches.tip(repository, f"refs/heads/{name}"))
        for name, number in wanted.items()
    ]
    return PullSearch(Client(api, token, deadline), remotes).run(asked)


def served_remotes(api_host: str, urls: dict[str, str]) -> dict[str, str]:
    """Return OWNER/NAME for each remote that the API serves and that is on the first one's site."""
    from graft.git.remote import forges

    sites = [{"github.com", "ssh.github.com"}, {api_host}]
    if api_host.startswith("api.") and api_host.endswith(".ghe.com"):
        sites = [{api_host, api_host.removeprefix("api.")}]
    parsed = {name: forges.address(url) for name, url in urls.items()}
    found = {name: each for name, each in parsed.items() if each and re.fullmatch(_NAME, each.path)}
    site = next((site for each in found.values() for site in sites if each.host in site), ())
    return {name: each.path for name, each in found.items() if each.host in site}
