"""Give libgit2 the CA certificates when a transfer needs them, not when pygit2 is imported.

pygit2 loads them on import, which takes time and raises on a machine that has none. This is the one
workaround outside workarounds.py, since it must run first; tests/git/test_workarounds.py guards it.
"""

import contextlib
import os
import ssl
import sys

from graft.errors import GraftError
from graft.system import files

# A directory with no certificate. It must exist for mbedTLS, which Debian's libgit2 uses.
PLACEHOLDER = os.path.dirname(__file__)


def import_pygit2() -> None:
    """Import pygit2, hiding the machine's certificates from it. No variable is changed."""
    find = ssl.get_default_verify_paths
    nowhere = find()._replace(cafile=None, capath=PLACEHOLDER)  # type: ignore[arg-type]
    ssl.get_default_verify_paths = lambda: nowhere
    try:
        import pygit2  # noqa: F401
    finally:
        ssl.get_default_verify_paths = find
    vars(sys.modules["pygit2.settings"])["get_default_verify_paths"] = find
    if "graft.cli.main" not in sys.modules:  # the program around graft may use pygit2 too
        _load()


def load_for(url: str) -> None:
    """Load the certificates before a transfer. Without them libgit2 trusts no HTTPS server."""
    if not url.startswith("/") and not _load() and url.lower().startswith("https:"):
        raise GraftError(
            "this machine has no CA certificates to verify the server with",
            "Install the package ca-certificates, or name a file of them in SSL_CERT_FILE.",
        )


def _load() -> bool:
    """Load the certificates, and return whether there are any."""
    import pygit2

    if pygit2.settings.ssl_cert_dir != PLACEHOLDER:
        return True  # they are loaded already, or kept by the system as on macOS
    paths = ssl.get_default_verify_paths()
    for file in (paths.cafile, None):  # a file with no certificate in it is an error
        if file or (paths.capath and files.names_in(paths.capath)):
            with contextlib.suppress(pygit2.GitError):
                pygit2.settings.set_ssl_cert_locations(file, paths.capath)
                return True
    return False
