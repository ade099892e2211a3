"""The scan with which an erasure ends, on the real libraries and their databases."""

import contextlib
import json
import re
import sqlite3
from pathlib import Path
from typing import Annotated, TypedDict

import psycopg
import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.config import get_store
from langgraph.graph import START, StateGraph
from langgraph.graph.message import add_messages
from langgraph.store.postgres import PostgresStore
from langgraph.store.sqlite import SqliteStore
from test_privacy import NOWHERE, SUBJECTS

import memwarden.langgraph
import memwarden.mem0
from tests.vendors.guests.mem0_models import build_memory
from tests.vendors.servers import postgres

PROMPT = "You are a careful assistant."
SAID = {
    "ann": 'My door code is "4711", in Tromsø',
    "amy": "I am allergic to penicillin",
    "bob": "I am allergic to penicillin",
    "eve": "I keep bees on the roof",
    "joe": "I sail on Sundays",
}


class Chat(TypedDict):
    messages: Annotated[list, add_messages]


def answer(chat, config):
    memory = {"text": chat["messages"][-1].content, "mood": "fine"}
    get_store().put(("memories", config["configurable"]["user_id"]), "k", memory)
    return {"messages": [AIMessage("Noted.")]}


@pytest.fixture(params=["sqlite", "postgres"])
def application(request, policy):
    """The guarded store, and a connection to its database, which also has tables of the application's own."""
    with contextlib.ExitStack() as stack:
        enter = stack.enter_context
        if request.param == "sqlite":
            inner, saver = enter(SqliteStore.from_conn_string("a.db")), enter(SqliteSaver.from_conn_string("a.db"))
            database = enter(contextlib.closing(sqlite3.connect("a.db", isolation_level=None)))
        else:
            url = enter(postgres())
            inner, saver = enter(PostgresStore.from_conn_string(url)), enter(PostgresSaver.from_conn_string(url))
            database = enter(psycopg.connect(url, autocommit=True))
        inner.setup()
        saver.setup()
        for table in ("users", "prompts", "cache"):
            database.execute(f"CREATE TABLE {table} (body text)")
        database.execute(f"INSERT INTO prompts VALUES ('{PROMPT}'), ('fine'), ('Noted.')")
        store = enter(memwarden.langgraph.guard(inner, policy=policy(subjects=SUBJECTS)))
        graph = StateGraph(Chat).add_node(answer).add_edge(START, "answer").compile(saver, store=store)
        for user, text in SAID.items():
            database.execute(f"INSERT INTO users VALUES ('{user} has the conversation-of-{user}')")
            config = {"configurable": {"thread_id": f"conversation-of-{user}", "user_id": user}}
            graph.invoke({"messages": [SystemMessage(PROMPT), HumanMessage(text)]}, config)
        yield store, database


def levels(guard, erased):
    return dict(re.findall(r"<th>(API|Tables|Bytes)</th><td>(.*?)</td>", guard.certificate(erased["decision"])))


def test_an_ordinary_application_is_verified_and_a_cache_makes_it_partial(application):
    store, database = application
    erased = store.erase(subject="amy")
    scan = store.verify(erased["receipt"])["scan"]
    assert (erased["verdict"], scan["state"], scan["texts"], scan["too_common"]) == ("verified", "done", 2, 1)
    lines = levels(store, erased)
    # Bob has said the same as Amy.
    assert "5 row(s) of other records" in lines["Tables"] and "2 record(s)" in lines["API"]
    assert lines["Bytes"].startswith("Searched" if isinstance(database, sqlite3.Connection) else "Not checked")

    database.execute(f"INSERT INTO cache VALUES ('{(cached := json.dumps({'question': SAID['ann']}))}')")
    erased = store.erase(subject="ann")
    assert (erased["verdict"], erased["reason"], erased["counts"]) == ("partial", "copy_in_table", {"verified": 2})
    receipt, page = store.verify(erased["receipt"]), store.certificate(erased["decision"])
    (gap,) = receipt["not_covered"]
    assert "cache.body" in gap["place"] and gap["count"] == 1 and "cache.body" in page
    assert "door code" not in page + str(receipt)
    assert database.execute("SELECT body FROM cache").fetchall() == [(cached,)]


@pytest.fixture
def in_sqlite(policy):
    """With a checkpointer elsewhere, so that only the store leads to its file."""
    with contextlib.ExitStack() as stack:
        inner = stack.enter_context(SqliteStore.from_conn_string("a.db"))
        inner.setup()
        inner.conn.execute("CREATE TABLE cache (body text)")

        def guard(**keys):
            arguments = {"policy": policy(subjects=SUBJECTS, **keys), "checkpointer": InMemorySaver()}
            store = stack.enter_context(memwarden.langgraph.guard(inner, **arguments))
            store.put(("memories", "eve"), "k", {"text": SAID["eve"]})
            return store

        yield guard


def test_the_text_of_a_record_that_was_forgotten_earlier_is_looked_for_too(in_sqlite):
    store = in_sqlite()
    store.conn.execute("INSERT INTO cache VALUES (?)", [SAID["eve"]])
    store.delete(("memories", "eve"), "k")
    assert store.erase(subject="eve")["reason"] == "copy_in_table"


def test_a_copy_stands_against_later_requests_until_it_is_settled(in_sqlite):
    store = in_sqlite()
    store.conn.execute("INSERT INTO cache VALUES (?)", [SAID["eve"]])
    assert store.erase(subject="eve")["verdict"] == "partial"
    assert store.erase(scope={"namespace": "memories.eve"})["verdict"] == "partial"
    assert [store.find(subject=name)["verdict"] for name in ("eve", "joe")] == ["partial", "absent"]
    (doubt,) = store.doubts()
    assert "cache.body" in doubt["ids"][0]
    store.settle("copies_in_tables", reason="The cache was emptied.")
    assert store.find(subject="eve")["verdict"] == "absent"


def test_copies_in_free_pages_are_reported_apart(in_sqlite):
    store = in_sqlite()
    store.conn.execute("PRAGMA secure_delete = OFF")
    erased = store.erase(subject="eve")
    assert erased["verdict"] == "verified" and store.verify(erased["receipt"])["scan"]["in_bytes"]
    assert "VACUUM" in levels(store, erased)["Bytes"]


def test_the_certificate_says_that_the_scan_was_switched_off(in_sqlite):
    store = in_sqlite(erasure_scan=False)
    store.conn.execute("INSERT INTO cache VALUES (?)", [SAID["eve"]])
    erased = store.erase(subject="eve")
    assert erased["verdict"] == "verified" and "switched the scan off" in levels(store, erased)["Tables"]


def test_a_scan_that_fails_proves_nothing(in_sqlite, monkeypatch):
    store = in_sqlite()
    monkeypatch.setattr("sys.executable", "/bin/false")
    erased = store.erase(subject="eve")
    assert (erased["verdict"], erased["reason"]) == ("partial", "not_all_searched")
    assert "No copy was found" not in str(levels(store, erased))


def test_mem0s_history_is_scanned_and_no_text_is_kept_afterwards():
    with memwarden.mem0.guard(inner := build_memory(NOWHERE), data_dir="index") as memory:
        for user, text in SAID.items():
            memory.add(text, user_id=user)
        with inner.db.connection as database:
            database.execute("CREATE TABLE cache AS SELECT ? AS body", [SAID["eve"]])
        assert [memory.erase(subject=user)["reason"] for user in ("amy", "eve")] == [None, "copy_in_table"]
        assert memory._operate(lambda tenant: tenant.index.redis.keys("*:texts")).result() == []
        files = [path.read_bytes() for path in Path("index").rglob("*.aof")]
        assert files and not any(b":texts" in data for data in files)
