"""The committed man pages and completion scripts are what the parser gives, anywhere."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from graft.cli.grammar import build_parser
from tests.support import OUTER_ENVIRONMENT, ROOT, require

GENERATED = {"man": ["*.1"], "completions": ["graft.*", "_graft"]}
PAGES = sorted((ROOT / "man").glob("*.[15]"))


def committed(folder):
    paths = [path for pattern in GENERATED[folder] for path in (ROOT / folder).glob(pattern)]
    return {path.name: path.read_text() for path in paths}


def generate(folder, output, python=sys.executable, **env):
    output.mkdir()
    command = [python, ROOT / folder / "generate.py", output]
    subprocess.run(command, env={**os.environ, **env}, check=True)
    return {path.name: path.read_text() for path in output.iterdir()}


def mandoc(*args):
    done = subprocess.run([require("mandoc"), *args], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return re.sub(".\b", "", done.stdout)


def walk(parser):
    yield parser
    for command in parser.commands.values():
        yield from walk(command)


def other_python():
    """The newest interpreter of another version, on PATH or kept by pyenv."""
    folders = [*map(Path, os.get_exec_path())]
    folders += Path(OUTER_ENVIRONMENT.get("HOME", "/")).glob(".pyenv/versions/*/bin")
    for minor in (13, 12, 11):
        for python in (folder / f"python3.{minor}" for folder in folders):
            if minor == sys.version_info.minor or not python.exists():
                continue
            if subprocess.run([python, "-c", ""], capture_output=True).returncode == 0:
                return python
    pytest.skip("no other version of Python is installed")


@pytest.mark.parametrize("folder", GENERATED)
def test_nothing_has_drifted(folder, tmp_path):
    assert generate(folder, tmp_path / "out") == committed(folder), "run `make generate`"


@pytest.mark.parametrize("folder", GENERATED)
def test_the_environment_changes_nothing(folder, tmp_path):
    env = {"TZ": "Pacific/Kiritimati", "COLUMNS": "30", "SOURCE_DATE_EPOCH": "1", "LC_ALL": "C"}
    there = generate(folder, tmp_path / "there", FORCE_COLOR="1", **env)
    assert there == generate(folder, tmp_path / "here")


@pytest.mark.parametrize("folder", GENERATED)
def test_the_python_version_changes_nothing(folder, tmp_path):
    path = os.pathsep.join([str(ROOT), str(Path(pytest.__file__).parent.parent)])
    there = generate(folder, tmp_path / "there", other_python(), PYTHONPATH=path)
    assert there == generate(folder, tmp_path / "here")


def test_pages_are_clean():
    assert mandoc("-Tlint", *PAGES) == ""


def test_each_command_has_a_page_with_its_flags_examples_and_statuses():
    for parser in walk(build_parser()):
        text = mandoc("-Tascii", ROOT / "man" / f"{parser.prog.replace(' ', '-')}.1")
        assert parser.examples, parser.prog
        options = re.findall(r"(?m)^  (-.*?)(?:  |$)", parser.format_help())
        flags = re.findall(r"(?<!\S)--?[\w-]+", " ".join(options))
        assert "--help" in flags
        for expected in {*flags, *(line for _, line in parser.examples)} - {"--help"}:
            assert expected in text, parser.prog
        statuses = text.partition("\nEXIT STATUS\n")[2]
        listed = re.findall(r"^ +(\d|128\+N)  ", statuses, re.MULTILINE)
        answers_no = any(command.answer_is_no for command in walk(parser))
        assert listed == ["0", "1", "2", *["3"] * answers_no, "128+N"], parser.prog


def test_a_new_command_gets_a_page_that_shows_its_text_as_written(tmp_path):
    root = build_parser()
    command = root.commands["state"].command("new", "a later command").command("deep", "nested")
    example = r"""./x --jq '.a | "\(.b)\n"' `y` ~/größe"""
    command.description = ".gitignore " + "'word' .dot " * 30
    command.example("'Quoted' first", example)
    command.option("--limit", ".5 or 2%%")
    pages = dict(runpy.run_path(ROOT / "man/generate.py")["pages"](root))
    page = tmp_path / "page.1"
    page.write_text(pages["graft-state-new-deep.1"])

    assert mandoc("-Tlint", page) == ""
    text = mandoc("-Tutf8", page)
    assert (text.count("'word'"), text.count(".dot")) == (30, 30)
    assert all(part in text for part in (example, ".gitignore", ".5 or 2%", "'Quoted' first"))


def test_the_example_in_the_file_format_page_loads(repo):
    text = mandoc("-Tascii", ROOT / "man/graft.yaml.5")
    repo.commit({"graft.yaml": text.partition("\nEXAMPLES\n")[2].partition("\nSEE ALSO\n")[0]})
    assert "coverage" in repo.graft("state", "list").stdout
