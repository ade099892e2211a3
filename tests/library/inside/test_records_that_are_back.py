"""The commands for records that a restored backup has brought back, on a real store."""

import json
from functools import partial

import pytest
from langgraph.store.sqlite import SqliteStore

import memwarden
from memwarden.langgraph import guard
from tests.support.processes import memwarden as command
from tests.support.waiting import until
from tests.vendors.processes import free_port

ANN = ("ann",)


@pytest.mark.parametrize("choice", ["--keep", "--retry"])
async def test_a_drain_leaves_them_for_the_operator_to_keep_or_delete(choice, tmp_path):
    admin = f"127.0.0.1:{free_port()}"
    operate = partial(command, cwd=tmp_path, env={"MEMWARDEN_ADMIN_LISTEN": admin})
    with SqliteStore.from_conn_string("store.db") as inner, guard(inner, admin_listen=admin) as store:
        store.setup()
        store.put(ANN, "drink", {"text": "likes tea"})
        inner.conn.execute("CREATE TABLE backup AS SELECT * FROM store")
        store.delete(ANN, "drink")
        inner.conn.execute("INSERT INTO store SELECT * FROM backup")
        assert store.search(ANN) == []
        await until(store.escalations)

        drained = await operate("drain", "--yes")
        shown = " ".join(drained.out.split())
        assert drained.code == 1 and "deleted 0 record(s)" in shown
        assert "choose with `memwarden escalations --retry` or `--keep` (1): ann/drink" in shown
        assert len(inner.search(ANN)) == 1

        (entry,) = json.loads((await operate("escalations", "--json")).out)["escalations"]
        done = await operate("escalations", choice, entry["id"])
        if choice == "--keep":
            assert "Kept 1 record(s)" in done.out and len(store.search(ANN)) == 1
        else:
            await until(lambda: inner.search(ANN) == [])
        assert (await operate("drain", "--yes")).code == 0
        assert len(inner.search(ANN)) == (1 if choice == "--keep" else 0)


@pytest.mark.parametrize("is_written_again", [False, True])
async def test_a_retry_deletes_a_forgotten_version_that_is_back_in_the_place_of_a_later_one(is_written_again):
    with SqliteStore.from_conn_string("store.db") as inner, guard(inner) as store:
        store.setup()
        store.put(ANN, "drink", {"text": "likes tea"})
        inner.conn.execute("CREATE TABLE backup AS SELECT * FROM store")
        store.delete(ANN, "drink")
        store.put(ANN, "drink", {"text": "likes juice"})
        inner.conn.execute("REPLACE INTO store SELECT * FROM backup")
        assert store.search(ANN) == []
        (escalation,) = await until(store.escalations)
        if is_written_again:
            inner.put(ANN, "drink", {"text": "likes milk"})

        assert store.retry(escalation["id"])["forgetting_again"] == (not is_written_again)
        store.finish_due_work()
        assert [item.value["text"] for item in inner.search(ANN)] == ["likes milk"] * is_written_again


async def test_a_find_that_meets_one_withdraws_the_verdict():
    with SqliteStore.from_conn_string("store.db") as inner, guard(inner) as store:
        store.setup()
        store.put(ANN, "drink", {"text": "likes tea"})
        inner.conn.execute("CREATE TABLE backup AS SELECT * FROM store")
        store.delete(ANN, "drink")
        inner.conn.execute("INSERT INTO store SELECT * FROM backup")
        assert [each["kept_by"] for each in store.find(scope={"namespace": "ann"})["records"]] == ["vendor"]
        store.finish_due_work()
        assert [each["reason"] for each in store.escalations()] == ["resurrected"]


def in_the_same_second(inner, key, written):
    """SQLite's stamps are whole seconds."""
    inner.conn.execute("UPDATE store SET created_at = ?, updated_at = ? WHERE key = ?", (*written, key))


async def test_a_stamp_in_whole_seconds_does_not_show_that_an_erased_record_is_back():
    with SqliteStore.from_conn_string("store.db") as inner, guard(inner) as store:
        store.setup()
        store.put(ANN, "drink", {"text": "likes tea"})
        written = inner.conn.execute("SELECT created_at, updated_at FROM store").fetchone()
        store.erase(scope={"namespace": "ann"})
        inner.put(ANN, "drink", {"text": "likes tea"})
        in_the_same_second(inner, "drink", written)
        store.search(ANN)
        await until(store.escalations)
        store.finish_due_work()
        assert len(inner.search(ANN)) == 1


@pytest.mark.parametrize("ttl", [None, 60])
async def test_an_equal_write_with_a_longer_life_does_not_end_at_the_first_ones_deadline(ttl):
    with SqliteStore.from_conn_string("store.db") as inner, guard(inner) as store:
        store.setup()
        with memwarden.options(ttl="2s"):
            store.put(ANN, "drink", {"text": "likes tea"})
        written = inner.conn.execute("SELECT created_at, updated_at FROM store").fetchone()
        inner.put(ANN, "drink", {"text": "likes tea"}, ttl=ttl)
        in_the_same_second(inner, "drink", written)
        assert [each["reason"] for each in await until(store.escalations)] == ["other_content"]
        assert len(store.search(ANN)) == len(inner.search(ANN)) == 1
