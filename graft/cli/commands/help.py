"""`graft help`."""

import argparse
import os
import shutil
import signal

from graft.cli import shipped
from graft.cli.grammar import build_parser
from graft.cli.grammar.help import FILE_PAGE
from graft.cli.output import manual, terminal
from graft.errors import nearest


def help(args: argparse.Namespace) -> None:
    pages, topic = _pages(), " ".join(args.topic)
    # The pages refer to each other by names such as graft-state-query, so those work too.
    name = topic.replace(" ", "-")
    page = next((each for each in pages.values() if each[:-2] in (name, f"graft-{name}")), None)
    if not (page := pages.get(topic, page)):
        args.usage_error(f"there is no command '{topic}'. {_advice(topic, list(pages))}")
    path = shipped.path("man", str(page))
    if terminal.interactive(1) and (man := shutil.which("man")):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # or man would inherit Python's SIG_IGN
        os.execv(man, ["man", path])
    with open(path, encoding="utf-8") as file:
        terminal.print_lines(*manual.plain_text(file.read()))


def _pages() -> dict[str, str]:
    """Return the file name of each page by its topic, such as "state query"."""
    commands = (each.prog for each in build_parser().walk())
    pages = {prog.partition(" ")[2]: f"{prog.replace(' ', '-')}.1" for prog in commands}
    return pages | {FILE_PAGE: f"{FILE_PAGE}.5"}


def _advice(topic: str, known: list[str]) -> str:
    guesses = [name for name in known if name.endswith(f" {topic}")] or nearest(topic, known)
    if not guesses:
        return "`graft --help` lists them."
    return "Did you mean " + " or ".join(f"'{name}'" for name in guesses) + "?"
