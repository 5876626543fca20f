"""Ask many repositories the same query."""

import os
import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from graft.cache.entry import Result
from graft.config.workspace import Member, is_project
from graft.errors import GraftError, RepositoryError
from graft.fastpath.witness import Witness
from graft.query import evaluation
from graft.query.project import NoDefinitions, Site
from graft.system import threads
from graft.system.reporter import Listener


class Answer(NamedTuple):
    member: Member
    outcome: Result | GraftError | None  # None: it has no such query
    ran: bool = False


class _Prefixed(Listener):
    def __init__(self, listener: Listener, name: str) -> None:
        self._listener, self._name = listener, name

    def note(self, message: str) -> None:
        self._listener.note(f"{self._name}: {message}")

    def warn(self, message: str) -> None:
        self._listener.warn(f"{self._name}: {message}")


def open_member(
    member: Member, config_file: str | None, listener: Listener, witness: Witness
) -> Site | None:
    """None if it has no graft.yaml. A plain folder must not answer for a repository around it."""
    if not is_project(member.path, witness):
        problem = "is not a git repository" if os.path.exists(member.path) else "does not exist"
        raise RepositoryError(f"{member.path} {problem}")
    try:
        site = Site.open(member.path, config_file, _Prefixed(listener, member.name), witness)
    except NoDefinitions:
        site = None
    root = site and site.repository.root
    if os.path.lexists(f"{member.path}/.git") and site and root != os.path.realpath(member.path):
        raise RepositoryError(f"{member.path} has a broken .git")
    return site


def query(
    members: Sequence[Member],
    name: str,
    options: evaluation.Options,
    jobs: int,
    config_file: str | None,
    listener: Listener,
    witness: Witness,
) -> list[Answer]:
    stop = threading.Event()

    def ask(member: Member) -> Answer:
        try:
            site = open_member(member, config_file, listener, witness)
            if site is None or name not in site.config.queries:
                return Answer(member, None)
            result = evaluation.answer(site, name, None, replace(options, stop=stop))
        except GraftError as error:
            return Answer(member, error)
        except OSError as error:
            return Answer(member, GraftError(f"{error.strerror}: {error.filename}"))
        return Answer(member, result, site.cache.written or not result.cached)

    with threads.pool(jobs, stop) as pool:
        return list(pool.map(ask, members))
