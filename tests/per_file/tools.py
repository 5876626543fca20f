"""Small tools for `each`, and ways to read what a sweep made of them."""

import json
import os
import sys
import zlib

from tests.support import COUNT

_NUMBERS = """if grep -q bad "$@"; then echo "cannot parse" >&2; exit 2; fi
    start={; for f; do read n < "$f"; printf '%s"%s": %s' $start "$f" ${n:-0}; start=,; done; echo }
"""


def numbers(before="", **keys):
    """A query in which a file's value is the number that it holds. It fails on "bad"."""
    return {"files": "*.n", "each": COUNT + before + _NUMBERS, **keys}


def python(expression, **keys):
    """A query that prints a Python expression, in which `paths` are the arguments."""
    script = f"import json, os, sys, zlib; paths = sys.argv[1:]; print(json.dumps({expression}))"
    return {"each": script, "shell": [sys.executable, "-S"], **keys}


def checksums(**keys):
    """A query that gives a checksum of each file's bytes and mode, under the hex of its path."""
    value = "zlib.crc32(open(p, 'rb').read(), os.access(p, os.X_OK))"
    name = "os.fsencode(os.path.normpath(p)).hex()"
    return python(f"{{p: {{{name}: {value}}} for p in paths}}", **keys)


def checksums_on_disk(root, paths):
    return {
        os.fsencode(path).hex(): zlib.crc32((root / path).read_bytes(), os.access(root / path, 1))
        for path in paths
    }


def sweep(repo, *args):
    """Each commit's data, oldest first, or the text of its error."""
    done = repo.graft("state", "history", "q", "--all", "--format", "jsonl", *args, status=None)
    rows = list(map(json.loads, done.stdout.splitlines()))
    assert rows, done.stderr
    return [row.get("error") or row["data"] for row in rows]
