"""A LangGraph batch is one call to the store, and its checks are one call before and one after."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from langgraph.store.base import GetOp, ListNamespacesOp, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore
from langgraph.store.postgres import PostgresStore
from langgraph.store.sqlite import AsyncSqliteStore, SqliteStore

import memwarden
from memwarden.langgraph import guard
from tests.vendors.processes import wait_for

SECOND = 1 / 60


@pytest.fixture
def spy_on(monkeypatch):
    """`spy_on(store)` gives the list of the batches that reach stores of its class."""

    def spy_on(store):
        batches, batch = [], type(store).batch
        monkeypatch.setattr(type(store), "batch", lambda self, ops: batches.append(list(ops)) or batch(self, ops))
        return batches

    return spy_on


def verdicts(outcomes):
    return [outcome.verdict for outcome in outcomes]


def keys_in(store, *space):
    return sorted(item.key for item in store.search(space, limit=1000))


@pytest.fixture(params=["memory", "sqlite", "postgres"])
def inner(request):
    if request.param == "memory":
        yield InMemoryStore()
        return
    kind = SqliteStore if request.param == "sqlite" else PostgresStore
    with kind.from_conn_string("store.db" if kind is SqliteStore else request.getfixturevalue("postgres_url")) as store:
        store.setup()
        yield store


def test_puts_take_two_calls_gets_one_and_deletes_three(spy_on, inner, owner):
    addresses = [((owner, *[f"level {n % 7}"] * (3 - n % 4)), f"key {n}") for n in range(100)]
    puts = [PutOp(*address, {"n": n}) for n, address in enumerate(addresses)]
    gets = [GetOp(*address) for address in [*addresses, ((owner,), "never")]]
    deletes = [PutOp(*address, None) for address in addresses]
    with guard(inner) as store, memwarden.options() as outcomes:
        batches = spy_on(inner)
        assert store.batch(puts) == [None] * 100
        assert (len(batches), batches[0]) == (2, puts)
        assert [item and item.value["n"] for item in store.batch(gets)] == [*range(100), None]
        assert batches[2:] == [gets]
        assert store.batch(deletes) == [None] * 100
        assert (len(batches), batches[4]) == (6, deletes)
    assert verdicts(outcomes) == ["verified", "verified"]
    assert keys_in(inner, owner) == []


def test_the_texts_of_a_batch_are_embedded_in_one_call():
    calls = []
    inner = InMemoryStore(index={"embed": lambda texts: calls.append(texts) or [[1.0]] * len(texts), "dims": 1})
    with guard(inner) as store:
        store.batch([PutOp(("u",), f"k{n}", {"text": f"note {n}"}) for n in range(50)])
    assert [len(texts) for texts in calls] == [50]


def test_a_mixed_batch_is_one_call_and_gives_what_the_bare_store_does(spy_on, inner, owner):
    def run(store, space):
        store.batch([PutOp(space, key, {"n": 0}) for key in "abc"])
        reads = [GetOp(space, "a"), GetOp(space, "b"), GetOp(space, "c", refresh_ttl=False), SearchOp(space)]
        ops = [*reads, ListNamespacesOp(limit=0), PutOp(space, "b", {"n": 1}), PutOp(space, "a", None)]
        batches.clear()
        *items, found, spaces, put, delete = store.batch(ops)
        (sent,) = [batch for batch in batches if any(isinstance(op, PutOp) for op in batch)]
        assert sorted(map(repr, sent)) == sorted(map(repr, ops))
        return [item.value for item in items], len(found), spaces, put, delete, keys_in(store, *space)

    batches = spy_on(inner)
    with guard(inner) as store:
        assert run(store, (owner, "guarded")) == run(inner, (owner, "bare"))


async def test_gathered_puts_and_searches_share_their_embedding_calls():
    calls, may_answer = [], asyncio.Event()

    async def embed(texts):
        calls.append(texts)
        await may_answer.wait()
        return [[1.0]] * len(texts)

    async def gathered(work):
        calls.clear()
        may_answer.clear()
        running = asyncio.gather(*work)
        async with asyncio.timeout(10):
            while sum(map(len, calls)) + inner._aqueue.qsize() < 20:
                await asyncio.sleep(0.01)
        may_answer.set()
        return await running

    index = {"embed": embed, "dims": 1}
    async with AsyncSqliteStore.from_conn_string("store.db", index=index) as inner, guard(inner) as store:
        await inner.setup()
        with memwarden.options() as outcomes:
            await gathered(store.aput(("u",), f"k{n}", {"text": f"note {n}"}) for n in range(20))
        assert len(calls) <= 2
        assert verdicts(outcomes) == ["verified"] * 20
        found = await gathered(store.asearch(("u",), query=f"note {n}", limit=3) for n in range(20))
        assert len(calls) <= 2
        assert [*map(len, found)] == [3] * 20


async def test_an_async_batch_is_one_call_too():
    async with AsyncSqliteStore.from_conn_string("store.db") as inner, guard(inner) as store:
        await store.abatch([PutOp(("u",), key, {"n": 0}) for key in "ab"])
        with memwarden.options() as outcomes:
            old, *_ = await store.abatch([GetOp(("u",), "a"), PutOp(("u",), "a", None), PutOp(("u",), "c", {"n": 1})])
        assert (old.value, verdicts(outcomes)) == ({"n": 0}, ["verified", "verified"])
        assert sorted(item.key for item in await inner.asearch(("u",))) == ["b", "c"]


@pytest.mark.parametrize(
    ("rules", "refused", "reason"),
    [
        ({"writes": {"scopes": {"scratch": {"ephemeral": True}}}}, PutOp(("scratch",), "k", {}), "ttl_required"),
        ({"owns": {"namespace": "u"}}, PutOp(("other",), "k", None), "scope_forbidden"),
        ({"owns": {"namespace": "u"}}, GetOp(("other",), "k"), "scope_forbidden"),
    ],
)
def test_nothing_is_sent_of_a_batch_that_policy_refuses(spy_on, policy, rules, refused, reason):
    with guard(inner := InMemoryStore(), policy=policy(**rules)) as store:
        store.put(("u",), "old", {"n": 0})
        batches, ops = spy_on(inner), [GetOp(("u",), "old"), PutOp(("u",), "new", {"n": 1}), PutOp(("u",), "old", None)]
        with pytest.raises(memwarden.Refused, match=reason):
            store.batch([*ops, refused])
        assert batches == []
        assert store.batch([GetOp(("u",), "new"), *ops])[1].value == {"n": 0}
        assert keys_in(store, "u") == ["new"]


def test_the_deletes_of_a_batch_that_failed_are_not_made_without_its_puts(policy):
    def embed(texts):
        raise ConnectionError("down")

    (inner := InMemoryStore(index={"embed": embed, "dims": 1})).put(("u",), "from", {"text": "note"}, index=False)
    with guard(inner, policy=policy(proof_deadline="1s")) as store:
        with pytest.raises(ConnectionError):
            store.batch([PutOp(("u",), "to", {"text": "note"}), PutOp(("u",), "from", None)])
        wait_for(lambda: store._operate(has_no_running_job).result())
        assert keys_in(store, "u") == keys_in(inner, "u") == ["from"]


async def has_no_running_job(tenant):
    return not tenant.tasks.leases


def test_batches_that_cross_do_not_wait_for_each_other():
    together = threading.Barrier(2)

    def move(keys):
        for _ in range(10):
            together.wait(10)
            store.batch([PutOp(("u",), keys[0], {"n": 1}), PutOp(("u",), keys[1], None)])

    with guard(inner := InMemoryStore()) as store, ThreadPoolExecutor(2) as pool:
        list(pool.map(move, ["ab", "ba"]))
    assert len(keys_in(inner, "u")) == 1


def test_a_batch_past_the_limits_of_one_request_is_still_one_call(spy_on):
    puts = [PutOp(("u",), f"k{n}", {"text": str(n) * 6_000_000}) for n in range(3)]
    with guard(inner := InMemoryStore()) as store:
        batches = spy_on(inner)
        store.batch(puts)
    assert [len(batch) for batch in batches if isinstance(batch[0], PutOp)] == [3]


def test_gets_hide_what_is_forgotten_and_a_delete_that_did_nothing_is_caught(policy):
    class Undeleting(InMemoryStore):
        def batch(self, ops):
            return super().batch([GetOp(*op[:2]) if op[1:3] == ("b", None) else op for op in ops])

    with guard(Undeleting(), policy=policy(proof_deadline="1s")) as store:
        store.batch([PutOp(("u",), key, {"key": key}) for key in "abc"])
        with pytest.raises(memwarden.Refused, match="still_present"):
            store.batch([PutOp(("u",), key, None) for key in "ab"])
        assert [item and item.key for item in store.batch([GetOp(("u",), key) for key in "abc"])] == [None, None, "c"]


def test_a_store_that_keeps_items_under_other_names_is_not_taken_for_empty(policy):
    class Prefixing(InMemoryStore):
        """It also drops every delete."""

        def batch(self, ops):
            ops = [GetOp(*op[:2]) if op[2:3] == (None,) and isinstance(op, PutOp) else op for op in ops]
            return super().batch(
                [op._replace(namespace=("p", *op.namespace)) if "key" in op._fields else op for op in ops]
            )

    with guard(Prefixing(), policy=policy(proof_deadline="1s")) as store, memwarden.options() as outcomes:
        store.batch([PutOp(("u",), key, {"key": key}) for key in "abc"])
        assert verdicts(outcomes) == ["verified"]
        with pytest.raises(memwarden.Refused, match="still_present"):
            store.batch([PutOp(("u",), key, None) for key in "ab"])


def test_each_put_gets_its_own_ttl_or_that_of_the_block(spy_on, inner, owner):
    with guard(inner) as store:
        with memwarden.options(ttl="1h"):
            batches = spy_on(inner)
            store.batch([PutOp((owner,), "brief", {}, ttl=SECOND / 2), PutOp((owner,), "lasting", {})])
        (sent,) = [batch for batch in batches if isinstance(batch[0], PutOp)]
        assert [op.ttl for op in sent] == ([SECOND / 2, 60] if inner.supports_ttl else [None, None])
        wait_for(lambda: keys_in(inner, owner) == ["lasting"])
