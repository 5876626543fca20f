"""A per-file query called `n` whose tool logs its arguments, and a small history for it."""

import json
import os
from pathlib import Path

# A file's value is the number in it times $SCALE, which the command reads without naming it.
# The run that verifies a first use, in a whole checkout, is not logged.
EACH = """\
[ -e .git ] || printf '%s\\n' "$@" >> "$RUN_LOG"
scale=$(env | sed -n 's/^SCALE=//p')
for file; do
  while [ -e "$(echo "$HOME/hold")-$(cat "$file")" ]; do echo $$ > "$HOME/held"; sleep 0.05; done
  [ "$(cat "$file")" != bad ] || exit 9
  all="$all${all:+,}\\"$file\\": $(( $(cat "$file") * ${scale:-1} ))"
done
echo "{$all}"
"""
QUERY = {"files": ["*.n"], "each": EACH}
SUMS = [11, 12, 22, 23]
VERSIONS = 5


def build(repo, **others):
    """Commit four times, so that `n` is SUMS, and return the commits."""
    repo.define({"n": QUERY, **others})
    changes = [{"a.n": "1", "sub/b.n": "10"}, {"a.n": "2"}, {"sub/b.n": "20"}, {"a.n": "3"}]
    return [repo.commit(change) for change in changes]


def history(repo, *args, name="n", **options):
    return repo.graft("state", "history", name, "--all", "--json", *args, **options)


def sums(repo, *args, **options):
    return [row.get("data") for row in json.loads(history(repo, *args, **options).stdout)]


def database(repo, name="n"):
    (path,) = Path.home().glob(f".cache/graft/*/{repo.path.name}/state/{name}/files-1.sqlite")
    return path


def forget_runs():
    Path(os.environ["RUN_LOG"]).write_text("")
