"""Runs a command, with its output in a log, and prints its exit code, wall seconds and peak bytes.

This is a process of its own because a child's peak memory starts at its parent's: here, a bare interpreter's.
"""

import os
import sys
import time


def main(log: str, command: list[str]) -> None:
    file = os.open(log, os.O_WRONLY)
    redirects = [(os.POSIX_SPAWN_DUP2, file, stream) for stream in (1, 2)]
    environment = dict(os.environ)
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, environment, file_actions=redirects), 0)
    seconds = time.perf_counter() - start
    print(os.waitstatus_to_exitcode(status), seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
