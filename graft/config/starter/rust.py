"""Offers for cargo."""

from collections.abc import Iterator

from graft.config.starter.offer import COUNT_CASES, Offer
from graft.config.starter.survey import Survey

# Stable Rust writes no test report, so jq reads the lines for people. Cargo exits with 101 for a
# failing test, a crash and a broken build alike: only the first gives as many results as announced.
_TESTS = r"""
run: cargo test --workspace --no-fail-fast --color never 2>&1
exit_codes: [0, 101]
keep: [target]
timeout: 30m
parse: lines
jq: |
  {ok: "passed", FAILED: "failed", ignored: "skipped"} as $status
  | ([.[] | scan("^running (\\d+) tests?$")[] | tonumber] | add) as $announced
  | (map(select(test("^error|process didn.t exit"))) | join("; ")) as $errors
  | reduce .[] as $line ({cases: {}};
      .suite = (($line | scan("^ +(?:Running .*/(.+)-\\w+\\)|(Doc-tests .+))$") | add) // .suite)
      | reduce ($line | scan("^test (.+) \\.\\.\\. (ok|FAILED|ignored)")) as [$name, $word] (.;
          .cases as $seen
          | "\(.suite)::\($name | sub(" \\(line \\d+\\)"; ""))" as $id
          | .cases[$id | until(in($seen) | not; . + "'")] = $status[$word]))
  | .cases
  | if length != $announced then error("the tests did not build, or crashed: \($errors)") end
"""
# This is a run of its own, since on stable Rust it leaves out the doc tests.
# Left to itself, cargo-llvm-cov would add a component to the user's toolchain.
_COVERAGE = """
run: cargo llvm-cov --workspace --ignore-run-fail --lcov --output-path "$GRAFT_OUTPUT/lcov.info"
env: {CARGO_LLVM_COV_SETUP: "no"}
parse: lcov
keep: [target]
timeout: 30m
"""
# A denied lint would stop the build, and hide the findings of the crates that come later.
_CLIPPY = """
run: cargo clippy --workspace --all-targets --message-format json -- --cap-lints warn
parse: jsonl
jq: |
  [.[] | select(.reason == "compiler-message").message
   | first(.spans[] | select(.is_primary)) as $at
   | {path: $at.file_name, line: $at.line_start, column: $at.column_start,
      rule: .code.code, level, message}]
  | unique | {count: length, findings: .}
keep: [target]
timeout: 30m
"""


def offers(survey: Survey) -> Iterator[Offer]:
    if survey.has("Cargo.toml"):
        yield Offer("tests", "cargo test", _TESTS + COUNT_CASES)
        yield Offer("coverage", "cargo-llvm-cov", _COVERAGE)
        yield Offer("lint", "clippy", _CLIPPY)
