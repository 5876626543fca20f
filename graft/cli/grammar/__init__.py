"""The one parser behind `--help`, the man pages and the completions.

This package only declares commands. It imports nothing that runs them, so that help stays quick.
"""

import argparse
import importlib
from collections.abc import Sequence

from graft import __version__
from graft.cli.grammar.base import Parser, add_global_options

# Heading in `graft --help` -> command -> (summary, the `module:function` that declares it).
SECTIONS = {
    "queries": {
        "init": ("start a graft.yaml that suits this repository", "setup:init"),
        "state": ("run queries at any commit: history, diffs, checks, reports", "state:declare"),
        "workspace": ("ask many repositories at once", "workspace:declare"),
    },
    "work in flight": {
        "resume": ("mend the state and show where work stands", "upkeep:resume"),
        "workflow": ("record the phases of work that may be interrupted", "workflow:declare"),
        "task": ("hand out and complete tasks in order", "task:declare"),
        "worktree": ("give each change a worktree", "worktree:declare"),
        "feedback": ("carry feedback to every worktree", "feedback:declare"),
        "context": ("remember preferences, decisions and notes", "context:declare"),
    },
    "upkeep": {
        "doctor": ("check the definitions and the state", "upkeep:doctor"),
        "tidy": ("archive and prune old work state", "upkeep:tidy"),
        "hook": ("show the state when a Claude Code session starts", "upkeep:hook"),
        "completions": ("print a completion script for bash, zsh or fish", "setup:completions"),
    },
}


def build_parser(argv: Sequence[str] | None = None) -> Parser:
    """Build the whole parser, or just the part that `argv` can reach."""
    parser = Parser(prog="graft", summary="answer questions about a git repository")
    parser.explain(
        "Runs the commands named in graft.yaml at any commit, never twice for the same content.",
        examples=[
            ("Write a first graft.yaml", "graft init"),
            ("Ask about an old release", "graft state query files --commit v1.0"),
        ],
    )
    parser.sections = {
        heading: {name: summary for name, (summary, _) in commands.items()}
        for heading, commands in SECTIONS.items()
    }
    add_global_options(parser, default=None)
    parser.add_argument("--version", action="version", version=f"graft {__version__}")
    for commands in SECTIONS.values():
        for name, (summary, declaration) in commands.items():
            command = parser.command(name, summary)
            if argv is None or name in argv:
                module, function = declaration.split(":")
                getattr(importlib.import_module(f"{__name__}.{module}"), function)(command)
    return parser


def parse(argv: Sequence[str]) -> argparse.Namespace:
    return build_parser(argv).parse_args(argv)
