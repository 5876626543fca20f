"""Reading a report takes time in proportion to its size, in each XML format. Then a hit.

Each side is a whole `graft state query`, which also stores the result and prints it indented.
"""

import itertools
import shlex
from dataclasses import replace

from tests.benchmarks.measure import Ratio
from tests.support import COUNT

SMALL, LARGE, FILES = 5, 50, 250  # the reports' sizes are in MB


def ratios(lab):
    repo = lab.generate(FILES, commits=2)
    queries = {"small": parsed(lab.base / "small.xml", "junit", 10**4)}
    for format, size in itertools.product(LAYOUTS, (SMALL, LARGE)):
        name = f"{format}-{size}"
        queries[name] = parsed(lab.base / f"{name}.xml", format, size * 10**6)
    repo.define(queries)
    repo.commit()

    def miss(format, size):
        name = f"{format}-{size}"
        forget = lab.graft("invalidate", repo, "state", "invalidate", name)
        query = lab.graft(f"Miss, {size} MB of {format}", repo, "state", "query", name)
        return replace(query, before=forget.seconds)

    for format in LAYOUTS:
        large, small = miss(format, LARGE), miss(format, SMALL)
        yield Ratio(large, small, at_most=1.2 * LARGE / SMALL, megabytes=600, rounds=3)

    hit = lab.graft("Hit on a parsed query", repo, "state", "query", "small")
    hit.seconds()
    runs = repo.runs()
    yield Ratio(hit, lab.interpreter, at_most=1.3)
    assert repo.runs() == runs, "the command ran"


def parsed(path, format, size):
    """Write a report, and return the query that reads it."""
    head, part, tail = LAYOUTS[format]
    with path.open("w") as file:
        written = file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{head}\n')
        for number in itertools.count():
            if written >= size:
                break
            written += file.write(part(number))
        file.write(tail)
    return {"run": f"{COUNT}cat {shlex.quote(str(path))}", "parse": format}


def source(number):
    """A directory and a file's name. The first of them are in the repository."""
    return f"p{number // 500}/m{number // 25 % 20}", f"f{number}.py"


def junit(number):
    failure = '<failure message="assert 1 == 2">def test():\n&gt;   assert 1 == 2</failure>'
    cases = (
        f'<testcase classname="tests.unit.test_m{number}" name="test_case_{case}" time="0.00{case}"'
        + (" />\n" if case % 20 else f">{failure}</testcase>\n")
        for case in range(100)
    )
    return f'<testsuite name="suite{number}">\n{"".join(cases)}</testsuite>\n'


def cobertura(number):
    directory, name = source(number)
    lines = (f'<line number="{n}" hits="{n % 7 and n % 5}"/>\n' for n in range(1, 400) if n % 4)
    return (
        f'<class name="{name}" filename="{directory}/{name}" line-rate="0.7"><methods/>'
        f"<lines>\n{''.join(lines)}</lines></class>\n"
    )


def jacoco(number):
    directory, name = source(number)
    lines = (
        f'<line nr="{n}" mi="{n % 3}" ci="{n % 7 and n % 5}" mb="0" cb="0"/>'
        for n in range(1, 400)
        if n % 4
    )
    return (
        f'<package name="{directory}"><sourcefile name="{name}">{"".join(lines)}'
        '<counter type="LINE" missed="90" covered="210"/></sourcefile></package>'
    )


def checkstyle(number):
    errors = (
        f'<error line="{n * 3}" column="{n % 40 + 1}" severity="warning" message="&apos;value_'
        f'{number}_{n}&apos; is never used." source="eslint.rules.rule-{n % 12}"/>\n'
        for n in range(1, 51)
    )
    return f'<file name="src/{"/".join(source(number))}">\n{"".join(errors)}</file>\n'


LAYOUTS = {
    "junit": ("<testsuites>", junit, "</testsuites>"),
    "cobertura": (
        "<coverage><sources><source>src</source></sources><packages><package><classes>",
        cobertura,
        "</classes></package></packages></coverage>",
    ),
    "jacoco": ('<report name="app">', jacoco, "</report>"),
    "checkstyle": ('<checkstyle version="4.3">', checkstyle, "</checkstyle>"),
}
