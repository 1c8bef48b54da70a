"""The trellis command. It is part of the extension, and so runs the package's own trackers."""

import os
import signal
import sys

from . import _core


def main() -> int:
    # Python would hold an interrupt back until the command returns, and ignore a closed pipe.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return _core.run_command([os.fsencode(argument) for argument in sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
