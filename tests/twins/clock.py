"""One time of day for the guard, Redis and the store, which a program can move on. So no default need be shortened."""

import contextlib
import mmap
import os
import subprocess
import tempfile
import time
from pathlib import Path

_DAY = 86400


@contextlib.contextmanager
def new_clock():
    """Gives the environment that puts a process, and its children, on a clock of their own."""
    # Postgres may run as another user, who cannot enter this one's TMPDIR.
    with tempfile.TemporaryDirectory(prefix="clock-", dir="/tmp") as name:
        offset, library = Path(name, "offset"), Path(name, "clock.so")
        offset.write_bytes(bytes(8))
        source = Path(__file__).with_suffix(".c")
        subprocess.run(["cc", "-shared", "-fPIC", f'-DOFFSET="{offset}"', "-o", library, source], check=True)
        for path in (name, offset, library):
            os.chmod(path, 0o755)
        yield {"LD_PRELOAD": str(library)}


class Clock:
    """A program's time, in minutes. It starts at a midnight, so that dates fall alike in every replay."""

    def __init__(self):
        self.minute = 0
        self._start = (time.time() // _DAY + 1) * _DAY
        skip(self._start - time.time() + 1)

    def wait(self, minutes):
        """The seconds that the steps really took are not added up, so they never reach a deadline."""
        self.minute += minutes
        skip(self._start + self.minute * 60 - time.time() + 1)


def skip(seconds):
    file = Path(os.environ["LD_PRELOAD"]).with_name("offset")
    with file.open("r+b") as opened, mmap.mmap(opened.fileno(), 8) as shared, memoryview(shared).cast("q") as offset:
        offset[0] += max(int(seconds), 0)
