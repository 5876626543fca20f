"""Take apart the version of a file that `each` measures. `versions.py` spells it."""

from typing import NamedTuple

from graft.git.checkout.conversion import Attributes

LINK, PROGRAM = "120000", "100755"


class Version(NamedTuple):
    blob: str
    mode: str
    needs: str  # a digest
    conversions: str

    @classmethod
    def parse(cls, version: str) -> "Version":
        return cls._make(version.split(" ", 3))

    def __str__(self) -> str:
        return " ".join(self)

    @property
    def attributes(self) -> Attributes:
        words = (word.partition("=") for word in self.conversions.split(" ") if word)
        return {
            name.removeprefix("-"): value if equals else not name.startswith("-")
            for name, equals, value in words
        }
