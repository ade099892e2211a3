"""Stand-ins for Mem0 and LangGraph that run on the virtual clock. tests/vendors has the real servers."""

import sqlite3
import time
import uuid
from datetime import UTC, datetime

from aiohttp import web

DIMENSIONS = ("user_id", "agent_id", "run_id")


def now():
    return datetime.fromtimestamp(time.time(), UTC).isoformat()


def within(memories, scope):
    asked = {name: scope[name] for name in DIMENSIONS if scope.get(name)}
    return [each for each in memories.values() if asked.items() <= each.items()]


class Mem0:
    def __init__(self, path):
        self.path, self.memories, self.database = path, {}, sqlite3.connect(path, isolation_level=None)
        self.only_in_search, self.denied_dimension, self.history_outages = {}, None, 0
        self.database.executescript(
            "PRAGMA synchronous = OFF;"
            "CREATE TABLE history (memory_id, old_memory, new_memory, event, created_at, updated_at);"
            "CREATE TABLE messages (id, session_scope, role, content, created_at)"
        )

    def say(self, text, **scope):
        session = "&".join(f"{name}={value}" for name, value in sorted(scope.items()))
        self.database.execute(
            "INSERT INTO messages VALUES (?, ?, 'user', ?, ?)", (uuid.uuid4().hex, session, text, now())
        )

    def add(self, text, **scope):
        name = str(uuid.uuid4())
        self.memories[name] = {"id": name, "memory": text, "created_at": now(), "updated_at": now(), **scope}
        self.database.execute("INSERT INTO history VALUES (?, NULL, ?, 'ADD', ?, NULL)", (name, text, now()))
        return name

    def messages(self):
        return [text for (text,) in self.database.execute("SELECT content FROM messages")]

    def history(self):
        rows = self.database.execute("SELECT memory_id, new_memory FROM history")
        return [{"memory_id": name, "new_memory": text} for name, text in rows]

    async def handle(self, request):
        match request.method, request.path.split("/")[1:]:
            case _, ["search"]:
                body = await request.json()
                hits = within(self.memories | self.only_in_search, body["filters"])
                return web.json_response({"results": [each for each in hits if each["memory"] == body["query"]]})
            case _, ["memories"] if self.denied_dimension in list(request.query):
                return web.json_response({"detail": "forbidden"}, status=403)
            case "GET", ["memories"]:
                return web.json_response({"results": within(self.memories, request.query)})
            case "DELETE", ["memories"]:
                for each in within(self.memories, request.query):
                    del self.memories[each["id"]]
                return web.json_response({"message": "All relevant memories deleted"})
            case _, [_, _, "history"] if self.history_outages:
                self.history_outages -= 1
                return web.Response(status=503)
            case _, [_, name, "history"]:
                return web.json_response([row for row in self.history() if row["memory_id"] == name])
            case "GET", [_, name]:
                return web.json_response(self.memories.get(name))
            case "DELETE", [_, name] if self.memories.pop(name, None):
                return web.json_response({"message": "Memory deleted successfully"})
        return web.json_response({"detail": "not found"}, status=404)


class LangGraph:
    """Like the server, it tells the number 42 from the text "42" in a thread's metadata."""

    def __init__(self):
        self.items, self.threads = {}, {}

    def add_thread(self, name, user):
        self.threads[name] = {"thread_id": name, "metadata": {"user_id": user}, "values": {}, "updated_at": now()}

    async def handle(self, request):
        body = await request.json() if request.can_read_body else {}
        match request.method, request.path.split("/", 2)[1:]:
            case "POST", ["threads", "search"]:
                wanted = body.get("metadata", {}).items()
                return web.json_response([each for each in self.threads.values() if wanted <= each["metadata"].items()])
            case _, ["threads", name] if name not in self.threads:
                return web.json_response({"detail": f"Thread with ID {name} not found"}, status=404)
            case "GET", ["threads", name]:
                return web.json_response(self.threads[name])
            case "DELETE", ["threads", name]:
                del self.threads[name]
            case _, ["store", "items/search"]:
                prefix = body.get("namespace_prefix") or []
                hits = [each for each in self.items.values() if each["namespace"][: len(prefix)] == prefix]
                return web.json_response({"items": hits})
            case "GET", ["store", "items"]:
                return web.json_response(self.items.get((request.query["namespace"], request.query["key"])))
            case "PUT", ["store", "items"]:
                item = {name: body[name] for name in ("namespace", "key", "value")}
                self.items[".".join(body["namespace"]), body["key"]] = item | {"updated_at": now()}
            case "DELETE", ["store", "items"]:
                self.items.pop((".".join(body["namespace"]), body["key"]), None)
        return web.Response(status=204)
