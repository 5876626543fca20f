"""`graft completions`."""

import argparse
import sys

from graft.cli import shipped

SCRIPTS = {"bash": "graft.bash", "zsh": "_graft", "fish": "graft.fish"}


def completions(args: argparse.Namespace) -> None:
    with open(shipped.path("completions", SCRIPTS[args.shell]), encoding="utf-8") as script:
        sys.stdout.write(script.read())
