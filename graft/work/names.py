"""Check the names and values that users give: file names, unknown ids and credentials."""

import re
from collections.abc import Collection, Iterable

from graft.errors import GraftError, nearest

# Token prefixes that their issuers publish, and the heading of a private key.
_CREDENTIAL = (
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"  # at a word's start, or after a spelled-out line break
    r"(?:gh[pousr]_[A-Za-z0-9]{16,}|github_pat_\w{16,}|glpat-[\w-]{16,}"
    r"|sk-(?:ant|proj)-[\w-]{16,}|sk-[A-Za-z0-9]{20,}|[sr]k_live_\w{16,}|xox[abeprs]-[\w-]{10,}"
    r"|A[KS]IA[0-9A-Z]{16}|AIza[\w-]{30,}|npm_[A-Za-z0-9]{30,}|pypi-Ag[\w-]{30,}"
    r"|hf_[A-Za-z0-9]{30,})|-----BEGIN [A-Z ]*PRIVATE KEY"
)


def refuse_credentials(values: Iterable[str]) -> None:
    if any(len(value) >= 15 and re.search(_CREDENTIAL, value) for value in values):
        remedy = "Work state is plain text. Name the variable or file that holds it instead."
        raise GraftError("that looks like a credential, so nothing was stored", remedy)


def mask_credentials(text: str) -> str:
    return re.sub(_CREDENTIAL, "[credential]", text)


def check_file_name(name: str, what: str, reserved: Collection[str] = ()) -> str:
    """Return the name if it is safe as part of a file's name."""
    if name.lower() in reserved:
        raise GraftError(f"'{name}' is reserved, and cannot name a {what}", "Choose another name.")
    plain = name.isprintable() and name.strip() and not set(name) & set("/\\")
    if not plain or name.startswith((".", "-")) or len(name.encode()) > 200:
        remedy = "Use at most 200 bytes, with no slash and no leading dot or dash."
        raise GraftError(f"'{name}' cannot name a {what}", remedy)
    return name


def unknown_error(what: str, name: str, known: Collection[str]) -> GraftError:
    near = [each for each in known if each.endswith(f"/{name}")][:5]
    near = near or nearest(name, known, 5) or list(known)[:5]
    remedy = f"Nearest: {', '.join(near)}" if near else "There are none yet."
    return GraftError(f"unknown {what} '{name}'", remedy)
