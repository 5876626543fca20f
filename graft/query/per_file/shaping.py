"""Turn the tally of a commit into a per-file query's data: its sums, after `jq` and `schema`."""

import functools
from collections.abc import Collection

from graft.config import Query
from graft.errors import GraftError, NotCached, QueryFailed
from graft.query import output
from graft.query.per_file.sums import Sum
from graft.query.per_file.tally import Tally
from graft.query.project import Project
from graft.system import jsonio, text


class Shaper:
    """With `summaries`, findings may come out as just their count."""

    def __init__(self, project: Project, query: Query, summaries: bool = False) -> None:
        self._query, self._schema = query, project.definitions.schema(query)
        self._summaries = summaries and not (query.jq or self._schema)
        self._finish = functools.lru_cache(1)(functools.partial(output.finish, query, self._schema))
        self._of_group = functools.lru_cache(4096)(self._apply_jq)
        self._absent = self._apply_jq(Sum(query).to_json(self._summaries), b"0")

    def data(self, tally: Tally, groups: Collection[str] | None = None) -> bytes:
        """Return the total, or that and each of `groups`, which may have no file here.

        Raises the error of a file that has no value.
        """
        if tally.gaps:
            raise _gap(tally)
        total = self._finish(tally.total.to_json(self._summaries))
        if groups is None:
            return total
        by = dict.fromkeys(groups, jsonio.Verbatim(self._absent))
        for name, group in tally.groups.items():
            data = group.to_json(self._summaries)
            by[name] = jsonio.Verbatim(self._of_group(data, b"null") if self._query.jq else data)
        return b'{"total":%b,"by":%b}' % (total, jsonio.dumps(by))

    def _apply_jq(self, document: bytes, otherwise: bytes) -> bytes:
        try:
            return output.apply_jq(self._query, document)
        except QueryFailed:  # such as a division by a group's 0
            return otherwise


def _gap(tally: Tally) -> GraftError:
    """Return the error of the first file that has no value. A failure comes before a miss."""
    failed = sorted(path for path, (_, why) in tally.gaps.items() if not isinstance(why, NotCached))
    error = tally.gaps[failed[0] if failed else next(iter(tally.gaps))][1]
    others = f" (and on {text.brief_list(failed[1:], 3)})" if failed[1:] else ""
    return type(error)(error.cause + others, error.remedy, error.details)
