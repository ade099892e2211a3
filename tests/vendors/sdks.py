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
    client: str  # Builds the client from `url` and `key`.
    sources: str  # Patterns for the files that name routes, separated by spaces.
    prefix: str = ""  # The part of the path that belongs to the SDK's base URL.


LANGGRAPH = Sdk(
    "langgraph",
    "langgraph_sdk",
    "langgraph_sdk.get_sync_client(url=url, api_key=key)",
    "_*sync/[!h]*.py stream/transport/*.py",
)
SDKS = {
    "langgraph": LANGGRAPH,
    "langgraph-auth": LANGGRAPH,
    "langgraph-postgres": LANGGRAPH,
    "chroma": Sdk("chroma", "chromadb", "chromadb.HttpClient(host=url, headers=headers)", "api/fastapi.py"),
    "hindsight": Sdk("hindsight", "hindsight_client", "hindsight_client.Hindsight(base_url=url, api_key=key)", ""),
    "mem0": Sdk("mem0", "mem0", "mem0.MemoryClient(host=url, api_key=key)", "client/*.py"),
    "zep": Sdk("zep", "zep_cloud", "zep_cloud.Zep(base_url=url, api_key=key)", "**/raw_client.py", "/api/v4"),
    "supermemory": Sdk(
        "supermemory", "supermemory", "supermemory.Supermemory(base_url=url, api_key=key)", "**/raw_client.py"
    ),
    "redis-agent-memory": Sdk(
        "redis-agent-memory",
        "agent_memory_client",
        "agent_memory_client.MemoryAPIClient(agent_memory_client.MemoryClientConfig(base_url=url))",
        "client.py",
    ),
    "redis-agent-memory-cloud": Sdk(
        "redis-agent-memory-cloud",
        "redis_agent_memory",
        "redis_agent_memory.AgentMemory(url, api_key=key, store_id='store')",
        "sdk.py",
    ),
}
SDKS |= {
    "mem0-0": SDKS["mem0"]._replace(environment="mem0-0"),
    "mem0-1": SDKS["mem0"]._replace(environment="mem0-1"),
    "zep-2": Sdk(
        "zep-2", "zep_cloud.client", "zep_cloud.client.Zep(base_url=url, api_key=key)", "**/client.py", "/api/v2"
    ),
    "zep-3": SDKS["zep"]._replace(environment="zep-3", prefix="/api/v2"),
    "supermemory-3": SDKS["supermemory"]._replace(environment="supermemory-3", sources="_client.py resources/*.py"),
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
    if name == "mem0-npm":
        command = ["node", GUESTS / "driver.js", installed("mem0-npm/node_modules/mem0ai")]
        opening = "(client = new sdk.MemoryClient({host: url, apiKey: key})).ping()"
    elif name in SDKS:
        environment, module, client, _, prefix = SDKS[name]
        command = [installed(f"{environment}/bin/python"), GUESTS / "driver.py", module]
        opening, url = f"bool(client := {client})", url + prefix
    else:
        command = [sys.executable, GUESTS / "driver.py", "httpx"]
        opening = "bool(client := httpx.Client(base_url=url, headers=headers, timeout=30))"
    with _driver(command) as sdk:
        sdk(opening, url=url, key=KEY, headers=SERVERS[name].headers if name in SERVERS else {})
        yield sdk


@contextlib.contextmanager
def _driver(command):
    def evaluate(expression, /, **names):
        print(json.dumps({"expression": expression, "names": names}), file=process.stdin, flush=True)
        if not (line := process.stdout.readline()):
            raise RuntimeError(f"the driver of {command[-1]} exited; see its standard error")
        answer = json.loads(line)
        if "error" in answer:
            raise SdkError(**answer["error"])
        return answer["result"]

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        tempfile.TemporaryDirectory() as home,
        subprocess.Popen(command, cwd=home, env=bare_environment(home), **pipes) as process,
    ):
        try:
            yield evaluate
        finally:
            process.kill()
