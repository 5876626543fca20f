"""What compilers and linters print."""

import pytest

from tests.parsers.reading import refusal, rows

STYLES = {
    "a.py:3: error: Bad [x]  [arg-type]": ("a.py", 3, None, "arg-type", "error", "Bad [x]"),
    "a.py:3:4:5:6: error: Bad  [misc]": ("a.py", 3, 4, "misc", "error", "Bad"),
    "a.py:3: error: Bad\n [misc]\n    x\n    ^": ("a.py", 3, None, "misc", "error", "Bad"),
    "a.py: error: Duplicate module": ("a.py", None, None, None, "error", "Duplicate module"),
    "a b.py:1:8: F401 [*] Bad (x)": ("a b.py", 1, 8, "F401", None, "Bad (x)"),
    "a.py:1:8: invalid-syntax: Bad": ("a.py", 1, 8, "invalid-syntax", None, "Bad"),
    "a.py:1: [F401] Bad": ("a.py", 1, None, "F401", None, "Bad"),
    "a.ipynb:cell 2:1:8: F401 Bad": ("a.ipynb", 1, 8, "F401", None, "Bad"),
    "a.py:1:0: C0114: Bad (a-b)": ("a.py", 1, 0, "C0114", "convention", "Bad (a-b)"),
    "a.c:2:7: warning: Bad [-Wformat=]": ("a.c", 2, 7, "-Wformat=", "warning", "Bad"),
    "C:\\x\\a.c:2:7: fatal error: Bad": ("C:\\x\\a.c", 2, 7, None, "error", "Bad"),
    "(x)/[id].ts(1,7): error TS2322: Bad": ("(x)/[id].ts", 1, 7, "TS2322", "error", "Bad"),
    "a.ts:1:7 - error TS2322: Bad": ("a.ts", 1, 7, "TS2322", "error", "Bad"),
    "a.js:2:1: Bad. [Error/@x/no-y]": ("a.js", 2, 1, "@x/no-y", "error", "Bad."),
    "a.rb:1:5: W: [Correctable] Lint/Void: Bad": ("a.rb", 1, 5, "Lint/Void", "warning", "Bad"),
    "vet: a.go:7:2: Bad": ("a.go", 7, 2, None, None, "Bad"),
    "a.go:7:2: Bad (errcheck)": ("a.go", 7, 2, "errcheck", None, "Bad"),
    "bin/run:3:6: note: Bad [SC2086]": ("bin/run", 3, 6, "SC2086", "note", "Bad"),
    "a.rs:2:5: error[E0308]: Bad": ("a.rs", 2, 5, "E0308", "error", "Bad"),
    "Dockerfile:3 DL3008 warning: Bad": ("Dockerfile", 3, None, "DL3008", "warning", "Bad"),
    "a.md:3:81 MD013/line-length Bad": ("a.md", 3, 81, "MD013", None, "Bad"),
    "[WARN] A.java:1:2: Bad [Indent]": ("A.java", 1, 2, "Indent", "warning", "Bad"),
    "<stdin>:1:2: E501 Bad": ("<stdin>", 1, 2, "E501", None, "Bad"),
    "F401 [*] Bad\n --> a.py:1:8\n  |\n1 | b.py:1:2: x\n  | ^\nhelp: Remove it": (
        ("a.py", 1, 8, "F401", None, "Bad")
    ),
    "warning: Bad\n  --> a.rs:1:8\nnote: here\n  --> b.rs:2:2": (
        ("a.rs", 1, 8, None, "warning", "Bad")
    ),
    "\n/home/me/app/a.js\n   2:1  error    Bad 'b'   no-undef\n\n✖ 1 problem (1 error)": (
        ("a.js", 2, 1, "no-undef", "error", "Bad 'b'")
    ),
    "a.py:\n  1:8 F401 [*] Bad": ("a.py", 1, 8, "F401", None, "Bad"),
    "a.py:4: error: Very\nbad \n[misc]\n    return x\n           ^": (
        ("a.py", 4, None, "misc", "error", "Very bad")
    ),
    "a.rb:1:5: C: Bad\nb.rb:1:2: in a heredoc\n^^^^": ("a.rb", 1, 5, None, "convention", "Bad"),
}
NOISE = """\
a.py: note: In function "f":
a.py:3: note: See the manual  [misc]
In file included from a.h:3:
a.c: In function 'main':
a.cc:5:3:   required from here
    2 |   puts("b.c:1:2: error: no");
make: *** [Makefile:3: lint] Error 1
12:30:45: started
Started at 2024-01-01 12:30:45: now
  12:30 lunch
See http://localhost:8080: the server
gcc: error: no input
Found 0 errors.
"""


@pytest.mark.parametrize(("text", "finding"), STYLES.items())
def test_style(text, finding):
    assert rows("diagnostics", text) == [finding]
    assert rows("diagnostics", f"{text}\n{text}\n") == [finding, finding]
    assert rows("diagnostics", f"{NOISE}{text}\n{NOISE}") == [finding]


@pytest.mark.parametrize("text", ["", "\n", "All checks passed!\n", NOISE])
def test_no_findings(text):
    assert rows("diagnostics", text) == []


@pytest.mark.parametrize(
    "text",
    [
        "a.py:1:2: F401 Bad\nFound 2 errors.",
        "a.py:1:2: F401 Bad\nweb:lint: b.py:1:2: F401 Bad",
        "3\tF401\tunused-import\nFound 3 errors.",
        "::error title=ruff,file=a.py,line=1::Bad",
        "In a.sh line 3:\necho $x\n     ^-- SC2086 (info): Bad",
        "a.js: line 1, col 2, Error - Bad (no-undef)",
        "error TS18003: No inputs were found in config file",
        '> eslint -f json\n[{"filePath": "a.js"}]',
        "[]",
        "\x7fELF\x02\x01\x01\0\0",
    ],
)
def test_findings_that_cannot_be_read_are_an_error(text):
    assert "cannot be read as diagnostics" in refusal("diagnostics", text)


@pytest.mark.parametrize("start", [b"", b"./", b"/home/me/app/src/", b"/ci/src/"])
def test_a_name_that_is_not_utf8_is_found(start):
    path = "src/d\udcff/caf\udce9.c"
    output = start + b"d\xff/caf\xe9.c:1: bad"
    assert rows("diagnostics", output, files=[path], directory="src/")[0][0] == path


@pytest.mark.parametrize(
    "line",
    [
        "tsconfig.json(1,38): error TS5101: Option 'baseUrl' is deprecated",
        "web/tsconfig.app.json:3:5 - error TS5023: Unknown compiler option",
        "CSC : error CS5001: no entry point [App.csproj]",
        "  2>LINK : fatal error LNK1104: cannot open file",
        "C:\\app\\App.csproj : error NU1101: Unable to find package",
        "EXEC : error : it broke",
        "App.csproj(3,5): error MSB4019: The imported project was not found",
        "setup.cfg:1:0: F0011: error while parsing the configuration (config-parse-error)",
    ],
)
def test_an_error_in_the_settings_or_without_a_line_is_refused(line):
    assert line[-20:] in refusal("diagnostics", f"A.cs(5,9): warning CS0168: Old\n{line}")


@pytest.mark.parametrize(
    ("line", "summary"),
    [
        ("A.cs(5,9): warning CS0168: Bad [App.csproj]", "Build succeeded."),
        ("A.cs(5,9): error CS0103: Bad [App.csproj]", "Build FAILED."),
        ("[ERROR] A.java:[5,9] Bad", "[ERROR] Failed to execute goal compile on project app:"),
    ],
)
def test_a_closing_summary_is_not_counted_again(line, summary):
    assert len(rows("diagnostics", f"{line}\n{summary}\n{line}")) == 1
    assert len(rows("diagnostics", f"{summary}\n{line}")) == 1


def test_eslint_with_a_message_of_several_lines():
    text = (
        "a.js\n  1:1  error  No\n\nAsk why  no-x\n  2:1  error  No\n\nAsk why  no-x\n\n"
        "b.js\n  3:1  error  Parsing error\n\nc.js\n  4:1  warning  Bad  no-y\n\n✖ 4 problems"
    )
    assert rows("diagnostics", text) == [
        ("a.js", 1, 1, "no-x", "error", "No"),
        ("a.js", 2, 1, "no-x", "error", "No"),
        ("b.js", 3, 1, None, "error", "Parsing error"),
        ("c.js", 4, 1, "no-y", "warning", "Bad"),
    ]
