"""One contender in a process of its own, which may be a peer's Python. `race.py` is the other end.

A contender is a function that prepares its work and returns it. The work may return the seconds that count as a float;
anything else that it returns is sent back once, so that both sides can be seen to have done the same.
"""

import os
import pickle
import resource
import sys
from importlib import import_module
from pathlib import Path
from statistics import median
from time import perf_counter

ROUND_SECONDS = 0.4


def peak_megabytes() -> float:
    """Of this process or of a command that it ran. Its own `ru_maxrss` would start at its parent's."""
    own = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return max(int(own.split()[1]), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) / 1024


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # some peers print as they work
    module, name, arguments = pickle.load(sys.stdin.buffer)
    work = getattr(import_module(module), name)(*arguments)
    pickle.dump(None, replies)
    while sys.stdin.buffer.read(1):
        times, outcome, end = [], None, perf_counter() + ROUND_SECONDS
        while (started := perf_counter()) < end:
            outcome = work()
            times.append(outcome if type(outcome) is float else perf_counter() - started)
        pickle.dump((median(times), peak_megabytes(), outcome), replies)


if __name__ == "__main__":
    main()
