"""Offers for pytest, coverage, ruff and mypy."""

import contextlib
import re
import shutil
import tomllib
from collections.abc import Iterator
from pathlib import Path

from graft.config.starter.offer import Offer
from graft.config.starter.survey import Survey

_SETTINGS = "pyproject.toml", "setup.cfg", "tox.ini"
_MENTIONS = *_SETTINGS, "setup.py", "Pipfile", "*requirements*.txt", ".pre-commit-config.yaml"
_PYTEST = "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"
_MYPY = "mypy.ini", ".mypy.ini"

# The run goes on after a module that cannot be imported, and after a failure despite `-x`.
_PYTEST_OPTIONS = '--continue-on-collection-errors --maxfail=0 --junitxml="$GRAFT_OUTPUT/junit.xml"'

_PYTEST_ALONE = """
run: {pytest} {options}
exit_codes: [0, 1]
timeout: 30m
"""
# The data file stays out of the checkout, and must be gone before graft reads the reports.
# Too little coverage must not look like a failed test.
_PYTEST_COV = """
run: |
  export COVERAGE_FILE="$GRAFT_OUTPUT/data"; trap 'rm -f "$COVERAGE_FILE"*' EXIT
  {pytest} {options} \\
    --cov{source} --cov-fail-under=0 --cov-report="xml:$GRAFT_OUTPUT/coverage.xml"
exit_codes: [0, 1]
timeout: 30m
"""
_COVERAGE = """
run: |
  export COVERAGE_FILE="$GRAFT_OUTPUT/data"; trap 'rm -f "$COVERAGE_FILE"*' EXIT
  {coverage} run --parallel-mode{source} -m {runner}
  status=$?
  {coverage} combine && {coverage} xml --fail-under=0 -o "$GRAFT_OUTPUT/coverage.xml" || exit 2
  exit $status
exit_codes: [0, 1]
timeout: 30m
"""
# The project's settings may say `fix = true`, and a query must not edit the user's files.
_RUFF = """
run: {ruff} check --no-fix --no-fix-only --output-format sarif
exit_codes: [0, 1]
parse: sarif
"""
_TYPES = """
run: {mypy}
exit_codes: [0, 1]
parse: diagnostics
"""


def offers(survey: Survey) -> Iterator[Offer]:
    if not survey.has("*.py", "*.pyi", "pyproject.toml"):
        return
    code = "src" if survey.has("src/*.py") else "."
    lock = survey.nearest("uv.lock")
    # Without uv, which installs each commit's own code, PYTHONPATH must win over an install.
    search_path = "src:." if code == "src" else "."
    environment = "" if lock else f'env: {{PYTHONPATH: "{search_path}"}}'

    def uses(tool: str, *own_files: str) -> bool:
        return survey.has(*own_files) or survey.says(rf"^[^#\n]*\b{tool}\b", *_MENTIONS)

    def command(tool: str, *options: str) -> str:
        return " ".join([*_uv_run(survey, tool), *options, tool]) if lock else tool

    has_pytest = uses("pytest", *_PYTEST, "conftest.py", "*/conftest.py")
    has_coverage = uses("coverage", ".coveragerc")
    has_plugin = survey.says(r"pytest[-_]cov|--cov\b", *_MENTIONS, *_PYTEST)
    has_source = _sets(survey, "coverage", "source|source_pkgs|source_dirs|include", ".coveragerc")
    if has_pytest and (lock or has_plugin or not has_coverage):
        keys = _PYTEST_COV.format(
            pytest=command("pytest", "--with pytest-cov"),
            options=_PYTEST_OPTIONS,
            source="" if has_source else f"={code}",
        )
        if lock or has_plugin or _is_pytest_cov_installed():
            yield from _one_run("pytest-cov", keys + environment)
        else:  # the tests must run without it
            alone = _PYTEST_ALONE.format(pytest="pytest", options=_PYTEST_OPTIONS)
            yield Offer("tests", "pytest", f"{alone}{environment}\nparse: junit")
            yield Offer("coverage", "pytest-cov", f"{keys}{environment}\nparse: cobertura")
    elif has_coverage:
        keys = _COVERAGE.format(
            coverage=command("coverage"),
            source="" if has_source else f" --source={code}",
            runner=f"pytest {_PYTEST_OPTIONS}"
            if has_pytest
            else "unittest discover" + _unittest_start(survey),
        )
        if has_pytest:
            yield from _one_run("coverage.py", keys + environment)
        else:
            yield Offer("coverage", "coverage.py", f"{keys}{environment}\nparse: cobertura")
    if uses("ruff", "ruff.toml", ".ruff.toml"):
        if lock:  # today's ruff reads any commit, also one from before the lock file
            # With --isolated, a check or a history leaves the user's .venv alone.
            keys = _RUFF.format(ruff=command("ruff", '--isolated --project "$GRAFT_ROOT"'))
            yield Offer("lint", "ruff", f"{keys}cache: {{tools: [{lock}]}}")
        else:
            yield Offer("lint", "ruff", _RUFF.format(ruff="ruff"))
    if uses("mypy", *_MYPY):
        target = "" if _sets(survey, "mypy", "files|packages|modules", *_MYPY) else f" {code}"
        yield Offer("types", "mypy", _TYPES.format(mypy=command("mypy") + target))


def _one_run(coverage_tool: str, suite: str) -> Iterator[Offer]:
    yield Offer("tests", "pytest", "parse: junit", suite=suite)
    yield Offer("coverage", coverage_tool, "parse: cobertura", suite=suite)


def _is_pytest_cov_installed() -> bool:
    """Return whether the environment of the pytest on PATH has the plugin."""
    if not (pytest := shutil.which("pytest")):
        return False
    return any(Path(pytest).resolve().parent.parent.glob("lib/python*/*-packages/pytest_cov"))


def _unittest_start(survey: Survey) -> str:
    """Return the option that leads unittest into a tests/ that is no package."""
    return " -s tests" if survey.has("tests/*.py") and not survey.has("tests/__init__.py") else ""


def _sets(survey: Survey, tool: str, keys: str, *own_files: str) -> bool:
    """Return whether one of the keys is set in the tool's main section of a TOML or INI file."""
    section = r"(tool\.coverage\.|coverage:)?run" if tool == "coverage" else rf"(tool\.)?{tool}"
    within = rf"^\[{section}\].*\n(?:(?!\[).*\n)*?[ \t]*(?:{keys})[ \t]*[=:]"
    return survey.says(within, *_SETTINGS, *own_files)


def _uv_run(survey: Survey, tool: str) -> list[str]:
    """Return the start of a command that runs a tool in uv's environment for the project."""
    start = ["uv run --frozen"]
    named = re.compile(rf"{tool}(?![\w.])", re.IGNORECASE)  # also a plugin, which brings the tool
    with contextlib.suppress(ValueError, TypeError, AttributeError, RecursionError):
        settings = tomllib.loads(survey.read("pyproject.toml"))
        usual = settings.get("tool", {}).get("uv", {}).get("default-groups", ["dev"])
        lists = {
            "--group": settings.get("dependency-groups", {}),
            "--extra": settings.get("project", {}).get("optional-dependencies", {}),
        }
        holders = [
            (option, name)
            for option, named_lists in lists.items()
            for name, requirements in named_lists.items()
            if any(named.match(str(each)) for each in requirements)
        ]
        for option, name in holders:
            if option == "--group" and (usual == "all" or name in usual):
                return start
        for option, name in holders:
            if re.fullmatch(r"\w[\w.-]*", name):
                return [*start, option, name]
    return [*start, "--with", tool]
