"""Run jq programs on JSON documents."""

import functools
import re
from collections.abc import Iterator
from typing import Any

from graft.errors import GraftError

_IMPURE_BUILTINS = re.compile(
    r"(?<![.\w])(env|ENV|now|localtime|strflocaltime|mktime|debug|stderr|halt_error)\b"
)


@functools.lru_cache(maxsize=64)
def _compiled(program: str) -> Any:
    import jq

    try:
        jq.compile(program)
        # `tojson` keeps the digits of numbers that the program only passes on.
        return jq.compile(f"({program}\n) | tojson" if program.strip() else "tojson")
    except ValueError as error:
        cause = str(error).splitlines()[0].removeprefix("jq: error: ").rstrip(":")
        raise GraftError(f"bad jq program: {cause.replace(' at <top-level>,', ' at')}") from None


def check(program: str) -> None:
    _compiled(program)


def apply(program: str, document: bytes) -> Iterator[bytes]:
    """Yield each output of the program as compact JSON."""
    try:
        for output in _compiled(program).input_text(document.decode()):
            if "<skipped: too deep>" in output and b"<skipped: too deep>" not in document:
                raise ValueError("the result is nested too deeply for jq to print")
            yield output.encode()
    except ValueError as error:
        raise GraftError(f"jq failed: {str(error)[:500]}") from None


def is_pure(program: str) -> bool:
    """Return whether the program surely depends only on its input, and has no side effects."""
    return not _IMPURE_BUILTINS.search(program)
