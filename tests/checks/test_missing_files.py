"""A tree that lacks files is no evidence."""

import pytest

from tests.checks.results import verdicts
from tests.history.series import rows

LIMITS = {"here": {"query": "n", "max": 9}, "both": {"query": "n", "max_increase": 0}}
RUN = "find . -name '*.c' | wc -l"


def add_absent_submodule(repo):
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
    repo.git("commit", "-qm", "Add a submodule that this clone lacks")
    (repo.path / "lib").mkdir()


def assert_lacking(found, path):
    for verdict in found.values():
        assert verdict["error"].endswith(f"may read: {path}") and verdict["incomplete"] is True


@pytest.mark.parametrize(
    "queries",
    [
        {"n": RUN},
        {"n": {"run": RUN, "cache": {"inputs": ["a.c"]}}},  # which matches at any depth
        {"n": {"run": RUN, "cache": {"inputs": ["*.c", "!lib/*.c"]}}},
        {"part": RUN, "n": {"compose": ["part"], "jq": ".part"}},
    ],
)
def test_an_absent_submodule_is_an_error_also_when_the_result_is_stored(repo, queries):
    repo.define(queries, checks=LIMITS)
    repo.commit({"a.c": ""})
    add_absent_submodule(repo)
    for flags in ([], [], ["--staged"]):
        assert_lacking(verdicts(repo, *flags, status=1), "lib")
    assert [row.get("incomplete") for row in rows(repo)] == [None, True]


@pytest.mark.parametrize(
    "query",
    [
        {"run": RUN, "cache": {"inputs": ["/src/"]}},
        {"run": RUN, "cache": {"inputs": ["*.c", "!lib/"]}},
        {"run": RUN, "cache": {"inputs": ["**", "!/lib/**"]}},
        {"count": "files"},  # which reads no submodule, even if it is there
    ],
)
def test_a_query_that_leaves_the_submodule_out_passes(repo, query):
    repo.define({"n": query}, checks=LIMITS)
    repo.commit({"src/a.c": ""})
    add_absent_submodule(repo)
    verdicts(repo)


def test_the_base_must_be_whole_too(repo):
    repo.define({"n": RUN}, checks=LIMITS)
    repo.commit()
    add_absent_submodule(repo)
    repo.git("checkout", "-qb", "side")
    repo.git("rm", "-q", "lib")
    repo.commit()
    found = verdicts(repo, status=1)
    assert found["here"]["status"] == "pass" and found["both"]["error"].startswith("at the base")


@pytest.mark.parametrize("cache", [{}, {"inputs": ["*.c"]}])
def test_a_new_submodule_is_an_error_in_a_worktree_but_a_plain_clone_is_not(repo, tmp_path, cache):
    repo.define({"n": {"run": RUN, "cache": cache}}, checks=LIMITS)
    repo.commit({"a.c": ""})
    repo.git("clone", "-q", repo.path, tmp_path / "lib")
    repo.git("clone", "-q", tmp_path / "lib", repo.path / "lib")
    assert verdicts(repo, status=3)["both"]["delta"] == 1
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "lib", "lib")
    assert_lacking(verdicts(repo, "both", status=1), "lib")
    assert verdicts(repo, "here")["here"]["value"] == 2


def test_a_sparse_checkout_is_an_error_only_in_place(repo):
    repo.define({"n": RUN}, checks=LIMITS)
    repo.commit({"in/a.c": "", "out/b.c": ""})
    repo.git("sparse-checkout", "set", "in")
    assert_lacking(verdicts(repo, "here", status=1), "out/b.c")
    assert verdicts(repo, "both")["both"]["value"] == 2
