"""CODEOWNERS is read by the rules in GitHub's documentation."""

import pytest

from graft.query.groups.owners import Owners
from graft.system.reporter import Reporter


class Warnings(Reporter):
    def __init__(self):
        self.seen = []

    def warn(self, message):
        self.seen.append(message)


def owners(*lines):
    return Owners("\n".join(lines), "CODEOWNERS", Reporter())


@pytest.mark.parametrize(
    ("pattern", "owned", "others"),
    [
        ("*", ["a", ".hidden", "a/b/c.rs"], []),
        ("*.ts", ["a.ts", "web/ui/a.ts"], ["a.tsx", "a.TS"]),
        ("/out/tmp/", ["out/tmp/a", "out/tmp/b/c"], ["x/out/tmp/a", "out/tmp", "out/tmpx/a"]),
        ("guide/*", ["guide/a.md"], ["guide/deep/a.md", "x/guide/a.md"]),
        ("/*", ["a"], ["a/b"]),
        ("lib/", ["lib/a", "x/y/lib/b/c"], ["lib", "mylib/a", "Lib/a"]),
        ("/lib/", ["lib/a", "lib/b/c"], ["x/lib/a"]),
        ("**/tmp", ["tmp/a", "out/tmp/a", "x/y/tmp/b/c", "x/tmp"], ["out/tmps/a"]),
        ("/lib/core", ["lib/core", "lib/core/a/b"], ["lib/corex", "x/lib/core"]),
        ("a/**/z.c", ["a/z.c", "a/b/c/z.c"], ["b/a/z.c"]),
        ("a/**", ["a/b", "a/b/c"], ["a", "b/a/c"]),
        ("?.c", ["a.c", "x/b.c"], ["ab.c"]),
        ("[ab].c", ["[ab].c"], ["a.c"]),
        (r"/pages/\[id\]/", ["pages/[id]/a"], ["pages/i/a"]),
        (r"my\ notes/", ["my notes/a"], ["my/a"]),
        ("c#/", ["c#/a"], ["c/a"]),
    ],
)
def test_patterns(pattern, owned, others):
    found = owners(f"{pattern} @ana")
    assert [path for path in owned + others if found.of(path)] == owned


def test_the_last_matching_line_names_the_owners_as_it_lists_them():
    found = owners(
        "# everyone",
        "*\t@zoe   @org/all  ",
        "  *.ts @ana #not @bob",
        "*.c @ana",
        "*.c dev@example.com\r",
        "/lib/ @bob",
        "/lib/free # nobody",
        "/lib/own @cy",
    )
    expected = {
        "a": "@zoe @org/all",
        "a.ts": "@ana",
        "a.c": "dev@example.com",
        "lib/a.ts": "@bob",
        "lib/free/a.ts": "",
        "lib/own/a": "@cy",
    }
    assert {path: found.of(path) for path in expected} == expected


def test_an_invalid_line_is_skipped_with_a_warning():
    found = Owners("* @ana\n!a @bob\n\\#b @bob\nc bob\nd\\", "CODEOWNERS", warnings := Warnings())
    assert {found.of(path) for path in ("a", "!a", "#b", "c", "d")} == {"@ana"}
    assert [each.split(":")[1] for each in warnings.seen] == ["2", "3", "4", "5"]
