"""What every command's declaration is made of."""

from __future__ import annotations

import argparse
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
        self._chooser: argparse._SubParsersAction[Parser] | None = None

    def command(self, name: str, summary: str) -> Parser:
        if self._chooser is None:
            self._chooser = self.add_subparsers(
                title="commands", metavar="COMMAND", required=True, prog=self.prog
            )
        self.commands[name] = self._chooser.add_parser(name, help=summary, summary=summary)
        return self.commands[name]

    def explain(
        self,
        description: str,
        *,
        examples: Sequence[tuple[str, str]],
        answer_is_no: str | None = None,
    ) -> None:
        """`examples` are (purpose, command line); `answer_is_no` says when the status is 3."""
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


def add_jobs(parser: Parser, default: int, spelled: str) -> None:
    parser.option(
        "-j",
        "--jobs",
        metavar="N",
        type=count,
        default=default,
        help=f"run N commands at once (default: {spelled})",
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
    """A command of work state: it has --json, and one example with these arguments."""
    parser = group.command(name, summary)
    example = summary[0].upper() + summary[1:], f"{parser.prog} {arguments}"
    parser.explain(description, examples=[example])
    add_json(parser)
    parser.runs(f"{handler}")
    return parser
