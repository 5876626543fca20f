"""Random refactorings of real source text add no finding, and hide none."""

import ast
import random
import re
import sysconfig
from pathlib import Path

import pytest

from graft.checks.new_findings import compare
from graft.git.patch import Patch
from graft.git.repository import Repository
from graft.parsers.kinds import Finding
from tests.support import seeds

MODULES = ["bdb", "calendar", "cmd", "configparser", "ftplib", "gzip", "netrc", "pprint", "queue"]
MODULES += ["sched", "shlex", "shutil", "socketserver", "tempfile", "trace", "wave"]
# What each rule looks for, and what mends it.
RULES = {
    "except": (r"\bexcept\b", "rescue"),
    "raise": (r"\braise\b", "throw"),
    "none": (r"\bNone\b", "Nothing"),
    "import": (r"\bimport\b", "include"),
    "length": (r"\blen\(", "size("),
}


class Line:
    """A line that keeps its identity while it is edited and moved."""

    def __init__(self, text):
        self.text, self.last_of_function = text, None

    def rules(self):
        return [rule for rule, (pattern, _) in RULES.items() if re.search(pattern, self.text)]


def read(module):
    text = Path(sysconfig.get_path("stdlib"), f"{module}.py").read_text(encoding="utf-8")
    lines = [Line(each) for each in text.split("\n")]
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.FunctionDef) and node.col_offset <= 4:
            lines[node.lineno - 1].last_of_function = lines[node.end_lineno - 1]
    return lines


def lint(files):
    """Return each finding with its line. The messages quote a path and a line number."""
    return {
        Finding(path, number, None, rule, None, f"Found {rule} at {path}:{number}"): line
        for path, lines in files.items()
        for number, line in enumerate(lines, 1)
        for rule in line.rules()
    }


def pick_function(chance, files):
    """Return a file's lines, and the slice that holds one of its functions."""
    lines = chance.choice(
        [each for each in files.values() if any(line.last_of_function for line in each)]
    )
    start = chance.choice([at for at, line in enumerate(lines) if line.last_of_function])
    last = lines[start].last_of_function
    return lines, slice(start, lines.index(last, start) + 1 if last in lines[start:] else start + 1)


def pick_place(chance, lines):
    """Return where to insert. If a tiny function is split and moves, no piece of it is telling."""
    at = chance.randint(0, len(lines))
    for start in range(max(0, at - 2), at):
        if lines[start].last_of_function in lines[at : start + 3]:
            return start
    return at


def insert_lines(chance, files):
    lines = chance.choice(list(files.values()))
    at = pick_place(chance, lines)
    harmless = [line.text for line in lines if not line.rules()]
    lines[at:at] = map(Line, chance.choices([*harmless, "# A note"], k=chance.randint(1, 5)))


def indent_function(chance, files):
    lines, function = pick_function(chance, files)
    for line in lines[function]:
        line.text = line.text and f"    {line.text}"
    lines.insert(function.start, Line("if enabled:"))


def indent_file(chance, files):
    for line in chance.choice(list(files.values())):
        line.text = line.text.replace("    ", "\t")


def rename_file(chance, files):
    files[f"lib/renamed{chance.randrange(10**6)}.py"] = files.pop(chance.choice(list(files)))


def move_function(chance, files):
    target, before = pick_function(chance, files)
    anchor = target[before.start]
    lines, function = pick_function(chance, files)
    if anchor not in (moved := lines[function]):
        del lines[function]
        at = target.index(anchor)
        target[at:at] = [*moved, Line("")]


def extract_function(chance, files):
    lines, function = pick_function(chance, files)
    files[f"new{chance.randrange(10**6)}.py"] = lines[function]
    del lines[function]


def fix(chance, files):
    line = chance.choice(list(lint(files).values()))
    for pattern, remedy in RULES.values():
        line.text = re.sub(pattern, remedy, line.text)
    return line


def plant(chance, files, text, fixed):
    """Insert a line, though not right by a twin or a fix, where nobody could tell which is new."""
    while True:
        lines = chance.choice(list(files.values()))
        at = pick_place(chance, lines)
        nearby = lines[max(0, at - 3) : at + 3]
        if not any(each in fixed or each.text.strip() == text.strip() for each in nearby):
            lines.insert(at, Line(text))
            return lines[at]


REFACTORINGS = [insert_lines, indent_function, indent_file, rename_file, extract_function]
REFACTORINGS += [insert_lines, move_function, move_function, move_function]


def commit(repo, files, gone=()):
    texts = {path: "".join(f"{line.text}\n" for line in lines) for path, lines in files.items()}
    return repo.commit({**dict.fromkeys(gone), **texts})


# With Python 3.11's sources: a fix leaves a new file clean; two functions end alike, and one
# moves; a tiny function moves, and lines are inserted or planted in it.
@pytest.mark.parametrize("seed", sorted({*seeds(20), 216, 598, 1412, 1681}))
def test_only_a_planted_finding_is_new(repo, seed):
    chance = random.Random(seed)
    files = {f"src/{module}.py": read(module) for module in chance.sample(MODULES, 3)}
    paths, old, base = list(files), lint(files), commit(repo, files)
    texts = {line: line.text for line in old.values()}

    def judge(head):
        new = list(lint(files))
        unpaired = compare(list(old), new, Patch(Repository.discover(str(repo.path)), base, head))
        return [new[at] for at in unpaired.new], len(unpaired.fixed)

    for _ in range(chance.randint(1, 15)):
        chance.choice(REFACTORINGS)(chance, files)
    assert judge(commit(repo, files, gone=paths)) == ([], 0)

    fixed = [fix(chance, files) for _ in range(chance.randint(0, 5))]
    # Half the time it is the very text that was fixed elsewhere.
    twin = chance.choice(fixed if fixed and chance.random() < 0.5 else list(texts))
    # A file without findings is not read, so a line that was fixed there would pass for moved.
    home = next(lines for lines in files.values() if twin in lines)
    text = texts[twin] if any(line.rules() for line in home) else "raise Planted"
    planted = plant(chance, files, text, fixed)
    expected = [finding for finding, line in lint(files).items() if line is planted]
    assert judge(commit(repo, files)) == (expected, sum(line in fixed for line in old.values()))
