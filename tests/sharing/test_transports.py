"""Paths, HTTP, SSH and the user's own git, and what each leaves of the repository."""

import os
import socket
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.sharing.servers import TOKEN, over_ssh
from tests.sharing.team import PREFIX


def refusal(clone, *args, **options):
    return clone.graft("state", *args, status=1, **options).stderr


def state(clone):
    found = clone.snapshot()
    found["refs"] = [line for line in found["refs"].splitlines() if PREFIX not in line]
    return found, [(clone.path / ".git" / name).read_bytes() for name in ("FETCH_HEAD", "shallow")]


@pytest.mark.parametrize("transport", ["path", "http"])
def test_a_shallow_clone_shares_and_is_otherwise_untouched(team, ann, web, transport, monkeypatch):
    monkeypatch.setenv("GRAFT_TOKEN", TOKEN)
    remote = web.url if transport == "http" else "origin"
    bob = team.clone("bob", "--depth=1")
    bob.git("fetch", "-q")
    ann.sweep()
    unfetched = ann.commit()
    ann.git("tag", "-m", "new", "new")
    ann.git("push", "-q", "--tags", "origin", "main")
    assert ann.push(remote) == 3
    bob.commit({"a.txt": "four"})
    before, theirs = state(bob), team.origin.git("show-ref", "--heads", "--tags")
    assert bob.pull(remote)["pulled"] == 3
    assert bob.sweep() == [3, 4]
    assert bob.push(remote) == 1
    assert bob.runs() == 4
    assert state(bob) == before
    assert unfetched not in bob.git("cat-file", "--batch-all-objects", "--batch-check")
    assert team.origin.git("show-ref", "--heads", "--tags") == theirs
    for each in (ann, bob, team.origin):
        each.git("fsck", "--strict")


def test_local_refs_travel_with_git_itself(team, ann):
    ann.sweep()
    assert ann.push("--local") == 3
    assert team.origin.refs() == []
    ann.git("push", "-q", "origin", f"{PREFIX}*:{PREFIX}*")
    bob = team.clone()
    assert bob.pull("--local")["pulled"] == 0
    bob.git("fetch", "-q", "origin", f"{PREFIX}*:{PREFIX}*")
    assert bob.pull("--local")["pulled"] == 3
    assert (bob.sweep(), bob.runs()) == ([1, 2, 3], 3)


def test_missing_and_wrong_tokens(team, ann, web):
    ann.sweep()
    for command in ("push", "pull"):
        error = refusal(ann, command, web.url, env={"GH_TOKEN": "gh", "GITHUB_TOKEN": "github"})
        assert "no token" in error and "GRAFT_TOKEN" in error
    assert web.tokens == set()
    error = refusal(ann, "push", web.url, env={"GRAFT_TOKEN": "s3cret"})
    assert "refused the credentials in GRAFT_TOKEN" in error and "s3cret" not in error
    assert (web.tokens, team.origin.refs()) == ({"s3cret"}, [])


def test_ssh_wants_a_known_host_and_a_key_in_the_agent(team, ann, tmp_path, monkeypatch):
    keys = tmp_path / "ssh"
    ann.sweep()
    with over_ssh(team.origin.path, keys) as url:
        # Relative to a clone, because a socket's path must be short.
        monkeypatch.setenv("SSH_AUTH_SOCK", "../ssh/agent")
        known = Path.home() / ".ssh/known_hosts"
        known.parent.mkdir()
        host = f"[127.0.0.1]:{urlsplit(url).port} "
        assert "cannot be verified" in refusal(ann, "push", url)
        known.write_text(host + (keys / "stranger.pub").read_text())
        assert "cannot be verified" in refusal(ann, "push", url)
        known.write_text(host + (keys / "host.pub").read_text())
        assert "no SSH agent" in refusal(ann, "push", url, env={"SSH_AUTH_SOCK": ""})
        subprocess.run(["ssh-add", "-q", keys / "stranger"], cwd=ann.path, check=True)
        assert "refused" in refusal(ann, "push", url)
        assert team.origin.refs() == []
        subprocess.run(["ssh-add", "-q", keys / "user"], cwd=ann.path, check=True)
        assert ann.push(url) == 3
        assert team.clone().pull(url)["pulled"] == 3


def test_an_unreachable_remote_is_named_without_its_password(ann):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        for command, scheme in (("pull", "http"), ("push", "ssh")):
            error = refusal(ann, command, f"{scheme}://me:s3cret@{address}/app.git")
            assert address in error and "s3cret" not in error
    assert "unknown remote 'orign'" in refusal(ann, "pull", "orign")
    assert "no repository at" in refusal(ann, "pull", "../nowhere")
    assert os.listdir(os.environ["TMPDIR"]) == []


def test_a_refused_push_is_an_error_and_can_be_repeated(team, ann, web, monkeypatch):
    monkeypatch.setenv("GRAFT_TOKEN", TOKEN)
    ann.sweep()
    assert "must be bare" in refusal(ann, "push", team.clone().path)
    team.origin.git("config", "receive.hideRefs", "refs/notes")
    assert "refused the push" in refusal(ann, "push", web.url)
    team.origin.git("config", "--unset", "receive.hideRefs")
    assert ann.push(web.url) == 3
