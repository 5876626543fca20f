"""Pairing findings that all have one rule, one message and one line of text, with the diff.

100,000 may take 12 times as long as 10,000. The smaller job runs ten times in one process, so
that start-up weighs the same on both sides, and the target is then 1.2.
"""

from tests.benchmarks.measure import Ratio, Side
from tests.support import Repo

FEW, MANY = 10_000, 100_000
LINE = "print(value)\n"

# Both sides have a finding on each line that prints, and the change adds one to each file.
PAIR = """\
import gc, sys
gc.set_threshold(100_000)  # as the command line does
from graft.checks.new_findings import compare
from graft.git.patch import Patch
from graft.git.repository import Repository
from graft.parsers.kinds import Finding

def findings(text_of):
    return [
        Finding(path, number, 1, "T201", "error", "`print` found")
        for path in paths
        for number, line in enumerate(text_of(path).splitlines(), 1)
        if b"print" in line
    ]

old, new, repeats = sys.argv[1:]
for _ in range(int(repeats)):
    patch = Patch(Repository.discover("."), old, new)
    paths = list(patch.origins)
    unpaired = compare(findings(patch.old_text), findings(patch.new_text), patch)
    assert (len(unpaired.new), unpaired.fixed) == (len(paths), [])
"""

CHANGES = {
    "shifted": lambda count: "# A note\n" + LINE * (count + 1),
    "re-indented": lambda count: "if debug:\n" + f"    {LINE}" * (count + 1),
    "edited": lambda count: LINE.replace(")", ", flush=True)") * (count + 1),
}


def ratios(lab):
    for change in CHANGES:
        for per_file in (100, None):
            few, many = (side(lab, change, count, per_file or count) for count in (FEW, MANY))
            yield Ratio(many, few, at_most=1.2, rounds=3)


def side(lab, change, count, per_file):
    repo = Repo.init(lab.base / f"pairing-{change}-{count}-{per_file}")
    paths = [f"p{number // 25}/f{number}.py" for number in range(count // per_file)]
    old = repo.commit({path: f"# {path}\n" + LINE * per_file for path in paths})
    new = repo.commit({path: f"# {path}\n" + CHANGES[change](per_file) for path in paths})
    repeats = MANY // count
    label = f"{repeats} x {count:,} findings, {per_file:,} to a file, {change}"
    return Side(label, [lab.programs / "python", "-c", PAIR, old, new, str(repeats)], repo.path)
