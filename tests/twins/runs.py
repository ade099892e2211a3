"""Starts the search for one store, with the interpreter that has its libraries, on a clock of its own."""

import argparse
import os
import subprocess
import sys
import tempfile
from typing import NamedTuple

from tests.twins.clock import new_clock
from tests.vendors.processes import ROOT, bare_environment, installed


class Store(NamedTuple):
    copy: str
    is_library: bool


STORES = {
    "langgraph-memory": Store("langgraph:InMemory", is_library=True),
    "langgraph-sqlite": Store("langgraph:Sqlite", is_library=True),
    "langgraph-postgres": Store("langgraph:Postgres", is_library=True),
    "mem0": Store("mem0:Mem0", is_library=True),
    "chroma": Store("chroma:Chroma", is_library=False),
    "hindsight": Store("hindsight:Hindsight", is_library=False),
    "server-memory": Store("server_memory:ServerMemory", is_library=False),
}


def parser():
    options = argparse.ArgumentParser("python -m tests.twins", description="Compares guarded stores with bare ones.")
    options.add_argument("--store", action="append", choices=STORES, help="may be repeated; default: all")
    options.add_argument("--minutes", type=float, default=0, help="shared among the stores; default: one seed each")
    options.add_argument("--seed", type=int, help="the first seed; default: a fresh one")
    options.add_argument("--programs", type=int, default=8, help="how many each seed gives; default: 8")
    options.add_argument("--shrinks", type=int, default=1, help="how many findings of each kind to cut down")
    options.add_argument("--replay", nargs="+", type=os.path.abspath, help="files of steps, as a finding prints them")
    options.add_argument("--log", action="store_true", help="print each step of a replay, and what the guard logs")
    return options


def run(store, *options):
    """Gives its exit status."""
    python = installed("in-process/bin/python") if STORES[store].is_library else sys.executable
    with new_clock() as clock, tempfile.TemporaryDirectory(prefix="twins-") as home:
        # An earlier entry of PYTHONPATH may hold another version of the gateway.
        paths = [os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
        environment = {"PYTHONPATH": os.pathsep.join([*paths, str(ROOT)]), "PYTHONHASHSEED": "0"}
        command = [python, "-m", "tests.twins.search", "--store", store, *map(str, options)]
        search = subprocess.Popen(command, cwd=home, env=bare_environment(home) | clock | environment)
        try:
            return search.wait()
        finally:
            # Not killed, so that it stops its servers.
            search.terminate()
            search.wait()
