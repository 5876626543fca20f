"""A result of 100 MB, an array of small records, against one of 25 MB.

Peak memory is held to 20 times the result's size when it is stored, and 3 times when it is served.
Time is in line with size if four times the size takes at most five times as long.
"""

import shlex
from dataclasses import replace

from tests.benchmarks.hits import without_receipts
from tests.benchmarks.measure import Ratio
from tests.support import COUNT

SMALL, LARGE = 25, 100
RECORD = '{"file":"src/p%d/f%d.py","line":%d,"score":%d.5,"fixed":false,"text":"unused import"}'


def ratios(lab):
    repo = lab.generate(25, commits=2)
    queries = {}
    for size in (SMALL, LARGE):
        path = lab.base / f"{size}.json"
        write_records(path, size * 10**6)
        queries[f"mb{size}"] = f"{COUNT}cat {shlex.quote(str(path))}"
    repo.define(queries)
    repo.commit()

    def query(label, size, *flags):
        return lab.graft(f"{label}, {size} MB", repo, "state", "query", f"mb{size}", *flags)

    def miss(size):
        forget = lab.graft("invalidate", repo, "state", "invalidate", f"mb{size}")
        return replace(query("Miss", size), before=forget.seconds)

    def full_path(size):
        hit = query("Hit on the full path", size)
        return replace(hit, argv=without_receipts(hit.argv))

    yield Ratio(miss(LARGE), miss(SMALL), at_most=5, megabytes=20 * LARGE, rounds=3)
    runs = repo.runs()
    for hit in (
        lambda size: query("Hit", size),
        lambda size: query("`--raw` hit", size, "--raw"),
        full_path,
    ):
        yield Ratio(hit(LARGE), hit(SMALL), at_most=5, megabytes=3 * LARGE, rounds=5)
    assert repo.runs() == runs, "the command ran"


def write_records(path, size):
    with path.open("w") as file:
        written = number = 0
        while written < size:
            record = RECORD % (number % 97, number, number % 1000, number % 10)
            written += file.write(("," if number else "[") + record)
            number += 1
        file.write("]")
