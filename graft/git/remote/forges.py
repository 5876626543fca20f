"""Recognise a remote on a well-known forge, to link to its pages for commits."""

import re
from typing import NamedTuple
from urllib.parse import quote

_REMOTE = re.compile(
    r"(?:(?P<scheme>https?|ssh|git|git\+ssh)://)?(?:[^/]*@)?(?P<host>[a-z0-9.-]+)"
    r"(?(scheme)(?P<port>:[0-9]+)?/|:/?)(?P<path>[^?#]+/[^?#]+?)(?:\.git)?/*",
    re.IGNORECASE,
)
_GITHUB = "commit/{new}", "compare/{old}...{new}"
# By a pattern of the host: the page of one commit, and that of a range.
_PAGES = {
    r"github\..+|.+\.ghe\.com": _GITHUB,
    r"gitlab\..+|salsa\.debian\.org": ("-/commit/{new}", "-/compare/{old}...{new}"),
    r"codeberg\.org|gitea\..+|forgejo\..+": _GITHUB,
    r"bitbucket\.org": ("commits/{new}", "branches/compare/{new}%0D{old}"),
    r"git\.sr\.ht": ("commit/{new}", "log/{new}"),
}


class Forge(NamedTuple):
    site: str  # the repository's home page
    pages: tuple[str, str]

    def link(self, new: str, old: str | None = None) -> str:
        """Return the address of a commit or, given an older one, of all that led from there."""
        return f"{self.site}/{self.pages[old is not None].format(old=old, new=new)}"


def of(url: str) -> Forge | None:
    """Return the forge of a remote's URL. A user name or a token in it is left out."""
    if not (remote := _REMOTE.fullmatch(url)):
        return None
    host = re.sub(r"^(alt)?ssh\.", "", remote["host"].lower())
    host = re.sub(r"^(github\.com|gitlab\.com)-.*", r"\1", host)  # an alias in ~/.ssh/config
    over_http = (remote["scheme"] or "").lower().startswith("http")
    start = f"{remote['scheme']}://{host}{remote['port'] or ''}" if over_http else f"https://{host}"
    for hosts, pages in _PAGES.items():
        if re.fullmatch(hosts, host):
            return Forge(f"{start}/{quote(remote['path'], errors='surrogateescape')}", pages)
    return None
