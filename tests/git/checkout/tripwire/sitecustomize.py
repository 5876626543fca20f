"""With this directory on PYTHONPATH, graft dies by SIGKILL at its Nth change to the disk.

TRIPWIRE is a JSON pair: N, and the directories whose file names are watched.
"""

import json
import os
import signal
import sys


def arm(remaining, directories):
    pid, package = os.getpid(), f"{os.sep}graft{os.sep}"

    def look():
        """List the names, down to the top level of each temporary directory."""
        found = []
        for parent, folders, names in (each for top in directories for each in os.walk(top)):
            found.append((parent, sorted(folders + names)))
            if "graft-tmp-" in os.path.basename(parent):
                folders.clear()
        return sorted(found)

    seen = look()

    def after_call(frame, event, _):
        nonlocal remaining, seen
        caller = frame if event == "c_return" else frame.f_back if event == "return" else None
        if caller is None or package not in caller.f_code.co_filename or os.getpid() != pid:
            return
        if not caller.f_globals["__name__"].startswith("graft.") or (now := look()) == seen:
            return
        seen, remaining = now, remaining - 1
        if remaining == 0:
            os.kill(pid, signal.SIGKILL)

    sys.setprofile(after_call)


if "TRIPWIRE" in os.environ:
    arm(*json.loads(os.environ.pop("TRIPWIRE")))
