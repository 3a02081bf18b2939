"""The `brickyard` command."""

import os
import signal
import sys

from . import _native
from ._machine import quiet_drivers
from ._viewer import BUNDLE, BUNDLE_VARIABLE


def main() -> int:
    # Python's own handler would wait until the command is over.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    quiet_drivers()
    if BUNDLE.is_dir():
        os.environ.setdefault(BUNDLE_VARIABLE, str(BUNDLE))
    return _native.command(["brickyard", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
