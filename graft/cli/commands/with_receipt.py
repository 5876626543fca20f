"""Print a command's output, and leave a receipt so that the same call is a fast hit next time."""

import argparse
import os
from collections.abc import Callable, Iterable
from typing import NamedTuple

from graft import fastpath
from graft.cli.output import terminal
from graft.cli.output.terminal import Console
from graft.errors import GraftError, NotCached
from graft.fastpath import dependencies, receipt
from graft.fastpath.dependencies import Dependencies
from graft.git.status.scan import Scanner


class Reply(NamedTuple):
    output: Iterable[bytes]
    identity: object = None  # equal for replies with the same output, which may be large
    cache_changed: bool = False
    status: int = 0


# (console, scanner, whether only the cache may answer) -> the reply
Ask = Callable[[Console, Scanner, bool], Reply]


def print_reply(args: argparse.Namespace, ask: Ask) -> int:
    console, scanner = Console(args.verbose), Scanner()
    reply, needs = _record(args, ask, console, scanner, args.cached)
    is_csv = getattr(args, "format", None) == "csv"
    depends_on_stdout = is_csv and os.environ.get(terminal.ACTIONS_VARIABLE)  # see terminal.write
    wanted = fastpath.enabled() and not args.verbose and not depends_on_stdout
    if wanted and reply.cache_changed:
        # A receipt repeats a hit, so look the new result up, in the tree as it was last scanned.
        scanner.freeze()
        try:
            again, needs = _record(args, ask, console := Console(muted=True), scanner, True)
            wanted = again.identity == reply.identity
        except GraftError:
            wanted = False
    if wanted and needs.cacheable:
        stdout = map(terminal.for_the_log, reply.output)
        stderr = terminal.for_the_log(terminal.encode_lines(console.messages))
        terminal.write_as_is(receipt.tee(stdout, args.invocation, needs, stderr, reply.status))
    else:
        terminal.write(reply.output, is_csv)
    return reply.status


def _record(
    args: argparse.Namespace, ask: Ask, console: Console, scanner: Scanner, cached_only: bool
) -> tuple[Reply, Dependencies]:
    with dependencies.recording() as needs:
        dependencies.track(fastpath.__file__)  # reinstalling graft ends every receipt
        dependencies.getenv(terminal.ACTIONS_VARIABLE)
        for name in terminal.COLOUR_VARIABLES if os.isatty(1) or os.isatty(2) else ():
            dependencies.getenv(name)
        if args.directory:
            named = os.path.join(args.started_in, args.directory)
            if os.path.normpath(named) != os.getcwd() or ".." in args.directory:
                dependencies.track(named)  # -C led through a link
        try:
            return ask(console, scanner, cached_only), needs
        except NotCached as error:  # this is worth a receipt too: a shell prompt asks it often
            console.print_once(terminal.format_error(error).rstrip("\n"))
            return Reply([], status=3), needs
