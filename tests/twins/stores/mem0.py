"""Mem0's library on a local Qdrant, guarded in process. The language model and the embeddings are stand-ins."""

import contextlib
import copy
import logging
import random
import uuid
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from unittest import mock
from urllib.parse import parse_qsl

from hypothesis import strategies as st
from mem0 import Memory
from qdrant_client.local.distances import cosine_similarity

import memwarden
from memwarden.mem0 import guard
from tests.twins.guards import in_process
from tests.twins.stores.base import TEXTS, Copy, Record, Reply, Row, arguments, texts, ttls
from tests.vendors.guests.mem0_models import build_memory, embed

_NOWHERE = "http://127.0.0.1:0"
_SCOPE = ("user_id", "agent_id", "run_id")
_NO_SUCH_ID = str(uuid.UUID(int=1))
_TOO_LONG = "More than the embedding model takes"
scopes = st.sampled_from(
    [
        {"user_id": "ann"},
        {"user_id": "ann", "agent_id": "sales"},
        {"user_id": "ann", "agent_id": "support"},
        {"user_id": "ann", "run_id": "r1"},
        {"user_id": "bob"},
        {"agent_id": "sales"},
    ]
)
# Mem0 makes the ids, so a program names a memory by its place among all that were ever made.
places = st.integers(0, 5)
metadata = st.sampled_from([{"topic": "food"}, {"topic": "work"}])
days = st.sampled_from([None, 30, 0, -400])
# The last raises on its second message.
messages = st.sampled_from(
    [*([text] for text in TEXTS * 4), *[TEXTS[:2], ["Likes tea. Reply in English"]] * 3, ["Likes tea", _TOO_LONG]]
)
_READ = {"top_k": st.integers(1, 3), "show_expired": st.booleans(), "metadata": metadata}


def _embed(text, memory_action=None):
    if text == _TOO_LONG:
        raise RuntimeError("The text is too long.")
    return embed(text)


def _similarity(query, vectors):
    """Local Qdrant scales its stored vectors in place, so a search can change their last bit, and the order of ties."""
    return cosine_similarity(query, vectors.copy())


def _quotes(message, fact):
    return " ".join(fact.lower().split()) in " ".join(message.lower().split())


def _is_within(fields, scope):
    return scope.items() <= fields.items()


def _timeless(fields):
    return {name: value for name, value in fields.items() if name not in ("created_at", "updated_at")}


def _rows(memories):
    return [Row((each["id"],), _timeless(each) | {"score": round(each.get("score") or 0, 4)}) for each in memories]


def _expiry(options):
    if "days" in options:
        days = options.pop("days")
        options["expiration_date"] = None if days is None else str(datetime.now(UTC).date() + timedelta(days))
    return options


class _OnAbsolutePaths(Memory):
    """A program changes its working directory."""

    @classmethod
    def from_config(cls, config):
        config["vector_store"]["config"]["path"] = str(cls.home / "qdrant")
        return Memory.from_config(config | {"history_db_path": str(cls.home / "history.db")})


class Mem0(Copy):
    CALLS = {
        "add": arguments(
            {"metadata": metadata, "days": days},
            messages=messages,
            scope=scopes,
            infer=st.booleans(),
            ttl=ttls,
        ),
        "delete": arguments(place=places),
        "update": arguments({"text": texts, "metadata": metadata, "days": days}, place=places),
        "get": arguments(place=places),
        "history": arguments(place=places),
        "get_all": arguments(_READ, scope=scopes),
        "search": arguments(_READ, text=texts, scope=scopes),
        "delete_all": arguments(scope=scopes),
    }
    WRITES = ["add"]
    READ_ALL = [
        ("get_all", {"scope": scope, "top_k": 100, "show_expired": True})
        for scope in ({"user_id": "ann"}, {"user_id": "bob"}, {"agent_id": "sales"})
    ]

    @classmethod
    @contextlib.contextmanager
    def servers(cls):
        logging.getLogger("mem0").setLevel(logging.CRITICAL)
        # Making a client takes longer than a program does, and the stand-ins never use one.
        with (
            mock.patch("mem0.llms.openai.OpenAI"),
            mock.patch("mem0.embeddings.openai.OpenAI"),
            mock.patch("qdrant_client.local.distances.cosine_similarity", _similarity),
        ):
            yield

    def __init__(self, servers, home, exits):
        _OnAbsolutePaths.home = home
        self.direct = build_memory(_NOWHERE, _OnAbsolutePaths)
        self.direct.embedding_model.embed = _embed
        self.direct.embedding_model.embed_batch = lambda texts, memory_action=None: [_embed(text) for text in texts]
        self._vectors = self.direct.vector_store
        exits.callback(self.direct.close)
        exits.callback(self._vectors.client.close)
        self._random, self._ids, self._facts = random.Random(0), [], set()

    def guard(self):
        return in_process(guard, self.direct)

    def _new_id(self):
        self._ids.append(str(uuid.UUID(int=self._random.getrandbits(128), version=4)))
        return self._ids[-1]

    def _id(self, place):
        return self._ids[place % len(self._ids)] if self._ids else _NO_SUCH_ID

    def add(self, memory, messages, scope, ttl=None, **options):
        messages = [{"role": "user", "content": text} for text in messages]
        # Both copies get the same ids, since lists are in their order.
        with (
            mock.patch("mem0.memory.main.uuid", SimpleNamespace(uuid4=self._new_id)),
            memwarden.options(ttl=ttl and ttl * 60),
        ):
            return Reply(memory.add(messages, **scope, **_expiry(options)))

    def update(self, memory, place, **options):
        return Reply(memory.update(self._id(place), **_expiry(options)))

    def delete(self, memory, place):
        return Reply(memory.delete(self._id(place)))

    def delete_all(self, memory, scope):
        return Reply(memory.delete_all(**scope))

    def get(self, memory, place):
        return Reply(rows=_rows(filter(None, [memory.get(self._id(place))])))

    def history(self, memory, place):
        return Reply(rows=self._history(memory, self._id(place)))

    def _history(self, memory, id):
        changes = [(id, row["event"], row["old_memory"], row["new_memory"]) for row in memory.history(id)]
        return [Row((id,), change, is_history=True) for change in changes]

    def get_all(self, memory, scope, metadata=None, **options):
        found = memory.get_all(filters=scope | (metadata or {}), **options)
        return Reply(rows=_rows(found["results"]), is_top=True)

    def search(self, memory, text, scope, metadata=None, **options):
        found = memory.search(text, filters=scope | (metadata or {}), **options)
        return Reply(rows=_rows(found["results"]), is_top=True)

    def records(self):
        points, _ = self._vectors.client.scroll(self._vectors.collection_name, limit=1000)
        records = {p.id: Record(_timeless(p.payload), p.id, copy.deepcopy(p.payload)) for p in points}
        for id, record in records.items():
            scope = "&".join(f"{name}={record.body[name]}" for name in sorted(_SCOPE) if name in record.body)
            self._facts.add((id, scope, record.body["data"]))
        return records

    def other_rows(self):
        return [row for _, row in self._rows_with_scopes()]

    def _rows_with_scopes(self):
        scopes = {id: scope for id, scope, _ in self._facts}
        rows = [(scopes.get(id, ""), row) for id in self._ids for row in self._history(self.direct, id)]
        with self.direct.db._lock:
            messages = self.direct.db.connection.execute("SELECT session_scope, content FROM messages").fetchall()
        for scope, message in messages:
            sources = {id for id, its_scope, fact in self._facts if its_scope == scope and _quotes(message, fact)}
            rows.append((scope, Row(tuple(sorted(sources)), ("message", scope, message), is_history=True)))
        return rows

    def put_back(self, id, backup):
        self._vectors.insert(vectors=[embed(backup["data"])], ids=[id], payloads=[copy.deepcopy(backup)])

    def remove(self, id):
        self.direct.delete(id)

    def _holders(self, name, arguments):
        """Mem0 stores no second copy of a fact that the scope can already see."""
        if name != "add" or not arguments["infer"]:
            return []
        facts = {sentence for message in arguments["messages"] for sentence in message.split(". ")}
        visible = {id: r.body["data"] for id, r in self.records().items() if _is_within(r.body, arguments["scope"])}
        return [{id for id in visible if visible[id] == fact} for fact in sorted(facts & {*visible.values()})]

    def repeats(self, name, arguments):
        """Of the records with a fact, those that Mem0 will be the last to hide."""
        last_day = {id: record.body.get("expiration_date") or "9999" for id, record in self.records().items()}
        holders = self._holders(name, arguments)
        return [{id for id in ids if last_day[id] == max(map(last_day.get, ids))} for ids in holders]

    def rows_in_scope(self, name, arguments):
        if name != "delete_all":
            return []
        return [
            row for scope, row in self._rows_with_scopes() if _is_within(dict(parse_qsl(scope)), arguments["scope"])
        ]

    def messages_of(self, name, arguments):
        if name != "add" or not arguments["infer"]:
            return []
        scope = "&".join(f"{label}={value}" for label, value in sorted(arguments["scope"].items()))
        return [("message", scope, text) for text in arguments["messages"]]

    def builds_on(self, name, arguments):
        return {self._id(arguments["place"])} if name == "update" else set().union(*self._holders(name, arguments))
