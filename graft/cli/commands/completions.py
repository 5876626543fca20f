"""`graft completions`."""

import argparse
import os
import sys

import graft

SCRIPTS = {"bash": "graft.bash", "zsh": "_graft", "fish": "graft.fish"}


def completions(args: argparse.Namespace) -> None:
    folder = f"{graft.__path__[0]}/completions"
    if not os.path.isdir(folder):  # an editable install, whose scripts lie beside the package
        folder = f"{os.path.dirname(graft.__path__[0])}/completions"
    with open(f"{folder}/{SCRIPTS[args.shell]}", encoding="utf-8") as script:
        sys.stdout.write(script.read())
