"""Find the man pages and completion scripts that came with this copy of graft.

The wheel has them inside the package too, since no installer says where it put share/.
"""

import os

import graft


def path(folder: str, name: str) -> str:
    package = graft.__path__[0]
    if os.path.isdir(f"{package}/{folder}"):
        return f"{package}/{folder}/{name}"
    return f"{os.path.dirname(package)}/{folder}/{name}"  # an editable install
