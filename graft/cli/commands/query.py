"""`graft state query`."""

import argparse
import os
from collections.abc import Iterator

from graft.cache.entry import Result
from graft.cli.commands.with_receipt import Reply, print_reply
from graft.cli.output.terminal import Console
from graft.fastpath import dependencies
from graft.git.status.scan import Scanner
from graft.query import evaluation
from graft.query.project import Project, open_project
from graft.query.subject import find_staged, find_subject, make_request
from graft.system import jqlang, jsonio
from graft.system.text import plural, printable_block


def query(args: argparse.Namespace) -> int:
    if args.verify and args.cached:
        args.usage_error("--verify runs the command, which --cached forbids")
    if args.jq is not None:
        jqlang.check(args.jq)

    def ask(console: Console, scanner: Scanner, cached_only: bool) -> Reply:
        if args.refresh or args.verify or not jqlang.is_pure(args.jq or ""):
            dependencies.mark_uncacheable()
        options = evaluation.Options(args.refresh, cached_only, require_clean=not args.allow_dirty)
        with open_project(os.getcwd(), args.config, console, scanner) as project:
            if args.verify and not project.config.query(args.name).each:
                args.usage_error(f"--verify is for a query with `each`, and '{args.name}' has none")
            if args.by:
                from graft.query.groups.answer import answer

                result = answer(project, args.name, args.commit, args.by, options, args.staged)
            elif args.staged:
                result = evaluation.answer_staged(project, args.name, options)
            else:
                result = evaluation.answer(project, args.name, args.commit, options)
            if args.verify:
                _verify(project, args)
        if result.cached and os.isatty(2) and not args.verbose:
            console.note(f"cached result from {result.metadata.timestamp}")
        repeatable = not (args.refresh or args.verify)
        cache_changed = (project.cache.written or not result.cached) and repeatable
        return Reply(_output(result, args), result.metadata, cache_changed)

    return print_reply(args, ask)


def _verify(project: Project, args: argparse.Namespace) -> None:
    from graft.query.verify import verify

    subject = find_staged(project) if args.staged else find_subject(project, args.commit)
    with project.reporter.busy(f"verifying {args.name}"):
        count = verify(project, make_request(project, project.config.query(args.name), subject, {}))
    project.reporter.note(f"verified: a whole checkout gives the same for {plural(count, 'file')}")


def _output(result: Result, args: argparse.Namespace) -> Iterator[bytes]:
    if args.jq is not None:
        outputs = list(jqlang.apply(args.jq, result.json))
        yield b"".join(_jq_output(output, args.pretty) + b"\n" for output in outputs)
        return
    if not args.raw:
        yield from result.envelope(args.pretty)
    else:
        yield from jsonio.indented(result.json) if args.pretty else [result.json]
    yield b"\n"


def _jq_output(output: bytes, pretty: bool) -> bytes:
    """Format one output of --jq. As in `gh`, a string is printed without quotes."""
    if output.startswith(b'"'):
        return printable_block(jsonio.loads(output)).encode()
    output = jsonio.compact(output)
    return b"".join(jsonio.indented(output)) if pretty else output
