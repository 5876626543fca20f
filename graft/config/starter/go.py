"""Offers for Go's own tools."""

from collections.abc import Iterator

from graft.config.starter.offer import COUNT_CASES, Offer
from graft.config.starter.survey import Survey

# Each package that fails gets a line "FAIL\tNAME", and only one whose tests all ran also "FAIL\n".
# The others are missing from the profile, so their status, 3, is no answer for coverage.
_SUITE = r"""
run: |
  events="$GRAFT_OUTPUT/events.jsonl"
  go test -json -coverprofile="$GRAFT_OUTPUT/cover.out" ./... > "$events" && exit
  failed=$(grep -c '"Output":"FAIL\\t' "$events") || exit 2
  finished=$(grep -c '"Output":"FAIL\\n' "$events")
  [ "$failed" = "$finished" ] && exit 1
  echo "a package did not build, or crashed" >&2; exit 3
timeout: 30m
"""
# A package that fails with no failing test, as when it does not build, is a case with an error.
# One that crashed is no result: the tests after the crash did not run.
_TESTS = r"""
exit_codes: [0, 1, 3]
parse: jsonl
jq: |
  {pass: "passed", fail: "failed", skip: "skipped"} as $status
  | [group_by(.Package)[]
     | map(select(.Action == "run").Test) as $started
     | if $started != [] and all(.Output != "PASS\n" and .Output != "FAIL\n") then
         error("\(.[0].Package) stopped in \($started[-1]): "
           + (map(select(.Test == $started[-1]).Output) | add)) end
     | any(.Test and .Action == "fail") as $explained
     | .[] | select($status[.Action])
     | if .Test then {key: "\(.Package)::\(.Test)", value: $status[.Action]}
       else select(.Action == "fail" and ($explained | not)) | {key: .Package, value: "error"} end]
  | from_entries
"""
_COVERAGE = """
exit_codes: [0, 1]
parse: gocover
"""
_VET = """
run: go vet ./... 2>&1
exit_codes: [0, 1]
parse: diagnostics
"""


def offers(survey: Survey) -> Iterator[Offer]:
    if survey.has("go.mod"):
        yield Offer("tests", "go test", _TESTS + COUNT_CASES, suite=_SUITE)
        yield Offer("coverage", "go test", _COVERAGE, suite=_SUITE)
        yield Offer("lint", "go vet", _VET)
