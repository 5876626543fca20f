"""`jsonio` against the standard library's json."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graft.system import jsonio
from tests.support import ROOT

seeded = settings(max_examples=150)

# Strings made of what could be mistaken for structure, or for the end of a string.
strings = st.text('"\\[]{},: \n\t\x00\x01\x03/aé😀', max_size=8)
scalars = (
    st.none()
    | st.booleans()
    | st.integers(-(2**70), 2**70)
    | st.floats(allow_nan=False, allow_infinity=False)
    | strings
)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(strings, inner, max_size=4),
    max_leaves=12,
)


def spelled(value, **layout):
    return json.dumps(value, ensure_ascii=False, **layout).encode()


def tight(value):
    return spelled(value, separators=(",", ":"))


@seeded
@given(values, st.sampled_from([None, 0, 3, "\t\r"]))
def test_layout_agrees_with_the_standard_library(value, indent):
    assert jsonio.compact(spelled(value, indent=indent)) == tight(value)
    assert b"".join(jsonio.indented(tight(value))) == spelled(value, indent=2)


def test_layout_agrees_wherever_a_chunk_ends():
    awkward = {'a\\"\\\\': [[], {}, 'é, "[]": {', {"": [1.5, "\\"]}], "\n": ""}
    for before_the_end in range(len(spelled([awkward], indent=1)) + 8):
        value = ["x" * (jsonio.CHUNK - before_the_end), awkward]
        assert jsonio.compact(spelled(value, indent=1)) == tight(value)
        assert b"".join(jsonio.indented(tight(value))) == spelled(value, indent=2)


@seeded
@given(values, st.booleans())
def test_values_survive_both_ways(value, pretty):
    # Compared as text, because 1 == 1.0 == True.
    assert tight(jsonio.loads(spelled(value))) == tight(value)
    assert tight(json.loads(jsonio.dumps(value, pretty=pretty))) == tight(value)


@seeded
@given(values, st.integers(0, 200), st.sampled_from([b"", *(bytes([c]) for c in b'"\\,]} 0\n\0')]))
def test_a_damaged_document_is_accepted_only_if_it_is_json(value, position, byte):
    whole = spelled(value)
    position %= len(whole)
    damaged = whole[:position] + byte + whole[position + 1 :]
    try:
        expected = json.loads(damaged)
    except ValueError:
        with pytest.raises(ValueError):
            jsonio.compact(damaged)
    else:
        assert json.loads(jsonio.compact(damaged)) == expected


@pytest.mark.parametrize(
    "document",
    [b"1.10", b"1E+3", b"-0.0", b"1e999", b"9" * 5000, b'"\\ud800"', b'{"a":1,"a":2}', b'"\\/"'],
    ids=lambda document: document[:16].decode(),
)
def test_only_white_space_changes(document):
    assert jsonio.compact(b" [ " + document + b" ]\r\n") == b"[" + document + b"]"


@pytest.mark.parametrize(
    "document", [b"", b"NaN", b"[1e999, NaN]", b'["\\ud800", -Infinity]', b"1 2", b'"\xff"', b"01"]
)
def test_what_is_not_json_is_refused(document):
    for read in jsonio.compact, jsonio.loads:
        with pytest.raises(ValueError):
            read(document)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_other_encodings_become_utf8(encoding):
    assert jsonio.compact('["größe"]\r\n'.encode(encoding)) == '["größe"]'.encode()


def test_the_limit_on_depth():
    def nested(levels, heart=b""):
        return b"[" * levels + heart + b"]" * levels

    deepest = nested(1000, b'"[[["')
    assert jsonio.compact(deepest) == deepest
    assert jsonio.dumps(jsonio.loads(deepest)) == deepest
    for levels in 1001, 100_000:
        with pytest.raises(ValueError, match="1,000"):
            jsonio.compact(nested(levels))


def test_controls_that_json_allows_raw_are_escaped():
    expected = b'"\\u007f\\u009b\xc2\xa0"'
    assert jsonio.compact(spelled("\x7f\x9b\xa0")) == jsonio.dumps("\x7f\x9b\xa0") == expected


def test_a_path_that_is_not_utf8_can_be_printed():
    assert json.loads(jsonio.dumps({"path": "caf\udce9"})) == {"path": "caf\udce9"}


@pytest.mark.parametrize("neighbour", ["plain", "caf\udce9", 2**70], ids=ascii)
def test_a_verbatim_document_keeps_its_spelling(neighbour):
    assert jsonio.dumps([neighbour, jsonio.Verbatim(b"[1.10,1e3]")]).endswith(b",[1.10,1e3]]")


@pytest.mark.parametrize(
    "heart", [b"1", b"9" * 30, b'"\\ud800]"'], ids=["plain", "huge", "surrogate"]
)
def test_the_deepest_document_is_read_from_a_deep_stack_in_a_thread(heart):
    document = b'[0,{"a":[],"b":' * 499 + b"[[" + heart + b"]]" + b"},{}]" * 499

    def round_trips(frames):
        if frames:
            return round_trips(frames - 1)
        values = jsonio.loads(document), jsonio.loads_to_rewrite(document)
        return {jsonio.compact(document), *map(jsonio.dumps, values)}

    with ThreadPoolExecutor() as pool:
        assert pool.submit(round_trips, sys.getrecursionlimit() - 100).result() == {document}


@seeded
@given(values, st.integers(0, 200), st.sampled_from(["", "NaN", "[]", *'"\\,[]{} 0-']))
def test_depth_changes_neither_what_is_read_nor_what_is_refused(value, position, damage):
    text = json.dumps([value, 10**30])
    position %= len(text)
    text = text[:position] + damage + text[position + bool(damage) :]
    deep = ("[" * 995 + text + "]" * 995).encode()
    try:
        expected = json.loads("[" * 9 + text + "]" * 9, parse_constant=int)
    except ValueError:
        with pytest.raises(ValueError):
            jsonio.loads(deep)
    else:
        found = jsonio.loads(deep)
        for _ in range(995 - 9):
            (found,) = found
        assert json.dumps(found) == json.dumps(expected)  # the damage may split a surrogate pair


@seeded
@given(values)
def test_what_orjson_refuses_is_written_as_the_standard_library_writes_it(value):
    value = {"path": ("caf\udce9",), 1: value}
    assert jsonio.dumps(value) == json.dumps(value, separators=(",", ":")).encode()


def test_nothing_changes_the_recursion_limit_of_the_process():
    sources = (ROOT / "graft").rglob("*.py")
    assert [path for path in sources if b"setrecursionlimit" in path.read_bytes()] == []
