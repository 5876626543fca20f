"""What holds for every format: bad reports are errors, and oddly saved ones are not."""

import contextlib
import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graft.config.model import FORMATS
from graft.parsers import formats
from graft.parsers.kinds import kind_of
from tests.bad_input.test_fuzz import fuzz
from tests.parsers.reading import SAMPLES, raw, read, refusal

XML = ("junit", "cobertura", "jacoco", "checkstyle")
WHOLE = sorted(SAMPLES.keys() - {"diagnostics"})


def test_json_jsonl_and_lines():
    assert raw("json", ' {"a": 1.50} ') == b'{"a":1.50}'
    assert raw("jsonl", "\ufeff1.50\r\n\r\n[ 1e2 ]", "", "null\n") == b"[1.50,[1e2],null]"
    assert read("lines", "\ufeffa\r\n\n\x1b[1mb\x1b[0m\n", "c") == ["a", "", "b", "c"]
    assert read("lines", "") == read("jsonl", "") == []


@pytest.mark.parametrize(
    ("format", "contents", "words"),
    [
        ("json", [" "], "invalid JSON: it printed nothing"),
        ("json", ["1\n2"], "`parse: jsonl`"),
        ("json", ["1", "2"], "`parse: jsonl`"),
        ("json", ["<html></html>"], "junit, cobertura, jacoco and checkstyle"),
        ("json", [SAMPLES["junit"]], "`parse: junit`"),
        ("jsonl", ["1", "1\n{"], "line 2 is invalid JSON"),
        ("cobertura", ['<coverage clover="3"><project/></coverage>'], "Clover"),
        ("cobertura", ["<coverage>\n<class/></coverage>"], "line 2 has no attribute 'filename'"),
        ("cobertura", ["<coverage><line/></coverage>"], "outside any <class>"),
        ("jacoco", ["<report><suite/></report>"], "no <sourcefile>"),
        ("lcov", ["SF:a\nDA:99999999999,1\nend_of_record"], "too large"),
        ("lcov", ["SF:a\nDA:1,x\nend_of_record"], "not a number of hits"),
        ("lcov", ["SF:a\nDA:1,1\nSF:b\nend_of_record"], "cut short"),
        ("junit", ["<testsuite>" * 1001], "limit of 1,000 levels"),
        ("junit", ['<?xml version="1.0" encoding="hex"?><testsuite/>'], "unknown encoding"),
        ("junit", ['<!DOCTYPE a [<!ENTITY a "x"><!ENTITY b "&a;&a;">]><a/>'], "entity expansion"),
        ("junit", [f'<!DOCTYPE a [<!ENTITY a "{"x" * 101}">]><a/>'], "entity expansion"),
        ("junit", ['<!DOCTYPE a [<!ENTITY a SYSTEM "more.xml">]><a/>'], "fetches nothing"),
    ],
)
def test_errors_name_the_cause(format, contents, words):
    assert words in refusal(format, *contents)


@pytest.mark.parametrize("format", FORMATS)
def test_size_limit(format, monkeypatch):
    monkeypatch.setattr(formats, "MAX_SIZE", 1 << 20)
    assert "larger than the limit of 1 MiB" in refusal(format, b" " * (1 << 20) + b"1")


@pytest.mark.parametrize(("format", "other"), list(itertools.permutations(SAMPLES, 2)))
def test_another_format_is_named(format, other):
    assert f"`parse: {other}`" in refusal(format, SAMPLES[other])


@pytest.mark.parametrize("format", WHOLE)
def test_a_report_cut_anywhere_is_an_error(format):
    content = SAMPLES[format].encode()
    for end in range(len(content)):
        if content[:end].strip() != b"mode: set":  # a whole profile, of no statements
            assert "cannot be read" in refusal(format, content[:end])


@pytest.mark.parametrize("format", SAMPLES)
def test_a_report_as_it_is_saved_reads_like_a_clean_one(format):
    text = SAMPLES[format]
    for saved in (
        text.encode("utf-8-sig"),
        text.encode("utf-16"),
        text.replace("\n", "\r\n"),
        text.replace("\n", "\r"),
        f"\n{text}\n\n",
        text.replace("é", "\x1b[1;31mé\x1b[0m\x1b[K"),
    ):
        assert raw(format, saved) == raw(format, text)


@pytest.mark.parametrize("format", XML)
def test_xml_as_it_is_saved_reads_like_a_clean_one(format):
    text = SAMPLES[format]

    def declared(encoding):
        return f'<?xml version="1.0" encoding="{encoding}"?>\n{text}'

    for saved in (
        *(declared(name).encode(name, "xmlcharrefreplace") for name in ("latin1", "EUC-JP", "GBK")),
        declared("UTF-16").encode("utf-16-be"),
        declared("utf-16").encode(),
        f'<!DOCTYPE a SYSTEM "absent.dtd" [<!ENTITY e "é">]>{text.replace("é", "&e;")}',
        text.replace("é", "\0\x08\uffffé&#0;&#x1F;&#11;&#xFFFE;&#55357;"),
        text.replace("é", "&#27;[31mé&#x1b;[0m"),
        text.encode().replace(b"\n", b"\xff\n"),
    ):
        assert raw(format, saved) == raw(format, text)


def test_a_report_of_several_megabytes_is_read_whole():
    cases = "".join(f'<testcase name="é{n}&#27;[0m{"." * 900}"/>' for n in range(2000))
    long_tag = f'<testcase name="last"><failure message="{"x" * 3_000_000}"/></testcase>'
    found = read("junit", f"<testsuite>{cases}{long_tag}</testsuite>")
    passed = {f"é{n}{'.' * 900}": "passed" for n in range(2000)}
    assert found["cases"] == passed | {"last": "failed"}


def test_allowed_character_references_stay():
    text = '<testsuite><testcase name="&#9;&#10;&#13;&#32;&#x20;&#xD7FF;&#57344;"/></testsuite>'
    assert list(read("junit", text)["cases"]) == ["\t\n\r  \ud7ff\ue000"]


PIECES = st.sampled_from(
    [
        *(piece.encode() for text in SAMPLES.values() for piece in text.replace("<", " <").split()),
        *(b"", b"\n", b"\0", b"\xff", b'"', b"/", b"../", b":", b"-1", b"9" * 5000, b"\\ud800"),
        *(b"null", b"[]", b"{}", b"</group>", b"<group/>", b"file:", b"%00", "²".encode()),
    ]
)
EDITS = st.lists(st.tuples(st.integers(0, 300), st.integers(0, 12), PIECES), max_size=3)


@pytest.mark.parametrize("format", FORMATS)
@fuzz
@given(edits=EDITS)
def test_a_damaged_report_is_refused_or_gives_its_kind(format, edits):
    content = bytearray(SAMPLES.get(format, '{"a": [1, "b"]}\n').encode())
    for at, length, piece in edits:
        at %= len(content) + 1
        content[at : at + length] = piece
    with contextlib.suppress(formats.BadReport):
        data = json.loads(raw(format, bytes(content), files=["a.c"]), parse_int=lambda _: 1)
        assert (kind_of(data) is not None) == (format in SAMPLES)
