"""A repository whose right answers are known, and the checks that follow every fault."""

import json

from tests.support import Repo, seeds

SEEDS = seeds(1)
PARTS = 20
SUM = "cat parts/* | wc -c"
ANSWERS = [PARTS * size for size in (1, 2, 3, 4)]
MEDDLE = "git config core.hooksPath x && git tag v0 && echo > new && git stash -qu"
CHECKS = {"bounded": {"query": "meddling", "max_increase": PARTS * 4}}
NOTES = "refs/notes/graft/"


class World(Repo):
    """Four commits, at which all queries give ANSWERS. The remote has those of `sum`."""

    prefix = ()  # the command that graft runs under

    @classmethod
    def build(cls, path, suffix=""):
        self = cls.init(path)
        keyed = {"run": SUM, "cache": {"inputs": ["parts/**"]}}
        queries = {"sum": SUM, "keyed": keyed, "meddling": {"run": SUM, "setup": MEDDLE}}
        self.define(queries, checks=CHECKS)
        self.commits = [
            self.commit({f"parts/{part}{suffix}": "x" * size for part in range(PARTS)})
            for size in (1, 2, 3, 4)
        ]
        self.git("clone", "-q", "--bare", ".", "../origin.git")
        self.git("remote", "add", "origin", "../origin.git")
        self.graft("state", "history", "sum")
        self.graft("state", "push")
        self.forget_notes()
        self.graft("state", "invalidate", "--all")
        self.graft("workflow", "start", "build")
        self.before = self.snapshot()
        return self

    def graft(self, *args, **options):
        return super().graft(*args, prefix=self.prefix, **options)

    def forget_notes(self):
        for ref in self.git("for-each-ref", "--format=%(refname)", NOTES).split():
            self.git("update-ref", "-d", ref)

    def sweep(self, name, *options):
        done = self.graft("state", "history", name, "--json", *options)
        return [row.get("data") for row in json.loads(done.stdout)]

    def context(self):
        return json.loads((self.path / ".claude/state/build.json").read_bytes())["context"]

    def use_everything(self):
        assert self.data("sum") == self.data("sum") == ANSWERS[-1]
        assert self.data("keyed", "--commit", self.commits[0]) == ANSWERS[0]
        assert self.sweep("keyed", "-j", 2) == ANSWERS
        self.graft("workflow", "update", "build", "--set", "used=yes")
        assert self.context()["used"] == "yes"

    def assert_unharmed(self):
        for entry in self.entries():
            stored = json.loads(entry.read_bytes())
            assert stored["data"] == ANSWERS[self.commits.index(stored["metadata"]["commit_hash"])]
        self.git("fsck", "--strict")
        self.forget_notes()
        assert list(self.path.glob(".git/**/*.lock")) == []
        assert self.snapshot() == self.before
