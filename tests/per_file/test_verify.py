"""`graft state query --verify`."""

import pytest

from tests.per_file.tools import numbers, python

# Not per-file: a file counts for more if another lies beside it.
NOSY = python("{p: 1 + os.path.exists(p + '.extra') for p in paths}", files="*.n")


def test_a_per_file_tool_passes_and_runs_every_time(repo):
    repo.define({"q": numbers()})
    repo.commit({"a.n": "1", "d/b.n": "2"})
    before = repo.snapshot()
    for runs in (3, 4, 5):  # the first use is verified even without the flag
        done = repo.graft("state", "query", "q", "--verify", "--raw")
        assert done.stdout == "3\n"
        assert "the same for 2 files" in done.stderr
        assert repo.runs() == runs
    assert repo.snapshot() == before


def test_it_names_the_files_that_differ_in_each_subject(repo):
    repo.define({"q": NOSY})
    repo.commit({"a.n": "", "b.n": "", "c.n": "", "d.n": "", "a.n.extra": ""})
    repo.write({"b.n.extra": "", "c.n.extra": ""})
    repo.git("add", "b.n.extra")
    for args, names in [(["-c", "HEAD"], "a"), (["--staged"], "ab"), ([], "abc")]:
        done = repo.graft("state", "query", "q", "--verify", *args, status=3)
        listed = [line for line in done.stderr.splitlines() if line.startswith("  ")]
        assert listed == [f"  {name}.n: 1 per file, but 2 in the checkout" for name in names]
        assert done.stdout == ""


def test_needs_mend_it(repo):
    repo.define({"q": NOSY | {"needs": "*.extra"}})
    repo.commit({"a.n": "", "a.n.extra": ""})
    assert repo.data("q", "--verify") == 2


def test_findings_that_differ_only_in_their_text(repo):
    repo.define({"q": {"files": "*.n", "each": "echo a.n:1: $(ls)", "parse": "diagnostics"}})
    repo.commit({"a.n": ""})
    done = repo.graft("state", "query", "q", "--verify", status=3)
    assert "a.n: 1 finding per file, but others" in done.stderr


def test_a_failure_in_the_checkout_is_an_error(repo):
    repo.define({"q": numbers("test -e graft.yaml && exit 4; ")})
    repo.commit({"a.n": "1"})
    done = repo.graft("state", "query", "q", "--verify", status=1)
    assert "in a whole checkout, query 'q' failed with exit status 4" in done.stderr


@pytest.mark.parametrize("args", [["q", "--cached"], ["lines"], ["whole"]])
def test_usage(repo, args):
    repo.define({"q": numbers(), "lines": {"count": "lines"}, "whole": "echo 1"})
    repo.commit()
    assert "--verify" in repo.graft("state", "query", *args, "--verify", status=2).stderr
    assert repo.runs() == 0
