"""The values of `each` depend on what its command names, and its first use is verified."""

import json

import graft
from tests.per_file.tools import numbers, python, sweep
from tests.support import COUNT, Repo

NOSY = python("{p: 1 + os.path.exists(p + '.extra') for p in paths}", files="*.n")


def weigh(install, weight):
    install("weigh", f"""s={{; for f; do printf '%s"%s": {weight}' $s $f; s=,; done; echo }}""")


def test_an_upgraded_program_measures_all_files_again(repo, install):
    repo.define({"q": {"files": "*.n", "each": COUNT + 'weigh "$@"'}})
    old = repo.commit({"a.n": ""})
    repo.commit({"b.n": ""})
    project = graft.Project.open(repo.path)
    for weight, runs in [(1, 2), (1, 2), (5, 3), (1, 3)]:
        weigh(install, weight)
        assert sweep(repo) == [weight, 2 * weight]
        assert (repo.data("q"), project.query("q", old).data) == (2 * weight, weight)
        assert repo.runs() == runs


def test_a_log_that_the_tool_writes_does_not_count(repo, install):
    install("log", 'echo $$ >> "$1"')
    repo.define({"q": numbers("log ~/log; ")})
    repo.commit({"a.n": "1"})
    repo.commit({"a.n": "2"})
    for _ in range(2):
        assert (sweep(repo), repo.runs()) == ([1, 2], 3)


def test_values_are_not_stored_once_the_tool_has_changed(repo, install):
    install("upgrade", 'echo "#" >> "$0"')
    repo.define({"q": numbers("upgrade; ")})
    repo.commit({"a.n": "1"})
    assert "program upgrade changed while" in repo.graft("state", "query", "q").stderr
    repo.graft("state", "query", "q", "--cached", status=3)


def test_pulled_values_are_taken_on_trust(repo, install, tmp_path):
    weigh(install, 1)
    repo.define({"q": {"files": "*.n", "each": 'weigh "$@"'}})
    repo.commit({"a.n": ""})
    repo.git("clone", "-q", "--bare", ".", tmp_path / "remote")
    repo.git("remote", "add", "origin", tmp_path / "remote")
    assert sweep(repo) == [1]
    weigh(install, 2)
    assert sweep(repo) == [2]
    repo.graft("state", "push")
    repo.git("clone", "-q", tmp_path / "remote", tmp_path / "other")
    (other := Repo(tmp_path / "other")).graft("state", "pull")
    weigh(install, 3)
    assert sweep(other) == [2]


def test_a_tool_that_is_not_per_file_gives_no_sum_until_its_needs_are_listed(repo):
    repo.define({"q": NOSY})
    repo.commit({"a.n": "", "a.n.extra": ""})
    for command in ("history", "query", "history"):
        done = repo.graft("state", command, "q", status=3)
        assert (done.stdout, "a.n: 1 per file, but 2 in the checkout" in done.stderr) == ("", True)
    assert not json.loads(repo.graft("state", "list", "--json").stdout)[0]["cached"]
    repo.define({"q": NOSY | {"needs": "graft.yaml"}})
    repo.graft("state", "query", "q", status=3)
    repo.define({"q": NOSY | {"needs": "*.extra"}})
    assert repo.data("q") == 2


def test_a_definition_is_verified_once(repo):
    repo.define({"q": numbers()})
    repo.commit({"other": ""})
    assert (repo.data("q"), repo.runs()) == (0, 0)
    repo.commit({"a.n": "1"})
    assert (repo.data("q"), repo.runs()) == (1, 2)
    repo.commit({"a.n": "2"})
    assert (sweep(repo), repo.runs()) == ([0, 1, 2], 3)
