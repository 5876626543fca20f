"""The directory where a command ran never shows in an answer."""

import json
import zlib

import pytest

from graft.cache import checkout_path
from graft.cache.entry import Metadata, Result
from tests.query.helpers import two_commits
from tests.support import COUNT, Repo

PATHS = COUNT + """printf '["%s/value.json", "%s"]' "$PWD" "$GRAFT_ROOT" """


def seen_from(other, text, root):
    data, placeholder = checkout_path.remove_root(text.encode(), root, False)
    metadata = Metadata("q", "", "", "", True, False, "", 1, "", checkout=placeholder)
    return json.loads(checkout_path.restore_root(Result(metadata, data), other).json)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r'"/home/café/app/a.py:1: error"', '/new "one"/a.py:1: error'),
        (r'"/home/caf\u00e9/app"', '/new "one"'),
        (r'"\/home\/caf\u00e9\/app\/a.py"', '/new "one"/a.py'),
        (r'"file:///home/caf%C3%A9/app/a.py"', "file:///new%20%22one%22/a.py"),
        (r'"in\n/home/café/app."', 'in\n/new "one".'),
        (r'{"/home/café/app/a": "/GRAFT_CHECKOUT"}', {'/new "one"/a': "/GRAFT_CHECKOUT"}),
        (r'["/home/café/app2", "/home/café/app.git", "/mnt/home/café/app"]', None),
    ],
)
def test_spellings_of_the_root(text, expected):
    assert seen_from('/new "one"', text, "/home/café/app") == (expected or json.loads(text))


def test_below_a_short_root_only_names_that_exist_are_paths():
    text = '["/usr/login", "/usr/bin/x", "/usr"]'
    assert seen_from("/new", text, "/usr") == ["/usr/login", "/new/bin/x", "/new"]


def test_every_caller_sees_its_own_checkout(repo, tmp_path):
    reader = {"compose": ["q"], "run": "cat $(sed 's/.*\\[\"//; s/\".*//')"}
    relative = {"run": PATHS, "jq": f'.[0] | ltrimstr("{repo.path}/")'}
    two_commits(repo, PATHS, both={"compose": ["q"]}, reader=reader, relative=relative)
    own = [f"{repo.path}/value.json", str(repo.path)]
    answer = repo.query("q", "--commit", "HEAD~1")
    compact = json.dumps(own, separators=(",", ":")).encode()
    assert (answer["data"], answer["metadata"]["checksum"]) == (own, f"{zlib.crc32(compact):08x}")
    assert repo.data("q") == own
    assert repo.data("both", "--commit", "HEAD~1") == {"q": own}
    assert repo.data("reader", "--commit", "HEAD~1") == 1
    assert repo.data("relative", "--commit", "HEAD~1") == "value.json"

    repo.git("worktree", "add", "-q", "--detach", linked := tmp_path / "linked")
    theirs = [f"{linked}/value.json", str(linked)]
    assert Repo(linked).data("q") == Repo(linked).data("q", "--commit", "HEAD~1") == theirs
    assert repo.runs("q") == 2
    assert repo.graft("state", "diff", "q", "HEAD~1", "HEAD", "--json").stdout == "[]\n"


def test_no_local_path_is_pushed(repo, tmp_path):
    two_commits(repo, PATHS)
    repo.graft("state", "history", "q")
    repo.graft("state", "push", "--local")
    (ref,) = repo.git("for-each-ref", "--format=%(refname)", "refs/notes").split()
    shared = repo.git("grep", "-h", "", ref)
    assert shared.count('value.json",') == 2 and str(tmp_path) not in shared

    repo.git("clone", "-q", ".", clone := tmp_path / "clone")
    Repo(clone).graft("state", "pull")
    assert Repo(clone).data("q", "--cached") == [f"{clone}/value.json", str(clone)]


def test_an_error_names_no_temporary_worktree(repo):
    two_commits(repo, 'echo "$PWD/value.json is bad" >&2; exit 1')
    error = repo.graft("state", "query", "q", "--commit", "HEAD~1", status=1).stderr
    assert f"{repo.path}/value.json is bad" in error


@pytest.mark.parametrize("directory", ["/tmp/graft-tmp-0123456789abcdef/app", "linked"])
def test_a_stored_result_that_names_another_directory_is_computed_again(repo, tmp_path, directory):
    two_commits(repo, PATHS)
    repo.git("worktree", "add", "-q", "--detach", tmp_path / "linked")
    right = repo.data("q")
    (path,) = repo.entries()
    metadata = json.loads(path.read_bytes())["metadata"]
    del metadata["checkout"], metadata["verified"]
    data = json.dumps(f"{tmp_path / directory}/value.json")
    metadata["checksum"] = f"{zlib.crc32(data.encode()):08x}"
    metadata["ran"] = "in-place" if directory == "linked" else "worktree"
    path.write_text(f'{{"metadata": {json.dumps(metadata)}, "data": {data}}}')
    assert json.loads(repo.graft("state", "push", "--local", "--json").stdout) == {"pushed": 0}
    assert (repo.data("q"), repo.runs()) == (right, 2)
