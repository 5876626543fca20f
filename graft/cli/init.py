"""`graft init`."""

import argparse
import os

from graft import config, files
from graft.cli import terminal
from graft.config import starter
from graft.errors import GraftError
from graft.git.repository import Repository
from graft.text import printable


def init(args: argparse.Namespace) -> int:
    here = os.getcwd()
    repository = Repository.discover(here)
    if not args.config and not f"{here}/".startswith(f"{repository.root}/"):
        raise GraftError("there is no working tree here", "Name the file with --config FILE.")
    path = os.path.abspath(args.config or config.FILE_NAME)
    place = "" if args.config else f"{here}/".removeprefix(f"{repository.root}/")
    paths = (each for each in repository.tracked_paths() if each.startswith(place))
    starter.add_section(path, starter.section_for(paths))
    names = ", ".join(config.load(path).queries)
    terminal.say(
        f"Added the queries {names} to {printable(files.shown(path))}.",
        "Try: graft state query lines",
    )
    return 0
