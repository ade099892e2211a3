"""TTLs on LangGraph's real stores, beside readers and writers that do not use the guard."""

import asyncio
import contextlib
import time
from datetime import UTC, datetime

import pytest
from langgraph.store.base import GetOp, PutOp
from langgraph.store.memory import InMemoryStore
from langgraph.store.postgres import AsyncPostgresStore, PostgresStore
from langgraph.store.sqlite import AsyncSqliteStore, SqliteStore

import memwarden
from memwarden.langgraph import guard
from tests.vendors.processes import wait_for

SECOND = 1 / 60
NOTE = {"text": "door code"}
RENEWING = {"refresh_on_read": True}


@pytest.fixture(params=["sqlite", "postgres"])
def open_sql(request):
    """`open_sql(change)` gives a store that passes each put's TTL through `change`."""
    base = SqliteStore if request.param == "sqlite" else PostgresStore
    url = ":memory:" if base is SqliteStore else request.getfixturevalue("postgres_url")

    def opened(change=lambda ttl: ttl):
        class Store(base):
            def batch(self, ops):
                return super().batch([op._replace(ttl=change(op.ttl)) if isinstance(op, PutOp) else op for op in ops])

        store = stack.enter_context(Store.from_conn_string(url, ttl=RENEWING))
        store.setup()
        return store

    with contextlib.ExitStack() as stack:
        yield opened


def stored(inner, owner, key="k"):
    return inner.get((owner,), key, refresh_ttl=False)


def column(inner, owner, name, key="k"):
    slot = "?" if isinstance(inner, SqliteStore) else "%s"
    with inner._cursor() as cursor:
        row = cursor.execute(
            f"SELECT {name} FROM store WHERE prefix = {slot} AND key = {slot}", (owner, key)
        ).fetchone()
    return row[name] if isinstance(row, dict) else row[0]


def rulings(outcomes):
    return [(outcome.verdict, outcome.reason) for outcome in outcomes]


def after(seconds):
    """A condition that holds once so much time has passed."""
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end


def test_a_ttl_that_an_unguarded_reader_renews_ends_only_when_the_reader_stops(owner):
    with SqliteStore.from_conn_string("store.db", ttl=RENEWING) as inner, guard(inner) as store:
        store.put((owner,), "k", NOTE, ttl=SECOND)
        is_over = after(3)
        while not is_over():
            assert inner.get((owner,), "k") is not None
            assert store.get((owner,), "k", refresh_ttl=False) is not None
            time.sleep(0.05)
        wait_for(lambda: stored(inner, owner) is None)


def test_an_item_outlives_its_deadline_if_the_store_has_moved_its_expiry(open_sql, owner):
    with guard(inner := open_sql()) as store:
        for key in ("k", "unread"):
            store.put((owner,), key, NOTE, ttl=SECOND)
        with inner._cursor() as cursor:
            cursor.execute(f"UPDATE store SET ttl_minutes = 5 WHERE prefix = '{owner}'")
        inner.get((owner,), "k")
        wait_for(lambda: stored(inner, owner, "unread") is None)
        assert [item.key for item in store.search((owner,))] == ["k"]


@pytest.mark.parametrize(
    ("change", "reason"), [(lambda ttl: None, "ttl_dropped"), (lambda ttl: ttl and ttl * 10, "ttl_lengthened")]
)
def test_a_ttl_that_the_store_does_not_keep_is_blocked(open_sql, owner, change, reason):
    with guard(inner := open_sql(change)) as store, pytest.raises(memwarden.Refused) as refused:
        store.put((owner,), "k", NOTE, ttl=5)
    assert (refused.value.reason, stored(inner, owner)) == (reason, None)


def test_a_ttl_that_a_read_rounds_up_before_its_check_is_not_blocked(postgres_url, owner):
    class ReadAtOnce(PostgresStore):
        def batch(self, ops):
            results = super().batch(ops)
            super().batch([GetOp(op.namespace, op.key) for op in ops if isinstance(op, PutOp)])
            return results

    with ReadAtOnce.from_conn_string(postgres_url) as inner, guard(inner) as store, memwarden.options() as outcomes:
        inner.setup()
        store.put((owner,), "k", NOTE, ttl=0.6)
    assert rulings(outcomes) == [("enforced", "ttl_held_by_gateway")]


def test_a_policys_ttl_is_passed_on_to_the_store(open_sql, owner, policy):
    rules = policy(writes={"scopes": {owner: {"default_ttl": "5m"}}})
    with guard(inner := open_sql(), policy=rules) as store, memwarden.options() as outcomes:
        store.put((owner,), "k", NOTE)
    assert (rulings(outcomes), column(inner, owner, "ttl_minutes")) == ([("verified", None)], 5)


def test_no_read_renews_or_shortens_a_ttl_that_was_passed_on(open_sql, owner):
    with guard(inner := open_sql()) as store:
        with memwarden.options(ttl=1):
            store.put((owner,), "k", NOTE)
        assert column(inner, owner, "ttl_minutes") >= SECOND
        wait_for(lambda: store.get((owner,), "k") is None)
        wait_for(lambda: stored(inner, owner) is None)


def test_a_policys_ttl_that_the_store_drops_is_held_by_the_guard(open_sql, owner):
    with guard(inner := open_sql(lambda ttl: None)) as store, memwarden.options(ttl=0.5) as outcomes:
        store.put((owner,), "k", NOTE)
        assert rulings(outcomes) == [("enforced", "ttl_held_by_gateway")]
        wait_for(lambda: stored(inner, owner) is None)


def test_an_older_row_that_has_expired_is_neither_served_nor_renewed_nor_deleted(open_sql, owner):
    inner = open_sql()
    for key, ttl in (("k", 5), ("live", 5), ("lasting", None)):
        inner.put((owner,), key, NOTE, ttl=ttl)
    with inner._cursor() as cursor:
        for key, year in (("k", 2020), ("live", 2999)):
            cursor.execute(f"UPDATE store SET expires_at = '{year}-06-01' WHERE prefix = '{owner}' AND key = '{key}'")
    with guard(inner) as store:
        for _ in range(2):
            assert store.get((owner,), "k") is None
            assert sorted(item.key for item in store.search((owner,))) == ["lasting", "live"]
            assert len(store.search((owner,), limit=2)) == 2
        assert store.get((owner,), "live").value == NOTE
    assert str(column(inner, owner, "expires_at")).startswith("2020")
    assert not str(column(inner, owner, "expires_at", "live")).startswith("2999")


def test_the_same_value_put_again_without_a_ttl_stays(owner):
    """SQLite's stamps are whole seconds, so only the row's expiry tells the two writes apart."""
    with SqliteStore.from_conn_string("store.db") as inner, guard(inner) as store:
        for key in ("k", "other"):
            store.put((owner,), key, NOTE, ttl=SECOND / 2)
        with inner._cursor() as cursor:
            cursor.execute("UPDATE store SET expires_at = NULL, ttl_minutes = NULL WHERE key = 'k'")
        wait_for(lambda: stored(inner, owner, "other") is None)
        assert store.get((owner,), "k").value == NOTE


@pytest.mark.parametrize("kind", [AsyncSqliteStore, AsyncPostgresStore])
async def test_an_async_stores_expiry_is_read(kind, request, owner):
    url = "store.db" if kind is AsyncSqliteStore else request.getfixturevalue("postgres_url")
    async with kind.from_conn_string(url) as inner, guard(inner) as store:
        await inner.setup()
        with memwarden.options() as outcomes:
            await store.aput((owner,), "k", NOTE, ttl=5)
            await asyncio.to_thread(store.put, (owner,), "k", NOTE, ttl=5)
        assert rulings(outcomes) == [("verified", None)] * 2
        with pytest.raises(asyncio.InvalidStateError):
            store.get((owner,), "k")


@pytest.mark.parametrize("read_again", [False, True])
def test_editing_the_dict_that_get_returned_cancels_no_ttl(owner, read_again):
    with guard(inner := InMemoryStore()) as store:
        store.put((owner,), "k", dict(NOTE), ttl=SECOND / 2)
        store.get((owner,), "k").value["seen"] = True
        if read_again:
            assert store.get((owner,), "k").value["seen"]
        wait_for(lambda: stored(inner, owner) is None)


class MovesStamps(InMemoryStore):
    """A stand-in for `MongoDBStore`, which takes a TTL and ignores it, and whose renewing read sets `updated_at`."""

    supports_ttl = True

    def batch(self, ops):
        results = super().batch(ops)
        for op, item in zip(ops, results, strict=True):
            if isinstance(op, GetOp) and op.refresh_ttl and item is not None:
                item.updated_at = datetime.now(UTC)
        return results


def test_a_read_that_moves_the_stamp_cancels_no_ttl(owner, policy):
    with guard(inner := MovesStamps(), policy=policy(exclusive=True)) as store:
        for key in ("k", "second"):
            store.put((owner,), key, NOTE, ttl=SECOND)
            assert store.get((owner,), key).value == NOTE
        wait_for(lambda: inner.search((owner,)) == [])


def test_a_ttl_that_cannot_be_read_hides_the_item_and_leaves_it(owner):
    with guard(inner := MovesStamps()) as store:
        store.put((owner,), "k", NOTE, ttl=SECOND / 2)
        inner.get((owner,), "k")
        wait_for(lambda: stored(store, owner) is None)
        with memwarden.options(ttl=0.2):
            store.put((owner,), "later", NOTE)
        wait_for(lambda: stored(inner, owner, "later") is None)
        assert (store.get((owner,), "k"), stored(inner, owner).value) == (None, NOTE)


def test_on_a_store_whose_stamps_hold_a_later_put_of_the_same_value_stays(owner):
    class Plain(InMemoryStore):
        pass

    with guard(inner := Plain()) as store:
        for key in ("k", "other"):
            store.put((owner,), key, NOTE, ttl=SECOND / 2)
        inner.put((owner,), "k", NOTE)
        wait_for(lambda: stored(inner, owner, "other") is None)
        assert store.get((owner,), "k").value == NOTE


def test_numbers_that_the_store_respells_are_read_back_as_the_same(open_sql, owner):
    with guard(open_sql()) as store, memwarden.options() as outcomes:
        store.put((owner,), "k", {"numbers": [-0.0, 1e16, -1e18, 1.5, 2.0, 1e-7]}, ttl=5)
    assert rulings(outcomes) == [("verified", None)]
