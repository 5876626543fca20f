"""Offers for eslint and tsc."""

from collections.abc import Iterator

from graft.config.starter.offer import Offer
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

_QUERY = """
setup: {install}
run: {command}
exit_codes: {exit_codes}
parse: diagnostics
timeout: 15m
"""


def offers(survey: Survey) -> Iterator[Offer]:
    lock = next(filter(survey.nearest, _INSTALLS), "")
    install = _INSTALLS.get(lock, _WITHOUT_LOCK)
    launcher = "yarn" if lock == ".yarnrc.yml" else "npx --no --"  # --no: never fetch a package

    def keys(command: str, exit_codes: list[int]) -> str:
        return _QUERY.format(
            install=install, command=f"{launcher} {command}", exit_codes=exit_codes
        )

    named = survey.says(r'"eslint(Config)?"\s*:', "package.json")
    if named or survey.has("eslint.config.*", ".eslintrc", ".eslintrc.*"):
        yield Offer("lint", "eslint", keys("eslint .", [0, 1]))
    if survey.has("tsconfig.json"):
        tool = "vue-tsc" if survey.says(r'"vue-tsc"\s*:', "package.json") else "tsc"
        # Without --build, a tsconfig.json that only refers to others has nothing checked.
        refers = survey.says(r'^(?:(?!//).)*"references"\s*:', "tsconfig.json")
        command = f"{tool}{' --build' * refers} --noEmit --pretty false"
        yield Offer("types", tool, keys(command, [0, 1, 2]))
