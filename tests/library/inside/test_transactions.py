"""Writes, deletes and erasures within the application's own Postgres transaction."""

import uuid
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from langgraph.store.base import PutOp
from langgraph.store.postgres import AsyncPostgresStore, PostgresStore
from psycopg.rows import dict_row

import memwarden
from memwarden.langgraph import guard
from tests.support.waiting import until

TEA = {"text": "Likes tea"}


@pytest.fixture
def space():
    return ("notes", uuid.uuid4().hex)


@pytest.fixture
def own_database(postgres_url, owner):
    with psycopg.connect(postgres_url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {owner}")
    return psycopg.conninfo.make_conninfo(postgres_url, dbname=owner)


@pytest.fixture
def inner(own_database):
    with PostgresStore.from_conn_string(own_database) as inner:
        inner.setup()
        yield inner


def test_a_put_that_postgres_has_rejected_leaves_nothing_to_wait_for(inner, space):
    with guard(inner) as store, memwarden.options() as outcomes:
        store.put(space, "k", TEA)
        with pytest.raises(psycopg.DataError):
            store.put(space, "k", {"text": "\0"})
        store.delete(space, "k")
    assert outcomes[-1].verdict == "verified"


@pytest.mark.parametrize("rolls_back", [True, False])
@pytest.mark.parametrize("keys", ["a", "ab"])
def test_a_delete_is_served_as_its_transaction_ends(inner, space, rolls_back, keys):
    with guard(inner) as store:
        store.batch([PutOp(space, key, TEA) for key in keys])
        with memwarden.options() as outcomes, inner.conn.transaction(force_rollback=rolls_back):
            store.batch([PutOp(space, key, None) for key in keys])
        assert [(each.verdict, each.reason) for each in outcomes] == [("unverified", "not_committed")]
        assert store.search(space) == inner.search(space) and len(store.search(space)) == rolls_back * len(keys)
        assert store.escalations() == []


def test_a_move_that_is_rolled_back_leaves_the_item_where_it_was(inner, space):
    with guard(inner) as store:
        store.put(space, "old", TEA)
        with inner.conn.transaction(force_rollback=True):
            store.batch([PutOp(space, "new", TEA), PutOp(space, "old", None)])
            assert [item.key for item in store.search(space)] == ["new"]
        assert [item.key for item in store.search(space)] == ["old"]


@pytest.mark.parametrize("ttl", [None, 5])
def test_an_overwrite_that_is_rolled_back_leaves_the_older_item_served(inner, space, ttl):
    with guard(inner) as store:
        store.put(space, "a", TEA)
        with inner.conn.transaction(force_rollback=True):
            store.put(space, "a", {"text": "Likes rice"}, ttl=ttl)
        assert [store.get(space, "a").value, *(item.value for item in store.search(space))] == [TEA, TEA]


@pytest.mark.parametrize("rolls_back", [True, False])
def test_a_put_is_not_verified_before_its_transaction_ends(inner, space, rolls_back):
    with guard(inner) as store:
        with memwarden.options() as outcomes, inner.conn.transaction(force_rollback=rolls_back):
            store.put(space, "a", TEA)
        assert [(each.verdict, each.reason) for each in outcomes] == [("unverified", "not_committed")]
        assert store.search(("notes",)) == inner.search(space) and len(inner.search(space)) == (not rolls_back)
        assert store.escalations() == []


def test_a_policy_that_blocks_unproved_writes_refuses_a_put_before_it_is_stored(inner, space, policy):
    with guard(inner, policy=policy(writes={"on_unverified": "block"})) as store:
        with inner.conn.transaction(), pytest.raises(memwarden.Refused, match="outside the transaction"):
            store.put(space, "a", TEA)
        assert inner.get(space, "a") is None


def test_a_connection_without_autocommit_is_always_in_a_transaction(inner, own_database, space):
    inner.put(space, "a", TEA)
    with (
        psycopg.connect(own_database, row_factory=dict_row) as connection,
        guard(PostgresStore(connection)) as store,
    ):
        connection.commit()
        with memwarden.options() as outcomes:
            store.delete(space, "a")
        connection.rollback()
        assert [(each.verdict, each.reason) for each in outcomes] == [("unverified", "not_committed")]
        assert store.get(space, "a").value == TEA


async def test_an_expiry_waits_for_the_transaction_to_end(inner, space):
    with guard(inner) as store:
        with memwarden.options(ttl="1s"):
            store.put(space, "a", TEA)
        with inner.conn.transaction(force_rollback=True):
            await until(lambda: store.get(space, "a") is None)
            assert store.finish_due_work(within=1) is False
            assert inner.get(space, "a") is not None
        await until(lambda: inner.get(space, "a") is None)
        assert store.escalations() == []


def test_an_erasure_is_refused_and_its_preview_is_not(inner, space):
    with guard(inner) as store:
        store.put(space, "a", TEA)
        with inner.conn.transaction(force_rollback=True):
            assert store.erase(scope={"namespace": ".".join(space)}, preview=True)
            with pytest.raises(memwarden.Refused, match="outside the transaction"):
                store.erase(scope={"namespace": ".".join(space)})
        assert store.get(space, "a").value == TEA
        assert store.erase(scope={"namespace": ".".join(space)})["counts"] == {"verified": 1}


async def test_an_async_delete_that_is_rolled_back_hides_nothing(own_database, space):
    async with AsyncPostgresStore.from_conn_string(own_database) as inner:
        await inner.setup()
        async with guard(inner) as store:
            await store.aput(space, "a", TEA)
            async with inner.conn.transaction(force_rollback=True):
                await store.adelete(space, "a")
                with pytest.raises(memwarden.Refused, match="outside the transaction"):
                    await store.aerase(scope={"namespace": ".".join(space)})
            assert (await store.aget(space, "a")).value == TEA


def test_a_policy_that_needs_proof_refuses_it(inner, space, policy):
    with guard(inner, policy=policy(forgets={"on_unverified": "fail"})) as store:
        store.put(space, "a", TEA)
        with inner.conn.transaction(), pytest.raises(memwarden.Refused, match="outside the transaction"):
            store.delete(space, "a")
        assert inner.get(space, "a") is not None


def test_a_hold_refuses_it_for_the_items_that_it_covers_and_for_no_others(inner, space):
    with guard(inner) as store:
        for namespace in (space, ("others",)):
            store.put(namespace, "a", TEA)
        store.hold(scope={"namespace": ".".join(space)}, reason="case 7")
        with inner.conn.transaction(force_rollback=True):
            with pytest.raises(memwarden.Refused, match="legal hold"):
                store.delete(space, "a")
            store.delete(("others",), "a")
        assert [store.get(namespace, "a").value for namespace in (space, ("others",))] == [TEA, TEA]


def test_a_tenant_that_owns_a_part_deletes_only_there_and_a_rollback_hides_nothing(inner, space, policy):
    with guard(inner, policy=policy(owns={"namespace": "notes"})) as store:
        store.put(space, "a", TEA)
        inner.put(("others",), "a", TEA)
        with inner.conn.transaction(force_rollback=True):
            store.delete(space, "a")
        with inner.conn.transaction(), pytest.raises(memwarden.Refused):
            store.delete(("others",), "a")
        assert store.get(space, "a").value == inner.get(("others",), "a").value == TEA


def test_threads_may_share_one_connection_and_the_stores_own_transactions_do_not_count(inner, space):
    def put_and_delete(key):
        with memwarden.options() as outcomes:
            store.put(space, str(key), TEA)
            store.delete(space, str(key))
        return outcomes[-1].verdict

    with guard(inner) as store, ThreadPoolExecutor(4) as threads:
        assert set(threads.map(put_and_delete, range(40))) == {"verified"}
