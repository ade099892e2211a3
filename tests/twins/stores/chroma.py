"""A real Chroma server behind the proxy. Each copy is a database of its own, with one collection."""

import contextlib

import httpx
from hypothesis import strategies as st

from tests.twins.guards import proxies
from tests.twins.stores.base import Copy, Record, Reply, Row, arguments, owners, some, texts, ttls, walk
from tests.vendors.servers import serve

IDS = ["a", "b", "A", "docs/c.md#1"]
_COLUMNS = ["documents", "metadatas", "embeddings"]
_MANY = "a thousand sources"
ids = some(st.sampled_from(IDS), unique=True)
metadata = arguments({"source": st.sampled_from(["docs/*.md", "docs/c.md"]), "rank": st.integers(1, 2)}, user_id=owners)
changes = metadata | st.sampled_from([{"rank": 3}, {"rank": None}, {"user_id": None}])
vectors = st.integers(0, 1)
wheres = st.sampled_from(
    [
        {"user_id": "ann"},
        {"user_id": {"$eq": "bob"}},
        {"user_id": {"$ne": "ann"}},
        {"source": "docs/*.md"},
        {"rank": {"$gte": 2}},
        {"$and": [{"user_id": "ann"}, {"rank": 1}]},
        {"$or": [{"user_id": "ann"}, {"rank": 2}]},
        _MANY,
    ]
)
contains = st.fixed_dictionaries({"$contains": texts}) | st.just({"$not_contains": "tea"})
_FILTERS = {"where": wheres, "where_document": contains}
includes = st.sampled_from([["documents", "metadatas"], _COLUMNS, ["documents"], ["metadatas"], []])
_WRITE = arguments(ids=ids, text=texts, metadata=metadata, vector=vectors, ttl=ttls)


def _columns(ids, text=None, metadata=None, vector=None):
    # No two ids have the same distance from a query, so their order is fixed.
    embeddings = None if vector is None else [[IDS.index(id) + 1.0, vector / 4] for id in ids]
    documents, metadatas = (value and [value] * len(ids) for value in (text, metadata))
    return {"ids": ids, "embeddings": embeddings, "documents": documents, "metadatas": metadatas, "uris": None}


def _selection(ids=None, where=None, where_document=None, **more):
    if where == _MANY:
        where = {"source": {"$in": ["docs/c.md", *(f"docs/{number}.md" for number in range(999))]}}
    return {"ids": ids, "where": where, "where_document": where_document, **more}


def _rows(table):
    columns = {name: table[name] for name in (*_COLUMNS, "distances") if table.get(name) is not None}
    return [Row((id,), {name: each[at] for name, each in columns.items()}) for at, id in enumerate(table["ids"])]


class ChromaError(Exception):
    pass


class Chroma(Copy):
    CALLS = {
        "add": _WRITE,
        "upsert": _WRITE,
        "delete": arguments(ids=ids),
        "delete_matching": st.one_of(
            arguments(where=wheres), arguments(where_document=contains), arguments({"ids": ids, **_FILTERS})
        ),
        "update": arguments({"text": texts, "vector": vectors}, ids=ids, changes=changes),
        "get": arguments({"ids": ids, **_FILTERS}, include=includes, limit=st.sampled_from([100, 1, 2])),
        "query": arguments(_FILTERS, include=includes, n_results=st.integers(1, 4)),
        "count": arguments(),
    }
    WRITES = ["add", "upsert"]
    READ_ALL = [("get", {"include": _COLUMNS, "limit": 100})]

    @classmethod
    @contextlib.contextmanager
    def servers(cls):
        with serve("chroma") as server, proxies() as gateways:
            yield server, gateways

    def __init__(self, servers, home, exits):
        (self._server, self._gateways), self._home = servers, home
        self.direct, databases = self._server.http, "/api/v2/tenants/default_tenant/databases"
        self.direct.post(databases, json={"name": home.parent.name}).raise_for_status()
        collections = f"{databases}/{home.parent.name}/collections"
        self._id = self.direct.post(collections, json={"name": "notes"}).raise_for_status().json()["id"]
        self._path = f"{collections}/{self._id}"
        exits.callback(self.direct.delete, f"{collections}/notes")

    def guard(self):
        def connect(url):
            return httpx.Client(base_url=url, headers=self._server.headers, timeout=30, trust_env=False, verify=False)

        return self._gateways.serving(self._home, connect, upstream=self._server.url, profile="chroma")

    def _post(self, http, route, body, ttl=None):
        reply = http.post(f"{self._path}/{route}", json=body, headers={"Memwarden-TTL": f"{ttl}m"} if ttl else {})
        if not reply.is_success:
            raise ChromaError(reply.status_code, reply.json()["message"].replace(self._id, "ID"))
        return reply.json()

    def add(self, http, ttl=None, **fields):
        return Reply(self._post(http, "add", _columns(**fields), ttl))

    def upsert(self, http, ttl=None, **fields):
        return Reply(self._post(http, "upsert", _columns(**fields), ttl))

    def update(self, http, changes, **fields):
        return Reply(self._post(http, "update", _columns(metadata=changes, **fields)))

    def delete(self, http, **selection):
        return Reply(self._post(http, "delete", _selection(**selection)))

    delete_matching = delete

    def get(self, http, **options):
        def page(offset):
            return _rows(self._post(http, "get", _selection(offset=offset, **options)))

        return Reply(rows=walk(page, options["limit"]))

    def query(self, http, include, **options):
        body = _selection(query_embeddings=[[0.0, 0.0]], include=[*include, "distances"], **options)
        table = {name: column[0] for name, column in self._post(http, "query", body).items() if column}
        return Reply(rows=_rows(table), is_top=True)

    def count(self, http):
        return Reply(http.get(f"{self._path}/count").json())

    def records(self):
        rows = _rows(self._post(self.direct, "get", {"include": _COLUMNS}))
        return {row.ids[0]: Record(row.data, row.data, row.data) for row in rows}

    def put_back(self, id, backup):
        self.remove(id)
        self._post(self.direct, "add", {"ids": [id], **{name: [value] for name, value in backup.items()}})

    def remove(self, id):
        self.delete(self.direct, ids=[id])

    def names_to_delete(self, name, arguments):
        return set(arguments["ids"]) if name == "delete" else set()

    def replaces(self, name, arguments):
        return set(arguments["ids"]) if name == "upsert" else set()

    def builds_on(self, name, arguments):
        """Even an upsert keeps the metadata that it does not name."""
        return self.records().keys() & arguments["ids"] if name in ("add", "upsert", "update") else set()

    def is_dropped_for_another(self, name, arguments):
        kept = [record.body for id, record in self.records().items() if name == "add" and id in arguments["ids"]]
        return any((body["metadatas"] or {}).get("user_id") != arguments["metadata"]["user_id"] for body in kept)
