"""The entry point: replay a receipt if there is a valid one, else run the command line."""

import sys

from graft import fastpath


def main() -> int:
    try:
        fastpath.replay(sys.argv[1:])

        from graft.cli.main import run

        return run(sys.argv[1:])
    except KeyboardInterrupt:  # before the command line has set up its own handling
        return 130


if __name__ == "__main__":
    sys.exit(main())
