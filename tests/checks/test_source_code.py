"""Statements, comments and layout in several languages."""

import pytest

from graft.checks.source_code import SourceCode, changed_lines
from graft.git.patch import hunks_between


@pytest.mark.parametrize(
    ("path", "text", "starts"),
    [
        ("a.py", 'a = {\n "(": 1,\n}\nb = 2 + \\\n 3\nfrom c import *\nd()', "1114467"),
        ("a.py", 'def f():\n """Why."""\n g(\n """\n# text\n """)\n # no\n h', "1.3333.8"),
        ("a.js", "a\n .b(() => {\n c()\n},\n 5)\nd = {\n e: `\n// text`}\nf++\ng", "113116669"),
        ("A.java", "class A {\n int f()\n {\n return 1 +\n 2; /*\n no */\n }\n}", "12244.21"),
        ("a.go", "func f() {\r\n\t// no\r\n\t*p = `\r\n// text`\r\n}", "1.331"),
        ("a.unknown", "a\n\nb", "1.3"),
    ],
)
def test_each_line_with_code_belongs_to_a_statement(path, text, starts):
    found = SourceCode(path, text.encode()).starts
    assert "".join(str(found.get(line, ".")) for line in range(1, len(starts) + 1)) == starts


def changed(path, old, new):
    old, new = old.encode(), new.encode()
    return changed_lines(SourceCode(path, old), SourceCode(path, new), hunks_between(old, new))


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "if a and b:\n  c('d', e)\n", 'if (\n    a\n    and b\n):\n    c(\n"d", e,\n)\n'),
        ("a.py", "if a and f(\n  b\n):\n  c\n", "if (\n  a\n  and f(b)\n):\n  c\n"),
        ("a.py", "def f() -> a | b: ...\n", "def f() -> (\n  a\n  | b\n): ...\n"),
        ("a.js", "f(a && b || c, {'d': 1})\n", "f((a && b) || c, { d: 1 });\n"),
        ("a.ts", "let a: B<C> | D\n", "let a:\n  | B<\n    C,\n  >\n  | D;\n"),
        ("a.py", "a = 1\r\n", "a = 1  # why\n"),
        ("a.py", "a = f(b,\n  c,\n  d)\n", "a = f(\n  b,\n  c,\n  d,\n)\n"),
        ("a.ts", "f(x => { g('it\\'s') })\n", 'f((x) => {\n  g("it\'s");\n});\n'),
    ],
)
def test_a_reformat_changes_no_line(path, old, new):
    assert changed(path, old, new) == set()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a + b", "a - b"),
        ("(a + b) * c", "a + b * c"),
        ("not (a or b)", "not a or b"),
        ("f", "f()"),
        ("f(a, b)", "f(a)"),
        ("f('a b')", "f('ab')"),
        ("f('a')", "f(a)"),
        ("f('#a')", "f('#b')"),
        (" f()", "f()"),
        ("# f()", "f()"),
    ],
)
def test_a_small_change_of_meaning_is_no_reformat(old, new):
    assert changed("a.py", f"if x:\n y\n{old}\n", f"if x:\n y\n{new}\n") == {3}


@pytest.mark.parametrize(
    ("path", "runs", "declares"),
    [
        ("a.rs", "fn f() -> [u8; 2] { g() }", "trait A { fn f() -> u8; }\nstruct B { c: u8 }"),
        ("a.go", "func F() interface{} {\n}", "type F func()\ntype B struct {\n}"),
        ("A.java", "class A { int f() throws E { g(); } }", "@B(1) interface A { int f(); }"),
        ("A.cs", "class A { int F() => 1; }", "enum A { B }"),
    ],
)
def test_a_compiled_file_runs_only_if_it_has_a_function(path, runs, declares):
    assert not SourceCode(path, runs.encode()).has_nothing_to_run
    assert SourceCode(path, declares.encode()).has_nothing_to_run
