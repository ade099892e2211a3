"""Drives an official SDK that lives in another environment: `with connect(name, url) as sdk`."""

import contextlib
import json
import subprocess
import sys
import tempfile
from typing import NamedTuple

from tests.vendors.processes import GUESTS, bare_environment, installed
from tests.vendors.servers import KEY, SERVERS


class Sdk(NamedTuple):
    environment: str
    module: str
    client: str


LANGGRAPH = Sdk("langgraph", "langgraph_sdk", "langgraph_sdk.get_sync_client(url=url, api_key=key)")
SDKS = {
    "langgraph": LANGGRAPH,
    "langgraph-postgres": LANGGRAPH,
}


class SdkError(Exception):
    """An exception raised inside the SDK: its class name, its text and, if it carries one, the HTTP status."""

    def __init__(self, kind, text, status):
        super().__init__(f"{kind}: {text}")
        self.kind, self.text, self.status = kind, text, status


@contextlib.contextmanager
def connect(name, url):
    """Yields `sdk(expression, **names)`, which evaluates next to `client` and returns the result as JSON data.

    A server that has no SDK gets an `httpx.Client` with its credential.
    """
    if name in SDKS:
        environment, module, client = SDKS[name]
        python = installed(f"{environment}/bin/python")
    else:
        python, module, client = sys.executable, "httpx", "httpx.Client(base_url=url, headers=headers, timeout=30)"
    with _driver(python, module) as sdk:
        sdk(f"bool(client := {client})", url=url, key=KEY, headers=SERVERS[name][2])
        yield sdk


@contextlib.contextmanager
def _driver(python, module):
    def evaluate(expression, /, **names):
        print(json.dumps({"expression": expression, "names": names}), file=process.stdin, flush=True)
        if not (line := process.stdout.readline()):
            raise RuntimeError(f"the driver of {module} exited; see its standard error")
        answer = json.loads(line)
        if "error" in answer:
            raise SdkError(**answer["error"])
        return answer["result"]

    command = [python, GUESTS / "driver.py", module]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        tempfile.TemporaryDirectory() as home,
        subprocess.Popen(command, cwd=home, env=bare_environment(home), **pipes) as process,
    ):
        try:
            yield evaluate
        finally:
            process.kill()
