"""`graft help` shows the shipped page: through man on a terminal, and as plain text elsewhere."""

import os
import re
import subprocess

import pytest

from tests.support import GRAFT, ROOT, graft, require


def on_a_terminal(*args, **env):
    near, far = os.openpty()
    command = [GRAFT, "help", *args]
    with subprocess.Popen(command, stdout=far, env={**os.environ, **env}) as process:
        os.close(far)
        screen = b""
        try:
            while chunk := os.read(near, 65536):
                screen += chunk
        except OSError:  # Linux reports the end so
            pass
        os.close(near)
    assert process.returncode == 0
    return screen.decode().replace("\r\n", "\n")


@pytest.mark.parametrize(
    ("topic", "page"),
    [
        ("", "graft"),
        ("state", "graft-state"),
        ("state query", "graft-state-query"),
        ("state-query", "graft-state-query"),
        ("graft state query", "graft-state-query"),
        ("graft-task-done", "graft-task-done"),
        ("graft.yaml", "graft.yaml"),
    ],
)
def test_a_pipe_gets_the_page_as_text(topic, page):
    assert graft("help", *topic.split()).stdout.startswith(f"NAME\n    {page} - ")


def test_a_terminal_gets_the_page_through_man():
    require("man")
    screen = on_a_terminal("graft.yaml", MANPAGER="cat", MANPATH="/nowhere", TERM="xterm")
    assert "GRAFT.YAML(5)" in re.sub(r".\x08|\x1b\[\d*m", "", screen)


def test_without_man_a_terminal_gets_the_text():
    assert on_a_terminal("init", PATH="/nowhere") == graft("help", "init").stdout


@pytest.mark.parametrize(
    ("topic", "advice"),
    [
        ("state qeury", "Did you mean 'state query'?"),
        ("bisect", "Did you mean 'state bisect'?"),
        ("graft.yml", "Did you mean 'graft.yaml'?"),
        ("../../README", "`graft --help` lists them."),
    ],
)
def test_an_unknown_command_gets_advice(topic, advice):
    done = graft("help", *topic.split(), status=2)
    assert done.stderr.startswith(f"graft: error: there is no command '{topic}'. {advice}\n")


def test_the_text_of_every_page_has_the_words_that_mandoc_prints():
    pages = list((ROOT / "man").glob("*.[15]"))
    assert {each.stem for each in (ROOT / "man/text").iterdir()} == {each.stem for each in pages}
    for page in pages:
        command = [require("mandoc"), "-Tutf8", "-Owidth=1000", page]
        formatted = re.sub(".\b", "", subprocess.check_output(command, text=True))
        _header, *body, _footer = formatted.strip().splitlines()
        text = (ROOT / f"man/text/{page.stem}.txt").read_text()
        assert text.split() == " ".join(body).split(), f"{page.name}: run `make generate`"


def test_examples_keep_their_indentation():
    assert "\n        state:\n          files: " in graft("help", "graft.yaml").stdout
