"""Decide which keys an SSH host may present, by reading known_hosts as OpenSSH does.

pygit2 does not show a host's key, so libssh2 has to compare it. But libssh2 knows no markers or
wildcards, and gives up at a line that it cannot parse. It is therefore handed a file of its own,
which lists only the keys that OpenSSH would accept from this one host.
"""

import base64
import contextlib
import hmac
import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple
from urllib.parse import unquote

from graft.git.workarounds import swap_home

FILES = (
    "~/.ssh/known_hosts",
    "~/.ssh/known_hosts2",
    "/etc/ssh/ssh_known_hosts",
    "/etc/ssh/ssh_known_hosts2",
)

# The types of key that libssh2 can verify, with the number of fields in each.
_VERIFIABLE = {b"ssh-ed25519": 2, b"ssh-rsa": 3} | {
    b"ecdsa-sha2-nistp%d" % bits: 3 for bits in (256, 384, 521)
}
_MIN_RSA_BITS = 1024
_REVOKED, _AUTHORITY = b"@revoked", b"@cert-authority"
_LINE = re.compile(rb"[ \t]*(?:(@\S+)[ \t]+)?([^#@\s]\S*)[ \t]+(\S+)[ \t]+(\S+)")
_ADDRESSES = (
    r"(?:ssh|ssh\+git|git\+ssh)://(?:[^/]*@)?(\[[^]/]+\]|[^:/]+)(?::(\d{0,5}))?(?:/|$)",
    r"(?:[^/:[]*@)?\[(?:[^]/]*@)?([^]:/]+)(?::(\d{1,5}))?\]:",  # [user@host:port]:path
    r"(?:[^/:]*@)?(\[[^]/]+\]|[^:/]+)():(?!//)",  # user@host:path
)


class _Entry(NamedTuple):
    where: str  # FILE:LINE
    marker: bytes
    key: bytes
    fields: list[bytes]  # of the key: its type first, and the public number last


class Host:
    """An SSH host, with the keys that known_hosts trusts for it."""

    def __init__(self, name: str, port: int) -> None:
        self.name, self.port = name, port
        self.known_as = name.lower() if port == 22 else f"[{name.lower()}]:{port}"
        self._entries = list(_entries(self.known_as))
        if port != 22 and not self._marked(b""):
            self._entries += _entries(name.lower())

    @classmethod
    def of(cls, url: str) -> "Host | None":
        """Return the host of an SSH address, or None for any other address."""
        for pattern in _ADDRESSES:
            if found := re.match(pattern, url, re.IGNORECASE):
                return cls(unquote(found[1]).strip("[]"), int(found[2] or 22))
        return None

    def trusted_keys(self) -> list[bytes]:
        """Return the keys to accept, each as `TYPE BASE64`."""
        if self._revocation(_AUTHORITY):  # OpenSSH refuses a host whose certificate it signed
            return []
        return [
            entry.fields[0] + b" " + base64.b64encode(entry.key)
            for entry in self._marked(b"")
            if _is_verifiable(entry) and not self._revoking(entry)
        ]

    def refusal(self) -> tuple[str, str]:
        """Return the cause and the remedy for a host that presented no trusted key."""
        plain, authorities = self._marked(b""), self._marked(_AUTHORITY)
        ask = "Ask its administrator for its current key, and list that in ~/.ssh/known_hosts."
        use_git = "List its plain key in ~/.ssh/known_hosts, or use --local and let git transfer."
        if where := self._revocation(b""):
            why, remedy = f"its key is revoked at {where}", ask
        elif where := self._revocation(_AUTHORITY):
            why = f"libssh2 cannot tell if its certificate is by the authority revoked at {where}"
            remedy = "Delete that authority's @cert-authority line, but keep the @revoked one."
        elif self.trusted_keys():
            why, remedy = f"its key differs from the one at {plain[0].where}", ask
        elif authorities:
            why = f"libssh2 cannot check certificates, as @cert-authority at {authorities[0].where}"
            why, remedy = f"{why} requires", use_git
        elif plain:
            kind = plain[0].fields[0].decode(errors="replace")
            why, remedy = f"libssh2 cannot safely check the {kind} key at {plain[0].where}", use_git
        else:
            why = "known_hosts has " + ("only revoked keys" if self._entries else "no key")
            why, remedy = f"{why} for it", "Connect once with ssh, and check the key that it shows."
        return f"the identity of {self.known_as} cannot be verified: {why}", remedy

    def _marked(self, marker: bytes) -> list[_Entry]:
        return [entry for entry in self._entries if entry.marker == marker]

    def _revoking(self, entry: _Entry) -> str | None:
        """Return where a key is revoked, in any encoding or as part of a certificate."""
        number = entry.fields[-1].lstrip(b"\0")
        return next((each.where for each in self._marked(_REVOKED) if number in each.key), None)

    def _revocation(self, marker: bytes) -> str | None:
        return next(filter(None, map(self._revoking, self._marked(marker))), None)


@contextlib.contextmanager
def trusting(host: Host | None, directory: str) -> Iterator[None]:
    """Make libgit2 accept only this host's keys, by taking `directory` for the home directory."""
    os.makedirs(f"{directory}/.ssh", exist_ok=True)
    with open(f"{directory}/.ssh/known_hosts", "wb") as file:
        if host:  # with the port even if it is 22, since libssh2 takes a bare name for any port
            name = os.fsencode(f"[{host.name}]:{host.port}")
            file.writelines(b"%s %s\n" % (name, key) for key in host.trusted_keys())
    home = swap_home(directory)
    try:
        yield
    finally:
        swap_home(home)


def _entries(name: str) -> Iterator[_Entry]:
    """Yield the entries that apply to a host. Unreadable files and bad lines are passed over."""
    for path in FILES:
        with contextlib.suppress(OSError), open(os.path.expanduser(path), "rb") as file:
            for number, line in enumerate(file, 1):
                with contextlib.suppress(ValueError):
                    if (found := _LINE.match(line)) and _matches(os.fsencode(name), found[2]):
                        yield _entry(f"{path}:{number}", found[1] or b"", found[3], found[4])


def _matches(name: bytes, patterns: bytes) -> bool:
    if patterns.startswith(b"|"):
        _, _, salt, _ = patterns.split(b"|")
        digest = hmac.digest(key := base64.b64decode(salt), name, "sha1")
        hashed = b"|1|%s|%s" % (base64.b64encode(key), base64.b64encode(digest))
        return len(key) == len(digest) and patterns == hashed
    matching = [
        pattern
        for pattern in patterns.lower().split(b",")
        if fnmatchcase(name, pattern.removeprefix(b"!").replace(b"[", b"[[]"))
    ]
    return bool(matching) and not any(pattern.startswith(b"!") for pattern in matching)


def _entry(where: str, marker: bytes, kind: bytes, encoded: bytes) -> _Entry:
    """Decode a line's key. Raises ValueError for a line that OpenSSH would pass over."""
    rest = key = base64.b64decode(encoded)
    fields = []
    while rest and (end := 4 + int.from_bytes(rest[:4])) <= len(rest):
        fields.append(rest[4:end])
        rest = rest[end:]
    kind = re.sub(rb"^rsa-sha2-(256|512)", b"ssh-rsa", kind)
    whole = kind not in _VERIFIABLE or (not rest and len(fields) == _VERIFIABLE[kind])
    sound = whole and fields[:1] == [kind] and base64.b64encode(key) == encoded
    if marker != _REVOKED and not (sound and marker in (b"", _AUTHORITY)):
        raise ValueError(where)
    return _Entry(where, marker, key, fields)


def _is_verifiable(entry: _Entry) -> bool:
    kind, bits = entry.fields[0], int.from_bytes(entry.fields[-1]).bit_length()
    return kind in _VERIFIABLE and (kind != b"ssh-rsa" or bits >= _MIN_RSA_BITS)
