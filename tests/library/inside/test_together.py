"""One privacy request on a real LangGraph store and the real Mem0."""

import contextlib
import json
import re
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.memory import InMemoryStore
from langgraph.store.postgres import PostgresStore
from langgraph.store.sqlite import SqliteStore
from psycopg.rows import dict_row
from psycopg_pool import ConnectionPool
from test_privacy import NOWHERE, SUBJECTS, TEXTS, graph_on, sqlite_dump, turn_of

import memwarden
import memwarden.langgraph
import memwarden.mem0
from tests.vendors.guests.mem0_models import build_memory


@pytest.fixture
def guards(policy):
    with contextlib.ExitStack() as stack:
        enter = stack.enter_context
        inner, saver = enter(SqliteStore.from_conn_string("a.db")), enter(SqliteSaver.from_conn_string("a.db"))
        inner.setup()
        store = enter(memwarden.langgraph.guard(inner, policy=policy(subjects=SUBJECTS)))
        memory = enter(memwarden.mem0.guard(build_memory(NOWHERE), policy=policy(), data_dir="mem0-index"))
        for user, text in TEXTS.items():
            graph_on(store, saver).invoke(*turn_of(user))
            memory.add(text, user_id=user)
        yield store, memory


def holding(text):
    return [name for name in ("a.db", "history.db") if text in sqlite_dump(name)]


def verify(page):
    Path("page.html").write_text(page)
    command = [sys.executable, "-m", "gateway", "verify", "page.html", "--jwks", "proofs/jwks.json", "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, json.loads(done.stdout)


def test_one_export_hold_erasure_and_certificate(guards):
    both = memwarden.together(*guards)
    export = both.find(subject="ann")
    assert export["complete"] and TEXTS["anna"] not in str(export)
    assert {part["store"]: len(part["records"]) for part in export["parts"]} == {
        "acme (langgraph)": 2,
        "acme (mem0-oss)": 1,
    }
    held = both.hold(subject="ann", reason="case 7")
    assert [[each["id"] for each in guard.holds()] for guard in guards] == [[held["id"]]] * 2
    both.release(held["id"])
    with pytest.raises(memwarden.Refused, match="Did you mean 'ann'"):
        both.erase(subject="Ann")

    erased = both.erase(subject="ann", actor="privacy desk")
    assert (erased["verdict"], erased["counts"], erased["finished"]) == ("verified", {"verified": 3}, True)
    assert holding(TEXTS["ann"]) == [] and holding(TEXTS["anna"]) == ["a.db", "history.db"]
    page = both.certificate(erased["decision"])
    both.export("proofs")
    code, checked = verify(page)
    assert (code, checked["verdict"], len(list(Path("proofs").glob("*/ledger.jsonl")))) == (0, "verified", 2)
    assert [part["counts"] for part in checked["parts"]] == [{"verified": 2}, {"verified": 1}]
    for forged in (page.replace("privacy desk", "somebody"), re.sub("<!-- seal: .*", "", page, count=1)):
        with pytest.raises(ValueError, match="Not valid"):
            both.verify(forged)
    assert both.verify(both.certificate(both.find(subject="nobody")["decision"]))["verdict"] == "absent"


@pytest.mark.parametrize("where", [0, 1])
def test_a_hold_in_one_store_stops_the_erasure_in_both(guards, where):
    held = guards[where].hold(subject="ann", reason="case 7")
    before = [sqlite_dump(name) for name in ("a.db", "history.db")]
    with pytest.raises(memwarden.Refused, match=held["id"]):
        memwarden.together(*guards).erase(subject="ann")
    assert [sqlite_dump(name) for name in ("a.db", "history.db")] == before


async def test_a_store_that_is_down_leaves_its_part_unfinished(guards, monkeypatch):
    def down(*_, **__):
        raise ConnectionError

    both, vectors = memwarden.together(*guards), guards[1].vector_store
    with monkeypatch.context() as outage:
        for name in ("list", "get", "search", "delete"):
            outage.setattr(vectors, name, down)
        export = await both.afind(subject="ann")
        assert not export["complete"] and [bool(part["unreachable"]) for part in export["parts"]] == [False, True]
        erased = await both.aerase(subject="ann")
        assert (erased["verdict"], erased["finished"]) == ("pending", False)
        assert [part["verdict"] for part in erased["parts"]] == ["verified", "pending"]
        assert holding(TEXTS["ann"]) == ["history.db"]
        with pytest.raises(memwarden.Refused, match=r"mem0-oss.*once the erasure has ended"):
            await both.acertificate(erased["decision"])
    resumed = await both.aresume(erased["decision"])
    assert (resumed["verdict"], resumed["counts"]) == ("verified", {"verified": 3}) and holding(TEXTS["ann"]) == []


def test_it_takes_two_or_more_stores(guards):
    with pytest.raises(TypeError, match="two or more"):
        memwarden.together(guards[0], guards[1].__wrapped__)
    with pytest.raises(memwarden.Refused, match="each once"):
        memwarden.together(guards[0], guards[0]).erase(subject="ann")


def test_a_postgres_that_refuses_connections_and_a_store_with_nothing(policy, postgres_url):
    with contextlib.ExitStack() as stack:
        enter, arguments = stack.enter_context, {"policy": policy(subjects=SUBJECTS)}
        server = enter(psycopg.connect(postgres_url, autocommit=True))
        server.execute("CREATE DATABASE down")
        options = {"autocommit": True, "row_factory": dict_row, "dbname": "down"}
        pool = enter(ConnectionPool(postgres_url, kwargs=options, min_size=1, timeout=1))
        (inner := PostgresStore(pool)).setup()
        in_postgres, empty = (enter(memwarden.langgraph.guard(each, **arguments)) for each in (inner, InMemoryStore()))
        in_postgres.put(("memories", "ann"), "k", {"text": TEXTS["ann"]})
        both = memwarden.together(in_postgres, empty)
        server.execute("ALTER DATABASE down ALLOW_CONNECTIONS false")
        server.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = 'down'")
        erased = both.erase(subject="ann")
        assert [part["verdict"] for part in erased["parts"]] == ["pending", "absent"]
        server.execute("ALTER DATABASE down ALLOW_CONNECTIONS true")
        with pool.connection(timeout=60):
            pass
        assert both.resume(erased["decision"])["verdict"] == "verified" and inner.search(("memories",)) == []
