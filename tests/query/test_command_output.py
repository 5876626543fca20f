"""What a command may print, and how the `jq` key shapes it."""

import json

import pytest

from tests.query.helpers import READ, error_of, start_with

NUMBERS = "[1.10,1e3,1E+2,-0,0.1234567890123456789012,18446744073709551616,-9223372036854775809]"


def printing(repo, output, query=READ):
    repo.define({"q": query})
    repo.commit({"value.json": output})


def squeezed(repo, *flags):
    return "".join(repo.graft("state", "query", "q", *flags).stdout.split())


@pytest.mark.parametrize("output", ["      87.5\n", "null", '"größe"'])
def test_any_json_value_is_a_result(repo, output):
    printing(repo, output)
    assert [repo.data("q"), repo.data("q", "--cached")] == [json.loads(output)] * 2


def test_numbers_keep_their_spelling(repo):
    printing(repo, NUMBERS.replace(",", ",\n "))
    assert squeezed(repo, "--raw") == NUMBERS
    assert NUMBERS in squeezed(repo)
    assert NUMBERS in squeezed(repo, "--no-pretty")
    assert NUMBERS in "".join(repo.entries()[0].read_text().split())
    assert repo.runs() == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_output_as_windows_tools_write_it(repo, encoding):
    printing(repo, '{\r\n  "größe": 1\r\n}\r\n'.encode(encoding))
    assert repo.data("q") == {"größe": 1}


@pytest.mark.parametrize(
    ("output", "shown"),
    [
        ('collecting...\n{"passed": 3}', "collecting..."),
        ('{"a": 1}\n{"a": 2}\n', '{"a": 2}'),
        ('{"mean": NaN}', "NaN"),
        (b'"caf\xe9"', "UTF-8"),
        ("", "nothing"),
    ],
    ids=["noise first", "two values", "NaN", "Latin-1", "empty"],
)
def test_output_that_is_not_json_is_shown_and_not_stored(repo, output, shown):
    printing(repo, output, "cat value.json; echo err-$((6 * 7)) >&2")
    message = error_of(repo, "q")
    assert all(part in message for part in ("JSON", shown, "err-42"))
    assert repo.entries() == []


def test_a_thousand_levels_are_printed_and_cached(repo):
    nested = "[" * 1000 + "]" * 1000
    printing(repo, nested)
    assert nested in squeezed(repo)
    assert squeezed(repo, "--raw", "--no-pretty") == nested
    assert repo.runs() == 1


def test_one_level_more_is_refused(repo):
    printing(repo, "[" * 1001 + "]" * 1001)
    assert "1,000" in error_of(repo, "q")
    assert repo.entries() == []


def test_endless_output_is_cut_off_at_the_limit(repo):
    start_with(repo, "yes")
    message = error_of(repo, "q")
    assert "256 MiB" in message
    assert len(message) < 256 * 1024
    assert repo.entries() == []


def test_the_jq_key_shapes_what_is_stored(repo):
    printing(repo, '[{"code": "E1"}, {"code": "E2"}]', {"run": READ, "jq": "{findings: length}"})
    assert repo.data("q") == {"findings": 2}
    assert json.loads(repo.entries()[0].read_text())["data"] == {"findings": 2}


@pytest.mark.parametrize("program", [".[] | .x", "{broken", ".[]", "empty"])
def test_a_jq_key_that_does_not_give_one_value_is_an_error(repo, program):
    printing(repo, "[1, 2]", {"run": READ, "jq": program})
    assert "jq" in error_of(repo, "q")
    assert repo.entries() == []
