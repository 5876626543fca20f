"""`graft workspace history`."""

import csv
import json
from pathlib import Path

import pytest

from tests.history.series import rows, series
from tests.support import Repo, graft


def workspace(*names):
    Path("workspace.yaml").write_text(json.dumps({"repositories": names}))


def history(*args, **options):
    return graft("workspace", "history", "n", *args, **options)


def sheet(*args, **options):
    return list(csv.DictReader(history(*args, "--format=csv", **options).stdout.splitlines()))


@pytest.fixture
def repos(tmp_path):
    workspace({"path": "api", "tags": ["core"]}, "web")
    api, web = Repo.init(tmp_path / "api"), Repo.init(tmp_path / "web")
    series(api, [1, 3])
    series(web, [10, "broken", 7])
    return api, web


def test_rows_are_those_of_each_repository_and_share_its_cache(repos):
    api, _ = repos
    found = json.loads(history("--json").stdout)
    assert api.runs() == 5
    own = [{"repository": each.path.name, **row} for each in repos for row in rows(each)]
    assert found == own and api.runs() == 6  # the failure is tried again


def test_the_flags_of_history_apply_to_each_repository(repos):
    def values(*args):
        return [(row["repository"], row["value"]) for row in sheet(*args)]

    assert values("-n1", "--jq", ". * 2") == [("api", "6"), ("web", "14")]
    assert values("HEAD~..HEAD", "--tag=core") == [("api", "3")]
    assert "web: 1 commit gave no result" in history("--strict", status=1).stderr


def test_deltas_and_trends_stay_within_a_repository(repos):
    lines = history().stdout.splitlines()
    assert lines[0].startswith("repository") and lines[2].split()[::6] == ["api", "+2"]
    assert lines[5].split()[0] == "web" and lines[5].endswith("10")
    assert lines[-2:] == ["api   ▁█  1 → 3 (+2)", "web  █·▁  10 → 7 (-3)"]
    _, _, *body = history("--format=markdown").stdout.splitlines()
    cells = [row.strip("| ").split(" | ")[::4] for row in body]
    assert cells[1:3] == [["api", "3 (+2)"], ["web", "10"]] and cells[4] == ["web", "7 (-3)"]


def test_results_of_different_shapes_share_their_columns(repos):
    api, web = repos
    api.commit({"n": '{"a": 1, "repository": 2}'})
    web.commit({"n": '{"b": 3, "a": 4}'})
    found = [[row[key] for key in ("repository", "a", ".repository", "b")] for row in sheet("-n1")]
    assert found == [["api", "1", "2", ""], ["web", "4", "", "3"]]


def test_each_repository_has_its_own_groups(repos):
    for repo, path in zip(repos, ("x/a.txt", "y/b.txt"), strict=True):
        repo.define({"n": {"files": ["*.txt"], "count": "lines"}})
        repo.commit({path: "1\n2\n"})
    found = [[row[key] for key in ("total", "x", "y")] for row in sheet("-n1", "--by=directory")]
    assert found == [["2", "2", ""], ["2", "", "2"]]
    assert "web: y  " in history("--by=directory").stdout


@pytest.mark.parametrize("format", ["table", "json", "csv", "markdown"])
def test_broken_repositories_are_named_and_the_others_still_show(repos, tmp_path, format):
    Repo.init(tmp_path / "bad").write({"graft.yaml": "state: ["})
    repos[1].git("tag", "v1", "HEAD~2")
    workspace("gone", "bad", "api", "web")
    done = history("v1", "--format", format, status=1)
    causes = {"gone": "does not exist", "bad": "invalid YAML", "api": "unknown revision 'v1'"}
    for line, (name, cause) in zip(done.stderr.splitlines(), causes.items(), strict=True):
        assert f"{name}: " in line and cause in line
        assert (cause in done.stdout) == (format != "table")
    assert "web" in done.stdout and "step 0" in done.stdout


def test_a_repository_without_the_query_is_skipped(repos):
    api, web = repos
    api.define({"other": "echo 1"})
    done = history("--json")
    assert "api: skipped" in done.stderr
    assert {row["repository"] for row in json.loads(done.stdout)} == {"web"}
    web.define({"other": "echo 1"})
    done = history("--json", status=1)
    assert "no repository of the workspace has" in done.stderr and not done.stdout


def test_a_quiet_repository_is_not_broken(repos):
    repos[0].commit(date="2090-01-01T00:00:00Z")
    done = history("--since=2080-01-01", "--json")
    assert "web: no commits are selected" in done.stderr
    assert [row["repository"] for row in json.loads(done.stdout)] == ["api"]


def test_nothing_cached_in_one_repository_is_status_3(repos):
    history("--tag=core")
    assert [row["value"] for row in sheet("--cached", "-n1", status=3)] == ["3", ""]


@pytest.mark.parametrize("flag", ["--jq=(", "--since=never"])
def test_a_mistake_in_a_flag_is_one_error(repos, flag):
    done = history(flag, status=1)
    assert "warning" not in done.stderr and not done.stdout
