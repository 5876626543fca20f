"""The manual's examples load, parse and, where they need no network, run."""

import os
import re
import subprocess
import sys
import textwrap

import pytest
import yaml

from graft import config
from graft.cli import grammar
from tests.manual.pages import PAGES, blocks, calls, headings, name_of, prose
from tests.support import ROOT, Repo, require

# These install, start servers or are for another shell; tests/shipping and tests/history have them.
CANNOT_RUN = re.compile(r"^(pipx?|make|python3|dask|\.venv/\S+) |--scheduler|completions zsh", re.M)

# Quick stand-ins for the queries that the examples take for granted.
QUERIES = {
    "files": "git ls-files | wc -l",
    "lines": {"files": "*.py", "count": "lines"},
    "lint": {
        "run": """seq -f 'app.py:%g:1: F401 unused' "$(cat findings)" """,
        "parse": "diagnostics",
    },
    "coverage": {"run": r"printf 'SF:app.py\nDA:1,1\nend_of_record\n'", "parse": "lcov"},
    "python": {"files": "*.py", "count": "lines"},
    "build-seconds": {"source": "recorded"},
    "tests": """echo '{"failed": 1}'""",
}


def parsers(parser):
    yield parser
    for command in parser.commands.values():
        yield from parsers(command)


def accept(arguments):
    try:
        grammar.build_parser(arguments).parse_args(arguments)
    except SystemExit as stop:
        assert stop.code == 0, arguments


def run(*command, cwd):
    done = subprocess.run(
        command, cwd=cwd, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=120
    )
    assert done.returncode == 0, done.stderr
    assert "graft: error" not in done.stderr and "Traceback" not in done.stderr, done.stderr
    return done.stdout


def shell(script, cwd):
    return run(require("bash"), "-eo", "pipefail", "-c", script, cwd=cwd)


def load(document, directory):
    """Load a whole graft.yaml, or a fragment with the queries that it refers to."""
    if not {"state", "checks", "commands"} & set(yaml.safe_load(document)):
        document = "state:\n" + textwrap.indent(document, "  ")
    defined = yaml.safe_load(document).get("state", {})
    missing = "".join(f"  {name}: echo 0\n" for name in QUERIES if name not in defined)
    if not defined:
        document += "state:\n"
    (path := directory / "graft.yaml").write_text(
        re.sub(r"^state:\n", f"state:\n{missing}", document, flags=re.M)
    )
    return config.load(str(path))


def is_definitions(block):
    other_files = {"jobs", "steps", "graft", "repos", "repositories"}  # CI, hooks, a workspace
    return not other_files & set(yaml.safe_load(block.text) or ["steps"])


@pytest.fixture
def project(repo):
    """Releases, a remote, a change with tasks, feedback, and a workspace around it all."""
    repo.define(QUERIES, checks={"lint": {"query": "lint", "value": ".count", "max": 500}})
    repo.write(
        {"openspec/changes/login/tasks.md": blocks("markdown")[0].text.replace("[x]", "[ ]")}
    )
    for number, (tag, findings) in enumerate({"2.2.0": 320, "2.3.0": 52, "3.0.0": 49}.items()):
        repo.commit({"findings": str(findings), "app.py": "pass\n" * number})
        repo.git("tag", tag)
    for tag in ("3.1.1", "3.1.2"):
        repo.git("tag", tag)
    repo.commit(date="2099-01-01T00:00:00Z")  # within any --since
    repo.git("tag", "v4")
    repo.git("clone", "-q", "--bare", ".", "../origin.git")
    repo.git("remote", "add", "origin", "../origin.git")
    repo.git("fetch", "-q")
    workspace = "repositories: [{path: app, tags: [backend, service]}]"
    Repo(repo.path.parent).write({"workspace.yaml": workspace})
    return repo


@pytest.mark.parametrize("block", list(filter(is_definitions, blocks("yaml"))), ids=str)
def test_definitions_load(block, tmp_path):
    assert load(block.text, tmp_path).queries


def test_the_man_pages_definitions_load(tmp_path):
    example = re.search(r"^\.nf\n(.*?)^\.fi", (ROOT / "man/graft.yaml.5").read_text(), re.M | re.S)
    assert load(example[1].replace("\\-", "-").replace("\\(aq", "'"), tmp_path).checks


def test_the_workspace_file_loads(tmp_path):
    (block,) = (each for each in blocks("yaml") if "repositories:" in each.text)
    for path in ("home/src/api", "services/web"):
        Repo.init(tmp_path / path)
    (tmp_path / "workspace.yaml").write_text(block.text)
    assert {"api", "web"} <= set(shell("graft workspace list", tmp_path).split())


def test_the_parser_accepts_the_manuals_commands():
    found = [call for block in blocks("sh", "console", "yaml") for call in calls(block.script)]
    assert len(found) > 40
    for arguments in found:
        accept(arguments)


def test_the_parser_accepts_its_own_examples():
    for parser in parsers(grammar.build_parser()):
        for _, line in parser.examples:
            found = list(calls(line))
            assert found, line
            for arguments in found:
                accept(arguments)


def test_the_readmes_commands_work_in_a_repository_of_one_commit_with_edits(repo):
    repo.commit({"notes.txt": "one\n"})
    repo.write({"notes.txt": "one\ntwo\n"})
    (tour,) = (block for block in blocks("sh") if block.heading == "Run")
    assert '"data":2}' in re.sub(r"\s", "", shell(tour.script, repo.path))


@pytest.mark.parametrize(
    "block",
    [
        block
        for block in blocks("sh", "console")
        if "graft " in block.script
        and block.page not in ("README.md", "performance.md")
        and not block.page.startswith("guides/")  # test_guides.py follows these
        and not CANNOT_RUN.search(block.script)
    ],
    ids=str,
)
def test_shell_examples_run(block, project):
    if "| jq" in block.script:
        require("jq")
    shell(block.script, project.path)


def test_python_examples_run(project):
    printed = run(sys.executable, "-c", "".join(b.text for b in blocks("python")), cwd=project.path)
    assert project.git("rev-parse", "HEAD~3") in printed
    assert "['v4'] 49" in printed


def test_the_recipes_that_need_no_download_run(repo):
    recipes = [b.text for b in blocks("yaml") if b.heading in ("Lines of code", "Lint findings")]
    repo.commit({"graft.yaml": "state:\n" + textwrap.indent("".join(recipes), "  ")})
    repo.commit({"app.py": "import os\n"})
    assert repo.data("lines") == 1
    require("ruff")
    assert [each["rule"] for each in repo.data("lint")["findings"]] == ["F401"]


def test_the_coverage_recipe_gives_the_percentage(repo):
    pytest.importorskip("pytest_cov")
    recipe, ignored = (b.text for b in blocks("yaml", "gitignore") if b.heading == "Coverage alone")
    test = "def test_one():\n    assert True\n\ndef unused():\n    pass\n"
    definitions = "state:\n" + textwrap.indent(recipe, "  ")
    repo.commit({"graft.yaml": definitions, ".gitignore": ignored, "test_app.py": test})
    done = repo.graft("state", "query", "coverage", "--raw")
    assert (float(done.stdout), done.stderr) == (75, "")
    assert repo.data("coverage", "--cached") == 75


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page.read_text())):
        target = page.parent / path if path else page
        assert os.path.exists(target), path
        if anchor:
            titles = (re.sub(r"[^\w -]", "", each.lower()) for each in headings(target.read_text()))
            assert anchor in [title.replace(" ", "-") for title in titles], (path, anchor)


def test_the_readme_lists_every_page():
    table = PAGES[0].read_text().partition("## Guides")[2]
    assert [name for name in map(name_of, PAGES[2:]) if f"(docs/{name})" not in table] == []
