"""The `layerpipe` command, which hands this process over to the program in the package."""

import os
import signal
import sys

from ._library import PROGRAM


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that
    os.execv(PROGRAM, ["layerpipe", *sys.argv[1:]])


if __name__ == "__main__":
    main()
