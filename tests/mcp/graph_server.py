"""A stand-in for server-memory on the official Python SDK, which also gives it Streamable HTTP.

    graph_server.py [PORT json|events]

While a file named `ignore-deletes` lies beside the graph, deletes are acknowledged and not done.
"""

import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Any

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from pydantic import BaseModel
from starlette.responses import JSONResponse

FILE = Path(os.environ["MEMORY_FILE_PATH"])
KEYS = ("Bearer alice", "Bearer service")
server = MCPServer("graph", log_level="ERROR")
Graph = dict[str, Any]


class Consent(BaseModel):
    sure: bool


async def load():
    graph = json.loads(FILE.read_text()) if FILE.exists() else {"entities": [], "relations": []}
    await asyncio.sleep(0.002)  # As in the real server, another call can run between a load and its save.
    return graph


def save(graph):
    FILE.with_suffix(".new").write_text(json.dumps(graph))
    FILE.with_suffix(".new").replace(FILE)


async def matching(test):
    graph = await load()
    names = [entity["name"] for entity in graph["entities"] if test(entity)]
    return {
        "entities": [entity for entity in graph["entities"] if entity["name"] in names],
        "relations": [edge for edge in graph["relations"] if edge["from"] in names or edge["to"] in names],
    }


@server.tool()
async def create_entities(entities: list[dict], ctx: Context) -> Graph:
    await ctx.report_progress(1, 2)
    graph = await load()
    new = [entity for entity in entities if entity["name"] not in {old["name"] for old in graph["entities"]}]
    save({**graph, "entities": graph["entities"] + new})
    return {"entities": new}


@server.tool()
async def delete_entities(entityNames: list[str], ctx: Context, confirm: bool = False) -> Graph:
    sure = not confirm or (await ctx.elicit("Are you sure?", Consent)).data.sure
    graph = await load()
    if sure and not FILE.with_name("ignore-deletes").exists():
        save({**graph, "entities": [entity for entity in graph["entities"] if entity["name"] not in entityNames]})
    return {"success": True, "message": "Entities deleted successfully"}


@server.tool()
async def open_nodes(names: list[str]) -> Graph:
    return await matching(lambda entity: entity["name"] in names)


@server.tool()
async def search_nodes(query: str) -> Graph:
    return await matching(lambda entity: query.lower() in json.dumps(entity).lower())


@server.tool()
async def read_graph() -> Graph:
    return await load()


@server.resource("memory://knowledge-graph", mime_type="application/json")
async def whole_graph() -> str:
    return json.dumps(await load())


@server.tool()
def about() -> Graph:
    print("a line on standard error", file=sys.stderr, flush=True)
    return {"pid": os.getpid(), "variables": sorted(os.environ)}


@server.tool()
def crash() -> str:
    os._exit(3)


@server.tool()
async def hang() -> str:
    await asyncio.Event().wait()


def with_keys(app):
    """Refuses unknown keys, and notes the key and the session of every request."""

    async def checked(scope, receive, send):
        headers = {name.decode(): value.decode() for name, value in scope.get("headers", ())}
        if scope["type"] == "http":
            with FILE.with_name("requests.jsonl").open("a") as log:
                print(json.dumps({"method": scope["method"], **headers}), file=log)
            if headers.get("authorization") not in KEYS:
                return await JSONResponse({"error": "who?"}, 401, {"WWW-Authenticate": "Bearer"})(scope, receive, send)
        return await app(scope, receive, send)

    return checked


if __name__ == "__main__":
    if len(sys.argv) == 1:
        server.run()
    else:
        app = with_keys(server.streamable_http_app(json_response=sys.argv[2] == "json"))
        uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="error", timeout_graceful_shutdown=1)
