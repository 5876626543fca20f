"""Ask GitHub about pull requests. Whatever goes wrong only means "not verified"."""

import os
import re
import threading
import time
from collections.abc import Iterable
from typing import Any

from graft import __version__
from graft.system import jsonio, times
from graft.work.store import Record, records

_REMOTE = r"(?:[\w+]+://)?(?:[^@/]+@)?([^:/]+)(?::\d+(?=/))?[:/]+([\w.-]+)/([\w.-]+?)(?:\.git)?/?"
_PAGES, _AT_ONCE, _LARGEST = 20, 8, 16 << 20


class _Refused(Exception):
    pass


def token() -> str | None:
    return (os.environ.get("GH_TOKEN") or os.environ.get("GITHUB_TOKEN") or "").strip() or None


def pulls(
    remotes: Iterable[str], wanted: dict[str, object], seconds: float
) -> tuple[dict[str, list[Record]], dict[str, str]]:
    """For each branch (-> its known pull request, if any): its pull requests, or why not."""
    from urllib.parse import urlsplit

    api = (os.environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")
    try:
        hosts = ("github.com", "ssh.github.com", urlsplit(api).hostname)
    except ValueError:
        return {}, dict.fromkeys(wanted, "GITHUB_API_URL is not a URL")
    matches = (re.fullmatch(_REMOTE, url) for url in remotes)
    remote = next((match for match in matches if match and match[1].lower() in hosts), None)
    if remote is None:
        return {}, {}
    client = _Client(api, remote[2], remote[3], time.monotonic() + seconds)
    found: dict[str, list[Record]] = {}
    problems = dict.fromkeys(wanted, "GitHub did not answer in time")
    pending = iter(list(wanted.items()))

    def work() -> None:
        for branch, number in pending:
            try:
                found[branch] = client.pulls(branch, number)
            except _Refused as refusal:
                problems[branch] = str(refusal)

    # Daemons, because a name lookup knows no timeout.
    workers = [
        threading.Thread(target=work, daemon=True) for _ in range(min(len(wanted), _AT_ONCE))
    ]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join(max(client.deadline - time.monotonic(), 0))
    answered = dict(found)
    return answered, {branch: why for branch, why in problems.items() if branch not in answered}


class _Client:
    def __init__(self, api: str, owner: str, name: str, deadline: float) -> None:
        import urllib.request as web

        self._api, self._owner, self.deadline = api, owner, deadline
        self._base = f"{api}/repos/{owner}/{name}/pulls"
        self._limited: str | None = None
        self._opener = web.OpenerDirector()  # follows no redirect: the token would go along
        for handler in (web.ProxyHandler, web.UnknownHandler, web.HTTPHandler, web.HTTPSHandler):
            self._opener.add_handler(handler())

    def pulls(self, branch: str, number: object) -> list[Record]:
        from urllib.parse import urlencode

        query = {"head": f"{self._owner}:{branch}", "state": "all", "per_page": 100}
        found = self._pages(f"{self._base}?{urlencode(query)}")
        found = [pull for pull in found if _ref_of(pull) in (branch, None)]
        digits = str(number).lstrip("#")
        if digits.isdigit() and all(str(pull.get("number")) != digits for pull in found):
            found += self._pages(f"{self._base}/{digits}")  # from a fork, or another branch
        return found

    def _pages(self, url: str) -> list[Record]:
        found: list[Record] = []
        for _ in range(_PAGES):
            body, following = self._get(url)
            found += records(body if isinstance(body, list) else [body])
            if following is None:
                return found
            if following.split("/")[:3] != self._api.split("/")[:3]:
                raise _Refused("GitHub pointed to another host")
            url = following
        raise _Refused("GitHub has too many pages of pull requests")

    def _get(self, url: str) -> tuple[Any, str | None]:
        import http.client
        import urllib.request as web
        from urllib.parse import urljoin

        if self._limited:
            raise _Refused(self._limited)
        headers = {
            "Authorization": f"Bearer {token()}",
            "Accept": "application/vnd.github+json",
            "User-Agent": f"graft/{__version__}",
        }
        try:
            patience = max(self.deadline - time.monotonic(), 0.01)
            with self._opener.open(web.Request(url, headers=headers), timeout=patience) as reply:
                if reply.status in (301, 302, 307, 308):
                    return None, urljoin(url, reply.headers.get("location", ""))
                if reply.status != 200:
                    raise _Refused(self._refusal(reply.status, reply.headers))
                link = re.search(r'<([^>]+)>\s*;\s*rel="next"', reply.headers.get("link", ""))
                return jsonio.loads(reply.read(_LARGEST)), urljoin(url, link[1]) if link else None
        except OSError as error:
            raise _Refused(f"GitHub is out of reach: {getattr(error, 'reason', error)}") from None
        except (ValueError, http.client.HTTPException):  # their words may quote the token
            raise _Refused("the exchange with GitHub was malformed") from None

    def _refusal(self, status: int, headers: Any) -> str:
        reset, retry = headers.get("x-ratelimit-reset", ""), headers.get("retry-after", "")
        spent = headers.get("x-ratelimit-remaining", "0" if reset else "") == "0"
        if status == 429 or (status == 403 and (retry or spent)):
            until = time.time() + int(retry) if retry.isdigit() else reset.isdigit() and int(reset)
            self._limited = "GitHub's rate limit is reached"
            if until:
                self._limited += f" until {times.stamp(until)}"
            return self._limited
        meaning = {401: "the token is refused", 404: "no such repository, or no access to it"}
        return f"GitHub answered {status}" + (f": {meaning[status]}" if status in meaning else "")


def _ref_of(pull: Record) -> object:
    head = pull.get("head")
    return head.get("ref") if isinstance(head, dict) else None
