"""On generated histories, a command sees what it would see in a checkout made by git."""

import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.git.checkout import lister
from tests.support import Repo, seeds

SEEDS = seeds(2)
LIST = [sys.executable, "-IS", lister.__file__]
NAMES = ["a", "b.txt", "!early.txt", "-x", "sp ace", "[a]*", "größe.txt", "new\nline", "back\\s"]
NAMES += [os.fsdecode(b"caf\xe9.txt")] * (sys.platform == "linux")
FOLDERS = ["", "", "a/", "a/a/", "+d/", "+d/b.txt/", f"{NAMES[-1]}/"]
RULES = ["*.txt text eol=crlf\n", "* text eol=crlf\n", "*.txt text eol=lf\n", "*.txt -text\n"]


class Generator:
    def __init__(self, repo, seed):
        self.repo, self.dice = repo, random.Random(seed)

    def place(self, name=None):
        """A free path, at the cost of the files or directories in its way."""
        name = self.dice.choice(FOLDERS) + (name or self.dice.choice(NAMES))
        for part in [*reversed(Path(name).parents[:-1])]:
            if (self.repo.path / part).is_symlink() or (self.repo.path / part).is_file():
                (self.repo.path / part).unlink()
        path = self.repo.path / name
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def change(self):
        dice, root = self.dice, self.repo.path
        files = sorted(
            Path(directory, name)
            for directory, _, names in os.walk(root)
            if not Path(directory).relative_to(root).as_posix().startswith((".git", "vendor"))
            for name in names
            if not name.startswith(".git") and not Path(directory, name).is_symlink()
        )
        kind = dice.choices(range(6), [8, 2, 2, 2, 2, 0.7])[0] if files else 0
        if kind == 0:
            self.place().write_text(f"line\n{dice.randrange(10)}\n")
        elif kind == 1:
            dice.choice(files).unlink()
        elif kind == 2:
            (path := dice.choice(files)).chmod(path.stat().st_mode ^ 0o111)
        elif kind == 3:
            content = (path := dice.choice(files)).read_bytes()
            path.unlink()
            self.place().write_bytes(content)
        elif kind == 4:
            self.place().symlink_to(dice.choice(["a", "+d", "nowhere"]))
        else:
            self.place(".gitattributes").write_text(dice.choice(RULES))
        for directory, _, _ in os.walk(root, topdown=False):
            if ".git" not in Path(directory).parts and not os.listdir(directory):
                os.rmdir(directory)

    def history(self, count, submodule):
        if submodule:
            library = Repo.init(self.repo.path.parent / "library")
            versions = [library.commit({f"d{n % 2}/v": f"{n}\n", "a": f"{n}\n"}) for n in range(3)]
        for step in range(count):
            for _ in range(self.dice.randint(1, 4) if step else 12):
                self.change()
            if submodule and step == 1:
                self.repo.git("submodule", "add", "-q", library.path, "vendor/lib")
            elif submodule and step == count - 1 and self.dice.random() < 0.5:
                self.repo.git("rm", "-qf", "vendor/lib")
            elif submodule and step > 1 and self.dice.random() < 0.4:
                self.repo.git("-C", "vendor/lib", "checkout", "-q", self.dice.choice(versions))
            yield self.repo.commit()


def listed(path):
    return json.loads(subprocess.run(LIST, cwd=path, capture_output=True, check=True).stdout)


def fresh(repo, commit):
    path = repo.path.parent / "fresh" / commit
    repo.git("worktree", "add", "-q", "--detach", path, commit)
    if (path / ".gitmodules").exists():
        Repo(path).git("submodule", "update", "-q", "--init")
    return Repo(path)


def definition(tmp_path, *arguments):
    path = tmp_path / "listing.yaml"
    path.write_text(json.dumps({"state": {"tree": " ".join([*LIST, *map(str, arguments)])}}))
    return path


def both_sides(repo, tmp_path):
    """The listings that `diff` takes of HEAD and of the working tree."""
    arguments = ["state", "diff", "tree", "HEAD", "--format=json", "--jq", "tojson"]
    [change] = json.loads(repo.graft("--config", definition(tmp_path), *arguments).stdout)
    return json.loads(change["old"]), json.loads(change["new"])


@pytest.mark.parametrize("seed", SEEDS)
def test_each_row_is_what_a_fresh_worktree_gives(repo, tmp_path, seed):
    commits = list(Generator(repo, seed).history(14, submodule=seed % 2))
    outside = Repo(tmp_path / "outside")
    outside.write({"a": "mine", "b.txt": "mine", "lib/a": "mine", "rules": "* text eol=crlf\n"})
    before = lister.listing(outside.path), repo.snapshot()

    config = definition(tmp_path, outside.path)
    jobs = 2 if seed % 4 == 2 else 1
    done = repo.graft("--config", config, "state", "history", "tree", "--format=json", "-j", jobs)

    assert (lister.listing(outside.path), repo.snapshot()) == before
    for commit, row in zip(commits, json.loads(done.stdout), strict=True):
        assert row.get("error") is None
        assert row["data"] == listed(fresh(repo, commit).path), commits.index(commit)
    assert done.stderr == ""


@pytest.mark.parametrize("seed", SEEDS)
def test_the_working_tree_is_measured_as_it_stands(repo, tmp_path, seed):
    generator = Generator(repo, seed)
    *_, head = generator.history(3, submodule=seed % 2)
    generator.repo = work = fresh(repo, head)
    clean = listed(work.path)
    for step in range(10):
        generator.change()
        if step == 4:
            work.git("add", "-A")
    if (work.path / "vendor/lib").exists():
        work.write({"vendor/lib/a": "edited\n", "vendor/lib/new": "new\n"})

    assert both_sides(work, tmp_path) == (clean, listed(work.path))


def assert_as_git_gives(repo, tmp_path, commits):
    done = repo.graft("--config", definition(tmp_path), "state", "history", "tree", "--format=json")
    for commit, row in zip(commits, json.loads(done.stdout), strict=True):
        assert row.get("error") is None
        assert row["data"] == listed(fresh(repo, commit).path), row["subject"]


def test_names_that_look_like_patterns_arrive_one_at_a_time(repo, tmp_path):
    names = ["d/back\\slash", "\\d/a", "!not", "#hash", "d/*", "[d]/a", " edge ", ":(top)a"]
    assert_as_git_gives(repo, tmp_path, [repo.commit({name: "x"}, name) for name in ["a", *names]])


def test_attributes_apply_to_their_own_file_and_on_both_sides_of_it(repo, tmp_path):
    files = dict.fromkeys(["!a", "z", "+d/!a", "+d/z", "d/!a", "d/z"], "one\n")
    steps = [
        {**files, ".gitattributes": "* text eol=crlf\n"},
        {"d/.gitattributes": "* eol=lf\n", "+d/.gitattributes": "z -text\n"},
        dict.fromkeys(files, "two\n"),
        {".gitattributes": None, "d/.gitattributes": "* text eol=crlf\n"},
    ]
    assert_as_git_gives(repo, tmp_path, [repo.commit(step) for step in steps])


@pytest.mark.parametrize("seed", SEEDS)
def test_each_edit_of_the_attributes_reaches_the_files_that_it_concerns(repo, tmp_path, seed):
    dice = random.Random(seed)
    names = ["a.txt", "B.TXT", "sp ace", "größe", "d/a.txt", "d/c.md", "d/e/c.md", "e/a"]
    patterns = [
        "*",
        "*.txt",
        "/a.txt",
        "**/c.md",
        "d/**",
        "e/?",
        "[aB].*",
        "sp[[:space:]]ace",
        "größe",
    ]
    states = ["eol=crlf", "eol=lf", "-text", "ident", "!eol", "dos", "diff"]
    rules = {".gitattributes": [], "d/.gitattributes": []}
    commits = [repo.commit(dict.fromkeys(names, "$Id$\nline\n"))]
    for _ in range(15):
        lines = rules[file := dice.choice(list(rules))]
        new = f"{dice.choice(patterns)} {dice.choice(states)}\n"
        at = dice.randint(0, len(lines))
        lines[at : at + dice.randrange(2)] = [new] * (dice.random() < 0.8)
        macro = "[attr]dos text eol=crlf\n" * (file == ".gitattributes" and dice.random() < 0.8)
        commits.append(repo.commit({file: macro + "".join(lines)}, repr(rules)))
    assert_as_git_gives(repo, tmp_path, commits)


def test_a_macro_ends_with_its_line(repo, tmp_path):
    steps = [{"a": "1\n", ".gitattributes": "[attr]dos eol=crlf\na dos\n"}]
    steps.append({".gitattributes": "a dos\n"})
    assert_as_git_gives(repo, tmp_path, [repo.commit(step) for step in steps])


def test_quoted_patterns_late_macros_and_several_idents(repo, tmp_path):
    rules = [
        "a dos\n[attr]dos eol=crlf\n",
        '"a" eol=crlf\n',
        '* eol=crlf\n"a" binary\n',
        "a ident\n",
    ]
    commits = [repo.commit({"a": "$Id$\n$Id$\n", ".gitattributes": each}) for each in rules]
    assert_as_git_gives(repo, tmp_path, commits)
    assert len(repo.entries()) == len(commits)


def test_brackets_in_attribute_patterns(repo, tmp_path):
    files = dict.fromkeys(["a b", "a1b", "a/b", "a]b", "a-b", "a[b", "d/a b"], "1\n")
    patterns = ["a[[:space:]]b", "/a[![:digit:]]b", "a[]-]b", "a[b", "a[0-9z-a]b", "a[[:no:]]b"]
    commits = [repo.commit(files)]
    commits += [repo.commit({".gitattributes": f"{each} eol=crlf\n"}, each) for each in patterns]
    assert_as_git_gives(repo, tmp_path, commits)


def test_an_ident_that_is_already_expanded(repo, tmp_path):
    commits = [
        repo.commit({"a": "$Id: 0123abc $\n", "b": "$Id: b,v 1.2 2001/01/01 me Exp $ $Id$\n"})
    ]
    repo.write({".git/info/attributes": "* ident\n"})
    assert_as_git_gives(repo, tmp_path, commits)


@pytest.mark.parametrize("text", ["$$Id$\n", "$Id $Id: x $\n"])
def test_an_ident_that_git_may_expand_in_two_ways_keeps_the_result_out_of_the_cache(repo, text):
    repo.define({"size": {"run": "wc -c < a", "cache": {"inputs": ["a"]}}})
    repo.commit({"a": text, ".gitattributes": "a ident\n"})
    assert "graft cannot apply ident" in repo.graft("state", "history", "size").stderr
    assert not repo.entries()


def test_links_are_plain_files_where_git_is_told_so(repo, tmp_path):
    (repo.path / "link").symlink_to("a")
    commit = repo.commit({"a": "1\n"})
    repo.git("config", "core.symlinks", "false")
    assert_as_git_gives(repo, tmp_path, [commit])


UNCOMMITTED = {
    "submodule moved": "git -C lib checkout -q HEAD~",
    "submodule moved and staged": "git -C lib checkout -q HEAD~ && git add lib",
    "submodule moved and edited": "git -C lib checkout -q HEAD~ && echo 3 > lib/d/v",
    "submodule staged and moved back": "git -C lib checkout -q HEAD~; git add lib; "
    "git -C lib checkout -q main",
    "submodule emptied": "rm -r lib/d",
    "submodule removed": "git rm -q lib",
    "no longer tracked": "git rm -q --cached d/a",
    "staged and reverted": "echo 2 > d/a && git add d && echo 1 > d/a",
    "directory to link": "rm -r d && ln -s lib d",
    "submodule to file": "git rm -q lib && echo 1 > lib && git add lib",
    "submodule deleted": "rm -rf lib",
    "odd name removed": "git rm -q caf*",
}


@pytest.mark.parametrize("change", UNCOMMITTED)
def test_each_kind_of_uncommitted_change(repo, tmp_path, change):
    library = Repo.init(tmp_path / "library")
    for version in "12":
        library.commit({"d/v": version})
    repo.git("submodule", "add", "-q", library.path, "lib")
    repo.commit({"d/a": "1\n", "caf": "", NAMES[-1]: ""})
    subprocess.run(UNCOMMITTED[change], shell=True, cwd=repo.path, check=True)
    assert both_sides(repo, tmp_path)[1] == listed(repo.path)


def test_an_intent_to_add_is_not_staged(repo, tmp_path):
    repo.commit({"a": "1"})
    repo.write({"new": "1"})
    repo.git("add", "-N", "new")
    assert both_sides(repo, tmp_path)[1] == listed(repo.path)


@pytest.mark.parametrize("make", ["init -q inner", "submodule add -q ../library inner"])
def test_what_cannot_be_laid_over_is_named_and_not_cached(repo, tmp_path, make):
    Repo.init(tmp_path / "library").commit({"a": "1"})
    repo.commit({"a": "1"})
    repo.git(*make.split())
    for _ in range(2):
        done = repo.graft("--config", definition(tmp_path), "state", "diff", "tree", "HEAD")
        assert "nothing is cached: inner" in done.stderr
