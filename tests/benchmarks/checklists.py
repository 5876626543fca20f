"""Reading a tasks.md whose lines are made to be slow, with the dependencies of all its tasks.

The time must grow no faster than the file: ten times the size may take 12 times as long.
"""

from tests.benchmarks.measure import Ratio, Side

SIZE = 20_000
READ = """\
import sys
from graft.work.tasks import checklist
tasks = checklist.read(sys.argv[1])
for item in tasks.items.values():
    tasks.dependencies(item)
"""
SHAPES = {
    "blanks": lambda count: "- [" + " " * 10 * count,
    "label": lambda count: "- [ ] " + "1." * 5 * count + "!",
    "unclosed": lambda count: "- [ ] a " + "(depends on " * count,
    "nested": lambda count: "- [ ] a (depends on " + "(depends on 1)" * count,
    "repeats": lambda count: "- [ ] a\n" * count,
    "ranges": lambda count: "".join(f"- [ ] {n} a (depends on 1-2)\n" for n in range(2 * count)),
}


def ratios(lab):
    for shape in SHAPES:
        yield Ratio(side(lab, shape, SIZE), side(lab, shape, SIZE // 10), at_most=12, rounds=3)


def side(lab, shape, count):
    path = lab.base / f"checklist-{shape}-{count}" / "tasks.md"
    path.parent.mkdir()
    size = path.write_text(SHAPES[shape](count))
    return Side(f"{shape}, {size:,} bytes", [lab.programs / "python", "-c", READ, path])
