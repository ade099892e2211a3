"""The same few requests in each vendor's own words, written without looking at its profile."""

import uuid

from tests.vendors.processes import wait_for


class Dialect:
    """One owner's records. `written` and `forgotten` are the strongest verdicts that the vendor allows."""

    written, forgotten = ("verified", None), ("partial", "residue_kept")
    checks_credentials, can_restore = True, False
    dimension, record = "user_id", "{key}"  # How an operator names the owner, and a record.

    def __init__(self, http, owner):
        self.http, self.owner = http, owner

    @staticmethod
    def is_delete(request):
        return request.method == "DELETE"

    def through(self, http):
        """The same owner, by another way."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), http=http)
        return other

    def store(self, text, **options):
        """The reply, and the record's id once it can be read."""
        reply = self.write(text, **options).raise_for_status()
        key = self.id_in(reply)
        wait_for(lambda: text in self.get(key).text)
        return reply, key

    def shows(self, key, text):
        return any(text in reply.text for reply in (self.get(key), self.listing(), self.search(text)))

    def subject(self):
        return {self.dimension: self.owner}

    def id_in(self, reply):
        return reply.json()["id"]

    def unused_id(self):
        return str(uuid.uuid4())


class Reference(Dialect):
    forgotten, can_restore = ("verified", None), True

    def _call(self, method, path, headers=None, **arguments):
        who = {"X-User-Id": self.owner, "X-Agent-Id": "a", "X-Session-Id": "s"}
        return self.http.request(method, path, headers=who | (headers or {}), **arguments)

    def write(self, text, headers=None, **fields):
        return self._call("POST", "/v1/memories", headers, json={"content": text, "scope": "user", **fields})

    def get(self, key):
        return self._call("GET", f"/v1/memories/{key}")

    def listing(self):
        return self._call("GET", "/v1/memories")

    def search(self, text):
        return self._call("POST", "/v1/search", json={"query": text, "limit": 10})

    def forget(self, key, headers=None):
        return self._call("DELETE", f"/v1/memories/{key}", headers)


class LangGraph(Dialect):
    forgotten, checks_credentials, can_restore = ("verified", None), False, True
    dimension, record = "namespace", "{owner}/{key}"

    def write(self, text, headers=None, **fields):
        self.key = self.unused_id()
        item = {"namespace": [self.owner], "key": self.key, "value": {"text": text}, **fields}
        return self.http.put("/store/items", json=item, headers=headers)

    def id_in(self, reply):
        return self.key

    def get(self, key):
        return self.http.get("/store/items", params={"namespace": self.owner, "key": key})

    def listing(self):
        return self.search(None)

    def search(self, text):
        return self.http.post("/store/items/search", json={"namespace_prefix": [self.owner], "query": text})

    def forget(self, key, headers=None):
        return self.http.request(
            "DELETE", "/store/items", json={"namespace": [self.owner], "key": key}, headers=headers
        )


class LangGraphWithAuth(LangGraph):
    checks_credentials, record = True, "ann.{owner}/{key}"


class McpMemoryService(Dialect):
    dimension, can_restore = "store", True

    def write(self, text, headers=None, **fields):
        # With a conversation, similar texts are not refused as duplicates.
        memory = {"content": text, "store": self.owner, "conversation_id": self.owner, **fields}
        return self.http.post("/api/memories", json=memory, headers=headers)

    def id_in(self, reply):
        return reply.json()["content_hash"]

    def get(self, key):
        return self.http.get(f"/api/memories/{key}", params={"store": self.owner})

    def listing(self):
        return self.http.get("/api/memories", params={"store": self.owner})

    def search(self, text):
        # The reply repeats the query.
        return self.http.post("/api/search", json={"query": text.upper(), "store": self.owner})

    def forget(self, key, headers=None):
        return self.http.delete(f"/api/memories/{key}", params={"store": self.owner}, headers=headers)


class Mem0Oss(Dialect):
    add, one = "/memories", "/memories/{}"

    def write(self, text, headers=None, **fields):
        body = {"messages": [{"role": "user", "content": text}], "user_id": self.owner, "infer": False, **fields}
        return self.http.post(self.add, json=body, headers=headers)

    def id_in(self, reply):
        return reply.json()["results"][0]["id"]

    def get(self, key):
        return self.http.get(self.one.format(key))

    def history(self, key):
        return self.http.get(self.one.format(f"{key}/history"))

    def listing(self):
        return self.http.get("/memories", params={"user_id": self.owner, "show_expired": True})

    def search(self, text):
        return self.http.post("/search", json={"query": text, "filters": {"user_id": self.owner}})

    def forget(self, key, headers=None):
        return self.http.delete(self.one.format(key), headers=headers)


class Mem0(Mem0Oss):
    add, one = "/v3/memories/add/", "/v1/memories/{}/"

    def listing(self):
        return self.http.post("/v3/memories/", json={"filters": {"user_id": self.owner}, "show_expired": True})

    def search(self, text):
        return self.http.post("/v3/memories/search/", json={"query": text, "filters": {"user_id": self.owner}})


class Zep(Dialect):
    def __init__(self, http, owner):
        super().__init__(http, owner)
        self.user = http.post("/api/v4/users", json={"user_id": owner}).json()
        self.graph = f"/api/v4/graphs/{self.user['graph_uuid']}"

    def subject(self):
        return {"graph_uuid": self.user["graph_uuid"]}

    def write(self, text, headers=None, **fields):
        return self.http.post(f"{self.graph}/episodes", json={"data": text, **fields}, headers=headers)

    def id_in(self, reply):
        return reply.json()["episode"]["uuid"]

    def get(self, key):
        return self.http.get(f"{self.graph}/episodes/{key}")

    def listing(self):
        return self.http.post(f"{self.graph}/episodes/list", json={})

    def search(self, text):
        return self.http.post(f"{self.graph}/search/episodes", json={"query": text})

    def forget(self, key, headers=None):
        return self.http.delete(f"{self.graph}/episodes/{key}", headers=headers)


class Supermemory(Dialect):
    written, forgotten = ("enforced", "scope_held_by_gateway"), ("unverified", "no_barrier")
    dimension, record = "namespace", "document:{owner}/{key}"

    def write(self, text, headers=None, **fields):
        return self.http.post(f"/ns/{self.owner}/document", json={"content": text, **fields}, headers=headers)

    def get(self, key):
        return self.http.get(f"/ns/{self.owner}/document/{key}")

    def listing(self):
        return self.http.post(f"/ns/{self.owner}/list/documents", json={"include": {"content": True}})

    def search(self, text):
        return self.http.post(f"/ns/{self.owner}/search", json={"query": text})

    def forget(self, key, headers=None):
        return self.http.request("DELETE", f"/ns/{self.owner}/document", json={"ids": [key]}, headers=headers)


class RedisAgentMemory(Dialect):
    forgotten, checks_credentials, can_restore = ("unverified", "no_barrier"), False, True
    record = "memory:{key}"

    def write(self, text, headers=None, **fields):
        record = {"id": self.unused_id(), "text": text, "user_id": self.owner, **fields}
        self.key = record["id"]
        return self.http.post("/v1/long-term-memory/", json={"memories": [record]}, headers=headers)

    def id_in(self, reply):
        return self.key

    def get(self, key):
        return self.http.get(f"/v1/long-term-memory/{key}")

    def listing(self):
        return self.search("")

    def search(self, text):
        return self.http.post("/v1/long-term-memory/search", json={"text": text, "user_id": {"eq": self.owner}})

    def forget(self, key, headers=None):
        return self.http.delete("/v1/long-term-memory", params={"memory_ids": key}, headers=headers)


class Chroma(Dialect):
    """Each owner has a collection."""

    checks_credentials, can_restore = False, True
    COLLECTIONS = "/api/v2/tenants/default_tenant/databases/default_database/collections"

    def __init__(self, http, owner):
        super().__init__(http, owner)
        self.collection = http.post(self.COLLECTIONS, json={"name": owner, "get_or_create": True}).json()["id"]
        self.record = self.collection + "/{key}"

    @staticmethod
    def is_delete(request):
        return request.path.endswith("/delete")

    def subject(self):
        return {"collection": self.collection, "user_id": self.owner}

    def call(self, verb, headers=None, **body):
        return self.http.post(f"{self.COLLECTIONS}/{self.collection}/{verb}", json=body, headers=headers)

    def write(self, text, headers=None, **fields):
        self.key = self.unused_id()
        columns = {"ids": [self.key], "documents": [text], "metadatas": [{"user_id": self.owner}]}
        return self.call("add", headers, **columns, embeddings=[[1.0]], **fields)

    def id_in(self, reply):
        return self.key

    def get(self, key):
        return self.call("get", ids=[key])

    def listing(self):
        return self.call("get")

    def search(self, text):
        return self.call("query", query_embeddings=[[1.0]], where_document={"$contains": text})

    def forget(self, key, headers=None):
        return self.call("delete", headers, ids=[key])


class Hindsight(Dialect):
    """Each owner has a bank, and a record is a document."""

    checks_credentials, can_restore = False, True
    dimension, record = "bank", "document:{owner}/{key}"

    def call(self, method, path, body=None, headers=None, **query):
        url = f"/v1/default/banks/{self.owner}/{path}".rstrip("/")
        return self.http.request(method, url, json=body, headers=headers, params=query)

    def write(self, text, headers=None, **fields):
        self.key = self.unused_id()
        return self.call("POST", "memories", {"items": [{"content": text, "document_id": self.key, **fields}]}, headers)

    def id_in(self, reply):
        return self.key

    def get(self, key):
        return self.call("GET", f"documents/{key}")

    def listing(self):
        return self.call("GET", "memories/list")

    def search(self, text):
        return self.call("POST", "memories/recall", {"query": text})

    def forget(self, key, headers=None):
        return self.call("DELETE", f"documents/{key}", headers=headers)


DIALECTS = {
    "reference": Reference,
    "langgraph": LangGraph,
    "langgraph-auth": LangGraphWithAuth,
    "langgraph-postgres": LangGraph,
    "mcp-memory-service": McpMemoryService,
    "mem0-oss": Mem0Oss,
    "chroma": Chroma,
    "hindsight": Hindsight,
    "mem0": Mem0,
    "zep": Zep,
    "supermemory": Supermemory,
    "redis-agent-memory": RedisAgentMemory,
}
