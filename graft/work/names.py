"""Check the names and values that users give: file names, unknown ids and credentials."""

import re
from collections.abc import Collection, Iterable

from graft.errors import GraftError, nearest

# Token prefixes that their issuers publish. Each starts with a plain letter, which `re` finds fast.
_TOKEN = (
    r"gh[pousr]_[A-Za-z0-9]{16,}|github_pat_\w{16,}|glpat-[\w-]{16,}"
    r"|sk-(?:ant|proj)-[\w-]{16,}|sk-[A-Za-z0-9]{20,}|sk_live_\w{16,}|rk_live_\w{16,}"
    r"|xox[abeprs]-[\w-]{10,}|A[KS]IA[0-9A-Z]{16}|AIza[\w-]{30,}|npm_[A-Za-z0-9]{30,}"
    r"|pypi-Ag[\w-]{30,}|hf_[A-Za-z0-9]{30,}"
)
_PRIVATE_KEY = r"-----BEGIN [A-Z ]*PRIVATE KEY"
# A token counts at a word's start, or after a spelled-out line break.
_CREDENTIAL = rf"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))(?:{_TOKEN})|{_PRIVATE_KEY}"


def refuse_credentials(values: Iterable[str]) -> None:
    if any(len(value) >= 15 and mask_credentials(value) != value for value in values):
        remedy = "Work state is plain text. Name the variable or file that holds it instead."
        raise GraftError("that looks like a credential, so nothing was stored", remedy)


def mask_credentials(text: str) -> str:
    if not re.search(f"{_TOKEN}|{_PRIVATE_KEY}", text):
        return text  # every tasks.md passes here, and the test for a word's start is slow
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
