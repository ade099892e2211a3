"""What LangGraph's stores keep of an erased item, and what their sweepers take of a held one."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from langgraph.store.memory import InMemoryStore
from langgraph.store.postgres import PostgresStore
from langgraph.store.sqlite import AsyncSqliteStore, SqliteStore

from memwarden.langgraph import guard
from tests.support.waiting import until

SUBJECTS = [{"namespace": "memories.{subject}"}]
INDEX = {"dims": 2, "embed": lambda texts: [[1.0, len(text)] for text in texts]}
ANN, BOB = ("memories", "ann"), ("memories", "bob")


def embedded():
    with closing(sqlite3.connect("a.db")) as database:
        return sorted(database.execute("SELECT prefix, key FROM store_vectors"))


def test_embeddings_go_with_their_items_also_those_of_earlier_deletes(policy):
    with SqliteStore.from_conn_string("a.db", index=INDEX) as inner:
        inner.setup()
        for namespace, key in [(ANN, "old"), (ANN, "tea"), (ANN, "pin"), (BOB, "old"), (BOB, "tea")]:
            inner.put(namespace, key, {"text": key})
        for namespace in (ANN, BOB):
            inner.delete(namespace, "old")
        with guard(inner, policy=policy(subjects=SUBJECTS)) as store:
            store.delete(ANN, "tea")
            assert [key for prefix, key in embedded() if prefix == "memories.ann"] == ["old", "pin"]
            assert [row["key"] for row in store.find(subject="ann")["rows"]] == ["old"]
            assert store.erase(subject="ann")["verdict"] == "verified"
    assert embedded() == [("memories.bob", "old"), ("memories.bob", "tea")]


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_no_text_stays_in_the_files_of_a_sqlite_that_does_not_overwrite(policy, journal):
    with SqliteStore.from_conn_string("a.db") as inner:
        inner.conn.executescript(f"PRAGMA secure_delete = OFF; PRAGMA journal_mode = {journal}")
        inner.setup()
        inner.put(BOB, "k", {"text": "PIN-1234"})
        for repeats in (20_000, 1):
            inner.put(ANN, "k", {"text": "PIN-9931 " * repeats})
        with guard(inner, policy=policy(subjects=SUBJECTS)) as store:
            assert store.erase(subject="ann")["verdict"] == "verified"
            files = b"".join(path.read_bytes() for path in Path().glob("a.db*") if path.is_file())
    assert (files.count(b"PIN-9931"), files.count(b"PIN-1234")) == (0, 1)


async def test_the_in_memory_store_no_longer_lists_the_name_even_after_a_recheck(policy):
    inner = InMemoryStore()
    with guard(inner, policy=policy(subjects=SUBJECTS, forgets={"rechecks": [0.5]})) as store:
        for namespace in (ANN, (*ANN, "emptied"), BOB):
            inner.put(namespace, "k", {"text": "tea"})
        inner.delete((*ANN, "emptied"), "k")
        erased = store.erase(subject="ann")
        await until(lambda: "done for 1 of 1" in store.certificate(erased["decision"]))
    assert (erased["verdict"], inner.list_namespaces()) == ("verified", [BOB])


def kept(found):
    return [(each["id"], each["kept_by"]) for each in found["records"]]


@pytest.mark.parametrize("kind", [SqliteStore, PostgresStore])
async def test_a_held_item_that_the_store_sweeps_is_kept_as_a_copy_until_the_release(policy, postgres_url, kind, owner):
    hers, his = ("memories", f"{owner}-ann"), ("memories", f"{owner}-bob")
    with kind.from_conn_string(
        "a.db" if kind is SqliteStore else postgres_url, ttl={"refresh_on_read": False}
    ) as inner:
        inner.setup()
        with guard(inner, policy=policy(subjects=SUBJECTS)) as store:
            inner.put(hers, "before", {"text": "tea"}, ttl=0.001)
            held = store.hold(subject=hers[1], reason="case 7")
            inner.put(hers, "during", {"text": "rain"}, ttl=0.001)
            inner.put(his, "not held", {"text": "snow"}, ttl=0.001)
            store.start_ttl_sweeper(0.002)
            await until(lambda: not inner.search(hers) + inner.search(his))
            store.stop_ttl_sweeper()
            copies = [(f"memories.{hers[1]}/{key}", "gateway") for key in ("before", "during")]
            assert (kept(store.find(subject=hers[1])), kept(store.find(subject=his[1]))) == (copies, [])
            store.release(held["id"])
            await until(lambda: not store.find(subject=hers[1])["records"])


async def test_sweep_ttl_on_an_async_store_keeps_a_copy_too(policy):
    async with (
        AsyncSqliteStore.from_conn_string("a.db") as inner,
        guard(inner, policy=policy(subjects=SUBJECTS)) as store,
    ):
        await inner.setup()
        await store.ahold(subject="ann", reason="case 7")
        await inner.aput(ANN, "k", {"text": "tea"}, ttl=0.001)
        await until(store.sweep_ttl)
        assert kept(await store.afind(subject="ann")) == [("memories.ann/k", "gateway")]


async def test_a_sweeper_elsewhere_finds_the_item_copied_at_its_deadline(policy):
    with SqliteStore.from_conn_string("a.db") as inner, guard(inner, policy=policy(subjects=SUBJECTS)) as store:
        inner.setup()
        store.hold(subject="ann", reason="case 7")
        store.put(ANN, "k", {"text": "tea"}, ttl=0.01)
        await until(lambda: store.get(ANN, "k", refresh_ttl=False) is None and store.finish_due_work())
        with SqliteStore.from_conn_string("a.db") as unguarded:
            await until(unguarded.sweep_ttl)
        assert kept(store.find(subject="ann")) == [("memories.ann/k", "gateway")]
