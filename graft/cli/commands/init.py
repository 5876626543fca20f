"""`graft init`."""

import argparse
import os

from graft import config
from graft.cli.output import terminal
from graft.config import starter
from graft.errors import GraftError
from graft.git import commits
from graft.git.repository import Repository
from graft.system import files
from graft.system.text import printable


def init(args: argparse.Namespace) -> None:
    here = os.getcwd()
    repository = Repository.discover(here)
    if not args.config and not files.within(here, repository.root):
        raise GraftError("there is no working tree here", "Name the file with --config FILE.")
    path = os.path.abspath(args.config or config.FILE_NAME)
    prefix = "" if args.config else f"{here}/".removeprefix(f"{repository.root}/")
    tracked = commits.tracked_paths(repository)
    paths = [each.removeprefix(prefix) for each in tracked if each.startswith(prefix)]
    starter.add_section(path, starter.section_for(paths, prefix))
    names = list(config.load(path).queries)
    added = f"Added the queries {', '.join(names)} to {printable(files.display_path(path))}."
    lines = [added, "Try: graft state query lines"]
    terminal.print_either(args.json, {"path": path, "queries": names}, lines)
