"""Convert a blob to the bytes that git's checkout writes, given the file's attributes."""

import codecs
import contextlib
import re
from collections.abc import Mapping

from graft.errors import RepositoryError
from graft.git import settings
from graft.git.repository import Repository

Attributes = Mapping[str, str | bool]  # those that are specified

LINE_ENDINGS = ("crlf", "eol", "text")
ATTRIBUTES = (*LINE_ENDINGS, "filter", "ident", "working-tree-encoding")  # all that convert a file

_CONTROLS = bytes({*range(32), 127} - set(b"\b\t\n\f\r\x1b"))
# Git has two implementations of `ident`. Both expand the first form, and leave the second, which
# is that of CVS and Subversion. They may disagree on any other, or where two run together.
_OWN_IDENT = re.compile(rb"\$Id(?:: [^\s$]+ )?\$")
_FOREIGN_IDENT = rb"\$Id: [^\s$]+(?: [^\s$]+)+ \$"
_NO_PART_BEFORE = rb"(?<!\$)(?<!\$I)(?<!\$Id)(?<!\$Id[^$])"
_CLEAR_IDENT = re.compile(
    rb"%b(?:%b|%b)(?!Id)" % (_NO_PART_BEFORE, _OWN_IDENT.pattern, _FOREIGN_IDENT)
)


class Converter:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._autocrlf = repository.enabled("core.autocrlf", False)
        self._text_has_crlf = settings.crlf_setting(repository) in ("core.autocrlf", "core.eol")

    def convert(self, content: bytes, blob: str, attributes: Attributes) -> bytes:
        """Apply all but LFS. Raises RepositoryError if only git could."""
        driver, encoding = attributes.get("filter"), attributes.get("working-tree-encoding")
        if isinstance(driver, str) and driver != "lfs" and self._smudges(driver):
            raise RepositoryError(f"graft cannot apply the filter '{driver}'")
        if attributes.get("ident") is True:
            if len(_CLEAR_IDENT.findall(content)) != len(re.findall(rb"\$Id[:$]", content)):
                raise RepositoryError("graft cannot apply ident to a malformed $Id$")
            content = _OWN_IDENT.sub(b"$Id: %b $" % blob.encode(), content)
        if self._gets_crlf(content, attributes):
            content = content.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
        if not (encoding and isinstance(encoding, str) and is_recoded(content, encoding)):
            return content
        if (encoded := encode_as(content, encoding)) is None:
            raise RepositoryError(f"graft cannot apply working-tree-encoding={encoding}")
        return encoded

    def _smudges(self, driver: str) -> bool:
        setting = self._repository.setting
        return any(setting(f"filter.{driver}.{step}") for step in ("smudge", "process"))

    def _gets_crlf(self, content: bytes, attributes: Attributes) -> bool:
        stated = map(attributes.get, ("text", "crlf"))
        text = next((each for each in stated if each in (True, False, "auto", "input")), None)
        if text is False:
            return False
        if (eol := attributes.get("eol")) in ("lf", "crlf"):
            return eol == "crlf" and (text != "auto" or _is_lf_text(content))
        if text is None:
            return self._autocrlf and _is_lf_text(content)
        return self._text_has_crlf and (text is True or (text == "auto" and _is_lf_text(content)))


def _is_lf_text(content: bytes) -> bool:
    """Return whether `text=auto` takes content for text, and finds no CR in it."""
    if b"\r" in content or b"\0" in content:
        return False
    controls = len(content) - len(content.translate(None, _CONTROLS))
    printable = len(content) - controls - content.count(b"\n")
    return printable >> 7 >= controls - content.endswith(b"\x1a")


def is_recoded(content: bytes, encoding: str) -> bool:
    """Return whether the encoding changes any byte. Git leaves content that is not UTF-8 alone."""
    try:
        return bool(content) and content.decode().encode(encoding) != content
    except UnicodeDecodeError:
        return False
    except (LookupError, UnicodeError):
        return True


def encode_as(content: bytes, encoding: str) -> bytes | None:
    """Apply a single-byte working-tree-encoding. For others iconv and Python differ: give None."""
    with contextlib.suppress(LookupError, UnicodeError):
        codec = codecs.lookup(encoding).name
        if re.fullmatch(r"iso8859-\d+|cp125[0-47]|koi8-[ru]", codec):
            return content.decode().encode(codec)
    return None
