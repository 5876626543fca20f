"""jq programs give the same answers with libjq 1.7 as with 1.8. `.ci/run` tries both."""

import pytest

from graft.errors import GraftError
from graft.system import jqlang, old_jq


def answer(program, document="null"):
    return b" ".join(jqlang.apply(program, document.encode())).decode()


@pytest.fixture(params=["as installed", "adapted"])
def run(request):
    """The adapted program must mean the same to any version, so libjq 1.8 tests it too."""
    adapt = old_jq.adapt if request.param == "adapted" else str
    return lambda program, *document: answer(adapt(program), *document)


@pytest.mark.parametrize(
    ("program", "document", "expected"),
    [
        (".a + .b as $sum | $sum * 10", '{"a":1,"b":2}', "30"),
        (".a // 7 as $x | [$x]", '{"a":1}', "[1]"),
        ("[0, -1 as $x | 5, $x]", "null", "[0,5,-1]"),
        (".a |= 2 as {$a} | [$a]", '{"a":1}', "[2]"),
        ('"\\(1 + 2 as $x | "(\\($x * 2)") as" + "!" as $y | [$y]', "null", '["(6 as!"]'),
        ("1 + if . then 1 + 1 as $x | $x * 2 else 0 end as $y | [$y]", "true", "[5]"),
        ("1 + reduce .[] as $x (0; . + $x) as $y | [$y]", "[1,2]", "[4]"),
        ("def f: 1 + 2 as $x | -$x; f - 1 as $y | [$y]", "null", "[-4]"),
        ("{if: 1, as: 2, end: 3} | .as + .end as $as | [$as]", "null", "[5]"),
        ('1 +\r\n# a " or ( \\\n3 +\n2 as $x | [$x]', "null", "[3]"),
        ('index("b"), rindex("b"), indices("bb")', '"ébbb"', "1 3 [1,2]"),
        ('index(2), indices([1,2]), (null | index("a"))', "[1,2,1,2]", "1 [0,2] null"),
        ("map(tonumber?)", '["1", " 2", "3\\n", "x", 4.50]', "[1,4.50]"),
        ("[last(empty)], last(1, null), last", "[7]", "[] null 7"),
        ('map(ltrimstr("a")?), map(rtrimstr("b")?)', '["ab", 1, null]', '["b"] ["a"]'),
        ("[limit(1; 1, 2)], [limit(-1; 1, 2)?]", "null", "[1] []"),
        ("add(.[].a), add(empty), [skip(1; .[].a)]", '[{"a":1},{"a":2}]', "3 null [2]"),
        ("map(toboolean?)", '["true", false, "yes", 0]', "[true,false]"),
        ('trim, ltrim, rtrim, trimstr(" ")', '" a b\\n"', '"a b" "a b\\n" " a b" "a b\\n"'),
        ('capture("(?<n>[0-9]+)(?<unit>s)?")', '"12"', '{"n":"12","unit":null}'),
        (".", "[1.10, 12345678901234567890123, 1e2]", "[1.10,12345678901234567890123,1E+2]"),
        (". + 0, . / 3", "10000000000000001", "1e+16 3333333333333333.5"),
    ],
)
def test_answers_do_not_depend_on_the_version(run, program, document, expected):
    assert run(program, document) == expected


@pytest.mark.parametrize(
    ("program", "document", "expected"),
    [
        ("try @urid", '"%41"', '"A"'),
        ('capture("(?<x>a)?")', '"b"', '{"x":null}'),
        ("{a: 1 + 2}", "null", '{"a":3}'),
        ("flatten", "[" * 300 + "]" * 300, "[]"),
    ],
    ids=["urid", "group", "syntax", "depth"],
)
def test_what_needs_the_new_version_says_so(program, document, expected):
    if jqlang.is_old():
        with pytest.raises(GraftError, match=r"this is libjq 1\.7"):
            answer(program, document)
    else:
        assert answer(program, document) == expected


@pytest.mark.parametrize("program", ["1) | (2", '"\\(', ".\n| nothing", "}"])
def test_a_bad_program_is_refused_with_its_line(program):
    with pytest.raises(GraftError, match=f"bad jq program: .* line {len(program.splitlines())}"):
        jqlang.check(program)
