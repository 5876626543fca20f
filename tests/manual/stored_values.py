"""The fixtures of per-file values, and their maker: `python -m tests.manual.stored_values NAME`.

Like those of `stored.py`, a set is never made again. Add one for a new format.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from tests.manual import stored
from tests.support import Repo, sealed_environment

FIXTURES = Path(__file__).parent / "value_fixtures"
COMMITS = ["dc35351830515b8f178771dc2912fbc7e2ba64ea", "482f1664ac192896e5079dbd8eae162d2fb10049"]
DEFINITIONS = """\
state:
  lines: {files: ["*.py"], count: lines}
  words: {files: ["*.py"], match: {one: one, two: two}}
  sizes:
    files: ["*.py"]
    each: sh "$GRAFT_ROOT/tool.sh" "$@"
    needs: [notes.md]
    cache: {env: [FLAVOUR], tools: [tool.sh]}
  lint:
    files: ["*.py"]
    each: echo >> "$RUN_LOG"; grep -Hn o "$@"
    parse: diagnostics
"""
TOOL = r"""echo >> "$RUN_LOG"
for file; do all="$all${all:+,}\"$file\": $(wc -c < "$file").5"; done; echo "{$all}"
"""
QUERIES = ["lines", "words", "sizes", "lint"]


def repository(base):
    repo = Repo.init(base / "app")
    first = {"graft.yaml": DEFINITIONS, "tool.sh": TOOL, "notes.md": "", "a.py": "one\n"}
    first |= {"src/é.py": "two\n" * 9, ".gitattributes": "src/* text diff\n"}
    assert [repo.commit(first), repo.commit({"a.py": "one\ntwo\n"})] == COMMITS
    return repo


def ask(repo, *flags):
    """Every query's data at each commit."""
    found = {}
    for name in QUERIES:
        arguments = "state", "history", name, "--json", "--jq", "[.]", *flags
        done = repo.graft(*arguments, env=stored.VARIABLES)
        assert done.stderr == ""
        found[name] = [row["data"][0] for row in json.loads(done.stdout)]
    return found


def main(name):
    (target := FIXTURES / name).mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        base = Path(scratch).resolve()
        os.environ.clear()
        os.environ.update(sealed_environment(base))
        repo = repository(base)
        (target / "shown.json").write_text(json.dumps(ask(repo)) + "\n")
        shutil.copytree(
            stored.cache_of(repo), target / "cache", ignore=shutil.ignore_patterns(".*")
        )
        repo.graft("state", "push", "--local", env=stored.VARIABLES)
        stored.save(stored.shared_files(repo), target / "ref", base)


if __name__ == "__main__":
    main(*sys.argv[1:])
