"""The same behaviour round each of LangGraph's stores."""

import asyncio
import contextlib
import dataclasses
import io
import itertools
import uuid
from datetime import UTC, datetime
from typing import TypedDict

import pytest
from langgraph.config import get_store
from langgraph.graph import START, StateGraph
from langgraph.store.base import BaseStore, GetOp, InvalidNamespaceError, ListNamespacesOp, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore
from langgraph.store.postgres import AsyncPostgresStore, PostgresStore
from langgraph.store.sqlite import AsyncSqliteStore, SqliteStore
from langmem import create_manage_memory_tool, create_search_memory_tool

import memwarden
from memwarden.langgraph import guard
from tests.support.waiting import until
from tests.vendors.guests.langgraph_app import embed
from tests.vendors.processes import wait_for

INDEX = {"embed": embed, "dims": 64, "fields": ["text"]}
SECOND = 1 / 60


@pytest.fixture(params=["memory", "indexed", "sqlite", "postgres"])
def inner(request):
    if request.param in ("memory", "indexed"):
        yield InMemoryStore(index=INDEX if request.param == "indexed" else None)
        return
    kind = SqliteStore if request.param == "sqlite" else PostgresStore
    with kind.from_conn_string("store.db" if kind is SqliteStore else request.getfixturevalue("postgres_url")) as store:
        store.setup()
        yield store


@pytest.fixture
def store(inner):
    with guard(inner) as store:
        yield store


@pytest.fixture(params=["indexed", "sqlite", "postgres"])
def open_async(request):
    url = request.getfixturevalue("postgres_url") if request.param == "postgres" else "store.db"

    @contextlib.asynccontextmanager
    async def opened():
        async with contextlib.AsyncExitStack() as stack:
            inner = InMemoryStore(index=INDEX)
            if request.param != "indexed":
                kind = AsyncSqliteStore if request.param == "sqlite" else AsyncPostgresStore
                await (inner := await stack.enter_async_context(kind.from_conn_string(url))).setup()
            yield inner, await stack.enter_async_context(guard(inner))

    return opened


def verdicts(outcomes):
    return [outcome.verdict for outcome in outcomes]


class Note(TypedDict):
    user: str
    text: str


def graph_of(node, store):
    return StateGraph(Note).add_node("remember", node).add_edge(START, "remember").compile(store=store)


def test_writes_and_forgets_are_proved_and_reads_are_the_stores_own(store, inner, owner):
    space = (owner, "a/b %é")
    with memwarden.options() as outcomes:
        store.put(space, "k ?&/é", {"text": "likes tea", "cups": 2})
        store.put(space, "other", {"text": "likes coffee", "cups": 5, "pair": (1, 2)})
        assert isinstance(store, BaseStore)
        assert store.get(space, "k ?&/é") == inner.get(space, "k ?&/é") is not None
        assert store.search((owner,), query="tea") == inner.search((owner,), query="tea")
        assert [item.key for item in store.search(space, filter={"cups": {"$gt": 3}})] == ["other"]
        assert store.list_namespaces(prefix=(owner,)) == [space]
        store.delete(space, "k ?&/é")
        store.delete(space, "never")
    assert verdicts(outcomes) == ["verified", "verified", "verified", "absent"]
    assert (outcomes[2].forget, outcomes[2].receipt.count(".")) == ("tombstone", 2)
    assert inner.get(space, "k ?&/é") is None


def test_an_item_is_deleted_at_its_deadline_whatever_the_store_can_hold(store, inner, owner):
    with memwarden.options() as outcomes:
        store.put((owner,), "k", {"text": "door code"}, ttl=SECOND / 2)
    assert verdicts(outcomes) == ["verified" if inner.supports_ttl else "enforced"]
    wait_for(lambda: inner.get((owner,), "k", refresh_ttl=False) is None)


def test_a_batch_reads_first_and_keeps_the_last_write_of_a_key(store, owner):
    space = (owner,)
    store.put(space, "old", {"n": 0})
    writes = [PutOp(space, "k", {"n": 1}), PutOp(space, "old", None), PutOp(space, "k", {"n": 2})]
    results = store.batch(iter([*writes, GetOp(space, "old"), SearchOp(space), ListNamespacesOp(limit=1)]))
    assert results[:3] == [None] * 3
    assert (results[3].value, [item.key for item in results[4]], len(results[5])) == ({"n": 0}, ["old"], 1)
    assert [item.value for item in store.search(space)] == [{"n": 2}]


def test_a_graphs_write_is_judged(store, owner):
    def remember(note):
        get_store().put((note["user"],), "k", {"text": note["text"]})

    with memwarden.options() as outcomes:
        graph_of(remember, store).invoke({"user": owner, "text": "likes tea"})
    assert verdicts(outcomes) == ["verified"]


def test_langmems_tools_are_judged(store, inner, owner):
    manage, search = (make((owner,), store=store) for make in (create_manage_memory_tool, create_search_memory_tool))
    with memwarden.options() as outcomes:
        key = manage.invoke({"content": "likes tea"}).split()[-1]
        manage.invoke({"action": "update", "id": key, "content": "likes green tea"})
        assert "likes green tea" in search.invoke({"query": "tea"})
        manage.invoke({"action": "delete", "id": key})
    assert verdicts(outcomes) == ["verified"] * 3
    assert inner.search((owner,)) == []


async def test_async_stores_in_graphs_and_tools(open_async, owner):
    async def remember(note):
        await get_store().aput((note["user"],), note["text"], {"text": note["text"]})

    async with open_async() as (inner, store):
        graph, manage = graph_of(remember, store), create_manage_memory_tool((owner, "tool"), store=store)
        with memwarden.options() as outcomes:
            await asyncio.gather(*(graph.ainvoke({"user": owner, "text": f"fact {n}"}) for n in range(8)))
            await store.adelete((owner,), "fact 0")
            await asyncio.to_thread(store.put, (owner,), "from a thread", {"text": "sync"})
            with memwarden.options(ttl=0.5):
                await manage.ainvoke({"content": "short-lived"})
        assert verdicts(outcomes) == ["verified"] * 10 + ["verified" if type(inner) is AsyncSqliteStore else "enforced"]
        assert await store.aget((owner,), "fact 1") == await inner.aget((owner,), "fact 1")

        async def has_expired():
            return not await inner.asearch((owner, "tool"))

        await until(has_expired)
        assert len(await store.asearch((owner,), limit=20)) == 8


class Undeleting(InMemoryStore):
    def batch(self, ops):
        return super().batch([GetOp(*op[:2]) if isinstance(op, PutOp) and op.value is None else op for op in ops])


def test_a_delete_that_did_nothing_is_refused_and_pages_stay_full(policy):
    with guard(inner := Undeleting(), policy=policy(proof_deadline="1s")) as store:
        values = [{"n": n, "object": object()} for n in range(5)]
        for value in values:
            store.put(("u",), f"k{value['n']}", value)
        with pytest.raises(memwarden.Refused) as refused:
            store.delete(("u",), "k1")
        assert (refused.value.reason, refused.value.verdict) == ("still_present", "violated")
        assert (store.get(("u",), "k1"), inner.get(("u",), "k1").value) == (None, values[1])
        assert [item.value for item in store.search(("u",), limit=3)] == [values[0], values[2], values[3]]


def test_policy_and_options_decide(policy):
    rules = policy(writes={"scopes": {"scratch": {"ephemeral": True}}}, forgets={"reanimation": "reject"})
    with guard(inner := InMemoryStore(), policy=rules) as store:
        with pytest.raises(memwarden.Refused, match="ttl_required") as refused:
            store.put(("scratch",), "k", {"text": "note"})
        assert refused.value.decision and inner.search(()) == []
        with memwarden.options(ttl="soon"), pytest.raises(memwarden.Refused, match="TTL must be a duration"):
            store.put(("scratch",), "k", {"text": "note"})
        with memwarden.options(sensitive=True, forget="erase", actor="Zoë") as outcomes:
            store.put(("u",), "k", {"text": "secret"})
            with memwarden.options(forget="tombstone"):
                store.delete(("u",), "k")
            with pytest.raises(memwarden.Refused, match="reanimation"):
                store.put(("u",), "k", {"text": "secret"})
            with memwarden.options(reaffirm=True):
                store.put(("u",), "k", {"text": "secret"})
            store.delete(("u",), "k")
        assert verdicts(outcomes) == ["verified", "verified", "violated", "verified", "verified"]
        assert [outcome.forget for outcome in outcomes] == [None, "tombstone", None, None, "erase"]


def test_observing_changes_nothing(policy):
    with guard(Undeleting(), policy=policy(mode="observe", writes={"scopes": {"u": {"allowed": False}}})) as store:
        store.put(("u",), "k", {"n": 1})
        store.delete(("u",), "k")
        assert store.get(("u",), "k").value == {"n": 1}


async def test_an_observer_takes_the_ttl_that_a_batched_store_takes():
    async with AsyncSqliteStore.from_conn_string(":memory:") as inner, guard(inner, policy="observe") as store:
        await inner.setup()
        await store.aput(("u",), "k", {"n": 1}, ttl=5)
        assert (await store.aget(("u",), "k")).value == {"n": 1}


def test_an_observer_takes_no_ttl_that_the_store_refuses_and_refuses_nothing_that_it_takes():
    with guard(inner := InMemoryStore(), policy="observe") as store:
        with pytest.raises(NotImplementedError, match="TTL is not supported"):
            store.put(("u",), "k", {"n": 1}, ttl=5)
        store.put("ab", "k", {"n": 1})
        assert store.get("ab", "k") == inner.get("ab", "k") is not None


@pytest.mark.parametrize("error", [ValueError("bad filter"), ConnectionError("down"), TimeoutError("slow")])
def test_errors_are_the_stores_own(error):
    class Failing(InMemoryStore):
        def batch(self, ops):
            raise error

    with guard(Failing()) as store:
        for call in (store.get, store.delete, lambda space, key: store.put(space, key, {})):
            with pytest.raises(type(error)) as raised:
                call(("u",), "k")
            assert raised.value.args == error.args
        with pytest.raises(InvalidNamespaceError):
            store.put(("a.b",), "k", {})


@dataclasses.dataclass
class Attachment:
    part: object
    _cache: int = 0


def test_values_that_json_lacks_are_proved_as_the_store_writes_them():
    value = {"since": datetime(2020, 1, 2, tzinfo=UTC), "id": uuid.uuid4(), "score": float("nan"), "text": "NaN"}
    value["attachment"] = Attachment(value["since"])
    with SqliteStore.from_conn_string("store.db") as inner, guard(inner) as store, memwarden.options() as outcomes:
        store.put(("u",), "k", value)
    assert verdicts(outcomes) == ["verified"]


def test_an_iterator_in_a_value_is_left_unread():
    value = {"numbers": itertools.count(), "lines": (line for line in "ab"), "scan": Attachment(io.StringIO("page"))}
    with guard(InMemoryStore()) as store:
        store.put(("u",), "k", value)
        kept = store.get(("u",), "k").value
    assert (next(kept["numbers"]), list(kept["lines"]), kept["scan"].part.read()) == (0, ["a", "b"], "page")


def test_a_value_that_holds_itself_is_refused():
    value = {}
    value["self"] = value
    with guard(InMemoryStore()) as store, pytest.raises(memwarden.Refused, match="holds itself"):
        store.put(("u",), "k", value)


async def test_late_work_reaches_a_store_that_is_only_async():
    class OnlyAsync(InMemoryStore):
        def batch(self, ops):
            raise NotImplementedError

        async def abatch(self, ops):
            assert asyncio.get_running_loop() is loop
            return await super().abatch(ops)

    loop = asyncio.get_running_loop()
    async with guard(inner := OnlyAsync()) as store:
        await store.aput(("u",), "k", {"n": 1}, ttl=SECOND / 4)
        await until(lambda: not inner._data["u",])


def test_a_delete_that_would_take_a_similar_namespaces_item_is_refused():
    class ByWords(InMemoryStore):
        """A stand-in for a store that finds a namespace by a full-text query."""

        def batch(self, ops):
            return super().batch([op._replace(namespace=self.resolve(op)) if "key" in op._fields else op for op in ops])

        def resolve(self, op):
            found = (name for name, items in self._data.items() if op.key in items)
            return next((name for name in found if op.namespace[0] in name[0].split("-")), op.namespace)

    (inner := ByWords()).put(("ann-marie",), "k", {"text": "likes tea"})
    with guard(inner) as store, pytest.raises(memwarden.Refused, match="unsafe_selector"):
        store.delete(("ann",), "k")
    assert inner.get(("ann-marie",), "k") is not None
