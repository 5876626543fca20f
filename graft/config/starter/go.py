"""Offers for Go's own tools."""

from collections.abc import Iterator

from graft.config.starter.offer import Offer
from graft.config.starter.survey import Survey

# A package that fails with no failing test, as when it does not build, is a case with an error.
_TESTS = r"""
run: go test -json ./...
exit_codes: [0, 1]
parse: jsonl
jq: |
  {pass: "passed", fail: "failed", skip: "skipped"} as $status
  | if . == [] then error("go test did not start") end
  | map(select($status[.Action]))
  | (map(select(.Test and .Action == "fail").Package) | unique) as $failing
  | map(if .Test then {key: "\(.Package)::\(.Test)", value: $status[.Action]}
        else select(.Action == "fail" and (.Package | IN($failing[]) | not))
          | {key: .Package, value: "error"} end)
  | from_entries
  | def n($s): map(select(. == $s)) | length;
    {tests: length, passed: n("passed"), failed: n("failed"), errors: n("error"),
     skipped: n("skipped"), cases: .}
timeout: 30m
"""
# Exit status 1 is not accepted: a package that does not build would be missing from the profile.
_COVERAGE = """
run: go test -coverprofile="$GRAFT_OUTPUT/cover.out" ./...
parse: gocover
timeout: 30m
"""
_VET = """
run: go vet ./... 2>&1
exit_codes: [0, 1]
parse: diagnostics
"""


def offers(survey: Survey) -> Iterator[Offer]:
    if survey.has("go.mod"):
        yield Offer("tests", "go test", _TESTS)
        yield Offer("coverage", "go test", _COVERAGE)
        yield Offer("lint", "go vet", _VET)
