"""The entry point: a receipt if one holds, else the full command line."""

import sys

from graft import fastpath


def main() -> int:
    try:
        fastpath.serve(sys.argv[1:])

        from graft.cli.main import run

        return run(sys.argv[1:])
    except KeyboardInterrupt:  # before the command line has set up its own handling
        return 130


if __name__ == "__main__":
    sys.exit(main())
