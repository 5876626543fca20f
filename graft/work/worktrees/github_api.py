"""Read from GitHub's REST API before a deadline, and send the token to no other host."""

import http.client
import re
import time
import urllib.request as web
from typing import Any
from urllib.parse import urljoin

from graft import __version__
from graft.system import jsonio, times
from graft.work.records import Json

_MAX_PAGES, _MAX_BYTES = 20, 16 << 20


class NoAnswer(Exception):
    """GitHub could not be asked, or refused. The message says why."""


class NotFound(NoAnswer):
    """GitHub has no such thing, or the token gives no access to it."""


class Client:
    def __init__(self, api: str, token: str, deadline: float) -> None:
        self._api, self._token, self.deadline = api, token, deadline
        self._rate_limited: str | None = None
        self._opener = web.OpenerDirector()  # follows no redirect: the token would go along
        for handler in (web.ProxyHandler, web.UnknownHandler, web.HTTPHandler, web.HTTPSHandler):
            self._opener.add_handler(handler())

    def objects(self, path: str) -> list[Json]:
        """Return the object at a path of the API, or the objects on all pages of a list."""
        found: list[Json] = []
        url = self._api + path
        for _ in range(_MAX_PAGES):
            body, following = self._get(url)
            page = body if isinstance(body, list) else [body]
            found += (each for each in page if isinstance(each, dict))
            if following is None:
                return found
            if following.split("/")[:3] != self._api.split("/")[:3]:
                raise NoAnswer("GitHub pointed to another host")
            url = following
        raise NoAnswer("GitHub has too many pages of pull requests")

    def _get(self, url: str) -> tuple[Any, str | None]:
        if self._rate_limited:
            raise NoAnswer(self._rate_limited)
        headers = {
            "Authorization": f"Bearer {self._token}",
            "Accept": "application/vnd.github+json",
            "User-Agent": f"graft/{__version__}",
        }
        try:
            timeout = max(self.deadline - time.monotonic(), 0.01)
            with self._opener.open(web.Request(url, headers=headers), timeout=timeout) as reply:
                if reply.status in (301, 302, 307, 308):
                    return None, urljoin(url, reply.headers.get("location", ""))
                if reply.status != 200:
                    kind = NotFound if reply.status == 404 else NoAnswer
                    raise kind(self._refusal(reply.status, reply.headers))
                link = re.search(r'<([^>]+)>\s*;\s*rel="next"', reply.headers.get("link", ""))
                return jsonio.loads(reply.read(_MAX_BYTES)), urljoin(url, link[1]) if link else None
        except OSError as error:
            raise NoAnswer(f"GitHub is out of reach: {getattr(error, 'reason', error)}") from None
        except (ValueError, http.client.HTTPException):  # their messages may quote the token
            raise NoAnswer("the exchange with GitHub was malformed") from None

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
