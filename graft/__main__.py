"""The entry point: replay a receipt if there is a valid one, else run the command line."""

import os
import sys

from graft import fastpath


def main() -> int:
    try:
        fastpath.replay(sys.argv[1:])
        if sys.getfilesystemencoding() == "ascii":
            # Names and commands in graft.yaml may be any text. UTF-8 mode can only be set at start.
            os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])

        from graft.cli.main import run

        return run(sys.argv[1:])
    except KeyboardInterrupt:  # before the command line has set up its own handling
        return 130


if __name__ == "__main__":
    sys.exit(main())
