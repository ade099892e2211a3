"""Privacy requests in process, on the real libraries and their databases."""

import contextlib
import inspect
import sqlite3
from pathlib import Path
from typing import TypedDict

import psycopg
import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.config import get_store
from langgraph.graph import START, StateGraph
from langgraph.store.memory import InMemoryStore
from langgraph.store.postgres import PostgresStore
from langgraph.store.sqlite import AsyncSqliteStore, SqliteStore
from mem0 import AsyncMemory, Memory

import memwarden
import memwarden.langgraph
import memwarden.mem0
from tests.support.waiting import until
from tests.vendors.guests.mem0_models import build_memory
from tests.vendors.processes import wait_for
from tests.vendors.servers import postgres

NOWHERE = "http://127.0.0.1:0"
SUBJECTS = [{"namespace": "*.{subject}"}]
TEXTS = {"ann": "PIN-9931", "anna": "PIN-1234"}


class Turn(TypedDict):
    user: str
    said: list[str]


def remember(turn):
    get_store().put(("memories", turn["user"]), "k", {"text": turn["said"][0]})


def graph_on(store, saver):
    return StateGraph(Turn).add_node(remember).add_edge(START, "remember").compile(saver, store=store)


def turn_of(user):
    return {"user": user, "said": [TEXTS[user]]}, {"configurable": {"thread_id": f"t-{user}", "user_id": user}}


def sqlite_dump(path):
    with contextlib.closing(sqlite3.connect(path)) as database:
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return str([database.execute(f"SELECT * FROM {name}").fetchall() for (name,) in tables])


def postgres_dump(url):
    with psycopg.connect(url) as database:
        tables = database.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
        return str([database.execute(f"SELECT * FROM {name}").fetchall() for (name,) in tables])


@pytest.fixture(params=["sqlite", "postgres", "named in the policy", "given"])
def setting(request, policy):
    """The store, the checkpointer, the guard's arguments, and a dump of all that the two hold."""
    arguments = {"policy": policy(subjects=SUBJECTS)}
    with contextlib.ExitStack() as stack:
        enter = stack.enter_context
        if request.param == "sqlite":
            store, saver = enter(SqliteStore.from_conn_string("a.db")), enter(SqliteSaver.from_conn_string("a.db"))
            store.setup()
            yield store, saver, arguments, lambda: sqlite_dump("a.db")
        elif request.param == "postgres":
            url = enter(postgres())
            store, saver = enter(PostgresStore.from_conn_string(url)), enter(PostgresSaver.from_conn_string(url))
            store.setup()
            saver.setup()
            yield store, saver, arguments, lambda: postgres_dump(url)
        elif request.param == "given":
            store, saver = InMemoryStore(), InMemorySaver()
            yield store, saver, arguments | {"checkpointer": saver}, lambda: str([*saver.list(None), store.search(())])
        else:
            policy(subjects=SUBJECTS, storage=[{"type": "langgraph_checkpoints", "sqlite": "a.db"}])
            yield InMemoryStore(), enter(SqliteSaver.from_conn_string("a.db")), arguments, lambda: sqlite_dump("a.db")


def test_a_subject_is_erased_from_the_store_and_the_checkpoints(setting):
    inner, saver, arguments, dump = setting
    with memwarden.langgraph.guard(inner, **arguments) as store:
        graph_on(inner, saver).invoke(*turn_of("ann"))
        graph_on(store, saver).invoke(*turn_of("anna"))
        theirs = dump().count(TEXTS["anna"])
        found = store.find(subject="ann", text="9931")["records"]
        assert [each["id"] for each in found] == ["memories.ann/k", "thread:t-ann"] and TEXTS["ann"] in dump()
        with pytest.raises(memwarden.Refused, match="Did you mean 'ann'"):
            store.erase(subject="Ann")
        held = store.hold(subject="ann", reason="case 7")
        with pytest.raises(memwarden.Refused, match=held["id"]):
            store.erase(subject="ann")
        store.release(held["id"])
        erased = store.erase(subject="ann", actor="privacy desk")
        assert (erased["verdict"], erased["counts"]) == ("verified", {"verified": 2})
        assert "privacy desk (in process)" in store.certificate(erased["decision"])
    assert TEXTS["ann"] not in dump() and dump().count(TEXTS["anna"]) == theirs > 0


async def test_an_async_store_has_its_checkpoints_found_too(policy):
    async with (
        AsyncSqliteStore.from_conn_string("a.db") as inner,
        AsyncSqliteSaver.from_conn_string("a.db") as saver,
        memwarden.langgraph.guard(inner, policy=policy(subjects=SUBJECTS)) as store,
    ):
        await inner.setup()
        await graph_on(store, saver).ainvoke(*turn_of("ann"))
        assert (await store.aerase(subject="ann"))["counts"] == {"verified": 2}
    assert TEXTS["ann"] not in sqlite_dump("a.db")


async def test_retention_reaches_an_item_that_the_guard_never_saw(policy):
    inner, rule = InMemoryStore(), {"scope": {"namespace": "*.chatter"}, "max_age": 0.2}
    for namespace in (("ann", "chatter", "deep"), ("ann", "facts")):
        inner.put(namespace, "k", {"text": "hello"})
    with memwarden.langgraph.guard(inner, policy=policy(retention=[rule], retention_interval=0.1)):
        await until(lambda: [item.namespace for item in inner.search(("ann",))] == [("ann", "facts")])


async def result(value):
    return await value if inspect.isawaitable(value) else value


@pytest.mark.parametrize("kind", [Memory, AsyncMemory])
async def test_a_subject_is_erased_from_mem0s_history_and_messages(kind):
    inner = build_memory(NOWHERE, kind)
    for user, text in TEXTS.items():
        await result(inner.add(text, user_id=user, run_id="r1"))
    # Its message stays behind, with no record to lead to it.
    await result(inner.add(TEXTS["ann"], user_id="ann", run_id="r2"))
    inner.vector_store.delete((await result(inner.get_all(filters={"run_id": "r2"})))["results"][0]["id"])
    inner.db.connection.execute("DELETE FROM history WHERE rowid = 3")
    inner.db.connection.commit()
    async with memwarden.mem0.guard(inner) as memory:
        assert (await memory.aerase(subject="ann"))["verdict"] == "verified"
    assert TEXTS["ann"].encode() not in Path("history.db").read_bytes()
    assert sqlite_dump("history.db").count(TEXTS["anna"]) == 2


def forget_tea(memory):
    tea = memory.add("Likes tea", user_id="ann")["results"][0]["id"]
    with memwarden.options() as outcomes:
        memory.delete(tea)
    return outcomes[0].verdict, outcomes[0].reason


def test_a_database_that_never_showed_the_record_proves_nothing_and_the_right_one_upgrades_the_verdict(policy):
    inner = build_memory(NOWHERE)
    Path("other.db").write_bytes(Path("history.db").read_bytes())
    with memwarden.mem0.guard(inner, policy=policy(storage=[{"type": "mem0_history", "sqlite": "other.db"}])) as memory:
        assert forget_tea(memory) == ("partial", "residue_kept")
        assert memory.erase(scope={"user_id": "ann"})["verdict"] == "partial"
    with memwarden.mem0.guard(inner, policy=policy()) as memory:
        assert memory.erase(subject="ann")["counts"] == {"verified": 1}
    assert "tea" not in sqlite_dump("history.db")


def test_an_unknown_schema_is_an_error_and_no_delete():
    inner = build_memory(NOWHERE)
    inner.db.connection.execute("ALTER TABLE messages RENAME COLUMN content TO body")
    with memwarden.mem0.guard(inner) as memory:
        tea = memory.add("Likes tea", user_id="ann", infer=False)["results"][0]["id"]
        with pytest.raises(memwarden.Refused, match="its table messages has no column content"):
            memory.erase(subject="ann")
        with memwarden.options() as outcomes:
            memory.delete(tea)
    assert (outcomes[0].verdict, outcomes[0].reason) == ("unverified", "storage_unusable")
    assert "Likes tea" in sqlite_dump("history.db")


async def test_a_hold_keeps_mem0s_history_until_its_release():
    with memwarden.mem0.guard(build_memory(NOWHERE)) as memory:
        held = memory.hold(subject="ann", reason="case 7")
        assert forget_tea(memory) == ("partial", "residue_kept") and "tea" in sqlite_dump("history.db")
        assert [each["text"] for each in memory.find(subject="ann")["records"]] == ["Likes tea"]
        memory.release(held["id"])
        await until(lambda: "tea" not in sqlite_dump("history.db"))


async def test_the_release_of_a_hold_purges_no_message_that_came_after_the_delete():
    with memwarden.mem0.guard(build_memory(NOWHERE)) as memory:
        held = memory.hold(subject="ann", reason="case 7")
        tea = memory.add("Likes tea", user_id="ann")["results"][0]["id"]
        memory.delete(tea)
        memory.add("Likes tea with honey", user_id="ann")
        memory.release(held["id"])
        await until(lambda: tea not in sqlite_dump("history.db"))
        rows = memory.find(subject="ann")["rows"]
    assert [row["content"] for row in rows if row["table"] == "messages"] == ["Likes tea with honey"]


@pytest.mark.parametrize("is_kept", [False, True])
async def test_the_release_of_a_hold_deletes_no_record_that_is_back_since_its_delete(is_kept):
    index = {"embed": lambda texts: [[1.0]] * len(texts), "dims": 1}
    with SqliteStore.from_conn_string("a.db", index=index) as inner, memwarden.langgraph.guard(inner) as store:
        inner.setup()
        store.put(("ann",), "k", {"text": "tea"})
        held = store.hold(scope={"namespace": "ann"}, reason="case 7")
        inner.conn.execute("CREATE TABLE backup AS SELECT * FROM store")
        store.delete(("ann",), "k")
        inner.conn.execute("INSERT INTO store SELECT * FROM backup")
        if is_kept:
            assert store.search(("ann",)) == []
            (escalation,) = await until(store.escalations)
            store.keep(escalation["id"])
        store.release(held["id"])
        store.finish_due_work()
        assert len(inner.search(("ann",))) == 1
        assert len(store.search(("ann",))) == is_kept


def test_an_observer_lifts_the_deadline_of_a_fact_that_is_stated_again(policy):
    inner = build_memory(NOWHERE)
    with memwarden.mem0.guard(inner, policy=policy()) as memory, memwarden.options(ttl="3s"):
        memory.add("Likes tea", user_id="ann")
        memory.add("Likes rice", user_id="ann")
    with memwarden.mem0.guard(inner, policy=policy(mode="observe")) as memory:
        memory.add("Likes tea", user_id="ann")
        wait_for(lambda: "rice" not in str(inner.get_all(filters={"user_id": "ann"})))
        assert [each["memory"] for each in memory.get_all(filters={"user_id": "ann"})["results"]] == ["Likes tea"]


def test_a_text_that_only_mem0s_history_has_is_found_and_keeps_an_erasure_from_verified():
    with memwarden.mem0.guard(build_memory(NOWHERE)) as memory:
        for user in ("ann", "bob"):
            home = memory.add("Lives at Storgata 5", user_id=user, infer=False)["results"][0]["id"]
            memory.update(home, "Lives in Bergen")
        found = memory.find(subject="ann", text="storgata")
        assert (found["verdict"], found["records"]) == ("verified", [])
        assert [row["old_memory"] for row in found["rows"]] == ["Lives at Storgata 5"]
        for text, verdict, places in (("Storgata", "partial", 1), ("Torget", "verified", 0)):
            memory.add(f"Works at {text} 9", user_id="ann", infer=False)
            erased = memory.erase(subject="ann", text=text)
            assert (erased["verdict"], len(erased["not_covered"])) == (verdict, places)
        assert [each["text"] for each in memory.find(subject="ann")["records"]] == ["Lives in Bergen"]


def test_a_scope_does_not_select_a_longer_name_that_the_store_lists_with_it():
    class ByLetters(InMemoryStore):
        """A prefix also matches within a label."""

        def _filter_items(self, op):
            found = super()._filter_items(op._replace(namespace_prefix=()))
            return [each for each in found if ".".join(each[0].namespace).startswith(".".join(op.namespace_prefix))]

    inner, theirs = ByLetters(), [("anna", "ann"), ("anna", "annex"), ("annex",)]
    for namespace in [("ann", "notes"), *theirs]:
        inner.put(namespace, "k", {"text": "tea"})
    with memwarden.langgraph.guard(inner) as store:
        assert [each["id"] for each in store.find(scope={"namespace": "ann"})["records"]] == ["ann.notes/k"]
        assert store.erase(scope={"namespace": "ann"}, preview=True)["sample"] == ["ann.notes/k"]
        assert store.erase(scope={"namespace": "ann"})["counts"] == {"verified": 1}
    assert sorted(item.namespace for item in inner.search(())) == theirs
