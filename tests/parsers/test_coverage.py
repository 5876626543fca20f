"""The four formats of coverage."""

import json
import random

import pytest

from graft.parsers.formats import BadReport, Report, parse
from graft.parsers.paths import PathResolver
from tests.parsers.reading import ROOTS, Tree, read


def lines(**hits):
    return "".join(f'<line number="{name[1:]}" hits="{count}"/>' for name, count in hits.items())


def cobertura(classes, *sources):
    roots = "".join(f"<source>{source}</source>" for source in sources)
    return f"<coverage><sources>{roots}</sources><packages>{classes}</packages></coverage>"


def a_class(name, own="", methods=""):
    return (
        f'<class filename="{name}"><methods><method><lines>{methods}</lines></method></methods>'
        f"<lines>{own}</lines></class>"
    )


def test_cobertura_merges_lines_and_leaves_out_the_headers_of_methods():
    classes = a_class("a", lines(n2=0, n3=0, n7=0), lines(n1=5, n2=1)) + a_class("a", lines(n3=9))
    assert read("cobertura", cobertura(classes)) == {
        "percent": 200 / 3,
        "covered": 2,
        "total": 3,
        "files": {
            "a": {"covered": 2, "total": 3, "covered_lines": [[2, 3]], "missed_lines": [[7, 7]]}
        },
    }


def test_cobertura_with_lines_only_in_methods_or_none_at_all():
    assert read("cobertura", cobertura(a_class("a", methods=lines(n1=1, n2=0))))["percent"] == 50
    assert read("cobertura", cobertura(""))["percent"] is None


@pytest.mark.parametrize(
    ("sources", "name", "path"),
    [
        (["/home/me/app/src"], "a.py", "src/a.py"),
        (["--source", "\n /ci/x/src \n"], "b.py", "src/b.py"),
        (["C:\\ci\\x\\"], "src\\b.py", "src/b.py"),
        (["/"], "ci/x/src/b.py", "src/b.py"),
        (["src", "lib"], "b.py", "src/b.py"),
        (["src", "lib"], "both.py", "both.py"),
        ([""], "a.py", "a.py"),
        (["/junk"], "/home/me/app/src/a.py", "src/a.py"),
        (["/venv/site-packages"], "src/b.py", "/venv/site-packages/src/b.py"),
    ],
)
def test_cobertura_source_roots(sources, name, path):
    files = ["a.py", "src/a.py", "src/b.py", "src/both.py", "lib/both.py"]
    result = read("cobertura", cobertura(a_class(name), *sources), files=files)
    assert list(result["files"]) == [path]


def test_lcov_counts_lines_and_merges_records_and_reports():
    first = "TN:\nSF:a:b.c\nFN:1,f\nDA:1,0,c2Vl\nDA:2,0\nLF:9\nLH:9\nend_of_record\n"
    second = "SF:/home/me/app/a:b.c\nDA:1,1.5e+20\nDA:4000000000,-1\nend_of_record\n"
    assert read("lcov", first + first, second)["files"] == {
        "a:b.c": {
            "covered": 1,
            "total": 3,
            "covered_lines": [[1, 1]],
            "missed_lines": [[2, 2], [4000000000, 4000000000]],
        }
    }


def test_jacoco_finds_packages_and_tells_modules_apart():
    def group(name, hits):
        return (
            f'<group name="{name}"><package name="org/x"><sourcefile name="A.java">'
            f'<line nr="3" mi="1" ci="{hits}"/><counter type="LINE" missed="7" covered="7"/>'
            "</sourcefile></package></group>"
        )

    files = [f"{module}/src/main/java/org/x/A.java" for module in ("api", "core")]
    text = f'<report name="r">{group("api", 1)}{group("core", 0)}{group("other", 0)}</report>'
    found = read("jacoco", text, files=files)["files"]
    covered = {path: file["covered"] for path, file in found.items()}
    assert covered == {files[0]: 1, files[1]: 0, "org/x/A.java": 0}


def jacoco_module(tag, name, line=3, hits=0):
    return (
        f'<{tag} name="{name}"><package name="x"><sourcefile name="A.java">'
        f'<line nr="{line}" ci="{hits}"/></sourcefile></package></{tag}>'
    )


@pytest.mark.parametrize("names", ["ab", "aa"])
def test_jacoco_counts_each_of_two_files_that_it_cannot_find(names):
    groups = "".join(jacoco_module("group", name, hits=at) for at, name in enumerate(names))
    report = f'<report name="r">{groups}</report>'
    separate = jacoco_module("report", names[0], 3), jacoco_module("report", names[1], 4, 1)
    for reports in ([report], [report, report], separate):
        found = read("jacoco", *reports)
        assert (found["covered"], found["total"]) == (1, 2)
        assert list(found["files"]) == ["x/A.java", "x/A.java #2"]


def test_jacoco_tells_a_group_from_a_report_of_the_same_name():
    grouped = f'<report name="a">{jacoco_module("group", "a")}</report>'
    found = read("jacoco", jacoco_module("report", "a"), grouped)
    assert list(found["files"]) == ["x/A.java", "x/A.java #2"]


def test_jacoco_does_not_take_a_generated_file_for_another_module_s():
    groups = jacoco_module("group", "generated", 4) + jacoco_module("group", "api")
    found = read("jacoco", f"<report>{groups}</report>", files=["api/x/A.java"])["files"]
    assert {path: file["missed_lines"] for path, file in found.items()} == {
        "api/x/A.java": [[3, 3]],
        "x/A.java": [[4, 4]],
    }


def test_go_counts_statements_once_and_keeps_long_blocks_as_ranges():
    text = "mode: count\nm/a.go:1.1,3.2 2 0\nm/a.go:3.2,999999999.1 5 0\n"
    assert read("gocover", text + "mode: count\nm/a.go:1.1,3.2 2 7\n")["files"]["m/a.go"] == {
        "covered": 2,
        "total": 7,
        "covered_lines": [[1, 3]],
        "missed_lines": [[4, 999999999]],
    }


def test_go_ranges_agree_with_sets_of_lines():
    chance = random.Random(0)
    for _ in range(200):
        blocks = [
            (first, first + chance.randrange(5), chance.randrange(2))
            for first in chance.choices(range(1, 25), k=6)
        ]
        text = "mode: set\n" + "".join(f"a.go:{a}.1,{b}.1 1 {hit}\n" for a, b, hit in blocks)
        file = read("gocover", text)["files"]["a.go"]
        covered = expanded(block[:2] for block in blocks if block[2])
        assert expanded(file["covered_lines"]) == covered
        assert expanded(file["missed_lines"]) == expanded(block[:2] for block in blocks) - covered


def expanded(ranges):
    return {line for first, last in ranges for line in range(first, last + 1)}


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("x.org/m/v2/a.go", "a.go"),
        ("x.org/m/v2/tool/a.go", "cmd/t/a.go"),
        ("y.org/dependency/a.go", "y.org/dependency/a.go"),
        ("_/home/me/app/a.go", "a.go"),
        ("./a.go", "a.go"),
    ],
)
def test_go_import_paths(name, path):
    files = {"go.mod": "// module no\nmodule x.org/m/v2 // yes\n", "a.go": "", "cmd/t/a.go": ""}
    files["cmd/t/go.mod"] = 'module "x.org/m/v2/tool"\r\n'
    result = read("gocover", f"mode: set\n{name}:1.1,2.2 1 1\n", files=files)
    assert list(result["files"]) == [path]


def one_file(format, hits, root=""):
    """Return a report of the file x/a.c, whose path does not say which package it is in."""
    return {
        "lcov": f"SF:{root}x/a.c\nDA:1,{hits}\nend_of_record\n",
        "cobertura": cobertura(a_class("x/a.c", lines(n1=hits)), root or "."),
        "gocover": f"mode: set\nm/x/a.c:1.1,1.9 1 {hits}\n",
        "jacoco": '<report name="r"><package name="x"><sourcefile name="a.c">'
        f'<line nr="1" ci="{hits}"/></sourcefile></package></report>',
    }[format]


def in_packages(format, reports, packages=("libs/api/", "libs/api-v2/")):
    files = {f"{it}{name}": "module m" for it in packages for name in ("go.mod", "x/a.c")}
    placed = [Report(where, content.encode(), where) for where, content in reports.items()]
    found = json.loads(parse(format, placed, PathResolver(Tree(files), "", ROOTS)))["files"]
    return {path: file["covered"] for path, file in found.items()}


@pytest.mark.parametrize("where", ["libs/{}/out/report", "{}/report", "{}.xml", "cov-{}.xml"])
@pytest.mark.parametrize("format", ["lcov", "cobertura", "gocover", "jacoco"])
@pytest.mark.parametrize("root", ["", "/container/"])
def test_namesakes_are_placed_by_where_their_reports_lie(format, where, root):
    hits = {"api": 1, "api-v2": 0}
    reports = {where.format(name): one_file(format, hit, root) for name, hit in hits.items()}
    assert in_packages(format, reports) == {"libs/api/x/a.c": 1, "libs/api-v2/x/a.c": 0}


@pytest.mark.parametrize("format", ["lcov", "cobertura"])
@pytest.mark.parametrize("root", ["", "/container/"])
def test_a_namesake_in_the_root_does_not_take_a_package_s_lines(format, root):
    reports = {"out/report": one_file(format, 0, root), "api/out/report": one_file(format, 1, root)}
    assert in_packages(format, reports, ["", "api/"]) == {"x/a.c": 0, "api/x/a.c": 1}


@pytest.mark.parametrize("format", ["lcov", "cobertura", "gocover", "jacoco"])
@pytest.mark.parametrize("root", ["", "/container/"])
def test_a_path_that_could_mean_several_files_is_an_error(format, root):
    with pytest.raises(BadReport, match=r"could be any of libs/api-v2/x/a\.c.* libs/api/x/a\.c"):
        in_packages(format, {"libs/other/report": one_file(format, 1, root)})


def test_a_file_below_two_of_cobertura_s_sources_is_an_error():
    report = cobertura(a_class("a.py", lines(n1=1)), "src", "lib")
    with pytest.raises(BadReport, match="could be any of"):
        read("cobertura", report, files=["a.py", "src/a.py", "lib/a.py"])
