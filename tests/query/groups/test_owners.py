"""CODEOWNERS is read by the rules in the documentation of GitHub and GitLab."""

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


def test_each_of_gitlabs_sections_adds_its_owners():
    found = owners(
        "* @all",
        "!*.lock",
        "[Docs and guides][2] @writers @ana",
        "*.md",
        "/api/*.md @shop/server/api # and @bob",
        "^[Back end] @@maintainer",
        "!/api/old/",
        "api/",
        "[DOCS AND GUIDES] @editors",
        "news.md",
    )
    expected = {
        "a.c": "@all",
        "a.lock": "",
        "a.md": "@all @writers @ana",
        "api/a.md": "@all @shop/server/api @bob @@maintainer",
        "api/a.lock": "@@maintainer",
        "api/old/a.c": "@all",
        "api/news.md": "@all @editors @@maintainer",
    }
    assert {path: found.of(path) for path in expected} == expected


@pytest.mark.parametrize(
    ("pattern", "owned", "others"),
    [
        ("*", ["a", ".hidden", "a/b/c.rs"], []),
        ("/", ["a", "a/b"], []),
        ("ui/a.md", ["ui/a.md", "web/ui/a.md"], ["a.md"]),
        ("web/ui/", ["web/ui/a", "x/web/ui/b/c"], ["web/ui"]),
        ("/lib", ["lib"], ["lib/a", "x/lib"]),
        ("/lib/*", ["lib/a"], ["lib/a/b"]),
        ("/lib/**", ["lib/a"], ["lib/a/b"]),
        ("/lib/**/*.c", ["lib/a.c", "lib/a/b/c.c"], ["x/lib/a.c"]),
        ("[ab].c", ["a.c"], ["c.c"]),
        (r"\#a\ b", ["#a b"], ["a"]),
    ],
)
def test_gitlabs_patterns(pattern, owned, others):
    found = Owners(f"{pattern} @ana", ".gitlab/CODEOWNERS", Reporter())
    assert [path for path in owned + others if found.of(path)] == owned


def test_githubs_own_directory_has_no_sections():
    assert Owners("[id] @ana", ".github/CODEOWNERS", Reporter()).of("pages/[id]/a") == "@ana"
