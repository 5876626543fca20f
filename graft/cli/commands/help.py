"""`graft help`."""

import argparse
import os
import shutil
import signal

from graft import fastpath
from graft.cli import shipped
from graft.cli.grammar import build_parser
from graft.cli.grammar.upkeep import FILE_PAGE
from graft.errors import nearest


def help(args: argparse.Namespace) -> None:
    known = [each.prog.partition(" ")[2] for each in build_parser().walk()] + [FILE_PAGE]
    topic = " ".join(args.topic)
    if (page := _page_of(topic)) not in map(_page_of, known):
        args.usage_error(f"there is no command '{topic}'. {_advice(topic, known)}")
    if os.isatty(1) and (man := shutil.which("man")):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # or man would inherit Python's SIG_IGN
        os.execv(man, ["man", shipped.path("man", page)])
    with open(shipped.path("man", f"text/{os.path.splitext(page)[0]}.txt"), "rb") as text:
        fastpath.write(1, text.read())


def _page_of(topic: str) -> str:
    """Return the file name for "state query", or for "graft-state-query" as pages call it."""
    if topic == FILE_PAGE:
        return f"{FILE_PAGE}.5"
    words = topic.replace("-", " ").split()
    return "-".join(words if words[:1] == ["graft"] else ["graft", *words]) + ".1"


def _advice(topic: str, known: list[str]) -> str:
    guesses = [name for name in known if name.endswith(f" {topic}")] or nearest(topic, known)
    if not guesses:
        return "`graft --help` lists them."
    return "Did you mean " + " or ".join(f"'{name}'" for name in guesses) + "?"
