"""The real MCP server-memory, with the official client. The other client is a second server on the same file."""

import contextlib
import json
import tempfile
from pathlib import Path

from hypothesis import strategies as st
from mcp import Client, StdioServerParameters

from tests.mcp.support import connect, lines_of, server_memory, text_of
from tests.twins.guards import proxies
from tests.twins.stores.base import Copy, Record, Reply, Row, arguments, some, texts, ttls

name = st.sampled_from(["Ann", "Bob", "ann"])
names = some(name, 2, unique=True)
observations = st.lists(texts, max_size=2, unique=True)
_RELATION = arguments(names=names, to=name, relation=st.sampled_from(["knows", "derived_from"]))


class ToolError(Exception):
    pass


def _quiet_server():
    return ["sh", "-c", 'exec "$@" 2>/dev/null', "sh", *server_memory()]


def _graph(graph):
    entities = [Row((each["name"],), each) for each in graph["entities"]]
    return Reply(rows=entities + [Row((each["from"], each["to"]), each) for each in graph["relations"]])


def _relations(names, to, relation):
    return {"relations": [{"from": name, "to": to, "relationType": relation} for name in names]}


class ServerMemory(Copy):
    CALLS = {
        "create_entities": arguments(
            names=names, type=st.sampled_from(["person", "note"]), observations=observations, ttl=ttls
        ),
        "delete_entities": arguments(names=names),
        "add_observations": arguments(names=names, observations=observations),
        "delete_observations": arguments(names=names, observations=observations),
        "create_relations": _RELATION,
        "delete_relations": _RELATION,
        "open_nodes": arguments(names=names),
        "search_nodes": arguments(query=st.sampled_from(["ann", "tea", "person", ""])),
        "read_graph": arguments(),
    }
    WRITES = ["create_entities"]
    DELETE = "delete_entities"
    READ_ALL = [("read_graph", {})]

    @classmethod
    @contextlib.contextmanager
    def servers(cls):
        """The direct servers keep nothing in memory, so they serve every program."""
        program, *words = _quiet_server()
        with tempfile.TemporaryDirectory() as home, proxies() as gateways, contextlib.ExitStack() as exits:
            direct = {}
            for side in ("bare", "guarded"):
                file = Path(home, f"{side}.jsonl")
                client = Client(StdioServerParameters(command=program, args=words, env={"MEMORY_FILE_PATH": str(file)}))
                direct[side] = file, exits.enter_context(gateways.portal.wrap_async_context_manager(client))
            yield direct, gateways

    def __init__(self, servers, home, exits):
        (direct, self._gateways), self._home = servers, home
        self._file, self.direct = direct[home.name]
        self._file.write_text("")

    def guard(self):
        upstream = {"command": _quiet_server(), "env": {"MEMORY_FILE_PATH": str(self._file)}}
        return self._gateways.serving(
            self._home,
            lambda url: self._gateways.portal.wrap_async_context_manager(connect(url)),
            profile="mcp-server-memory",
            policy={"upstream": upstream},
        )

    def _call(self, client, tool, arguments, ttl=None):
        meta = {"memwarden/ttl": f"{ttl}m"} if ttl else None
        result = self._gateways.portal.call(lambda: client.call_tool(tool, arguments, meta=meta))
        if result.is_error:
            raise ToolError(text_of(result))
        return result.structured_content

    def create_entities(self, client, names, type, observations, ttl=None):
        entities = [{"name": name, "entityType": type, "observations": observations} for name in names]
        return Reply(self._call(client, "create_entities", {"entities": entities}, ttl))

    def delete_entities(self, client, names):
        return Reply(self._call(client, "delete_entities", {"entityNames": names}))

    def add_observations(self, client, names, observations):
        added = [{"entityName": name, "contents": observations} for name in names]
        return Reply(self._call(client, "add_observations", {"observations": added}))

    def delete_observations(self, client, names, observations):
        deletions = [{"entityName": name, "observations": observations} for name in names]
        return Reply(self._call(client, "delete_observations", {"deletions": deletions}))

    def create_relations(self, client, **relation):
        return Reply(self._call(client, "create_relations", _relations(**relation)))

    def delete_relations(self, client, **relation):
        return Reply(self._call(client, "delete_relations", _relations(**relation)))

    def open_nodes(self, client, names):
        return _graph(self._call(client, "open_nodes", {"names": names}))

    def search_nodes(self, client, query):
        return _graph(self._call(client, "search_nodes", {"query": query}))

    def read_graph(self, client):
        return _graph(self._call(client, "read_graph", {}))

    def records(self):
        return {line["name"]: Record(line, line, line) for line in lines_of(self._file) if line["type"] == "entity"}

    def other_rows(self):
        return [Row((), line) for line in lines_of(self._file) if line["type"] == "relation"]

    def put_back(self, id, backup):
        others = [line for line in lines_of(self._file) if line.get("name") != id]
        self._file.write_text("\n".join(map(json.dumps, [*others, backup])))

    def remove(self, id):
        self.delete_entities(self.direct, [id])

    def repeats(self, name, arguments):
        if name != "create_entities":
            return []
        stated = {"entityType": arguments["type"], "observations": arguments["observations"]}
        equal = (id for id, record in self.records().items() if stated.items() <= record.body.items())
        return [{id} for id in equal if id in arguments["names"]]

    def names_to_delete(self, name, arguments):
        return set(arguments["names"]) if name == "delete_entities" else set()

    def builds_on(self, name, arguments):
        edits = ("create_entities", "add_observations", "delete_observations", "create_relations")
        return self.records().keys() & arguments["names"] if name in edits else set()
