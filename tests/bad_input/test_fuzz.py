"""The parsers that graft wrote, on generated input. FUZZ_EXAMPLES=5000 makes a long, random run."""

import contextlib
import csv
import json
import re
import subprocess
import time

import pytest
import yaml
from hypothesis import HealthCheck, assume, example, given, settings
from hypothesis import strategies as st

from graft import config
from graft.cache.entry import Result, checksum, envelope
from graft.cache.inputs import Inputs
from graft.cli.output import tables, trends
from graft.config import checks, nodes, queries
from graft.errors import GraftError
from graft.history import selection
from graft.sharing import layout
from graft.system import display, jsonio, times, values
from tests.support import OUTER_ENVIRONMENT

LONG = int(OUTER_ENVIRONMENT.get("FUZZ_EXAMPLES", 0))
fuzz = settings(
    max_examples=LONG or 50,
    derandomize=not LONG,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


def soup(*pieces, size=12):
    return st.lists(st.sampled_from(pieces), max_size=size).map("".join)


def words(*known):
    return st.sampled_from(known)


NUMBERS = st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.just(10**400)
TEXT = st.text(max_size=8) | words("a", "b", "1", "5m", "2%", "command:a", "", "'", "\\", "..")
ANY = st.recursive(
    st.none() | st.booleans() | NUMBERS | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=4,
)


def record(keys, usual=ANY):
    return st.dictionaries(words(*keys), usual | ANY, max_size=4)


def refused_with_its_line_or_read(text):
    try:
        config.parse(nodes.parse(text, "graft.yaml"))
    except GraftError as error:
        assert re.match(r"graft\.yaml:\d+: ", error.cause)


@fuzz
@given(
    soup(
        *("state:", "a:", "run:", "schema:", "<<:", "&x", "*x", "!", "!!int", "---", "%YAML", "? "),
        *("\n", "\n  ", "\n    ", '"\\ud800"', '"\\0"', *" -[]{},|>#'\"\t\r\x85\u2028\ufeff\0é1"),
        size=25,
    )
)
def test_yaml_text(text):
    refused_with_its_line_or_read(text)


@fuzz
@given(record(queries.KEYS), record(queries.CACHE_KEYS), record(checks.KEYS))
def test_config_keys(query, cache, check):
    for document in (
        {"state": {"a": {"run": "x", **query}}, "commands": {"a": query}},
        {"state": {"a": {"run": "x", "cache": cache}}},
        {"state": {"a": "x"}, "checks": {"c": {"query": "a", **check}}},
    ):
        refused_with_its_line_or_read(yaml.safe_dump(document))


PATHS = ["b", "a.py", "ab", "é", "a/a", "a/b/a", "a/b/b.py", "a/.b", "ba/a/b", "ba/b", "a b", "[a]"]


@fuzz
@given(soup("a", "b", "é", ".py", "*", "**", "?", "/", "/", "[ab]", "[!a]", "\\[", size=5))
@example(pattern="***/a")
@example(pattern="/*")
@example(pattern="*/*")
def test_a_pattern_takes_the_files_that_git_would_ignore(repo, pattern):
    assume("//" not in pattern)  # graft reads it as one slash, where git matches nothing
    assume(not re.search(r"[^/*]\*{2,}/", pattern))  # git reads these stars against its manual
    paths = [path for path in PATHS if path.isascii() or not {"?", "!"} & set(pattern)]
    text = yaml.safe_dump({"state": {"q": {"run": "x", "cache": {"inputs": [pattern]}}}})
    try:
        inputs = Inputs(config.parse(nodes.parse(text, "graft.yaml")).queries["q"], "")
    except GraftError:
        return
    repo.write({".gitignore": pattern + "\n"})
    command = ["git", "check-ignore", "--no-index", "-z", "--stdin"]
    done = subprocess.run(
        command, cwd=repo.path, input="\0".join(paths), capture_output=True, encoding="utf-8"
    )
    assert done.returncode in (0, 1), done.stderr
    ignored = set(done.stdout.split("\0")) - {""}
    assert ignored <= set(filter(inputs.matches, paths))  # one too many only costs a run
    assert all(inputs.may_match_below(path.rpartition("/")[0]) for path in ignored if "/" in path)


@fuzz
@given(st.lists(st.tuples(st.integers(0, 10**6), words(*"smhdw"), words("", " ")), min_size=1))
def test_a_duration_is_the_sum_of_its_parts(parts):
    units = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
    text = "".join(f"{count}{gap}{unit}{gap}" for count, unit, gap in parts)
    assert times.seconds(text) == sum(count * units[unit] for count, unit, _ in parts)


@fuzz
@given(soup(*"019.-:TZ+ smdw²٣\0", "2026-01-31", "0001-01-01", " days", " ago", "9" * 400, size=6))
@example("9" * 400 + " days")
@example("9" * 5000 + " days")
def test_durations_and_dates(text):
    with contextlib.suppress(ValueError):
        assert 0 <= times.seconds(text) < 1e30
    with contextlib.suppress(ValueError):
        assert times.past_moment(text) < time.time() + 8000 * 366 * 86400
    assert times.ago(text).endswith(("ago", "now", "time"))


REVISION = soup("main", "v1.2", "~3", "^", "@{1.day.ago}", "^{/a..b}", "é", size=4)


@fuzz
@given(REVISION, words("..", "..."), REVISION)
def test_a_range_splits_outside_braces(old, dots, new):
    assert selection.split_range(old + dots + new) == (old or "HEAD", new or "HEAD", dots == "...")
    assert selection.split_range(old) == (None, old, False)


@fuzz
@given(
    soup(*'[]{},:" 0-.e\\\n', "1", "1e999", "9" * 20, '"a"', '"\\ud800"', "NaN", "null", size=7),
    words("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"),
)
def test_json_is_what_the_standard_library_takes_for_it(text, encoding):
    try:
        expected = json.loads(text, parse_constant=int)
    except ValueError:
        with pytest.raises(ValueError):
            jsonio.compact(text.encode(encoding))
    else:
        document = jsonio.compact(text.encode(encoding))
        assert jsonio.loads(document) == expected
        assert json.loads(jsonio.dumps(jsonio.loads_to_rewrite(document), pretty=True)) == expected


DATA = b'{"n":[1.50,"x"]}'
METADATA = {
    "query_name": "q",
    "commit_hash": "a" * 40,
    "timestamp": "2026-01-01T00:00:00Z",
    "command": "x",
    "deterministic": True,
    "dirty": False,
    "ran": "worktree",
    "format": 1,
    "definition": "d",
    "checksum": checksum(DATA),
}


@fuzz
@given(
    record(METADATA) | st.just({}), st.integers(0, 300), st.integers(0, 3), st.binary(max_size=3)
)
@example({}, 0, 0, b"")
def test_a_damaged_entry_gives_its_data_or_is_refused(changes, at, cut, inserted):
    whole = b"".join(envelope(METADATA | changes, DATA, False)) + b"\n"
    for entry in (whole, whole[:at] + inserted + whole[at + cut :]):
        for read in (Result.from_entry, layout.decode):
            try:
                assert read(entry).json == DATA
            except ValueError:
                assert changes or entry != whole


@fuzz
@given(st.lists(st.tuples(ANY, ANY), min_size=1, max_size=3), st.integers(1, 12))
def test_a_cell_stays_in_its_row_and_column(rows, size):
    cells = [[display.brief(value) for value in row] for row in rows]
    assert len("|\n|".join(tables.table(["a", "b"], cells)).splitlines()) == len(rows) + 1
    for row, texts in zip(rows, cells, strict=True):
        assert len(next(csv.reader([tables.csv_row(row)]))) == 2
        assert re.sub(r"\\.", "", tables.markdown_row(texts)).count("|") == 3
        assert display.width(display.fit(texts[0], size)) <= size


@fuzz
@given(st.lists(NUMBERS, min_size=1, max_size=5))
def test_numbers_of_any_size_are_drawn_and_averaged(series):
    line = trends.sparkline(series, 10)
    assert len(line) == len(series)
    assert "▁" in line
    assert display.signed(values.delta(series[0], series[-1]))
    assert values.is_number(values.aggregate("avg", dict(enumerate(series))))
