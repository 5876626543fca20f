"""Run jq programs on JSON documents."""

import functools
import re
from collections.abc import Iterator
from typing import Any

from graft.errors import GraftError

_IMPURE_BUILTINS = re.compile(
    r"(?<![.\w])(env|ENV|now|localtime|strflocaltime|mktime|debug|stderr|halt_error)\b"
)


@functools.cache
def is_old() -> bool:
    """Return whether the library is libjq 1.7, which does not tell its version."""
    import jq

    try:
        jq.compile("trim")
    except ValueError:
        return True
    return False


def _error(cause: str) -> GraftError:
    """Name the library if it is old, since libjq 1.8 accepts more syntax and deeper values."""
    doubtful = re.search("syntax error|not defined|depth limit|too deeply", cause)
    note = " (this is libjq 1.7; some programs and deep values need 1.8)"
    return GraftError(cause + note if doubtful and is_old() else cause)


@functools.lru_cache(maxsize=64)
def _compiled(program: str) -> Any:
    import jq

    program = program if program.strip() else "."
    try:
        if is_old():
            from graft.system import old_jq

            program = old_jq.adapt(program)
        jq.compile(program)
        # `tojson` keeps the digits of numbers that the program only passes on.
        return jq.compile(f"({program}\n) | tojson")
    except ValueError as error:
        cause = str(error).splitlines()[0].removeprefix("jq: error: ").rstrip(":")
        raise _error(f"bad jq program: {cause.replace(' at <top-level>,', ' at')}") from None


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
        raise _error(f"jq failed: {str(error)[:500]}") from None


def is_pure(program: str) -> bool:
    """Return whether the program surely depends only on its input, and has no side effects."""
    return not _IMPURE_BUILTINS.search(program)
