"""The entry point: a receipt if one holds, else the full command line."""

import sys

from graft import receipt


def main() -> int:
    receipt.serve(sys.argv[1:])

    from graft.cli.main import run

    return run(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
