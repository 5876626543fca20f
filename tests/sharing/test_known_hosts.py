"""known_hosts is read as OpenSSH reads it. The oracle is `ssh`, against an sshd on loopback."""

import base64
import hmac
import os
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from graft.git.remote import known_hosts
from tests.sharing.servers import over_ssh
from tests.support import require

# Files that both accept. The server has the keys `host`, `rsa` and `ecdsa`, and a certificate.
ACCEPTED = [
    "{at} {host}",
    "{at} {rsa}",
    "{at} {ecdsa}",
    "{hashed} {host}",
    "127.0.0.1 {host}",
    "other,[127.0.?.*]:*,!elsewhere {host}",
    "# note\r\n\r\n  {at}\t{host}\r\n",
    "{at} {host} a comment \xe9",
    "other ssh-rsa\n|1|bad {host}\n@odd x y z\nother ssh-rsa !\n{at} ssh-rsa AAAA\n{at} {host}",
    "{at} {stranger}\n{at} {host}",
    "@revoked * {stranger}\n@revoked other {host}\n{at} {host}",
    "@revoked * {host}\n{at} {host}\n{at} {rsa}",
    "@cert-authority * {stranger}\n{at} {host}",
]
# Files that both refuse, with graft's reason.
REFUSED = {
    "": "no key",
    "#{at} {host}": "no key",
    "[127.0.0.1]:1 {host}": "no key",
    "*,!{at},!127.* {host}": "no key",
    "[0-9]27.0.0.1 {host}": "no key",
    "@odd {at} {host}": "no key",
    "{at} ssh-rsa {host_blob}": "no key",
    "{at} {stranger}": "differs from the one at ~/.ssh/known_hosts:1",
    "{at} {stranger}\n{at} {rsa}": "differs",
    "{at} {absent}": "no type of key",
    "{at} {host}\n@revoked {at} {host}": "revoked at ~/.ssh/known_hosts:2",
    "@revoked * {host}\r\n{hashed} {host}": "revoked at",
    "@revoked {hashed} {host}\n127.0.0.1 {host}": "revoked at",
    "@revoked * {certificate}\n{at} {host}": "revoked at",
    "@revoked * rsa-sha2-512 {rsa_blob}\n{at} {rsa}": "revoked at",
    "@revoked * {host}": "only revoked keys",
    "@cert-authority * {host}": "libssh2 cannot check certificates",
    "@cert-authority * {authority}\n@revoked * {authority}\n{at} {host}": "authority revoked",
}


def keygen(*args):
    subprocess.run(["ssh-keygen", "-q", *map(str, args)], check=True)


def public(path):
    return " ".join(Path(f"{path}.pub").read_text().split()[:2])


def hashed(name):
    salt = b"s" * 20
    parts = salt, hmac.digest(salt, name.encode(), "sha1")
    return "|1|" + "|".join(base64.b64encode(part).decode() for part in parts)


@pytest.fixture
def known():
    (Path.home() / ".ssh").mkdir()
    return Path.home() / ".ssh/known_hosts"


def test_graft_and_ssh_agree(team, ann, known, tmp_path, monkeypatch):
    ssh, served = require("ssh"), tmp_path / "ssh"
    kinds = {"rsa": "rsa -b2048", "ecdsa": "ecdsa", "absent": "ecdsa -b384", "authority": "ed25519"}
    for name, kind in kinds.items():
        keygen("-N", "", "-f", tmp_path / name, "-t", *kind.split())
    settings = f"HostKey {tmp_path}/rsa\nHostKey {tmp_path}/ecdsa\n"
    with over_ssh(team.origin.path, served, settings, signed_by=tmp_path / "authority") as url:
        monkeypatch.setenv("SSH_AUTH_SOCK", "../ssh/agent")
        subprocess.run(["ssh-add", "-q", served / "user"], cwd=ann.path, check=True)
        at = f"[127.0.0.1]:{urlsplit(url).port}"
        words = {name: public(tmp_path / name) for name in kinds}
        words |= {name: public(served / name) for name in ("host", "stranger")}
        words |= {f"{name}_blob": key.split()[1] for name, key in words.items()}
        words |= {"at": at, "hashed": hashed(at), "certificate": public(served / "host-cert")}
        options = f"UserKnownHostsFile={known} StrictHostKeyChecking=yes UpdateHostKeys=no"
        # Without a way to log in, ssh ends as soon as it has judged the host.
        options += " BatchMode=yes PubkeyAuthentication=no KexAlgorithms=curve25519-sha256"
        oracle = [ssh, "-F", os.devnull, *(f"-o{each}" for each in options.split())]
        oracle += ["-p", str(urlsplit(url).port), "127.0.0.1"]

        def verdicts(text, remote=url):
            known.write_bytes(text.format(**words).encode("latin-1"))
            theirs = subprocess.run(oracle, capture_output=True, text=True).stderr
            ours = ann.graft("state", "pull", remote, status=None)
            return "Permission denied" in theirs, ours.returncode == 0, ours.stderr

        for text in ACCEPTED:
            assert verdicts(text)[:2] == (True, True), text
        for text, reason in REFUSED.items():
            *accepted, message = verdicts(text)
            assert accepted == [False, False], text
            assert "cannot be verified" in message and reason in message, text

        *accepted, message = verdicts("@cert-authority * {authority}")
        assert accepted == [True, False] and "libssh2 cannot check certificates" in message

        # ssh refuses this too, unless the host has a certificate, as this one does.
        assert "differs" in verdicts("{at} {stranger}\n127.0.0.1 {host}")[2]

        ann.git("config", "--global", f"url.{url}.insteadOf", "ssh://127.0.0.1:1/short")
        assert verdicts("{at} {host}", "ssh://127.0.0.1:1/short")[1]


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("git@Example.com:team/app.git", "example.com"),
        ("example.com:/srv/a@b:c", "example.com"),
        ("ssh://git@example.com:22/app", "example.com"),
        ("git+ssh://me:pass@example.com:2222/a@b", "[example.com]:2222"),
        ("[git@example.com:2222]:app", "[example.com]:2222"),
        ("git@[example.com:2222]:app", "[example.com]:2222"),
        ("ssh://[::1]:2222/app", "[::1]:2222"),
        ("ssh://git@[::1]/app", "::1"),
        ("git://example.com/app", None),
    ],
)
def test_the_name_that_an_address_is_known_by(url, name):
    assert getattr(known_hosts.Host.of(url), "known_as", None) == name


def test_the_system_wide_file_both_trusts_and_revokes(known, tmp_path, monkeypatch):
    keygen("-N", "", "-t", "ed25519", "-f", tmp_path / "key")
    key, system = public(tmp_path / "key"), tmp_path / "ssh_known_hosts"
    moved = [path.replace("/etc/ssh", str(tmp_path)) for path in known_hosts.FILES]
    monkeypatch.setattr(known_hosts, "FILES", moved)
    system.write_text(f"*.EXAMPLE.com {key}\n@revoked old.example.com {key}\n")
    known.write_text(f"old.example.com {key}\n")
    assert known_hosts.Host("Git.example.com", 22).trusted_keys() == [key.encode()]
    assert known_hosts.Host("old.example.com", 22).trusted_keys() == []


@pytest.mark.parametrize(
    "fields", [(b"ssh-rsa", b"\1\0\1", b"\x7f" * 96), (b"sk-ssh-ed25519@openssh.com", b"k", b"a")]
)
def test_a_short_or_unsupported_key_is_refused_with_that_reason(known, fields):
    key = base64.b64encode(b"".join(len(each).to_bytes(4) + each for each in fields))
    known.write_bytes(b"example.com %s %s\n" % (fields[0], key))
    host = known_hosts.Host("example.com", 22)
    assert host.trusted_keys() == []
    assert f"libssh2 cannot safely check the {fields[0].decode()} key" in host.refusal()[0]
