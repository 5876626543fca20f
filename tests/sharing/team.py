"""Clones that share results through one bare repository."""

import json
from pathlib import Path

from tests.support import COUNT, Repo

PREFIX = "refs/notes/graft/"
SIZE = COUNT + "wc -c < a.txt"


class Clone(Repo):
    def push(self, *args, **options):
        return json.loads(self.graft("state", "push", "--json", *args, **options).stdout)["pushed"]

    def pull(self, *args, **options):
        return json.loads(self.graft("state", "pull", "--json", *args, **options).stdout)

    def sweep(self, name="size", *args, **options):
        done = self.graft("state", "history", name, "--format", "json", *args, **options)
        return [row.get("data") for row in json.loads(done.stdout)]

    def cached(self):
        """{path: content} of this clone's entries."""
        paths = Path.home().glob(f".cache/graft/*/{self.path.name}/state/*/**/*.json")
        return {path: path.read_bytes() for path in paths}

    def refs(self):
        return self.git("for-each-ref", "--format=%(refname)", PREFIX).split()

    def notes(self):
        """{path: text} over all refs of shared results."""
        return {
            path: self.git("show", f"{ref}:{path}") + "\n"
            for ref in self.refs()
            for path in self.git("ls-tree", "-r", "--name-only", ref).split()
        }


class Team:
    """`ann` has three commits, at which `size` is 1, 2 and 3; `origin` has them too."""

    def __init__(self, base):
        self.base, self.ann = base, Clone.init(base / "ann")
        self.ann.define({"size": SIZE})
        self.commits = [self.ann.commit({"a.txt": "x" * size}) for size in (1, 2, 3)]
        self.origin = Clone(base / "origin.git")
        self.ann.git("clone", "-q", "--bare", ".", self.origin.path)
        self.ann.git("remote", "add", "origin", self.origin.path)

    def clone(self, name="bob", *options):
        self.ann.git("clone", "-q", *options, self.origin.path.as_uri(), self.base / name)
        return Clone(self.base / name)
