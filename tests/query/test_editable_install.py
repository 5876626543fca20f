"""An environment that imports the user's checkout gives each commit its own code."""

import json
import subprocess
import sys

import pytest

# In the manner of setuptools and of `editables`.
FINDER = """
import importlib.util, sys
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        file = {{"app": "{src}/app/__init__.py", "new": "{src}/new.py"}}.get(name)
        return file and importlib.util.spec_from_file_location(name, file)
sys.meta_path.append(Finder)
"""
SIZE = "python -c 'import app; print(app.SIZE)'"
HAS_NEW = "python -c 'import new' 2>/dev/null && echo true || echo false"


@pytest.fixture
def packages(repo):
    """The site-packages of an environment in the checkout, whose project has two commits."""
    repo.commit({".gitignore": ".venv\ngraft.yaml\n", "src/app/__init__.py": "SIZE = 1"})
    repo.commit({"src/app/__init__.py": "SIZE = 22", "src/new.py": ""})
    venv = repo.path / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    return next(venv.glob("lib/*/site-packages"))


def history(repo, run, **keys):
    python = f'export PATH="{repo.path}/.venv/bin:$PATH"\n'
    repo.define({"q": {"run": python + run, **keys}})
    done = repo.graft("state", "history", "q", "--json")
    assert done.stderr == ""
    return [row["data"] for row in json.loads(done.stdout)]


@pytest.mark.parametrize("kind", ["path", "finder", "links"])
def test_each_kind_of_install_leads_to_the_measured_commit(repo, packages, tmp_path, kind):
    (src := tmp_path / "a link").symlink_to(repo.path / "src")
    if kind == "links":
        for name in ("app", "new.py"):
            (packages / name).symlink_to(src / name)
    else:
        line = str(src) if kind == "path" else "import finder"
        repo.write({packages / "a.pth": line, packages / "finder.py": FINDER.format(src=src)})
    assert history(repo, SIZE) == [1, 22]
    assert history(repo, HAS_NEW) == [False, True]
    assert repo.git("status", "--porcelain") == ""


def test_the_tables_of_a_setuptools_finder_are_moved(repo, packages):
    tables = f"MAPPING = {{'a': '{repo.path}/a'}}; NAMESPACES = {{'b': ['{repo.path}/b']}}"
    name = "__editable___app_finder"
    repo.write({packages / "a.pth": f"import {name}", packages / f"{name}.py": tables})
    show = f'import {name} as f; print(f.MAPPING["a"], *f.NAMESPACES["b"])'
    run = f"""test "$(python -c '{show}')" = "$(pwd -P)/a $(pwd -P)/b" && echo true"""
    assert history(repo, run) == [True, True]


def test_pythonpath_is_moved_from_a_linked_worktree_too(repo, packages, tmp_path):
    assert history(repo, SIZE, env={"PYTHONPATH": f"/elsewhere:{repo.path}/src"}) == [1, 22]
    repo.git("worktree", "add", "-q", linked := tmp_path / "linked")
    repo.write({linked / "graft.yaml": json.dumps({"state": {"q": SIZE}})})
    for checkout in (repo.path, linked):
        env = {"PYTHONPATH": f"{checkout}/src"}
        assert repo.data("q", "-c", "HEAD~", "--refresh", cwd=linked, env=env) == 1


@pytest.mark.parametrize(
    "start",
    [
        "PYTHONPATH=tests",
        "PYTHONPATH=",
        "A='b c' PYTHONPATH=\"a b\"",
        "# it's set\nexport PYTHONPATH=.;",
        "true && env A=b \\\n PYTHONPATH=.",
    ],
)
def test_a_command_may_set_pythonpath_itself(repo, packages, start):
    repo.write({packages / "a.pth": f"{repo.path}/src"})
    assert history(repo, f"{start} {SIZE}") == [1, 22]


def test_text_that_only_mentions_pythonpath_stays(repo, packages):
    run = """echo PYTHONPATH=a '; PYTHONPATH=b' "| PYTHONPATH=c" """
    assert history(repo, run, parse="lines")[0] == ["PYTHONPATH=a ; PYTHONPATH=b | PYTHONPATH=c"]


def test_dependencies_and_the_environments_sitecustomize_stay(repo, packages):
    own, editable = "import sys; sys.own = 3", repo.path / ".venv/src/library"
    repo.write({packages / "sitecustomize.py": own, packages / "a.pth": str(editable)})
    repo.write({editable / "library.py": "N = 4"})
    run = "python -c 'import sys, library; print([sys.own, library.N])'"
    assert history(repo, run) == [[3, 4]] * 2
    assert history(repo, run, setup=f"mkdir -p {packages.relative_to(repo.path)}") == [[3, 4]] * 2


def test_what_is_reached_through_graft_root_is_todays(repo, packages):
    repo.write({packages / "a.pth": f"{repo.path}/src", "tools/sibling.py": "N = 5"})
    repo.write({"tools/measure.py": "import app, sibling; print(app.SIZE * sibling.N)"})
    assert history(repo, 'python "$GRAFT_ROOT/tools/measure.py"') == [5, 110]
    assert history(repo, 'PYTHONPATH="$GRAFT_ROOT/tools" python -m measure') == [5, 110]


def test_metadata_beside_the_code_is_found_without_its_modules(repo, packages):
    info = "Metadata-Version: 2.1\nName: app\nVersion: 7\n"
    repo.write(
        {packages / "easy-install.pth": f"{repo.path}/src", "src/app.egg-info/PKG-INFO": info}
    )
    version = "python -c 'import importlib.metadata as m; print(m.version(\"app\"))'"
    assert history(repo, version) == [7, 7]
    assert history(repo, HAS_NEW) == [False, True]


def test_pytest_runs_under_the_hook(repo):
    run = 'pytest -q -p no:cacheprovider --junitxml="$GRAFT_OUTPUT/junit.xml"'
    repo.define({"q": {"run": run, "parse": "junit", "jq": ".passed"}})
    old = repo.commit({"test_a.py": "def test_a(): pass"})
    repo.commit({"test_a.py": ""})
    assert repo.data("q", "--commit", old) == 1
