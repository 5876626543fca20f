"""`count` and `match` as commands use them. test_against_git.py holds their values to git's."""

import json

import pytest

import graft
from graft.per_file.measurers.count import LineCount
from tests.support import Repo, require


@pytest.fixture
def measured(monkeypatch):
    """The texts whose lines this process has counted."""
    texts, count = [], LineCount.value_of_text
    monkeypatch.setattr(
        LineCount, "value_of_text", lambda *args: texts.append(args[1]) or count(*args)
    )
    return texts


def rows(repo, *args, **options):
    printed = repo.graft("state", "history", *args, "--json", **options).stdout
    return [row.get("data", row.get("error")) for row in json.loads(printed)]


def test_each_version_is_measured_once_whatever_is_asked(repo, measured):
    repo.define({"lines": {"count": "lines", "files": "*.py"}})
    repo.commit({"a.py": "1\n", "b.py": "1\n2\n", "notes.txt": "x\n"})
    repo.commit({"a.py": "1\n2\n3\n"})
    repo.commit({"a.py": "1\n", "copy.py": "1\n2\n"})
    project = graft.Project.open(repo.path)
    assert [row.data for row in project.history("lines")] == [3, 5, 5]
    assert project.history("lines", by="file")[1].data["by"] == {"a.py": 3, "b.py": 2, "copy.py": 0}
    assert len(measured) == 3
    assert [row.cached for row in project.history("lines", cached=True)] == [True] * 3
    assert project.query("lines", "HEAD~").cached
    repo.write({"new.py": "new\n", "notes.txt": "edited\n"})
    assert project.query("lines").data == 6
    repo.commit()
    repo.define({"lines": {"count": "lines", "files": ["*.py", "!b.py"], "jq": ". * 10"}})
    assert [row.data for row in project.history("lines")] == [10, 30, 30, 40]
    assert measured[3:] == [b"new\n"]


def test_a_sweep_makes_one_file_and_a_query_files_its_answer(repo):
    repo.define({"lines": {"count": "lines", "files": "*.py"}})
    repo.commit({"a.py": "1\n"})
    head, before = repo.commit({"a.py": "1\n2\n"}), repo.snapshot()
    repo.graft("state", "query", "lines", "--cached", status=3)
    repo.graft("state", "history", "lines", "--cached", status=3)
    assert rows(repo, "lines") == [1, 2]
    assert (repo.entries(), repo.snapshot()) == ([], before)
    assert repo.data("lines", "--cached") == 2
    repo.write({"unrelated.txt": ""})
    assert repo.query("lines")["metadata"]["dirty"] is False
    assert [path.name for path in repo.entries()] == [f"{head}.json"]
    repo.write({"a.py": ""})
    assert repo.query("lines")["metadata"]["dirty"] is True
    assert repo.data("lines", "--commit", "HEAD~") == 1  # with no need to commit or stash


def test_patterns_are_from_the_directory_of_graft_yaml(repo):
    state = {"all": {"count": "files"}, "up": {"count": "files", "files": ["../*.py", "/a.py"]}}
    files = dict.fromkeys(["top.py", "web/a.py", "web/deep/a.py", "other/a.py"], "")
    repo.commit(files | {"web/graft.yaml": json.dumps({"state": state})})
    assert (repo.data("all", cwd="web"), repo.data("up", cwd="web")) == (3, 2)


def test_what_a_checkout_lacks_makes_no_difference(repo, tmp_path):
    (inner := Repo.init(tmp_path / "inner")).commit({"inner.py": "1\n"})
    repo.define({"lines": {"count": "lines", "files": "*.py"}})
    repo.git("submodule", "add", "-q", inner.path, "module.py")
    repo.commit({"a.py": "1\n", "far/b.py": "1\n2\n"})
    repo.git("sparse-checkout", "set", "nothing")
    repo.write({"a.py": "", "module.py/inner.py": "edited\n"})
    answer = repo.query("lines")
    assert (answer["data"], answer["metadata"].get("incomplete")) == (2, None)
    blob = repo.git("rev-parse", "HEAD:a.py")
    repo.git("update-index", "--cacheinfo", f"100644,{blob},far/b.py")
    repo.git("update-index", "--skip-worktree", "far/b.py")
    assert repo.data("lines") == 1


@pytest.mark.parametrize(
    ("attributes", "edited"),
    [
        ("filter=lfs", b"\0large" * 99),
        ("working-tree-encoding=UTF-16 eol=crlf", "é\r\nb\r\n".encode("utf-16")),
        ("working-tree-encoding=ISO-8859-1", b"\xe9\n"),
        ("text ident", b"$Id: 0123 $\r\n"),
    ],
)
def test_an_edited_file_counts_as_git_would_add_it(repo, attributes, edited):
    require("git-lfs")
    repo.git("lfs", "install", "--skip-repo")
    repo.define({"size": {"count": "bytes", "files": "f"}})
    repo.commit({".gitattributes": f"f {attributes}\n", "f": ""})
    repo.write({"f": edited})
    size = repo.data("size")
    assert size == int(repo.git("cat-file", "-s", f"{repo.commit()}:f"))


def test_an_edit_behind_a_filter_driver_is_not_overlooked(repo):
    repo.git("config", "filter.same.clean", "cat")
    repo.define({"lines": {"count": "lines", "files": "f"}})
    repo.commit({".gitattributes": "f filter=same\n", "f": "1\n"})
    repo.write({"f": "1\n2\n"})
    done = repo.graft("state", "query", "lines", "--raw")
    assert (done.stdout, "behind a git filter" in done.stderr) == ("2\n", True)


def test_an_untracked_repository_is_no_more_counted_than_a_submodule(repo):
    repo.define({"files": {"count": "files", "files": "*.py"}})
    repo.commit({"a.py": ""})
    Repo.init(repo.path / "nested").commit({"b.py": ""})
    repo.write({"nested.py": ""})
    assert repo.data("files") == 2


def test_attributes_outside_the_tree_are_part_of_the_key(repo):
    repo.define({"lines": {"count": "lines", "files": "*.py"}})
    repo.commit({"a.py": "1\n"})
    repo.commit({"a.py": "1\n2\n"})
    for _ in range(2):
        assert (repo.data("lines"), rows(repo, "lines")) == (2, [1, 2])
    repo.write({".git/info/attributes": "*.py binary\n"})
    assert (repo.data("lines"), rows(repo, "lines")) == (0, [0, 0])


@pytest.mark.parametrize(
    ("pattern", "lines"),
    [(r"a\sb", 0), (r"[^x]+", 3), (r"\Ab", 1), (r"(?-m)a$", 1), (r"(?s)a.b", 0), ("(?i)É", 1)],
)
def test_a_pattern_sees_one_line_at_a_time(repo, pattern, lines):
    repo.define({"q": {"match": pattern, "files": "f"}})
    repo.commit({"f": "a\nb\n\né"})
    assert repo.data("q") == lines


@pytest.mark.parametrize("lost", ["HEAD~:a.py", "HEAD~^{tree}"])
def test_a_missing_object_makes_a_gap_only_where_it_is(repo, lost):
    repo.define({"lines": {"count": "lines", "files": "*.py"}})
    for lines in (1, 2, 3):
        repo.commit({"a.py": "x\n" * lines})
    name = repo.git("rev-parse", lost)
    (path := repo.path / ".git/objects" / name[:2] / name[2:]).rename(repo.path / "../saved")
    first, gap, last = rows(repo, "lines")
    assert (first, name[:7] in gap, last) == (1, True, 3)
    (repo.path / "../saved").rename(path)
    assert rows(repo, "lines") == [1, 2, 3]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("match: '('", "bad pattern"),
        (r"match: {a: '(?=x)'}", "look-around"),
        ("match: [a-z]", "in quotes"),
        ("match: ''", "match"),
        ("count: lines\n    files: []", "is empty"),
        ("count: line", "Did you mean 'lines'"),
        ("count: lines\n    files: '*.@(js|ts)'", "extended glob"),
        ("count: lines\n    files: '../../x'", "leaves the repository"),
        ("count: lines\n    match: x", "cannot have 'match'"),
        ("count: lines\n    run: echo 1", "cannot have 'run'"),
        ("count: lines\n    needs: [x]", "cannot have 'needs'"),
        ("count: lines\n    by: team", "directory:DEPTH"),
        ("each: tool\n    cache: {ttl: 1h}", "cannot have 'ttl'"),
        ("each: tool\n    parse: junit", "cannot be junit"),
        ("run: echo 1\n    files: x", "not a per-file query"),
    ],
)
def test_mistakes_are_errors_with_their_line(repo, keys, message):
    repo.commit({"graft.yaml": f"state:\n  q:\n    description: a\n    {keys}\n"})
    for command in ("query", "history"):
        error = repo.graft("state", command, "q", status=1).stderr
        assert f"graft.yaml:{4 + keys.count(chr(10))}" in error and message in error


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_file_with_a_byte_order_mark_is_text(repo, encoding):
    repo.define({"n": {"count": "lines", "files": "*.cs"}, "m": {"match": "^größe"}})
    text = "\ufeffgröße\r\n\u0a0a\r\ngröße\r\n".encode(encoding)
    files = {"a.cs": text, "cut.cs": text[:-1], "declared.cs": text}
    files["data.cs"] = "\ufeff \0größe\n".encode(encoding)
    repo.commit(files | {".gitattributes": "declared.cs binary\n"})
    assert (repo.data("n"), repo.data("m")) == (6, 4)
