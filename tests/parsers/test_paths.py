"""From the paths that tools write to paths from the repository's root."""

import pytest

from graft.parsers.paths import PathResolver
from tests.parsers.reading import ROOTS, Tree

FILES = ["a.py", "sub/a.py", "sub/b c.py", "src/app/x.py", "include/y.h", "odd\\name.py"]
FILES += ["one/twin.py", "two/twin.py", "two/only.py", "two/a.py", "gems/g.rb"]


def resolve(*written, directory=""):
    return list(PathResolver(Tree(FILES), directory, ROOTS).resolve_all(written).values())


@pytest.mark.parametrize(
    ("written", "directory", "path"),
    [
        ("./a.py", "", "a.py"),
        ("a.py", "sub/", "sub/a.py"),
        ("../a.py", "sub/", "a.py"),
        ("src/app/x.py", "sub/", "src/app/x.py"),
        ("../app/a.py", "", "a.py"),
        (".\\sub\\a.py", "", "sub/a.py"),
        ("odd\\name.py", "", "odd\\name.py"),
        ("/home/me/app/sub/../a.py", "sub/", "a.py"),
        ("/home/me/app/.git/graft/wt1/a.py", "", "a.py"),
        ("/home/me/app/untracked/a.py", "", "untracked/a.py"),
        ("file:///home/me/app/sub/b%20c.py", "", "sub/b c.py"),
        ("file://localhost/home/me/app/a.py", "", "a.py"),
        ("app/x.py", "", "src/app/x.py"),
        ("/home/runner/work/x/x/sub/a.py", "", "sub/a.py"),
        ("/home/runner/work/sub/sub/a.py", "", "a.py"),
        ("C:\\ci\\src\\app\\x.py", "", "src/app/x.py"),
        ("file:///C:/ci/src/app/x.py", "", "src/app/x.py"),
        ("/usr/src/app/b c.py", "sub/", "sub/b c.py"),
        ("/ci/gems/g.rb", "", "gems/g.rb"),
    ],
)
def test_found(written, directory, path):
    assert resolve(written, directory=directory) == [path]


@pytest.mark.parametrize(
    "written",
    [
        "./missing.py",
        "twin.py",
        "../a.py",
        "/ci/sub/a.py",
        "/usr/include/y.h",
        "/usr/lib/python3.11/a.py",
        "/srv/env/lib/python3.12/site-packages/src/app/x.py",
        "C:\\Python312\\Lib\\a.py",
        ".venv/lib/site-packages/a.py",
        "https://example.com/docs/",
    ],
)
def test_stays_as_written(written):
    assert resolve(written) == [written]


def test_the_other_paths_show_where_a_command_went():
    written = "only.py", "twin.py", "a.py", "../sub/a.py"
    assert resolve(*written) == ["two/only.py", "two/twin.py", "two/a.py", "sub/a.py"]


def test_the_other_paths_show_where_a_checkout_was():
    written = "/ci/sub/a.py", "/ci/src/app/x.py", "/ci/build/a.py", "/tmp/a.py"
    assert resolve(*written) == ["sub/a.py", "src/app/x.py", "/ci/build/a.py", "/tmp/a.py"]


@pytest.mark.parametrize(
    ("inside", "outside"),
    [
        ("/home/me/app/a.py", "/home/me/other/src/app/x.py"),
        ("a.py", "/sdk/include/y.h"),
        ("a.py", "/tmp/a.py"),
    ],
)
def test_a_namesake_outside_the_checkout_stays(inside, outside):
    assert resolve(inside, outside) == ["a.py", outside]


def test_the_tree_is_listed_only_when_needed_and_once():
    tree = Tree(FILES)
    paths = PathResolver(tree, "", ROOTS)
    paths.resolve_all(["a.py", "/home/me/app/new.py", "/ci/src/app/x.py"])
    assert tree.listings == 0
    paths.resolve_all(["only.py"])
    paths.resolve_all(["twin.py"])
    assert tree.listings == 1


def test_many_files_of_one_name():
    files = [f"src/p{number}/__init__.py" for number in range(20_000)]
    paths = PathResolver(Tree(files), "", ROOTS)
    assert list(paths.resolve_all(file[4:] for file in files).values()) == files
