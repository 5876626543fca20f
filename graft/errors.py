"""What can go wrong. Each error names its cause and, where there is one, the remedy."""

from collections.abc import Iterable


class GraftError(Exception):
    """`details` is other people's text that helps to debug, such as a command's stderr."""

    def __init__(self, cause: str, remedy: str = "", details: str = "") -> None:
        super().__init__(cause, remedy, details)
        self.cause = cause
        self.remedy = remedy
        self.details = details

    @property
    def summary(self) -> str:
        """One line: the cause, and the most telling thing that a failed command said."""
        said = [line.strip() for line in self.details.splitlines()][::-1]
        errors = (line for line in said if "error" in line[:40].lower() or line.startswith("fatal"))
        last = next(errors, said[0] if said else "")[:300]
        return f"{self.cause}: {last}" if last else self.cause

    def __str__(self) -> str:
        return "\n".join(part for part in (self.cause, self.details, self.remedy) if part)


class ConfigError(GraftError):
    """A definition file is missing or wrong."""


class RepositoryError(GraftError):
    """The repository, or a revision in it, cannot be read."""


class QueryFailed(GraftError):
    """A query gave no usable result for one commit or tree."""


class AnswerIsNo(GraftError):
    """Nothing is broken, but what was asked for is not there."""


class NotCached(AnswerIsNo):
    """Only the cache was to be asked, and it holds no valid result."""


class Interrupted(BaseException):
    """A signal asked graft to stop. Like KeyboardInterrupt, it passes `except Exception`."""

    def __init__(self, signal: int) -> None:
        super().__init__(signal)
        self.signal = signal


def nearest(name: str, known: Iterable[str], count: int = 1) -> list[str]:
    import difflib

    return difflib.get_close_matches(name, list(known), count, cutoff=0.5)


def suggest(name: str, known: Iterable[str], plural: str) -> str:
    """A remedy for an unknown name: the nearest known one, then all of them."""
    names = list(known)
    guess = "".join(f"Did you mean '{match}'? " for match in nearest(name, names))
    return f"{guess}Available {plural}: {', '.join(names) or 'none'}"
