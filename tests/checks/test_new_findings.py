"""Which findings are new, case by case.

In these files, `  #! RULE message` after a line puts a finding on it. The mark is `#+` for one
that must be reported as new, and `#-` for one that must be reported as fixed.
"""

import re
import textwrap

import pytest

from graft.checks.new_findings import compare
from graft.git.patch import Patch
from graft.git.repository import Repository
from graft.parsers.kinds import Finding

MARK = re.compile(r"  #([!+-]) (\S+) ?(.*?)(?=  #[!+-] |$)")
LOAD = """\
def load(path):
    try:
        return open(path).read()
    except:  #! E722 Bare except
        pass
"""
SEND = """\
def send(socket, data):
    try:
        socket.sendall(data)
    except:  #! E722 Bare except
        pass
"""
ENDING = """\
    except KeyError:  #! E1
        result = None
    if result is not None:
        return result[2]
    return None
"""
GROUP = "def group(name):\n    try:\n        result = find_group(name)\n" + ENDING + "\n"
USER = "def user(name):\n    try:\n        result = find_user(name)\n" + ENDING + "\n"
FILLER = "".join(f"setting_{number} = {number}\n" for number in range(12))
OTHER = "".join(f"register(option{number})\n" for number in range(12))
REST = "def rest():\n" + textwrap.indent(FILLER, "    ")


def added(text):
    return text.replace("#!", "#+")


def fixed(text):
    return text.replace("#!", "#-")


def clean(text):
    return text.replace("except:  #! E722 Bare except", "except OSError:")


def between(repo, old, new):
    first = repo.commit(old)
    second = repo.commit({**dict.fromkeys(old), **new})
    return Patch(Repository.discover(str(repo.path)), first, second)


def unmark(files):
    """Return the files without their marks, the findings, and the positions of those unpaired."""
    files = {"a.py": files} if isinstance(files, str) else files
    findings, unpaired = [], []
    for path, text in files.items():
        for number, line in enumerate(text.split("\n"), 1):
            for sign, rule, message in MARK.findall(line):
                unpaired += [len(findings)] * (sign != "!")
                findings.append(Finding(path, number, None, rule, None, message or None))
    bare = {path: re.sub(r"  #[!+-] .*", "", text) for path, text in files.items()}
    return bare, findings, unpaired


CASES = {
    "shifted": (LOAD, FILLER + LOAD),
    "re-indented": (LOAD, "class Store:\n" + textwrap.indent(LOAD, "    ")),
    "renamed file": ({"a.py": LOAD}, {"b.py": LOAD}),
    "renamed file that git does not recognise": (
        {"a.py": "import os  #! F401 os\nx = 1\n"},
        {"b.py": OTHER + "import os  #! F401 os\nx = 1\n"},
    ),
    "functions swapped": (LOAD + FILLER + SEND, SEND + FILLER + LOAD),
    "moved to another file": (
        {"a.py": FILLER + LOAD, "b.py": OTHER},
        {"a.py": FILLER, "b.py": LOAD + OTHER},
    ),
    "moved with its import": (
        {"a.py": "import os  #! F401 os\n" + FILLER + LOAD, "b.py": OTHER},
        {"a.py": FILLER, "b.py": "import os  #! F401 os\n" + OTHER + LOAD},
    ),
    "moved and edited": (
        {"a.py": FILLER + LOAD, "b.py": OTHER},
        {"a.py": FILLER, "b.py": OTHER + LOAD.replace("except:", "except:  # anything")},
    ),
    "tiny function moved": (
        {"a.py": FILLER + "def f():\n    print(1)  #! T201\n", "b.py": OTHER},
        {"a.py": FILLER, "b.py": OTHER + "def f():\n    print(1)  #! T201\n"},
    ),
    "constant moved": (
        {"a.py": FILLER + "LIMIT = eval(text)  #! S307\n", "b.py": OTHER},
        {"a.py": FILLER, "b.py": OTHER + "LIMIT = eval(text)  #! S307\n"},
    ),
    "imports sorted": (
        "import sys  #! F401 sys\nimport json\nimport re\nimport abc  #! F401 abc\n",
        "import abc  #! F401 abc\nimport json\nimport re\nimport sys  #! F401 sys\n",
    ),
    "copied": ({"b.py": LOAD}, {"a.py": added(LOAD), "b.py": LOAD}),
    "copied, and the original edited": (
        {"b.py": LOAD},
        {"a.py": added(LOAD), "b.py": LOAD.replace("read()", "readline()")},
    ),
    "twin above": (LOAD, added(SEND) + "\n" + LOAD),
    "twin below": (LOAD, LOAD + "\n" + added(SEND)),
    "fixed one, spoilt another": (fixed(LOAD) + clean(SEND), clean(LOAD) + added(SEND)),
    "fixed one, added another next to it": (fixed(LOAD), clean(LOAD) + added(SEND)),
    "another clause before it": (
        LOAD + FILLER,
        LOAD.replace("    except:", "    except OSError:\n        raise\n    except:") + FILLER,
    ),
    "fixed one, added another between it and the rest": (
        fixed(LOAD) + FILLER,
        clean(LOAD) + added(SEND) + FILLER,
    ),
    "deleted one, added another": (fixed(LOAD) + FILLER, FILLER + added(SEND)),
    "moved one, added another in its place": (LOAD + FILLER, added(SEND) + FILLER + LOAD),
    "same import in another file": (
        {"a.py": "import os  #- F401 os\n" + FILLER, "b.py": OTHER},
        {"a.py": FILLER, "b.py": "import os  #+ F401 os\n" + OTHER},
    ),
    "same import in another function": (
        "def f():\n    import os  #- F401 os\n    run()\ndef g():\n    stop()\n",
        "def f():\n    run()\ndef g():\n    import os  #+ F401 os\n    stop()\n",
    ),
    "another import in its place": (
        "from os import sep  #- F401 `os.sep` is unused\n",
        "from os import name  #+ F401 `os.name` is unused\n",
    ),
    "fixed in place, and written again elsewhere": (
        "ok = a == None  #- E711\n" + FILLER,
        "ok = a is None\n" + FILLER + "ok = a == None  #+ E711\n",
    ),
    "fixed in place, and another on the next line": (
        "start()\nok = first == None  #- E711\nstop()\n",
        "start()\nok = first is None\nbad = second == None  #+ E711\nstop()\n",
    ),
    "variable renamed": (
        "def f():\n    x = 1  #! F841 `x` is unused\n",
        "def f():\n    total = 1  #! F841 `total` is unused\n",
    ),
    "parameter renamed": (
        "def f(\n    first,\n    x,  #! ARG001 `x`\n    last,\n):\n",
        "def f(\n    first,\n    x_value,  #! ARG001 `x_value`\n    last,\n):\n",
    ),
    "function renamed": (
        "def test_get(app):  #! ANN201 `test_get`\n    run()\n",
        "def test_put(app):  #! ANN201 `test_put`\n    run()\n",
    ),
    "renamed where it is defined, in a file without findings": (
        {"a.py": "def f():\n    return it._size  #! SLF001 `_size`\n", "b.py": "_size = 1\n"},
        {"a.py": "def f():\n    return it._count  #! SLF001 `_count`\n", "b.py": "_count = 1\n"},
    ),
    "quoted sentence reworded": (
        'def f():\n    """Returns the old name."""  #! D401 Mood: "Returns the old name."\n',
        'def f():\n    """Returns the new name."""  #! D401 Mood: "Returns the new name."\n',
    ),
    "another undefined name": (
        "def f():\n    return old_missing()  #- F821 Undefined name `old_missing`\n",
        "def f():\n    return typo()  #+ F821 Undefined name `typo`\n",
    ),
    "another undefined name in an assignment": (
        "def f():\n    total = add(1, first)  #- F821 Undefined name `first`\n",
        "def f():\n    total = add(1, second)  #+ F821 Undefined name `second`\n",
    ),
    "another argument": (
        'f("x", 1)  #- arg-type Argument 1 to "f" has type "str"; expected "int"\n',
        'f(1, "x")  #+ arg-type Argument 2 to "f" has type "str"; expected "int"\n',
    ),
    "another argument on an untouched line": (
        "f(x, y)  #- arg-type Argument 1 is wrong\n",
        "f(x, y)  #+ arg-type Argument 2 is wrong\n",
    ),
    "types swapped": (
        'f("x", a)  #- arg-type Got "str"; expected "int"\n',
        'f(1, a)  #+ arg-type Got "int"; expected "str"\n',
    ),
    "another magic number": (
        "assert code == 200  #- PLR2004 Replace `200`\n",
        "assert code == 404  #+ PLR2004 Replace `404`\n",
    ),
    "one name mended and the next broken": (
        "add(a, b)  #- F821 Undefined `a`\n",
        "add(a, b, 1)  #+ F821 Undefined `b`\n",
    ),
    "second finding on an edited line": (
        "add(a)  #! F821 Undefined `a`\n",
        "add(b, a)  #+ F821 Undefined `b`  #! F821 Undefined `a`\n",
    ),
    "longer line": (
        "call(first, second)  #! E501 Too long (101 > 88)\n",
        "call(first, second, third)  #! E501 Too long (108 > 88)\n",
    ),
    "unrelated line in its place": (
        FILLER + "call(first, second)  #- E501 Too long (101 > 88)\n" + OTHER,
        FILLER + "title = 'Something else'  #+ E501 Too long (99 > 88)\n" + OTHER,
    ),
    "wrapped": (
        "result = compute(alpha, beta, missing)  #! F821 `missing`\n",
        "result = compute(\n    alpha,\n    beta,\n    missing,  #! F821 `missing`\n)\n",
    ),
    "wrapped further": (
        "def app(\n    environ: Environ, respond: Respond  #! ARG001 `respond`\n):\n",
        "def app(\n    environ: Environ,\n    respond: Respond,  #! ARG001 `respond`\n):\n",
    ),
    "wrapped before an operator": (
        "f(\n    a,\n    age: None | (int | Callable[str]) = 0,  #! RUF036\n)\n",
        "f(\n    a,\n    age: None  #! RUF036\n    | (int | Callable[str]) = 0,\n)\n",
    ),
    "wrapped in brackets": (
        "assert reply.data == b'one two three four five'  #! S101\n",
        "assert (  #! S101\n    reply.data\n    == b'one two three four five'\n)\n",
    ),
    "wrapped like the statement below": (
        "assert url(a) == home  #! S101\nassert (  #! S101\n    url(b, c)\n    == away\n)\n",
        "assert (  #! S101\n    url(a)\n    == home\n)\n"
        "assert (  #! S101\n    url(\n        b, c\n    )\n    == away\n)\n",
    ),
    "joined": (
        "result = compute(\n    alpha,\n    missing,  #! F821 `missing`\n    gamma,\n)\n",
        "result = compute(alpha, missing, gamma)  #! F821 `missing`\n",
    ),
    "line and path in the message": (
        {"a.py": FILLER + "f = 1  #! F811 Redefines line 3 of src/a.py, see a.py:3\n"},
        {"b.py": "\n" + FILLER + "f = 1  #! F811 Redefines line 4 of lib/b.py, see b.py:4\n"},
    ),
    "caused in an untouched file": (
        {"a.py": "def f(): ...\n", "b.py": "f()\n"},
        {"a.py": "def f(x): ...\n", "b.py": "f()  #+ call-arg Missing x\n"},
    ),
    "another message on an untouched line": (
        {"a.py": "x: int\n", "b.py": "f(x)  #- arg-type Got int32\n"},
        {"a.py": "x: str\n", "b.py": "f(x)  #+ arg-type Got int64\n"},
    ),
    "another line of an untouched file": (
        "f(x)  #- arg-type Bad\nf(x)\n",
        "f(x)\nf(x)  #+ arg-type Bad\n",
    ),
    "another rule": ("f(x)  #- A Bad\n", "f(x)  #+ B Bad\n"),
    "about the file": ("x = 1  #! D100\n" + FILLER, OTHER.replace("\n", "  #! D100\n", 1) + FILLER),
    "about the file's end": (
        FILLER + "x = 1  #! W292 No newline at end of file",
        FILLER + "x = 1\nstop()  #! W292 No newline at end of file",
    ),
    "fixed on the last line, and another appended": (
        "def f():\n    print(total)  #- T201 Print\n",
        "def f():\n    log(total)\ndef g(name):\n    print(name)  #+ T201 Print\n",
    ),
    "wrapped and annotated": (
        "def hook(app, name):  #! ARG001 `app`\n    return name\n",
        "def hook(\n    app: Sphinx,  #! ARG001 `app`\n    name: str,\n):\n    return name\n",
    ),
    "reordered under an edited heading": (
        "def f():\n    print(a)  #! T201\n    start()\n    stop()\n",
        "def f() -> None:\n    start()\n    stop()\n    print(a)  #! T201\n",
    ),
    "about a block that grew": (
        "'Doc'\nimport re  #! I001\nimport abc\n",
        "'Doc'\nimport sys  #! I001\nimport re\nimport abc\n",
    ),
    "about a block that shrank": (
        "'Doc'\nimport sys  #! I001\nimport re\nimport abc\n",
        "'Doc'\nimport re  #! I001\nimport abc\n",
    ),
    "re-indented, and one of two functions that end alike moved": (
        GROUP + USER + REST + OTHER,
        (GROUP + "\n" + REST).replace("    ", "\t") + OTHER + USER,
    ),
    "blank lines": (
        FILLER + "   #! W293\n" + OTHER,
        "   #+ W293\n" + FILLER + "   #! W293\n" + OTHER,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_pairing(repo, case):
    (old_files, old, gone), (new_files, new, come) = map(unmark, CASES[case])
    assert compare(old, new, between(repo, old_files, new_files)) == (come, gone)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1", "utf-16"])
def test_a_file_saved_another_way_has_nothing_new(repo, encoding):
    files, findings, _ = unmark("# café\n" + LOAD + SEND)
    saved = {"a.py": files["a.py"].replace("\n", "\r\n").encode(encoding)}
    assert compare(findings, findings, between(repo, files, saved)) == ([], [])


@pytest.mark.parametrize("edit", ["", "start()\n\n"])
def test_a_finding_is_followed_through_a_formatter_by_its_column(repo, edit):
    def places(text):
        return [
            Finding("a.py", number, match.start() + 1, match[0], None, "Bad")
            for number, line in enumerate(text.split("\n"), 1)
            for match in re.finditer("assert|200|message", line)
        ]

    joined = 'assert client.get("/auth/register").status_code == 200\n'
    split = "assert (\n\tclient.get(\n\t\t'/auth/register'\n\t).status_code\n\t== 200\n)\n"
    old = "import a\n" + joined * 3 + split + 'fail("no" "message")\n'
    new = edit + "import a\n" + split * 3 + joined + 'fail(\n\t"no"\n\t"message"\n)\n'
    patch = between(repo, {"a.py": old}, {"a.py": new})
    assert compare(places(old), places(new), patch) == ([], [])


def test_of_twins_on_one_line_the_column_tells_the_new_one(repo):
    patch = between(repo, {"a.py": "f(x, y)\n"}, {"a.py": "f(x, y)\n"})
    first, second = (Finding("a.py", 1, column, "R", None, "Bad") for column in (3, 6))
    assert compare([second], [first, second], patch) == ([0], [])


@pytest.mark.parametrize("path", ["built.js", "/usr/x.h", "../x", "a.py/x", "\udcff", "a\0", ""])
def test_a_file_that_git_lacks_pairs_by_message(repo, path):
    patch = between(repo, {"a.py": "1\n"}, {"a.py": "2\n"})
    old = [Finding(path, 3, rule="R", message="a"), Finding(path, 5, rule="R", message="b")]
    new = [Finding(path, 3, rule="R", message="c"), Finding(path, 9, rule="R", message="a")]
    assert compare(old, new, patch) == ([0], [1])


def test_findings_without_a_line_pair_by_file_and_message(repo):
    patch = between(repo, {"a.py": FILLER}, {"b.py": FILLER})
    old = [
        Finding("a.py", message="Has 12 lines"),
        Finding(message="Cannot read src/a.py"),
        Finding(message="Cannot read src/c.py"),
        Finding(),
    ]
    new = [
        Finding("b.py", message="Has 13 lines"),
        Finding(message="Cannot read src/b.py"),
        Finding(message="Cannot read src/d.py"),
        Finding(),
        Finding(),
    ]
    assert compare(old, new, patch) == ([2, 4], [2])


@pytest.mark.parametrize("line", [None, -1, 0, 1, 3, 10**9])
@pytest.mark.parametrize("content", [b"", b"\n", b"\0\xff\n\x01", b"a\rb\rc\r"])
def test_any_line_of_any_content_can_hold_a_finding(repo, line, content):
    patch = between(repo, {"a": content}, {"a": content + b"\0"})
    finding = Finding("a", line, rule="R")
    assert compare([finding], [finding, finding._replace(rule="S")], patch) == ([1], [])
