"""Pull requests, asked of a loopback server that answers as GitHub's API does."""

import contextlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from graft.work.worktrees.github import served_remotes
from tests.work.helpers import ask, details, named_then_mended, plan, state, statuses, worktree

TOKEN = "a-token-for-loopback"
PULLS = "/repos/acme/app/pulls"


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, url = self.server, urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        hub.requests.append((self.path, self.headers["Authorization"]))
        if hub.answer == "hang":
            return hub.closing.wait()
        if hub.answer:
            return self.reply(*hub.answer)
        if not self.headers["User-Agent"]:
            return self.reply(403)
        name, listing, number = url.path.removeprefix("/repos/").partition("/pulls")
        pulls = {"acme/app": hub.pulls, **hub.others}.get(name)
        if not isinstance(pulls, list):
            return self.reply(pulls or 404)
        if not listing:
            parent = {"parent": {"full_name": hub.parents[name]}} if name in hub.parents else {}
            return self.reply(200, {}, {"full_name": name, "fork": bool(parent), **parent})
        if number:
            found = [pull for pull in pulls if number == f"/{pull['number']}"]
            return self.reply(200, {}, found[0]) if found else self.reply(404)
        head, page = query.get("head", ""), int(query.get("page", 1))
        found = [
            pull
            for pull in reversed(pulls)
            if ":" not in head or pull["head"]["label"] == head
            if query.get("state", "open") in ("all", pull["state"])
        ]
        link = f'<{hub.url}{url.path}?{urlencode(query | {"page": page + 1})}>; rel="next"'
        headers = {"Link": link} if len(found) > 2 * page else {}
        return self.reply(200, headers, found[2 * page - 2 : 2 * page])

    def reply(self, status, headers=(), body=()):
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Api) as hub:
        hub.url = f"http://127.0.0.1:{hub.server_port}"
        hub.pulls, hub.requests, hub.answer, hub.closing = [], [], None, threading.Event()
        hub.others, hub.parents = {}, {}  # by repository: its pulls or a status, and its parent
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield hub
        finally:
            hub.closing.set()
            hub.shutdown()


@pytest.fixture
def hub(monkeypatch):
    with serving() as hub:
        monkeypatch.setenv("GITHUB_API_URL", hub.url)
        monkeypatch.setenv("GH_TOKEN", TOKEN)
        yield hub


@pytest.fixture
def login(repo, hub):
    repo.commit()
    repo.git("remote", "add", "origin", "git@github.com:acme/app.git")
    tree = worktree(repo, "login")
    tree.commit({"new": "work"})
    return tree


def pull(number, state, sha="1" * 40, label="acme:login", when="2999-01-01T00:00:00Z"):
    return {
        "number": number,
        "state": "open" if state == "open" else "closed",
        "created_at": when,
        "merged_at": when if state == "merged" else None,
        "head": {"label": label, "ref": label.partition(":")[2], "sha": sha},
    }


def resumed(repo):
    (entry,) = ask(repo, "resume")["worktrees"]
    return entry["status"], entry["mr"]


def test_a_merged_pull_request_is_found_on_a_later_page(repo, hub, login):
    hub.pulls = [pull(1, "merged", login.git("rev-parse", "HEAD"))]
    hub.pulls += [pull(number, "closed") for number in range(2, 6)]

    report = named_then_mended(repo, "login: merged: pull request #1 is merged")

    assert statuses(report) == {"login": "merged"}
    assert {token for _, token in hub.requests} == {f"Bearer {TOKEN}"}
    assert not any(TOKEN in path.read_text() for path in state(repo).glob("*.json*"))
    repo.graft("worktree", "remove", "login")


def test_work_merged_on_github_stays_done_without_its_worktree_or_branch(repo, hub, login):
    repo.commit({plan("login"): "- [ ] 1 Form\n"})
    login.git("merge", "main")
    hub.pulls = [pull(1, "merged", login.commit({plan("login"): "- [x] 1 Form\n"}))]
    repo.graft("resume")
    repo.graft("worktree", "remove", "login")
    repo.git("branch", "-D", "login")

    assert ask(repo, "task", "list")[0]["ticked_in"] == "pull request #1"

    repo.commit({plan("login"): "- [x] 1 Form\n"})
    repo.commit({plan("login"): "- [ ] 1 Form\n"})
    assert ask(repo, "task", "next")["id"] == "login/1"


def test_a_closed_pull_request_gives_way_to_the_next(repo, hub, login):
    hub.pulls = [pull(1, "open")]
    assert resumed(repo) == ("active", 1)
    hub.pulls = [pull(1, "closed")]
    assert resumed(repo) == ("active", 1)
    hub.pulls.append(pull(2, "merged"))
    assert resumed(repo) == ("merged", 2)


@pytest.mark.parametrize("by_hand", [False, True], ids=["added", "hand-written"])
def test_a_reused_branch_name_inherits_no_pull_request(repo, hub, login, by_hand):
    if by_hand:
        entry = {"path": "../app-login", "branch": "login", "status": "active", "mr": None}
        (state(repo) / "worktrees.json").write_text(json.dumps({"worktrees": {"login": entry}}))
    hub.pulls = [pull(1, "merged", when="2020-01-01T00:00:00Z"), pull(2, "merged", label="x:login")]

    assert resumed(repo) == ("active", None)
    assert sum(path.startswith(PULLS) for path, _ in hub.requests) == 1


def test_commits_that_a_merged_pull_request_lacks_are_still_unmerged(repo, hub, login):
    hub.pulls = [pull(1, "merged", login.git("rev-parse", "HEAD"))]
    login.commit({"more": "work"})

    assert resumed(repo) == ("active", None)
    assert "unmerged commits" in repo.graft("worktree", "remove", "login", status=1).stderr


def test_a_pull_request_from_a_fork_is_asked_for_by_its_number(repo, hub, login):
    hub.pulls = [pull(7, "merged", label="fork:other")]
    repo.graft("worktree", "add", "login", "--pr", 7)
    assert resumed(repo) == ("merged", 7)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((404,), "no such repository, or no access"),
        ((401,), "the token is refused"),
        ((502,), "answered 502"),
        ((429, {"Retry-After": "60"}), "rate limit is reached until"),
        ((429, {"Retry-After": "9" * 30}), "rate limit is reached"),
        ((403, {"X-RateLimit-Reset": "2000000000"}), "until 2033-05-18T03:33:20"),
        ((200, {}, b"<html>"), "malformed"),
        ("hang", "GitHub"),
    ],
)
def test_a_refusal_only_means_not_verified(repo, hub, login, answer, cause):
    hub.answer = answer

    report = ask(repo, "resume")

    assert (statuses(report), report["drift"]) == ({"login": "active"}, [])
    assert "login: not verified" in details(report["notes"])
    assert cause in details(report["notes"])


@pytest.mark.parametrize("status", [200, 301], ids=["link", "redirect"])
def test_the_token_goes_to_no_other_server(repo, hub, login, status):
    with serving() as other:
        url = other.url + PULLS
        hub.answer = status, {"Link": f'<{url}>; rel="next"', "Location": url}
        assert "pointed to another host" in details(ask(repo, "resume")["notes"])
        assert other.requests == []


def test_github_is_asked_only_with_a_token_and_a_github_remote(repo, hub, login):
    repo.graft("resume", env={"GH_TOKEN": ""})
    assert hub.requests == []
    repo.graft("resume", env={"GH_TOKEN": "", "GITHUB_TOKEN": "other"})
    repo.git("remote", "set-url", "origin", "https://example.invalid/acme/app.git")
    repo.graft("resume")
    assert [token for _, token in hub.requests] == ["Bearer other"] * 2


def test_a_worktree_that_switches_away_and_back_is_merged_again(repo, hub, login):
    hub.pulls = [pull(7, "merged", login.git("rev-parse", "HEAD"))]
    assert resumed(repo) == ("merged", 7)
    login.git("switch", "-qc", "other")
    assert resumed(repo) == ("active", None)
    login.git("switch", "-q", "login")
    assert resumed(repo) == ("merged", 7)


def test_a_refusal_does_not_count_as_a_verification(repo, hub, login):
    file, long_ago = (state(repo) / "worktrees.json"), "2020-01-01T00:00:00Z"
    registry = json.loads(file.read_text())
    registry["worktrees"]["login"]["lastVerified"] = long_ago
    file.write_text(json.dumps(registry))
    for answer, kept in (((401,), True), (None, False)):
        hub.answer = answer
        assert (ask(repo, "resume")["worktrees"][0]["lastVerified"] == long_ago) == kept


@pytest.fixture(params=["upstream", "canonical", None], ids=lambda name: name or "parent")
def fork(request, repo, hub, login):
    """Make origin me/app, a fork of acme/app, which is the remote of that name or no remote."""
    repo.git("remote", "set-url", "origin", "git@github.com:me/app.git")
    hub.others["me/app"], hub.parents["me/app"] = [], "acme/app"
    if request.param:
        repo.git("remote", "add", request.param, "https://github.com/acme/app")
    return login


def test_a_forks_pull_request_is_found_upstream(repo, hub, fork):
    hub.pulls = [pull(1, "merged", label="other:login"), pull(2, "merged", label="acme:login")]
    assert resumed(repo) == ("active", None)
    hub.pulls.append(pull(3, "open", label="me:login"))
    hub.others["me/app"] = [pull(3, "merged", label="me:login")]
    assert resumed(repo) == resumed(repo) == ("active", 3)
    hub.pulls[-1] = pull(3, "merged", label="me:login")
    assert resumed(repo) == ("merged", 3)


def test_a_pull_request_within_the_fork_is_still_found(repo, hub, fork):
    hub.others |= {"me/app": [pull(1, "merged", label="me:login")], "acme/app": 404}
    assert resumed(repo) == ("merged", 1)


@pytest.mark.parametrize(
    ("upstream", "in_fork", "status"),
    [
        (("merged", "me:renamed"), ("open", "other:x"), "merged"),
        (("open", "me:renamed"), ("merged", "me:old"), "active"),
        (("merged", "other:login"), ("open", "me:login"), "active"),
        (("merged", "other:login"), ("merged", "other:login"), "active"),
        (("open", "other:x"), ("merged", "me:old"), "active"),
    ],
)
def test_a_number_means_the_forks_own_pull_request(repo, hub, fork, upstream, in_fork, status):
    hub.pulls = [pull(7, upstream[0], label=upstream[1])]
    hub.others["me/app"] = [pull(7, in_fork[0], label=in_fork[1])]
    repo.graft("worktree", "add", "login", "--pr", 7)
    assert resumed(repo) == (status, 7)


def test_another_persons_pull_request_counts_only_with_the_branchs_commit(repo, hub, fork):
    hub.pulls = [pull(7, "merged", label="other:x")]
    repo.graft("worktree", "add", "login", "--pr", 7)
    assert "acme/app has no pull request #7 from me" in details(ask(repo, "resume")["notes"])
    hub.pulls = [pull(7, "merged", fork.git("rev-parse", "HEAD"), "other:x")]
    assert resumed(repo) == ("merged", 7)


@pytest.mark.parametrize("status", [404, 502])
def test_an_upstream_that_refuses_means_not_verified(repo, hub, fork, status):
    hub.others["acme/app"] = status
    assert f"not verified: GitHub answered {status}" in details(ask(repo, "resume")["notes"])


def test_a_fork_within_an_organisation_is_told_from_its_parent(repo, hub, login):
    repo.git("remote", "set-url", "origin", "git@github.com:acme/copy.git")
    hub.others["acme/copy"], hub.parents["acme/copy"] = [], "acme/app"
    hub.pulls = [pull(1, "merged")]
    for source, expected in (("acme/app", ("active", None)), ("acme/copy", ("merged", 1))):
        hub.pulls[0]["head"]["repo"] = {"full_name": source}
        assert resumed(repo) == expected


def test_a_contributors_remote_is_no_upstream(repo, hub, login):
    repo.git("remote", "add", "guest", "git@github.com:guest/app.git")
    hub.others["guest/app"] = [pull(7, "merged")]
    hub.pulls = [pull(7, "open", label="guest:fix")]
    repo.graft("worktree", "add", "login", "--pr", 7)
    assert resumed(repo) == ("active", 7)
    assert not [path for path, _ in hub.requests if "/guest/" in path]


@pytest.mark.parametrize(
    ("url", "served"),
    [
        ("https://octo.ghe.com/acme/app.git", True),
        ("octo@octo.ghe.com:acme/app.git", True),
        ("ssh://git@Octo.ghe.com:22/acme/app", True),
        ("https://other.ghe.com/acme/app.git", False),
        ("https://octo.ghe.com.example.invalid/acme/app.git", False),
        ("git@github.com:acme/app.git", False),
    ],
)
def test_an_api_on_ghe_com_serves_its_own_site_alone(url, served):
    expected = {"origin": "acme/app"} if served else {}
    assert served_remotes("api.octo.ghe.com", {"origin": url}) == expected


def test_an_upstream_on_another_site_is_not_asked_about():
    urls = {"origin": "git@git.example.invalid:me/app", "upstream": "git@github.com:acme/app"}
    assert served_remotes("git.example.invalid", urls) == {"origin": "me/app"}


def test_a_remote_on_ghe_com_is_asked_at_its_api(repo, hub, login, in_process, monkeypatch):
    dialled, connect = set(), socket.create_connection

    def to_loopback(address, *rest):
        dialled.add(address[0])
        return connect(hub.server_address, *rest)

    monkeypatch.setattr(socket, "create_connection", to_loopback)
    monkeypatch.setenv("GITHUB_API_URL", "http://api.octo.ghe.com")
    repo.git("remote", "set-url", "origin", "octo@octo.ghe.com:acme/app.git")
    hub.pulls = [pull(1, "merged")]
    assert resumed(repo) == ("merged", 1)
    assert dialled == {"api.octo.ghe.com"}
