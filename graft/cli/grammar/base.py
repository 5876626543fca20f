"""The parser class, and the options that several commands share."""

from __future__ import annotations

import argparse
import importlib
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, NoReturn


class Parser(argparse.ArgumentParser):
    """A command, with the examples and exit statuses that its help and its man page show."""

    def __init__(self, *, summary: str, **options: Any) -> None:
        # An abbreviation that works today would break when a later release adds a flag.
        super().__init__(allow_abbrev=False, **options)
        self.summary = summary
        self.examples: Sequence[tuple[str, str]] = ()
        self.answer_is_no: str | None = None
        self.sections: dict[str, dict[str, str]] = {}
        self.commands: dict[str, Parser] = {}
        self.argv: Sequence[str] | None = None  # if set, `include` skips commands not named in it
        self._subcommands: argparse._SubParsersAction[Parser] | None = None

    def command(self, name: str, summary: str) -> Parser:
        """Add a subcommand, and return its parser."""
        if self._subcommands is None:
            self._subcommands = self.add_subparsers(
                title="commands", metavar="COMMAND", required=True, prog=self.prog
            )
        self.commands[name] = self._subcommands.add_parser(name, help=summary, summary=summary)
        return self.commands[name]

    def include(self, name: str, summary: str, module: str | None = None) -> None:
        """Add a subcommand that `NAME.declare` or, if given, `MODULE.declare_NAME` fills in."""
        command = self.command(name, summary)
        command.argv = self.argv
        if self.argv is None or name in self.argv:
            declarations = importlib.import_module(f"{__package__}.{module or name}")
            getattr(declarations, f"declare_{name}" if module else "declare")(command)

    def explain(
        self,
        description: str,
        *,
        examples: Sequence[tuple[str, str]],
        answer_is_no: str | None = None,
    ) -> None:
        """Set the help. An example is (purpose, command); `answer_is_no` explains status 3."""
        self.description = description
        self.examples = examples
        self.answer_is_no = answer_is_no

    def runs(self, handler: str) -> None:
        """Name the `module:function` in `graft.cli.commands` that runs this command."""
        self.set_defaults(handler=handler, usage_error=self.error)
        add_global_options(self, default=argparse.SUPPRESS)

    def option(self, *flags: str, completes: str | None = None, **options: Any) -> None:
        """Add an argument. `completes` is `file`, `directory` or a kind in `graft.cli.complete`."""
        action = self.add_argument(*flags, **options)
        vars(action)["completes"] = completes

    def flag(self, *flags: str, help: str) -> None:
        self.add_argument(*flags, action="store_true", help=help)

    def _match_arguments_partial(
        self, actions: Sequence[argparse.Action], pattern: str
    ) -> list[int]:
        """Let a flag stand before an optional positional, as argparse does from 3.12.7 on."""
        counts = super()._match_arguments_partial(actions, pattern)
        while counts and not counts[-1] and pattern[sum(counts) :].startswith("O"):
            counts.pop()
        return counts

    def format_help(self) -> str:
        text = super().format_help()
        if self.sections:
            text = text.partition("\ncommands:\n")[0]
        for heading, commands in self.sections.items():
            text += f"\n{heading}:\n"
            text += "".join(f"  {name:<13}{summary}\n" for name, summary in commands.items())
        if self.examples:
            text += "\nexamples:\n"
            text += "".join(f"  # {purpose}\n  {line}\n" for purpose, line in self.examples)
        return text

    def error(self, message: str) -> NoReturn:
        from graft.system.text import printable

        sys.stderr.write(f"graft: error: {printable(message)}\n{self.format_usage()}")
        sys.stderr.write(f"See '{self.prog} --help'.\n")
        sys.exit(2)


def add_global_options(parser: Parser, default: str | None) -> None:
    parser.option(
        "-C",
        dest="directory",
        metavar="DIR",
        default=default,
        completes="directory",
        help="run as if started in DIR",
    )
    parser.option(
        "--config",
        metavar="FILE",
        default=default,
        completes="file",
        help="take the definitions from FILE; its commands run at the repository's root",
    )


def add_query_name(parser: Parser, **options: Any) -> None:
    parser.option(
        "name", metavar="NAME", completes="queries", help="a query in graft.yaml", **options
    )


def add_jq(parser: Parser, help: str = "filter the data with a jq expression") -> None:
    parser.option("--jq", metavar="EXPR", help=help)


def add_json(parser: Parser) -> None:
    parser.flag("--json", help="print JSON")


def add_format(
    parser: Parser,
    formats: Sequence[str] = ("json", "jsonl", "csv", "markdown"),
    default: str = "table",
) -> None:
    parser.option(
        "--format", choices=[default, *formats], default=default, help=f"the default is {default}"
    )
    parser.option(
        "--json", dest="format", action="store_const", const="json", help="short for --format json"
    )


def add_jobs(parser: Parser, default: int, default_in_words: str) -> None:
    parser.option(
        "-j",
        "--jobs",
        metavar="N",
        type=count,
        default=default,
        help=f"run N commands at once (default: {default_in_words})",
    )


def add_sweep_options(parser: Parser) -> None:
    parser.option("--range", metavar="RANGE", completes="refs", help="OLD..NEW, or where to end")
    parser.option(
        "-n", "--max-count", dest="count", metavar="N", type=count, help="only the last N commits"
    )
    parser.option("--since", metavar="DATE", help="from 2026-01-31, 30d or '6 months ago' on")
    parser.option(
        "--tags", metavar="GLOB", nargs="?", const="*", help="tagged commits only, on any branch"
    )
    parser.option("--every", choices=["day", "week", "month"], help="the last commit of each")
    parser.option("--sample", metavar="N", type=count, help="N of the selected, evenly spaced")
    parser.flag("--all-parents", help="follow merged branches too, not just first parents")
    parser.flag("--cached", help="never run a command")
    add_jobs(parser, 1, "1")
    parser.option(
        "--scheduler",
        metavar="ADDRESS",
        help="run on the Dask cluster at, say, tcp://host:8786; needs graft-state[cluster]",
    )


def add_base(parser: Parser) -> None:
    parser.option(
        "--base",
        metavar="REF",
        completes="refs",
        help="take deltas from the merge base with REF (default: the default branch)",
    )


def count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 18 and int(text)):
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def duration(text: str) -> float:
    from graft.system import times

    try:
        return times.seconds(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def add_repeated(parser: Parser, flag: str, metavar: str, help: str, **options: str) -> None:
    parser.option(flag, metavar=metavar, action="append", default=[], help=help, **options)


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not key or not equals:
        raise argparse.ArgumentTypeError("write a name, then =, then its value")
    return key, value


def add_pairs(parser: Parser, flag: str, metavar: str, help: str) -> None:
    parser.option(flag, metavar=metavar, type=_pair, action="append", default=[], help=help)


def work_command(
    group: Parser, name: str, summary: str, handler: str, description: str, arguments: str
) -> Parser:
    """Add a work-state command that has --json, and one example that uses `arguments`."""
    parser = group.command(name, summary)
    example = summary[0].upper() + summary[1:], f"{parser.prog} {arguments}"
    parser.explain(description, examples=[example])
    add_json(parser)
    parser.runs(handler)
    return parser
