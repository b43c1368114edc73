"""The real command, unable to write beyond `ROOM` bytes of any file."""

import os
import resource
import sys

if __name__ == "__main__":
    from tests.support.launch import main, open_simulated_web

    # Python would leave a module's cache cut short, for the next process to trip over.
    sys.dont_write_bytecode = True
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(os.environ["ROOM"]),) * 2)
    sys.exit(main(network=open_simulated_web))
