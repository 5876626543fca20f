"""With the real tools, the gate that `graft init` writes stops bad changes and passes good ones.

`.ci/tools` installs what a machine lacks. A tool's changes are tried in one test, so that they
share the run at the base.
"""

import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support import OUTER_ENVIRONMENT, ROOT, require

TOOLS = ROOT / "build/tools"
BROKEN, ERROR = 3, 1


class Change(NamedTuple):
    files: dict
    status: int = 0
    named: str = ""  # in the output


@pytest.fixture(autouse=True)
def tools(sealed, monkeypatch):
    outer_rustup = Path(OUTER_ENVIRONMENT.get("HOME", ""), ".rustup")
    variables = {
        "PATH": f"{TOOLS / 'conda/bin'}{os.pathsep}{os.environ['PATH']}",
        "RUSTUP_HOME": OUTER_ENVIRONMENT.get("RUSTUP_HOME", outer_rustup),
        "RUSTUP_AUTO_INSTALL": 0,
        "CARGO_NET_OFFLINE": "true",
        "GOCACHE": TOOLS / "go-cache",  # or each test would compile the standard library
        "GOPROXY": "off",
        "CGO_ENABLED": 0,
        "npm_config_offline": "true",
        "npm_config_update_notifier": "false",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))


def enable(repo, files, *queries):
    repo.commit({".gitignore": "__pycache__\nnode_modules\ntarget\n", "README.md": "Hi\n"} | files)
    repo.graft("init", "--enable", *queries)
    repo.commit()


def try_changes(repo, **changes):
    wrong = []
    for name, change in changes.items():
        repo.git("switch", "-qc", name, "main")
        repo.commit(change.files)
        done = repo.graft("state", "check", "--base", "main", status=None)
        if done.returncode != change.status or change.named not in done.stdout + done.stderr:
            wrong.append(f"{name} gave status {done.returncode}:\n{done.stdout}{done.stderr}")
    assert not wrong, "\n".join(wrong)
    repo.git("switch", "-q", "main")


def renamed(files, old, new):
    return {old: None, new: files[old]}


def edited(files, path, old, new):
    assert old in files[path]
    return {path: files[path].replace(old, new)}


DOCS = {"README.md": "Hello\n", "docs/guide.md": "A guide\n"}

PYTHON = {
    "pyproject.toml": """\
[tool.pytest.ini_options]
addopts = "-x"
[tool.coverage.report]
fail_under = 100
[tool.mypy]
strict = true
[tool.ruff]
fix = true
lint.select = ["F", "I", "INP"]
""",
    "requirements.txt": "pytest-cov\n",
    "src/app/__init__.py": "",
    "src/app/cart.py": "def total(a: int, b: int) -> int:\n    return a+b\n",
    "src/app/tax.py": "def rate() -> int:\n    return 20\n",
    "src/app/old.py": "import os\n\nUNUSED: str = 1\n",
    "tests/test_cart.py": """\
from app import cart
def test_old_failure(): assert 0
def test_total(): assert cart.total(1, 2) == 3
""",
    "tests/test_tax.py": "from app import tax\ndef test_rate(): assert tax.rate() == 20\n",
}
PYTHON_TIDIED = (
    DOCS
    | renamed(PYTHON, "src/app/old.py", "src/app/legacy.py")
    | edited(PYTHON, "src/app/cart.py", "a+b", "(\n        a + b\n    )")
    | {"src/app/tax.py": None, "tests/test_tax.py": None}
)


def test_pytest(repo):
    def cart(new):
        return edited(PYTHON, "src/app/cart.py", "return a+b", new)

    enable(repo, PYTHON, "tests", "coverage")
    try_changes(
        repo,
        docs=Change(DOCS),
        tidied=Change(PYTHON_TIDIED),
        failure=Change(cart("return a-b"), BROKEN, "test_total"),
        unimportable=Change({"src/app/tax.py": "import nope\n"}, BROKEN, "test_tax"),
        untested=Change({"src/extra/new.py": "def f():\n    return 1\n"}, BROKEN, "new.py"),
        failing_test_deleted=Change(
            edited(PYTHON, "tests/test_cart.py", "def test_old_failure(): assert 0\n", ""),
            BROKEN,
            "test_old_failure",
        ),
        crash=Change(cart("import os; os._exit(0)"), ERROR),
        interrupted=Change(cart("raise KeyboardInterrupt"), ERROR),
        settings=Change(edited(PYTHON, "pyproject.toml", "-x", "--nope"), ERROR, "--nope"),
        none_selected=Change(edited(PYTHON, "pyproject.toml", "-x", "-k nope"), ERROR),
    )


@pytest.mark.parametrize("requirement", ["pytest-cov", "coverage"])
def test_tests_and_coverage_share_one_run_of_pytest(repo, requirement):
    count = "import os\nwith open(os.environ['RUN_LOG'], 'a') as log: log.write('run\\n')\n"
    passing = edited(PYTHON, "tests/test_cart.py", "assert 0", "pass")
    more = {"requirements.txt": requirement, "conftest.py": count}
    enable(repo, PYTHON | passing | more, "tests", "coverage")
    edit = edited(PYTHON, "src/app/cart.py", "a+b", "b+a")
    try_changes(repo, edit=Change(edit, named="1 of 1 changed line"))
    assert repo.runs() == 2  # at the base, and on the branch


def test_ruff(repo):
    enable(repo, PYTHON, "lint")
    try_changes(
        repo,
        tidied=Change(PYTHON_TIDIED),
        finding=Change({"src/app/new.py": "import sys\n"}, BROKEN, "src/app/new.py:1 F401"),
        syntax=Change({"src/app/new.py": "def (\n"}, BROKEN, "src/app/new.py"),
        settings=Change(edited(PYTHON, "pyproject.toml", '"INP"', '"NOPE"'), ERROR, "NOPE"),
    )
    assert repo.data("lint")["count"] and not repo.git("status", "--porcelain")  # despite `fix`


def test_mypy(repo):
    enable(repo, PYTHON, "types")
    try_changes(
        repo,
        tidied=Change(PYTHON_TIDIED),
        finding=Change({"src/app/new.py": "N: int = ''\n"}, BROKEN, "src/app/new.py:1"),
        syntax=Change({"src/app/new.py": "def (\n"}, ERROR, "new.py"),
        settings=Change(edited(PYTHON, "pyproject.toml", "strict =", "strict"), ERROR, "pyproject"),
    )


def package(*names, **fields):
    """A package.json that links to the installed packages, so that `setup` needs no registry."""
    require("npm")
    require(TOOLS / "node_modules/.bin/tsc")
    links = {name: f"file:{TOOLS}/node_modules/{name}" for name in names}
    return {"package.json": json.dumps({"name": "app", "devDependencies": links, **fields})}


VITEST = {
    "vitest.config.js": """\
export default {test: {bail: 1, coverage: {include: ['src/*.js'], thresholds: {lines: 100}}}}
""",
    "src/cart.js": "export function total(a, b) {\n  return a+b\n}\n",
    "src/tax.js": "export const rate = () => 20\n",
    "src/old.js": "export function unused() {\n  return 1\n}\n",
    "src/cart.test.js": """\
import {expect, test} from 'vitest'
import {total} from './cart.js'
test('old failure', () => expect(0).toBe(1))
test('adds up', () => expect(total(1, 2)).toBe(3))
""",
    "src/tax.test.js": """\
import {expect, test} from 'vitest'
import {rate} from './tax.js'
test('rate', () => expect(rate()).toBe(20))
""",
}
JEST = {
    "jest.config.js": """\
module.exports = {bail: 1, collectCoverageFrom: ['src/*.js'],
                  coverageThreshold: {global: {lines: 100}}}
""",
    "src/cart.js": "exports.total = function (a, b) {\n  return a+b\n}\n",
    "src/tax.js": "exports.rate = () => 20\n",
    "src/old.js": "exports.unused = function () {\n  return 1\n}\n",
    "src/cart.test.js": """\
const {total} = require('./cart.js')
test('old failure', () => expect(0).toBe(1))
test('adds up', () => expect(total(1, 2)).toBe(3))
""",
    "src/tax.test.js": "test('rate', () => expect(require('./tax.js').rate()).toBe(20))\n",
}


@pytest.mark.parametrize("runner", ["vitest", "jest"])
def test_javascript_runners(repo, runner):
    def cart(new):
        return edited(files, "src/cart.js", "return a+b", new)

    if runner == "vitest":
        files = VITEST | package("vitest", "@vitest/coverage-v8", type="module")
    else:
        files = JEST | package("jest")
    enable(repo, files, "tests", "coverage")
    tidied = (
        DOCS
        | renamed(files, "src/old.js", "src/legacy.js")
        | cart("return (\n    a + b\n  );")
        | edited(files, "src/cart.test.js", "expect(0)", "expect(1)")  # so only a threshold fails
        | {"src/tax.js": None, "src/tax.test.js": None}
    )
    old_failure = "test('old failure', () => expect(0).toBe(1))\n"
    try_changes(
        repo,
        tidied=Change(tidied),
        failure=Change(cart("return a-b"), BROKEN, "src/cart.test.js::adds up"),
        unloadable=Change({"src/tax.test.js": "syntax error\n"}, BROKEN, "src/tax.test.js"),
        untested=Change({"src/new.js": "console.log(1)\n"}, BROKEN, "src/new.js"),
        failing_test_deleted=Change(
            edited(files, "src/cart.test.js", old_failure, ""), BROKEN, "old failure"
        ),
        crash=Change(cart("process.kill(process.pid, 'SIGKILL')"), ERROR),
        settings=Change({f"{runner}.config.js": "throw Error('no such plugin')"}, ERROR, "plugin"),
    )


def test_eslint(repo):
    restriction = {"selector": "DebuggerStatement", "message": "Not here\n\nAsk why"}
    rules = {"no-restricted-syntax": ["error", restriction]}
    files = package("eslint") | {
        "eslint.config.mjs": f"console.log('hi')\nexport default [{json.dumps({'rules': rules})}]",
        "old.js": "debugger\nif (1) { debugger }\n",
    }
    enable(repo, files, "lint")
    tidied = {"old.js": None, "legacy.js": "\n" + files["old.js"]}
    try_changes(
        repo,
        tidied=Change(DOCS | tidied),
        finding=Change({"src/new.js": "debugger\n"}, BROKEN, "src/new.js:1 no-restricted-syntax"),
        syntax=Change({"src/new.js": "if (\n"}, BROKEN, "Parsing error"),
        settings=Change(edited(files, "eslint.config.mjs", "no-restricted", "nope"), ERROR, "nope"),
    )
    found = repo.data("lint", "--commit", "tidied")["findings"]
    assert [(each["path"], each["message"]) for each in found] == [
        ("legacy.js", restriction["message"])
    ] * 2


def test_tsc(repo):
    files = package("typescript") | {
        "tsconfig.json": '{"compilerOptions": {"strict": true}}',
        "old.ts": "export const old: string = 1\n",
    }
    enable(repo, files, "types")
    try_changes(
        repo,
        tidied=Change(DOCS | renamed(files, "old.ts", "legacy.ts")),
        finding=Change({"new.ts": "export const n: number = ''\n"}, BROKEN, "new.ts:1 TS2322"),
        settings=Change(edited(files, "tsconfig.json", "strict", "strct"), ERROR, "strct"),
        no_inputs=Change({"tsconfig.json": '{"include": ["nope"]}'}, ERROR, "No inputs"),
    )


def test_tsc_with_projects_that_refer_to_each_other(repo):
    composite = {"compilerOptions": {"composite": True, "outDir": "dist"}}
    files = package("typescript") | {
        "tsconfig.json": '{"files": [], "references": [{"path": "core"}, {"path": "web"}]}',
        "core/tsconfig.json": json.dumps(composite),
        "web/tsconfig.json": json.dumps(composite | {"references": [{"path": "../core"}]}),
        "core/a.ts": "export const n = 1\nexport const old: string = 1\n",
        "web/b.ts": "import {n} from '../core/a'\nexport const m: number = n\n",
    }
    enable(repo, files, "types")
    try_changes(
        repo,
        docs=Change(DOCS),
        finding=Change(edited(files, "core/a.ts", "n = 1", "n = ''"), BROKEN, "web/b.ts:2 TS2322"),
    )


GO = {
    "go.mod": "module app\n\ngo 1.19\n",
    "cart/cart.go": "package cart\n\nfunc Total(a, b int) int {\n\treturn a+b\n}\n",
    "cart/old.go": "package cart\n\nfunc Unused(n int) int {\n\tn = n\n\treturn n\n}\n",
    "cart/cart_test.go": """\
package cart
import "testing"
func TestOldFailure(t *testing.T) { t.Fail() }
func TestTotal(t *testing.T) { if Total(1, 2) != 3 { t.Fail() } }
""",
    "tax/tax.go": "package tax\n\nfunc Rate() int { return 20 }\n",
    "tax/tax_test.go": 'package tax\nimport "testing"\nfunc TestRate(t *testing.T) { Rate() }\n',
}
GO_TIDIED = (
    DOCS
    | renamed(GO, "cart/old.go", "cart/legacy.go")
    | edited(GO, "cart/cart.go", "a+b", "a + b")
    | {"tax/tax.go": None, "tax/tax_test.go": None}
)


def test_go(repo):
    def cart(new):
        return edited(GO, "cart/cart.go", "return a+b", new)

    require("go")
    enable(repo, GO, "tests", "coverage", "lint")
    exits = 'package cart\nimport "log"\nfunc Total(a, b int) int { log.Fatal("why"); return 0 }\n'
    untested = "package extra\n\nfunc New() int {\n\treturn 1\n}\n"
    old_failure = "func TestOldFailure(t *testing.T) { t.Fail() }\n"
    try_changes(
        repo,
        tidied=Change(GO_TIDIED),
        failure=Change(cart("return a-b"), BROKEN, "app/cart::TestTotal"),
        finding=Change(cart("a = a\n\treturn a+b"), BROKEN, "cart/cart.go:4"),
        untested=Change({"extra/new.go": untested}, BROKEN, "extra/new.go"),
        failing_test_deleted=Change(
            edited(GO, "cart/cart_test.go", old_failure, ""), BROKEN, "TestOldFailure"
        ),
        unbuilt=Change(cart("return nope"), ERROR, "error app/cart"),
        exits=Change({"cart/cart.go": exits}, ERROR, "app/cart stopped in TestTotal"),
        panics=Change(cart('panic("why")'), ERROR, "app/cart stopped in TestTotal"),
        settings=Change({"go.mod": "module app\nnope\n"}, ERROR, "nope"),
    )


RUST = {
    "Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "pub mod cart;\npub mod old;\npub mod tax;\n",
    "src/cart.rs": """\
pub fn total(a: i32, b: i32) -> i32 { a+b }
#[test] fn old_failure() { panic!() }
#[test] fn adds_up() { assert_eq!(total(1, 2), 3) }
""",
    "src/old.rs": "fn unused() {}\n",
    "src/tax.rs": "pub const RATE: i32 = 20;\n#[test] fn rate() { assert_eq!(RATE, 20) }\n",
}


def test_cargo(repo):
    def cart(new):
        return edited(RUST, "src/cart.rs", "a+b", new)

    require("cargo-clippy")
    enable(repo, RUST, "tests", "lint")
    tidied = (
        DOCS
        | renamed(RUST, "src/old.rs", "src/legacy.rs")
        | cart("\n    a + b\n")
        | {"src/lib.rs": "pub mod cart;\npub mod legacy;\n", "src/tax.rs": None}
    )
    old_failure = "#[test] fn old_failure() { panic!() }\n"
    try_changes(
        repo,
        tidied=Change(tidied),
        failure=Change(cart("a-b"), BROKEN, "app::cart::adds_up"),
        finding=Change(cart("return a+b;"), BROKEN, "src/cart.rs:1 clippy::needless_return"),
        failing_test_deleted=Change(
            edited(RUST, "src/cart.rs", old_failure, ""), BROKEN, "old_failure"
        ),
        unbuilt=Change(cart("nope"), ERROR, "cannot find value `nope`"),
        crash=Change(cart("std::process::exit(a + b - 3)"), ERROR, "crashed"),
        settings=Change({"clippy.toml": "nope = 1\n"}, ERROR, "nope"),
    )
