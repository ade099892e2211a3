"""When a virtual machine's host took a core away. A wall-time figure counts that as the program's own time."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_STEAL_COLUMN = 8


def _stolen_ticks(cores: set[int]) -> int:
    rows = {row[0]: row for row in map(str.split, Path("/proc/stat").read_text().splitlines())}
    return sum(int(rows[f"cpu{core}"][_STEAL_COLUMN]) for core in cores)


@contextmanager
def seconds_with_steal(pid: int) -> Iterator[set[int]]:
    """Collects the Unix seconds in which the kernel counted steal time on a core of that process."""
    cores, done = os.sched_getaffinity(pid), threading.Event()
    seconds: set[int] = set()

    def watch() -> None:
        ticks, since = _stolen_ticks(cores), time.time()
        while not done.wait(0.1):
            latest, now = _stolen_ticks(cores), time.time()
            if latest != ticks:
                seconds.update(range(int(since), int(now) + 1))
            ticks, since = latest, now

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield seconds
    finally:
        done.set()
        watcher.join()
