"""`graft completions`."""

import argparse
import os
import sys

import graft

SCRIPTS = {"bash": "graft.bash", "zsh": "_graft", "fish": "graft.fish"}


def print_script(args: argparse.Namespace) -> int:
    package = os.path.dirname(os.path.abspath(graft.__file__))
    folder = os.path.join(package, "completions")
    if not os.path.isdir(folder):
        # An editable install runs from the checkout, where the scripts lie beside the package.
        folder = os.path.join(os.path.dirname(package), "completions")
    with open(os.path.join(folder, SCRIPTS[args.shell]), encoding="utf-8") as script:
        sys.stdout.write(script.read())
    return 0
