"""The fast path, the full path and simply running the command agree, whatever just happened.

Seeded walks make one change after another with no pauses, between runs and during them.
"""

import json
import os
import random
import subprocess
import tempfile

import pytest

from tests.support import Repo, seeds

SEEDS = seeds(1)
FILES = ["a", "b.log", "sub/c", "sub/d.log", "sub/deep/e", "other/f"]
IGNORE_FILES = [".gitignore", "sub/.gitignore", ".git/info/exclude"]

# Depends on all that a result may rest on: where it runs, HEAD, the index, and the contents and
# modes of the files that git does not ignore. An untracked graft.yaml is documented not to count.
COMMAND = """\
printf '["%s", "%s"]' SALT "$({
  git rev-parse --show-prefix HEAD
  cd "$(git rev-parse --show-toplevel)"
  git ls-files --stage
  git ls-files --cached --others --exclude-standard --exclude graft.yaml | while read -r file; do
    [ -x "$file" ] && echo executable
    [ -f "$file" ] && cksum "$file"
  done
} | cksum)"
"""

# Depends on its inputs alone, so a result may be reused from any other commit or tree.
INPUTS = ["**/c", "*.log", "deep/", "*.keep", "!b.log"]
NARROW = """\
printf '["%s", "%s"]' SALT "$(
  git ls-files --cached --others --exclude-standard | sort -u |
  grep -E '(^|/)(c|d[.]log|deep/e|[.]keep)$' | while read -r file; do
    [ -x "$file" ] && echo executable
    [ -f "$file" ] && cksum "$file"
  done | cksum
)"
"""

# Around a command, these do what a user might do in the checkout just before and after it reads.
USER = '(cd "$CHECKOUT" && eval "$%s") > /dev/null 2>&1'
DURING_A_RUN = {
    "edit and undo": ("cp a ~/a; echo x >> a", "cp ~/a a"),
    "edit an input and undo": ("cp sub/c ~/c; echo x >> sub/c", "cp ~/c sub/c"),
    "edit before the read": ("echo x >> sub/c", ""),
    "edit after the read": ("", "echo x >> sub/c"),
    "edit an untracked file": ("", "echo x >> other/c"),
    "switch and back": ("git switch -qd more-files", "git checkout -q -"),
    "commit and reset": ("git commit --allow-empty -qm x", "git reset --soft HEAD~"),
    "stage and unstage": ("git add -f other/c", "git rm -f --cached other/c"),
    "stash and pop": ("git stash -u", "git stash pop --index"),
    "rename a file and back": ("mv sub/c sub/away", "mv sub/away sub/c"),
    "rename a directory and back": ("mv sub/deep ~/deep", "mv ~/deep sub/deep"),
    "take an untracked file away and back": ("mv other/c ~/c", "mv ~/c other/c"),
    "add a file and delete it": ("mkdir new; echo x > new/c", "rm -r new"),
    "add a file": ("mkdir -p new; echo x > new/c", ""),
}


class Walk:
    """A repository that is asked from `sub/`, and the changes that can befall it."""

    def __init__(self, repo, name, seed):
        self.repo, self.name, self.random = repo, name, random.Random(f"{name} {seed}")
        self.define("graft.yaml")
        self.commits = [repo.commit({**dict.fromkeys(FILES[::2], "0000"), "sub/.keep": ""})]
        repo.git("tag", "mark")

    def text(self):
        return f"{self.random.randrange(10_000):04}"

    def existing(self):
        paths = [self.repo.path / name for name in FILES if (self.repo.path / name).exists()]
        return self.random.choice(paths) if paths else self.create()

    def define(self, name):
        # JSON is YAML, and every salt has the same length.
        state = {
            "q": self.script(COMMAND),
            "narrow": {"run": self.script(NARROW), "cache": {"inputs": INPUTS}},
            "both": {"compose": ["q", "narrow"]},
        }
        self.overwrite(name, json.dumps({"state": state}))

    def script(self, command):
        command = command.replace("SALT", self.text())
        return f"{USER % 'BEFORE'}\n{command}{USER % 'AFTER'} || true"

    def overwrite(self, name, text):
        path = self.repo.path / name
        old = path.stat() if path.exists() else None
        self.repo.write({name: text})
        if old:
            os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))

    def edit_keeping_size_and_mtime(self):
        self.overwrite(self.existing(), self.text())

    def create(self):
        absent = [name for name in FILES if not (self.repo.path / name).exists()]
        name = self.random.choice(absent or FILES)
        self.repo.write({name: self.text()})
        return self.repo.path / name

    def delete(self):
        self.existing().unlink()

    def chmod(self):
        path = self.existing()
        path.chmod(path.stat().st_mode ^ 0o111)

    def edit_ignores(self):
        rules = self.random.sample(["*.log", "!d.log", "deep/", "other", "!b.log"], 2)
        self.repo.write({self.random.choice(IGNORE_FILES): "\n".join(rules) + "\n"})

    def stage(self):
        self.repo.git("add", "--force", self.existing())

    def unstage(self):
        self.repo.git("reset", "-q")

    def commit(self):
        self.commits.append(self.repo.commit())

    def checkout(self):
        how = self.random.choice([("--detach",), ("-B", "main"), ("-B", "topic/x")])
        self.repo.git("checkout", "-q", "--force", *how, self.random.choice(self.commits))

    def move_tag(self):
        self.commits.append(self.repo.git("commit-tree", "-m", self.text(), "HEAD^{tree}"))
        how = self.random.choice([(), ("-a", "-m", "annotated")])
        self.repo.git("tag", "--force", *how, "mark", self.random.choice(self.commits[-2:]))

    def pack_refs(self):
        self.repo.git("pack-refs", "--all")

    def edit_definition(self):
        self.define(self.definition())

    def toggle_nearer_definition(self):
        if self.definition() == self.repo.path / "graft.yaml":
            self.define("sub/graft.yaml")
        else:
            self.definition().unlink()

    def invalidate(self):
        self.repo.graft("state", "invalidate", "--all", cwd="sub")
        self.repo.graft("state", "query", self.name, "--cached", cwd="sub", status=3)

    def definition(self):
        nearer = self.repo.path / "sub/graft.yaml"
        return nearer if nearer.exists() else self.repo.path / "graft.yaml"

    def run_command(self, root):
        state = json.loads(self.definition().read_text())["state"]
        directory = root / self.definition().parent.relative_to(self.repo.path)
        parts = {
            name: json.loads(subprocess.check_output(command, shell=True, cwd=directory))
            for name, command in [("q", state["q"]), ("narrow", state["narrow"]["run"])]
        }
        return {**parts, "both": parts}[self.name]

    def run_command_at(self, ref):
        with tempfile.TemporaryDirectory() as scratch:
            self.repo.git("clone", "-q", "--no-checkout", ".", scratch)
            clone = Repo(scratch)
            clone.git("checkout", "-q", self.repo.git("rev-parse", f"{ref}^{{commit}}"))
            return self.run_command(clone.path)

    def check(self, expected, *options):
        """The first call meets the receipt from before the change; the second meets its own."""
        args = ("state", "query", self.name, *options)
        first, repeat = (self.repo.graft(*args, cwd="sub").stdout for _ in range(2))
        full = self.repo.graft(*args, cwd="sub", env={"GRAFT_NO_RECEIPT": "1"}).stdout
        assert json.loads(first)["data"] == expected
        assert first == repeat == full


CHANGES = [
    *[Walk.edit_keeping_size_and_mtime, Walk.create, Walk.commit, Walk.edit_ignores] * 2,
    Walk.delete,
    Walk.chmod,
    Walk.stage,
    Walk.unstage,
    Walk.checkout,
    Walk.move_tag,
    Walk.pack_refs,
    Walk.edit_definition,
    Walk.toggle_nearer_definition,
    Walk.invalidate,
]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", ["q", "narrow", "both"])
def test_all_three_agree_after_every_change(repo, name, seed):
    walk = Walk(repo, name, seed)

    for change in [Walk.commit, *walk.random.sample(CHANGES, len(CHANGES))]:
        print(change.__name__)
        change(walk)
        walk.check(walk.run_command_at("mark"), "--commit", "mark", "--allow-dirty")
        walk.check(walk.run_command(repo.path))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", ["q", "narrow", "both"])
def test_all_three_agree_after_changes_during_runs(repo, name, seed):
    walk = Walk(repo, name, seed)
    for what in walk.random.sample(sorted(DURING_A_RUN), len(DURING_A_RUN)):
        print(what)
        repo.git("clean", "-fdq")
        repo.commit({"a": walk.text(), "sub/c": walk.text(), "sub/deep/e": walk.text()})
        repo.git("tag", "--force", "more-files", repo.commit({"sub/deep/c": ""}))
        repo.git("reset", "-q", "--hard", "HEAD~")
        before, after = DURING_A_RUN[what]
        env = {"CHECKOUT": str(repo.path), "BEFORE": before, "AFTER": after}
        at_head = ("--commit", "HEAD", "--allow-dirty")
        if "other/c" in before + after or "stash" in what:
            repo.write({"other/c": walk.text()})
        expected = walk.run_command_at("HEAD")
        if walk.random.random() < 0.5:
            assert repo.data(name, *at_head, cwd="sub", env=env) == expected
        else:
            repo.query(name, cwd="sub", env=env)
        walk.check(walk.run_command(repo.path))
        walk.check(expected, *at_head)
