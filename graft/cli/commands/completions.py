"""`graft completions`."""

import argparse
import sys
from pathlib import Path

SCRIPTS = {"bash": "graft.bash", "zsh": "_graft", "fish": "graft.fish"}


def print_script(args: argparse.Namespace) -> int:
    package = Path(__file__).absolute().parents[2]
    folder = package / "completions"
    if not folder.is_dir():  # an editable install, whose scripts lie beside the package
        folder = package.parent / "completions"
    sys.stdout.write((folder / SCRIPTS[args.shell]).read_text("utf-8"))
    return 0
