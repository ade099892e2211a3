import asyncio
import contextlib
import json
import socket
import subprocess
import sys
from pathlib import Path

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.vendors.processes import installed

STAND_IN = [sys.executable, str(Path(__file__).with_name("graph_server.py"))]
MEMWARDEN = [sys.executable, "-m", "gateway"]
GENERATIONS = {"legacy": "2025-11-25", "auto": "2026-07-28"}
"""The official client's modes, and the version that each agrees on with a server that has both."""


def server_memory():
    return ["node", str(installed("server-memory/node_modules/@modelcontextprotocol/server-memory/dist/index.js"))]


@contextlib.asynccontextmanager
async def connect(url, mode="auto", key=None, **options):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode, **options) as client,
    ):
        yield client


def entity(name, *observations):
    return {"name": name, "entityType": "note", "observations": list(observations or [f"about {name}"])}


def create(client, *names, **options):
    entities = [entity(name) if isinstance(name, str) else name for name in names]
    return client.call_tool("create_entities", {"entities": entities}, **options)


def delete(client, *names, **options):
    return client.call_tool("delete_entities", {"entityNames": list(names)}, **options)


async def names_in(client):
    return [each["name"] for each in (await client.call_tool("read_graph", {})).structured_content["entities"]]


def ruling(result):
    meta = result.meta or {}
    return meta.get("memwarden/verdict"), meta.get("memwarden/reason")


def text_of(result):
    return "\n".join(block.text for block in result.content)


def call(name, arguments, **more):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments, **more}}


async def race(deleter, creator, rounds):
    """In how many rounds a delete was undone by an unrelated create, and in how many that create was lost."""
    undone = lost = 0
    for number in range(rounds):
        await create(deleter, f"x{number}")
        results = await asyncio.gather(delete(deleter, f"x{number}"), create(creator, f"y{number}"))
        assert not any(result.is_error for result in results)
        names = await names_in(deleter)
        undone, lost = undone + (f"x{number}" in names), lost + (f"y{number}" not in names)
    return undone, lost


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def lines_of(file):
    return [json.loads(line) for line in file.read_text().splitlines() if line.startswith("{")]
