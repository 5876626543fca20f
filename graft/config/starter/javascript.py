"""Offers for vitest, jest, eslint and tsc."""

import re
from collections.abc import Iterator

from graft.config.starter.offer import COUNT_CASES, Offer
from graft.config.starter.survey import Survey

# A temporary worktree has no node_modules. Install scripts would set up hooks and fetch browsers.
_INSTALLS = {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile --ignore-scripts",
    ".yarnrc.yml": "yarn install --immutable --mode skip-build",
    "yarn.lock": "yarn install --frozen-lockfile --ignore-scripts",
    "bun.lock": "bun install --frozen-lockfile --ignore-scripts",
    "bun.lockb": "bun install --frozen-lockfile --ignore-scripts",
    "package-lock.json": "npm ci --ignore-scripts",
}
_WITHOUT_LOCK = "npm install --no-package-lock --ignore-scripts"

# With CI set, neither runner writes a snapshot, and vitest refuses `.only`.
_SUITE = r"""
setup: {install}
run: |
  {command}
env: {{CI: "true"}}
exit_codes: [0, 1]
timeout: 30m
"""
# Its JUnit report calls the tests of a crashed worker passed. Only `dot` tells graft of the crash.
_VITEST = r"""vitest run --bail=0 --reporter=dot \
    --reporter=junit --outputFile.junit="$GRAFT_OUTPUT/junit.xml"
""".rstrip()
# Too little coverage must not look like a failed test, nor may a threshold be written back.
_VITEST_COVERAGE = r""" \
    --coverage.enabled --coverage.reportOnFailure --coverage.thresholds=false \
    --coverage.reporter=cobertura --coverage.reportsDirectory="$GRAFT_OUTPUT/coverage"
"""
# jest names files by their absolute paths, so a second line tells jq the directory.
_JEST = r"""jest --bail=0 --json --outputFile="$GRAFT_OUTPUT/jest.jsonl" \
    --coverage --coverageThreshold='{}' \
    --coverageReporters=cobertura --coverageDirectory="$GRAFT_OUTPUT/coverage"
  status=$?
  [ -s "$GRAFT_OUTPUT/jest.jsonl" ] || exit 2
  node -p 'JSON.stringify({directory: process.cwd()})' >> "$GRAFT_OUTPUT/jest.jsonl"
  exit $status
"""
# A file that fails with no failing test, as when it cannot be loaded, is a case with an error.
_JEST_TESTS = r"""
parse: jsonl
jq: |
  . as [$run, {$directory}]
  | if $run.wasInterrupted or ($run.success | not) and $run.numFailedTestSuites == 0 then
      error("jest failed though no test did, as it does for an obsolete snapshot") end
  | [$run.testResults[] | (.name | ltrimstr($directory + "/")) as $file
     | (.assertionResults[] | ["\($file)::\(.fullName)",
         (.status | if IN("passed", "failed") then . else "skipped" end)]),
       (select(.status == "failed" and all(.assertionResults[]; .status != "failed"))
         | [$file, "error"])]
  | [group_by(.[0])[] | sort | to_entries[] | {key: (.value[0] + "'" * .key), value: .value[1]}]
  | from_entries
"""
_ESLINT = r"""
setup: {install}
run: {launcher} eslint . --format json-with-metadata --output-file "$GRAFT_OUTPUT/eslint.json"
exit_codes: [0, 1]
jq: |
  "\(.metadata.cwd)/" as $directory
  | [.results[] | (.filePath | ltrimstr($directory)) as $path | .messages[]
     | {{$path, line, column, rule: .ruleId,
        level: (if .severity == 2 then "error" else "warning" end), message}}]
  | {{count: length, findings: .}}
timeout: 15m
"""
_TSC = """
setup: {install}
run: {launcher} {tool} {mode} --pretty false
exit_codes: [0, 1, 2]
parse: diagnostics
timeout: 15m
"""


def offers(survey: Survey) -> Iterator[Offer]:
    lock = next(filter(survey.nearest, _INSTALLS), "")
    install = _INSTALLS.get(lock, _WITHOUT_LOCK)
    launcher = "yarn" if lock == ".yarnrc.yml" else "npx --no --"  # --no: never fetch a package

    def names(package: str) -> bool:
        return survey.says(rf'"{package}"\s*:', "package.json")

    def suite(command: str) -> str:
        return _SUITE.format(install=install, command=f"{launcher} {command}")

    if names("vitest") or survey.has("vitest.config.*"):
        covering = suite(_VITEST + _VITEST_COVERAGE)
        if names("@vitest/coverage-(v8|istanbul)"):
            yield Offer("tests", "vitest", "parse: junit", suite=covering)
            yield Offer("coverage", "vitest", "parse: cobertura", suite=covering)
        else:  # the tests must run without it
            yield Offer("tests", "vitest", suite(_VITEST) + "parse: junit")
            yield Offer("coverage", "@vitest/coverage-v8", covering + "parse: cobertura")
    elif names("jest") or survey.has("jest.config.*"):
        yield Offer("tests", "jest", _JEST_TESTS + COUNT_CASES, suite=suite(_JEST))
        yield Offer("coverage", "jest", "parse: cobertura", suite=suite(_JEST))
    if names("eslint(Config)?") or survey.has("eslint.config.*", ".eslintrc", ".eslintrc.*"):
        yield Offer("lint", "eslint", _ESLINT.format(install=install, launcher=launcher))
    if survey.has("tsconfig.json"):
        tool = "vue-tsc" if names("vue-tsc") else "tsc"
        keys = _TSC.format(install=install, launcher=launcher, tool=tool, mode=_tsc_mode(survey))
        yield Offer("types", tool, keys)


def _tsc_mode(survey: Survey) -> str:
    """Return the options that check all of the project, and write no more than that takes."""

    def times_set(setting: str, files: str) -> int:
        return len(re.findall(rf"(?m)^(?:(?!//).)*{setting}", survey.text(files)))

    references, everywhere = r'"references"\s*:', "*tsconfig*.json"
    if not times_set(references, "tsconfig.json"):
        return "--noEmit"
    if times_set(r'"(files|include)"\s*:\s*\[\s*\]', "tsconfig.json"):  # it only lists projects
        if times_set(references, everywhere) == 1:
            return "--build --force --noEmit"
    elif not times_set(r'"(outDir|outFile|declarationDir)"\s*:', everywhere):
        return "--noEmit"  # a build would leave files among the sources, such as vite.config.js
    return "--build --force"  # a project is checked against the output of those it refers to
