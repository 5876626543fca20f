"""Tell which repository a clone comes from, however its address is spelled."""

import os
import re

from graft.git.repository import Repository

_URL = re.compile(r"[\w+.:-]+://(?:[^/]*@)?(?P<host>[^/]*)(?P<path>[^?#]*).*")
_SCP = re.compile(r"(?:(?P<user>[^/]*)@)?(?P<host>\[[^/]*\]|[^/:]+):(?P<path>.*)")
_USUAL_PORT = re.compile(r":(22|80|443|9418)?$")


def identity(repository: Repository) -> str | None:
    """Return the address of the remote `origin` without its protocol and credentials, if any."""
    owner = repository.owner()
    owner.track_config()
    try:
        url = owner.raw.remotes["origin"].url
    except (KeyError, ValueError):
        return None
    if not url:
        return None
    if url.startswith("file://") or not (parts := _URL.fullmatch(url) or _SCP.fullmatch(url)):
        path = os.path.expanduser(url.removeprefix("file://"))
        checkout = owner.common_dir.removesuffix("/.git")
        return os.path.realpath(os.path.join(checkout, path)).removesuffix("/.git")
    host, path = _USUAL_PORT.sub("", parts["host"].lower()), parts["path"].rstrip("/")
    if parts.re is _SCP and (path.startswith("~/") or "/" not in path):
        path = f"~{parts['user'] or ''}/{path.removeprefix('~/')}"  # each user has another home
    return f"{host}/{path.removesuffix('.git').strip('/')}"
