"""Ask GitHub about pull requests. Whatever goes wrong only means "not verified"."""

import contextlib
import os
import re
import threading
import time
from typing import Any
from urllib.parse import urlencode, urljoin, urlsplit

from graft import __version__
from graft.git import branches
from graft.git.worktree import linked
from graft.system import jsonio, times
from graft.work.store import Location, Unreadable, transaction
from graft.work.worktrees import drift, registry
from graft.work.worktrees.merge_status import GitHubAnswers, Pull, head_of

_REMOTE = r"(?:[\w+]+://)?(?:[^@/]+@)?([^:/]+)(?::\d+(?=/))?[:/]+([\w.-]+)/([\w.-]+?)(?:\.git)?/?"
_MAX_PAGES, _MAX_THREADS, _MAX_BYTES = 20, 8, 16 << 20


class _NoAnswer(Exception):
    """GitHub could not be asked, or refused. The message says why."""


def _token() -> str:
    return (os.environ.get("GH_TOKEN") or os.environ.get("GITHUB_TOKEN") or "").strip()


def ask(location: Location, seconds: float) -> GitHubAnswers:
    """Fetch the pull requests of the unmerged worktrees. Call this before taking the lock."""
    if location.repository is None or not _token():
        return GitHubAnswers({}, {})
    wanted: dict[str, object] = {}  # branch -> the number of its pull request, if known
    with transaction(location, dry_run=True) as store, contextlib.suppress(Unreadable):
        drift.discover(store)
        checked_out = {each.path: each.branch for each in linked.every(location.repository)}
        for entry in registry.entries(store).values():
            branch = checked_out.get(registry.path_of(store, entry))
            if branch and branch != entry.branch:
                wanted[branch] = None
            elif isinstance(entry.branch, str) and entry.status != "merged":
                wanted[entry.branch] = entry.mr
    api = (os.environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")
    try:
        hosts = ("github.com", "ssh.github.com", urlsplit(api).hostname)
    except ValueError:
        return GitHubAnswers({}, dict.fromkeys(wanted, "GITHUB_API_URL is not a URL"))
    remotes = branches.remote_urls(location.repository) if wanted else []
    matches = (re.fullmatch(_REMOTE, url) for url in remotes)
    remote = next((match for match in matches if match and match[1].lower() in hosts), None)
    if remote is None:
        return GitHubAnswers({}, {})
    return _fetch(_Client(api, remote[2], remote[3], time.monotonic() + seconds), wanted)


def _fetch(client: "_Client", wanted: dict[str, object]) -> GitHubAnswers:
    """Ask about the branches in parallel, and return what is known by the client's deadline."""
    found: dict[str, list[Pull]] = {}
    failures = dict.fromkeys(wanted, "GitHub did not answer in time")
    pending = iter(list(wanted.items()))

    def work() -> None:
        for branch, number in pending:
            try:
                found[branch] = client.pulls(branch, number)
            except _NoAnswer as refusal:
                failures[branch] = str(refusal)

    # Daemons, because a name lookup knows no timeout.
    workers = [threading.Thread(target=work, daemon=True) for _ in list(wanted)[:_MAX_THREADS]]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join(max(client.deadline - time.monotonic(), 0))
    answered = dict(found)
    return GitHubAnswers(answered, {k: why for k, why in failures.items() if k not in answered})


class _Client:
    def __init__(self, api: str, owner: str, name: str, deadline: float) -> None:
        import urllib.request as web

        self._api, self._owner, self.deadline = api, owner, deadline
        self._base = f"{api}/repos/{owner}/{name}/pulls"
        self._rate_limited: str | None = None
        self._opener = web.OpenerDirector()  # follows no redirect: the token would go along
        for handler in (web.ProxyHandler, web.UnknownHandler, web.HTTPHandler, web.HTTPSHandler):
            self._opener.add_handler(handler())

    def pulls(self, branch: str, number: object) -> list[Pull]:
        query = {"head": f"{self._owner}:{branch}", "state": "all", "per_page": 100}
        found = self._pages(f"{self._base}?{urlencode(query)}")
        found = [pull for pull in found if head_of(pull, "ref") in (branch, None)]
        digits = str(number).lstrip("#")
        if digits.isdigit() and all(str(pull.number) != digits for pull in found):
            found += self._pages(f"{self._base}/{digits}")  # from a fork, or another branch
        return found

    def _pages(self, url: str) -> list[Pull]:
        found: list[Pull] = []
        for _ in range(_MAX_PAGES):
            body, following = self._get(url)
            found += Pull.each_in(body if isinstance(body, list) else [body])
            if following is None:
                return found
            if following.split("/")[:3] != self._api.split("/")[:3]:
                raise _NoAnswer("GitHub pointed to another host")
            url = following
        raise _NoAnswer("GitHub has too many pages of pull requests")

    def _get(self, url: str) -> tuple[Any, str | None]:
        import http.client
        import urllib.request as web

        if self._rate_limited:
            raise _NoAnswer(self._rate_limited)
        headers = {
            "Authorization": f"Bearer {_token()}",
            "Accept": "application/vnd.github+json",
            "User-Agent": f"graft/{__version__}",
        }
        try:
            timeout = max(self.deadline - time.monotonic(), 0.01)
            with self._opener.open(web.Request(url, headers=headers), timeout=timeout) as reply:
                if reply.status in (301, 302, 307, 308):
                    return None, urljoin(url, reply.headers.get("location", ""))
                if reply.status != 200:
                    raise _NoAnswer(self._refusal(reply.status, reply.headers))
                link = re.search(r'<([^>]+)>\s*;\s*rel="next"', reply.headers.get("link", ""))
                return jsonio.loads(reply.read(_MAX_BYTES)), urljoin(url, link[1]) if link else None
        except OSError as error:
            raise _NoAnswer(f"GitHub is out of reach: {getattr(error, 'reason', error)}") from None
        except (ValueError, http.client.HTTPException):  # their messages may quote the token
            raise _NoAnswer("the exchange with GitHub was malformed") from None

    def _refusal(self, status: int, headers: Any) -> str:
        reset, retry = headers.get("x-ratelimit-reset", ""), headers.get("retry-after", "")
        spent = headers.get("x-ratelimit-remaining", "0" if reset else "") == "0"
        if status == 429 or (status == 403 and (retry or spent)):
            until = time.time() + int(retry) if retry.isdigit() else reset.isdigit() and int(reset)
            self._rate_limited = "GitHub's rate limit is reached"
            if until:
                self._rate_limited += f" until {times.stamp(until)}"
            return self._rate_limited
        meaning = {401: "the token is refused", 404: "no such repository, or no access to it"}
        return f"GitHub answered {status}" + (f": {meaning[status]}" if status in meaning else "")
