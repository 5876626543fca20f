"""`graft state query`."""

import argparse
import os
from collections.abc import Iterator

from graft.cache.entry import Result
from graft.cli.commands import replay
from graft.cli.output.terminal import Console
from graft.fastpath.witness import Recorder
from graft.query import evaluation
from graft.query.project import Site
from graft.system import jqlang, jsonio
from graft.system.text import printable_block


def query(args: argparse.Namespace) -> int:
    if args.jq is not None:
        jqlang.check(args.jq)

    def ask(console: Console, recorder: Recorder, cached_only: bool) -> replay.Reply:
        if args.refresh or not jqlang.is_pure(args.jq or ""):
            recorder.doubt()
        options = evaluation.Options(
            refresh=args.refresh, cached_only=cached_only, refuse_dirty=not args.allow_dirty
        )
        site = Site.open(os.getcwd(), args.config, console, recorder)
        result = evaluation.answer(site, args.name, args.commit, options)
        if result.cached and os.isatty(2) and not args.verbose:
            console.note(f"cached result from {result.metadata['timestamp']}")
        ran = (site.cache.written or not result.cached) and not args.refresh
        return replay.Reply(_printed(result, args), result.metadata, ran)

    return replay.deliver(args, ask)


def _printed(result: Result, args: argparse.Namespace) -> Iterator[bytes]:
    if args.jq is not None:
        outputs = list(jqlang.apply(args.jq, result.json))
        yield b"".join(filtered(output, args.pretty) + b"\n" for output in outputs)
        return
    if not args.raw:
        yield from result.envelope(args.pretty)
    else:
        yield from jsonio.indented(result.json) if args.pretty else [result.json]
    yield b"\n"


def filtered(output: bytes, pretty: bool) -> bytes:
    """One output of --jq. As in `gh`, a string is printed bare."""
    if output.startswith(b'"'):
        return printable_block(jsonio.loads(output)).encode()
    output = jsonio.compact(output)
    return b"".join(jsonio.indented(output)) if pretty else output
