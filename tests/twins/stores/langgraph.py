"""LangGraph's three stores, guarded in process."""

import contextlib
import copy
import json
import os
import time
from datetime import UTC, datetime

from hypothesis import strategies as st
from langgraph.store.base import GetOp, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore
from langgraph.store.postgres import PostgresStore
from langgraph.store.sqlite import SqliteStore

from memwarden.langgraph import guard
from tests.twins.guards import in_process
from tests.twins.stores.base import Copy, Record, Reply, Row, arguments, some, texts, ttls, walk
from tests.vendors.servers import postgres

namespaces = st.sampled_from(["notes.ann", "notes.ann-marie", "notes.ann.work", "notes.bob"])
prefixes = st.sampled_from(["", "notes", "notes.ann", "notes.bob"])
keys = st.sampled_from(["a", "b", "A"])
values = arguments({"rank": st.integers(1, 2)}, text=texts)
filters = st.sampled_from([None, None, {"text": "Likes tea"}, {"rank": {"$ne": 2}}])
_ALL = 100


def _labels(namespace):
    return tuple(namespace.split(".")) if namespace else ()


def _id(item):
    return f"{'.'.join(item.namespace)}/{item.key}"


def _address(id):
    namespace, key = id.split("/")
    return _labels(namespace), key


def _rows(items):
    return [Row((_id(item),), (copy.deepcopy(item.value), getattr(item, "score", None))) for item in items if item]


class _Store(Copy):
    CALLS = {
        "put": arguments({"index": st.just(False)}, namespace=namespaces, key=keys, value=values, ttl=ttls),
        "delete": arguments(namespace=namespaces, key=keys),
        "get": arguments({"refresh_ttl": st.booleans()}, namespace=namespaces, key=keys),
        "edit_result": arguments(namespace=namespaces, key=keys),
        "search": arguments(
            {"refresh_ttl": st.booleans(), "query": texts}, prefix=prefixes, filter=filters, limit=st.integers(1, 3)
        ),
        "list_namespaces": arguments({"max_depth": st.integers(1, 3), "suffix": st.just(["ann"])}, prefix=prefixes),
        "batch": arguments(namespace=namespaces, puts=some(st.tuples(keys, values | st.none())), key=keys, ttl=ttls),
        "delete_found": arguments(prefix=prefixes, filter=filters),
    }
    WRITES = ["put", "batch"]
    READ_ALL = [("search", {"prefix": "", "filter": None, "limit": _ALL, "refresh_ttl": False})]
    most_stores = 2

    def guard(self):
        return in_process(guard, self.direct)

    def put(self, store, namespace, key, value, ttl=None, **options):
        return Reply(store.put(_labels(namespace), key, value, ttl=ttl, **options))

    def delete(self, store, namespace, key):
        return Reply(store.delete(_labels(namespace), key))

    def get(self, store, namespace, key, **options):
        return Reply(rows=_rows([store.get(_labels(namespace), key, **options)]))

    def edit_result(self, store, namespace, key):
        """InMemoryStore hands out the very dict that it keeps."""
        rows = _rows([item := store.get(_labels(namespace), key)])
        if item:
            item.value["seen"] = True
        return Reply(rows=rows)

    def search(self, store, prefix, limit, **options):
        items = walk(lambda offset: store.search(_labels(prefix), limit=limit, offset=offset, **options), limit)
        return Reply(rows=self._in_order(_rows(items)))

    def list_namespaces(self, store, prefix, suffix=(), **options):
        return Reply(store.list_namespaces(prefix=_labels(prefix) or None, suffix=tuple(suffix) or None, **options))

    def batch(self, store, namespace, puts, key, ttl=None):
        labels = _labels(namespace)
        # The bare InMemoryStore raises if one batch has to embed the same text twice.
        writes = [
            PutOp(labels, name, value, False if at else None, value and ttl) for at, (name, value) in enumerate(puts)
        ]
        # Reads first: the SQL stores take the kinds of operation in an order of their own.
        item, found, *results = store.batch([GetOp(labels, key), SearchOp(labels, limit=_ALL), *writes])
        return Reply(results, [*_rows([item]), *self._in_order(_rows(found))])

    def delete_found(self, store, prefix, filter):
        """The API has no bulk delete, so an application deletes in one batch what it knows to match."""
        items = self.direct.search(_labels(prefix), filter=filter, limit=_ALL, refresh_ttl=False)
        return Reply(store.batch([PutOp(item.namespace, item.key, None) for item in items]))

    def _in_order(self, rows):
        return rows

    def remove(self, id):
        self.direct.delete(*_address(id))

    def serves(self, store, id):
        return store.get(*_address(id), refresh_ttl=False) is not None

    def replaces(self, name, arguments):
        written = {"put": [arguments.get("key")], "batch": dict(arguments.get("puts", ()))}.get(name, ())
        return {f"{arguments['namespace']}/{key}" for key in written}

    def names_to_delete(self, name, arguments):
        in_a_batch = [key for key, value in dict(arguments.get("puts", ())).items() if value is None]
        return {f"{arguments['namespace']}/{key}" for key in ([arguments["key"]] if name == "delete" else in_a_batch)}

    def builds_on(self, name, arguments):
        return {f"{arguments['namespace']}/{arguments['key']}"} if name == "edit_result" else set()


def _embed(texts):
    """A stand-in for a model."""
    return [[len(text), text.count("e"), 1.0] for text in texts]


class InMemory(_Store):
    reads_renew = True

    def __init__(self, servers, home, exits):
        self.direct = InMemoryStore(index={"dims": 3, "embed": _embed, "fields": ["text"]})

    def search(self, store, prefix, limit, **options):
        """With a query, the bare store ignores the offset for items that have no vector, and repeats them."""
        has_unranked = any(not record.backup[1] for record in self.records().values())
        return super().search(store, prefix, _ALL if has_unranked and "query" in options else limit, **options)

    def records(self):
        items = copy.deepcopy([item for items in self.direct._data.values() for item in items.values()])
        return {_id(item): Record(item.value, item.updated_at, (item, self._vectors_of(item))) for item in items}

    def _vectors_of(self, item):
        return dict(self.direct._vectors.get(item.namespace, {}).get(item.key, {}))

    def put_back(self, id, backup):
        item, vectors = copy.deepcopy(backup)
        self.direct._data[item.namespace][item.key] = item
        self.direct._vectors[item.namespace][item.key] = vectors


class _Sql(_Store):
    holds_ttls = True
    _TTL = {"refresh_on_read": True}
    _COLUMNS = ("prefix", "key", "value", "created_at", "updated_at", "expires_at", "ttl_minutes")

    def _in_order(self, rows):
        """They sort by `updated_at`, which ties differently in the two copies."""
        return sorted(rows, key=lambda row: row.ids)

    def records(self):
        records = {}
        for row in self._table():
            prefix, key, value, _, updated_at, expires_at, ttl = row
            left = expires_at and round((self._timestamp(expires_at) - time.time()) / 60)
            body = {"value": value, "ttl": ttl, "minutes_left": left}
            # The order of an object's keys is no part of its value.
            identity = json.loads(value), updated_at
            records[f"{prefix}/{key}"] = Record(body, identity, row, is_expired=bool(left and left < 0))
        return records

    def put_back(self, id, backup):
        self.remove(id)
        slots = ", ".join([self._SLOT] * len(backup))
        self.direct.conn.execute(f"INSERT INTO store ({', '.join(self._COLUMNS)}) VALUES ({slots})", backup)


class Sqlite(_Sql):
    _SLOT = "?"

    def __init__(self, servers, home, exits):
        self.direct = exits.enter_context(SqliteStore.from_conn_string(str(home / "store.db"), ttl=self._TTL))
        self.direct.conn.execute("PRAGMA synchronous = OFF")
        self.direct.setup()

    def _table(self):
        with self.direct.lock:
            return self.direct.conn.execute(f"SELECT {', '.join(self._COLUMNS)} FROM store").fetchall()

    def _timestamp(self, text):
        return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


class Postgres(_Sql):
    _SLOT = "%s"

    @classmethod
    @contextlib.contextmanager
    def servers(cls):
        with postgres({"LD_PRELOAD": os.environ["LD_PRELOAD"]}) as url, PostgresStore.from_conn_string(url) as first:
            yield url, first.conn

    def __init__(self, servers, home, exits):
        (url, admin), schema = servers, home.parent.name
        admin.execute(f"CREATE SCHEMA {schema}")
        exits.callback(admin.execute, f"DROP SCHEMA {schema} CASCADE")
        url = f"{url}?options=-csearch_path%3D{schema}"
        self.direct = exits.enter_context(PostgresStore.from_conn_string(url, ttl=self._TTL))
        self.direct.setup()

    def search(self, store, prefix, limit, **options):
        """The bare store's own pages overlap where one batch has given its rows the same time."""
        stamps = [row[4] for row in self._table()]
        return super().search(store, prefix, limit if len(set(stamps)) == len(stamps) else _ALL, **options)

    def _table(self):
        columns = ", ".join(self._COLUMNS).replace("value", "value::text")
        with self.direct.lock:
            return [tuple(row.values()) for row in self.direct.conn.execute(f"SELECT {columns} FROM store")]

    def _timestamp(self, moment):
        return moment.timestamp()
