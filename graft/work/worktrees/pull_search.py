"""Find the pull requests of branches, in origin and in the repositories that it is a fork of."""

import contextlib
import re
import threading
import time
from concurrent.futures import Future
from typing import NamedTuple
from urllib.parse import urlencode

from graft.work.worktrees.github_api import Client, NoAnswer, NotFound
from graft.work.worktrees.merge_status import GitHubAnswers, Pull, head_of

_MAX_THREADS = 24


class Branch(NamedTuple):
    name: str
    number: str  # of its pull request; anything but digits if that is not known
    tip: str | None


class PullSearch:
    """One search. Repositories are named OWNER/NAME, and the first remote counts as origin."""

    def __init__(self, client: Client, remotes: dict[str, str]) -> None:
        self._client, self._remotes = client, remotes
        self._origin = next(iter(remotes.values()))
        self._owner = self._origin.partition("/")[0]
        self._upstreams: Future[list[str]] = Future()

    def run(self, branches: list[Branch]) -> GitHubAnswers:
        """Ask about the branches in parallel, and return what is known by the client's deadline."""
        found: dict[str, list[Pull]] = {}
        failures = {branch.name: "GitHub did not answer in time" for branch in branches}
        pending = iter(branches)

        def look_up() -> None:
            try:
                self._upstreams.set_result(self._find_upstreams())
            except NoAnswer as refusal:
                self._upstreams.set_exception(refusal)

        def work() -> None:
            for branch in pending:
                try:
                    found[branch.name] = self._pulls(branch)
                except NoAnswer as refusal:
                    failures[branch.name] = str(refusal)

        # Daemons, because a name lookup knows no timeout.
        jobs = [look_up, *(work for _ in branches[:_MAX_THREADS])]
        threads = [threading.Thread(target=job, daemon=True) for job in jobs]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join(max(self._client.deadline - time.monotonic(), 0))
        answered = dict(found)
        return GitHubAnswers(answered, {k: why for k, why in failures.items() if k not in answered})

    def _find_upstreams(self) -> list[str]:
        """Return the other repositories that may have origin's pull requests, likeliest first."""
        if not self._is_origin(upstream := self._remotes.get("upstream", self._origin)):
            return [upstream]
        found = [*self._remotes.values()]
        with contextlib.suppress(NotFound):
            for about in self._client.objects(f"/repos/{self._origin}"):
                if about.get("fork") is False:
                    return []
                found[:0] = filter(None, (_full_name(about.get(k)) for k in ("parent", "source")))
        distinct = {name.lower(): name for name in found}
        return [name for name in distinct.values() if not self._is_origin(name)]

    def _is_origin(self, repository: str) -> bool:
        return repository.lower() == self._origin.lower()

    def _pulls(self, branch: Branch) -> list[Pull]:
        own = self._by_branch(self._origin, branch)  # while the upstreams are being looked up
        upstreams = self._upstreams.result()
        lists = [*(self._by_branch(each, branch) for each in upstreams), own]
        found = [pull for each in lists if isinstance(each, list) for pull in each]
        if branch.number.isdigit() and all(str(pull.number) != branch.number for pull in found):
            if upstreams:
                found += self._by_number(branch, [*upstreams, self._origin], required=not found)
            else:  # it may come from any fork or branch
                found += self._objects(f"/repos/{self._origin}/pulls/{branch.number}")
        if not found and (missing := [each for each in lists if isinstance(each, NotFound)]):
            raise missing[0]
        return found

    def _by_branch(self, base: str, branch: Branch) -> list[Pull] | NotFound:
        query = {"head": f"{self._owner}:{branch.name}", "state": "all", "per_page": 100}
        try:
            pulls = self._objects(f"/repos/{base}/pulls?{urlencode(query)}")
        except NotFound as refusal:
            return refusal
        named = (pull for pull in pulls if head_of(pull, "ref") in (branch.name, None))
        return [pull for pull in named if self._is_from_origin(pull, base)]

    def _by_number(self, branch: Branch, bases: list[str], required: bool) -> list[Pull]:
        """Find a fork's pull request by its number, which each repository may have given out."""
        for base in bases:
            with contextlib.suppress(NotFound):
                for pull in self._objects(f"/repos/{base}/pulls/{branch.number}"):
                    sent_upstream = not self._is_origin(base) and head_of(pull, "label")
                    same_commit = branch.tip and head_of(pull, "sha") == branch.tip
                    if same_commit or (sent_upstream and self._is_from_origin(pull, base)):
                        return [pull]
        if required:
            raise NoAnswer(f"{bases[0]} has no pull request #{branch.number} from {self._owner}")
        return []

    def _is_from_origin(self, pull: Pull, base: str) -> bool:
        label = str(head_of(pull, "label") or self._owner)
        source = _full_name(head_of(pull, "repo")).lower()
        # An organisation can fork its own repository, and then the owner alone says too little.
        from_upstream = source == base.lower() and not self._is_origin(base)
        return label.partition(":")[0].lower() == self._owner.lower() and not from_upstream

    def _objects(self, path: str) -> list[Pull]:
        return Pull.each_in(self._client.objects(path))


def _full_name(repository: object) -> str:
    """Return OWNER/NAME from the API's description of a repository, or "" if it has none."""
    name = str(repository.get("full_name")) if isinstance(repository, dict) else ""
    return name if re.fullmatch(r"[\w.-]+/[\w.-]+", name) else ""
