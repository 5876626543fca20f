"""Print an answer, and leave a receipt so that the next such call is a fast hit."""

import argparse
import os
from collections.abc import Callable, Iterable
from typing import NamedTuple

from graft import fastpath
from graft.cli.output import terminal
from graft.cli.output.terminal import Console
from graft.errors import GraftError, NotCached
from graft.fastpath import witness
from graft.fastpath.witness import Recorder


class Reply(NamedTuple):
    output: Iterable[bytes]
    basis: object = None  # equal for replies that print the same
    ran: bool = False  # something was run, so the cache is not what it was before
    status: int = 0


# (console, recorder, whether only the cache may answer) -> the reply
Ask = Callable[[Console, Recorder, bool], Reply]


def deliver(args: argparse.Namespace, ask: Ask) -> int:
    console, recorder = Console(args.verbose), _recorder(args)
    try:
        reply = ask(console, recorder, args.cached)
    except NotCached as no:  # a prompt asks this over and over
        reply = Reply([], status=3)
        terminal.write_stderr(terminal.format_error(no))
        console.messages[terminal.format_error(no).rstrip("\n")] = None
    wanted = fastpath.enabled() and not args.verbose
    if wanted and reply.ran:
        # Only a hit is witnessed from beginning to end, so ask once more.
        console, recorder = Console(muted=True), _recorder(args)
        try:
            wanted = ask(console, recorder, True).basis == reply.basis
        except GraftError:
            wanted = False
    output = reply.output
    if wanted and recorder.sure:
        notes = terminal.encode_lines(console.messages)
        output = witness.with_receipt(output, args.question, recorder, notes, reply.status)
    terminal.write(output)
    return reply.status


def _recorder(args: argparse.Namespace) -> Recorder:
    recorder = Recorder()
    for name in terminal.COLOUR_VARIABLES if os.isatty(1) or os.isatty(2) else ():
        recorder.variable(name)
    if args.directory:
        named = os.path.join(args.started_in, args.directory)
        if os.path.normpath(named) != os.getcwd() or ".." in args.directory:
            recorder.file(named)  # it leads through a link
    return recorder
