"""A search in a process of its own, for a gateway or an application that goes on working meanwhile.

There it cannot drop this process's locks on a SQLite file, or keep its event loop waiting.
"""

import asyncio
import os
import pickle
import subprocess
import sys
from collections.abc import Sequence

from gateway.vendors.storage.scan.needles import Needle
from gateway.vendors.storage.scan.results import Scan
from gateway.vendors.storage.scan.search import search
from gateway.vendors.storage.scan.targets import new_scan


async def search_in_subprocess(target: str, needles: Sequence[Needle], *, keys: int = 0) -> Scan:
    """As `search`. A process that fails leaves the whole target unsearched, and cancelling the call ends it."""
    scan = new_scan(target)
    try:
        # The request goes through a pipe, since anyone can read a command line. A traceback could quote a row.
        # uvloop would take over the application's SIGCHLD, and fails if two loops start a process at once.
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
    except OSError as error:
        scan.skip(scan.target, "", f"the scan's process could not be started: {error.strerror}")
        return scan
    try:
        reply, _ = await asyncio.to_thread(child.communicate, pickle.dumps((target, list(needles), keys)))
    finally:
        if child.returncode is None:
            child.kill()
            child.wait()
    if child.returncode != 0:
        scan.skip(scan.target, "", f"the scan's process ended with status {child.returncode}")
        return scan
    result: Scan = pickle.loads(reply)
    return result


def _answer() -> None:
    target, needles, keys = pickle.load(sys.stdin.buffer)
    pickle.dump(search(target, needles, keys=keys), sys.stdout.buffer)


if __name__ == "__main__":
    _answer()
