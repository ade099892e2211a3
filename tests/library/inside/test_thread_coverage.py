"""Whose threads an erasure reaches, and what it says of the others. The tables themselves are the judge."""

import contextlib
import operator
import uuid
from dataclasses import dataclass
from functools import reduce
from typing import Annotated, TypedDict

import psycopg
import pytest
from langgraph.channels.delta import DeltaChannel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.config import get_store
from langgraph.graph import START, StateGraph
from langgraph.store.memory import InMemoryStore
from langgraph.store.postgres import AsyncPostgresStore, PostgresStore
from langgraph.store.sqlite import SqliteStore
from langgraph.types import interrupt
from psycopg_pool import AsyncConnectionPool, ConnectionPool

import memwarden
from memwarden.langgraph import guard
from tests.support.waiting import until

SUBJECTS = [{"namespace": "memories.{subject}"}]
ANN, BOB = str(uuid.uuid4()), str(uuid.uuid4())


class Turn(TypedDict):
    write_to: list[str]


@dataclass
class Context:
    user_id: str


def remember(turn):
    get_store().get(("settings",), "tone")
    for label in turn["write_to"]:
        get_store().put(("memories", label), "k", {"text": "tea"})


def graph_on(store, saver):
    return StateGraph(Turn).add_node(remember).add_edge(START, "remember").compile(saver, store=store)


def talk(store, saver, thread, *write_to, context=None, **configurable):
    config = {"configurable": {"thread_id": thread, **configurable}}
    graph_on(store, saver).invoke({"write_to": list(write_to)}, config, context=context)


def threads_in(saver):
    return {each.config["configurable"]["thread_id"] for each in saver.list(None)}


def gaps_in(result):
    return [(gap["doubt"], gap["count"]) for gap in result["not_covered"]]


@pytest.fixture
def on_sqlite(policy):
    @contextlib.contextmanager
    def opened(**keys):
        with SqliteStore.from_conn_string("a.db") as inner, SqliteSaver.from_conn_string("a.db") as saver:
            inner.setup()
            with guard(inner, policy=policy(subjects=SUBJECTS, **keys)) as store:
                yield store, saver

    return opened


@pytest.mark.parametrize(
    "passed",
    [
        pytest.param(lambda user: {"context": Context(user)}, id="context"),
        pytest.param(lambda user: {"context": {"user_id": user}}, id="context as a dict"),
        pytest.param(lambda user: {"langgraph_user_id": user}, id="langgraph_user_id"),
        pytest.param(lambda user: {"user_id": uuid.UUID(user)}, id="UUID"),
    ],
)
def test_a_thread_is_found_however_its_user_was_passed(on_sqlite, passed):
    with on_sqlite() as (store, saver):
        talk(store, saver, "hers", **passed(ANN))
        talk(store, saver, "his", **passed(BOB))
    with on_sqlite() as (store, saver):
        found = store.find(subject=ANN)
        assert (found["verdict"], [each["id"] for each in found["records"]]) == ("verified", ["thread:hers"])
        assert store.erase(subject=ANN)["verdict"] == "verified"
        assert threads_in(saver) == {"his"}


def test_a_thread_that_states_no_user_is_theirs_to_whom_alone_it_wrote(on_sqlite):
    with on_sqlite() as (store, saver):
        talk(store, saver, "hers", "ann")
        talk(store, saver, "his", "bob")
        talk(store, saver, "an agent's", "ann", user_id="carol")
        assert store.erase(subject="ann")["verdict"] == "verified"
        assert threads_in(saver) == {"his", "an agent's"}


@pytest.mark.parametrize("is_given", [False, True])
def test_ownerless_threads_are_counted_until_an_operator_settles_them(on_sqlite, policy, is_given):
    with contextlib.ExitStack() as stack:
        if is_given:
            saver = InMemorySaver()
            store = stack.enter_context(guard(InMemoryStore(), policy=policy(subjects=SUBJECTS), checkpointer=saver))
        else:
            store, saver = stack.enter_context(on_sqlite())
        talk(store, saver, "digest", "ann", "bob")
        talk(store.__wrapped__, saver, "before the guard", "ann")
        for result in (store.find(subject="ann"), erased := store.erase(subject="ann")):
            assert (result["verdict"], gaps_in(result)) == ("partial", [("ownerless_threads", 2)])
        assert "threads with no known owner (2)" in store.certificate(erased["decision"])
        assert store.erase(scope={"namespace": "memories.bob"})["verdict"] == "verified"
        assert store.doubts()[0]["ids"] == ["thread:before the guard", "thread:digest"]
        with pytest.raises(memwarden.Refused, match="cannot be purged"):
            store.settle("ownerless_threads", reason="they are old", purge=True)
        assert store.settle("ownerless_threads", reason="both are batch jobs")["count"] == 2
        talk(store, saver, "hers", "ann")
        assert store.erase(subject="ann")["verdict"] == "verified"
        talk(store, saver, "new")
        assert gaps_in(store.find(subject="ann")) == [("ownerless_threads", 1)]
        assert threads_in(saver) == {"digest", "before the guard", "new"}


@pytest.mark.parametrize("hers", [{"user_id": "ann"}, {"context": Context("ann")}, {}])
@pytest.mark.parametrize("his", [{"user_id": "bob"}, {"context": Context("bob")}])
def test_a_thread_that_another_person_took_over_is_named_and_stays(on_sqlite, hers, his):
    with on_sqlite() as (store, saver):
        talk(store, saver, "shared", "ann", **hers)
        talk(store, saver, "shared", **his)
        erased = store.erase(subject="ann")
        assert erased["verdict"] == "partial" and "thread:shared" in erased["not_covered"][0]["advice"]
        assert threads_in(saver) == {"shared"}
        assert store.erase(subject="bob")["verdict"] == "verified" and not threads_in(saver)


@pytest.mark.parametrize("hers", [{"user_id": "ann"}, {"context": Context("ann")}])
@pytest.mark.parametrize("subject", ["ann", "bob"])
def test_a_thread_whose_last_run_wrote_only_for_another_person_is_named_and_stays(on_sqlite, hers, subject):
    with on_sqlite() as (store, saver):
        talk(store, saver, "unclear", "ann", **hers)
        talk(store, saver, "unclear", "bob")
        erased = store.erase(subject=subject)
        assert erased["verdict"] == "partial" and any("thread:unclear" in it["advice"] for it in erased["not_covered"])
        assert threads_in(saver) == {"unclear"}


def test_a_checkpointer_that_the_guard_cannot_reach_is_named(policy):
    with guard(InMemoryStore(), policy=policy(subjects=SUBJECTS)) as store:
        talk(store, InMemorySaver(), "hers", "ann", user_id="ann")
        erased = store.erase(subject="ann")
    assert (erased["verdict"], gaps_in(erased)) == ("partial", [("unlisted_threads", 1)])


def test_a_name_with_a_dot_is_reached_once_the_policy_says_how_it_is_stored(on_sqlite):
    with on_sqlite() as (store, saver):
        talk(store, saver, "hers", "ann@example_com", user_id="ann@example.com")
        erased = store.erase(subject="ann@example.com")
        assert erased["verdict"] == "partial" and "subject_dots_as" in erased["not_covered"][0]["advice"]
    with on_sqlite(subject_dots_as="_") as (store, saver):
        talk(store, saver, "hers again", user_id="ann@example.com")
        talk(store, saver, "a namesake's", user_id="ann@example_com")
        assert store.erase(subject="ann@example.com")["verdict"] == "verified"
        assert store.conn.execute("SELECT * FROM store").fetchall() == []
        assert threads_in(saver) == {"a namesake's"}


async def test_retention_by_thread_owner_leaves_the_threads_that_have_none(on_sqlite):
    rule = {"scope": {"thread_owner": "*"}, "max_age": 0.2}
    with on_sqlite(retention=[rule], retention_interval=0.1) as (store, saver):
        talk(store, saver, "nobody's")
        talk(store, saver, "hers", user_id="ann")
        talk(store, saver, "his", context=Context("bob"))
        await until(lambda: threads_in(saver) == {"nobody's"})


def rows_in_schema(url, schema):
    with psycopg.connect(url) as database:
        tables = ("store", "checkpoints", "checkpoint_blobs", "checkpoint_writes")
        return sum(database.execute(f"SELECT count(*) FROM {schema}.{name}").fetchone()[0] for name in tables)


@pytest.fixture
def schema(postgres_url, owner):
    with psycopg.connect(postgres_url) as database:
        database.execute(f"CREATE SCHEMA {owner}")
    return owner


def test_a_pool_that_sets_its_schema_in_kwargs(postgres_url, schema, policy):
    kwargs = {"autocommit": True, "options": f"-c search_path={schema}"}
    with ConnectionPool(postgres_url, kwargs=kwargs, min_size=1) as pool:
        inner, saver = PostgresStore(pool), PostgresSaver(pool)
        inner.setup()
        saver.setup()
        with guard(inner, policy=policy(subjects=SUBJECTS)) as store:
            talk(store, saver, "hers", "ann", context=Context("ann"))
            erased = store.erase(subject="ann")
    assert (erased["verdict"], erased["counts"]) == ("verified", {"verified": 2})
    assert rows_in_schema(postgres_url, schema) == 0


async def test_an_async_pool_that_sets_its_schema_in_configure(postgres_url, schema, policy):
    async def configure(connection):
        await connection.execute(f"SET search_path = {schema}")

    async with AsyncConnectionPool(postgres_url, kwargs={"autocommit": True}, configure=configure, open=False) as pool:
        inner, saver = AsyncPostgresStore(pool), AsyncPostgresSaver(pool)
        await inner.setup()
        await saver.setup()
        async with guard(inner, policy=policy(subjects=SUBJECTS)) as store:
            config = {"configurable": {"thread_id": "hers"}}
            await graph_on(store, saver).ainvoke({"write_to": ["ann"]}, config, context=Context("ann"))
            erased = await store.aerase(subject="ann")
    assert (erased["verdict"], erased["counts"]) == ("verified", {"verified": 2})
    assert rows_in_schema(postgres_url, schema) == 0


@pytest.mark.parametrize("snapshot_frequency", [2, 1000])
def test_the_state_of_a_delta_channel_is_exported_and_can_be_held(on_sqlite, snapshot_frequency):
    channel = DeltaChannel(
        lambda state, writes: reduce(operator.add, writes, state), snapshot_frequency=snapshot_frequency
    )

    class Chat(TypedDict):
        messages: Annotated[list, channel]

    with on_sqlite() as (store, saver):
        graph = StateGraph(Chat).add_node("listen", lambda _: None).add_edge(START, "listen").compile(saver)
        said = ["PIN-9931", "likes tea", "has a cat"]
        for text in said:
            graph.invoke({"messages": [text]}, {"configurable": {"thread_id": "hers", "user_id": "ann"}})
        (thread,) = store.find(subject="ann")["records"]
        assert [thread["text"].count(text) for text in said] == [1, 1, 1]
        held = store.hold(subject="ann", text="9931", reason="case 7")
        with pytest.raises(memwarden.Refused, match=held["id"]):
            store.erase(subject="ann")
        assert threads_in(saver) == {"hers"}


def test_a_hold_covers_a_thread_that_another_person_has_used_since(on_sqlite):
    with on_sqlite() as (store, saver):
        talk(store, saver, "shared", user_id="bob")
        hold = store.hold(subject="bob", reason="case 1")
        talk(store, saver, "shared", user_id="cy")
        with pytest.raises(memwarden.Refused, match=hold["id"]):
            store.erase(subject="cy")
        assert threads_in(saver) == {"shared"}
        store.release(hold["id"])
        assert (store.erase(subject="cy")["verdict"], threads_in(saver)) == ("verified", set())


def test_a_text_in_an_earlier_state_of_a_thread_is_found_and_held(on_sqlite):
    with on_sqlite() as (store, saver):
        talk(store, saver, "hers", "Acme", user_id="ann")
        hold = store.hold(subject="ann", text="Acme", reason="case 1")
        talk(store, saver, "hers", user_id="ann")
        assert [each["id"] for each in store.find(subject="ann", text="acme")["records"]] == ["thread:hers"]
        with pytest.raises(memwarden.Refused, match=hold["id"]):
            store.erase(subject="ann")
        assert threads_in(saver) == {"hers"}


def test_a_text_selects_the_question_of_an_interrupt_and_not_langgraphs_bookkeeping(on_sqlite):
    def ask(_turn):
        interrupt("Pay the Loop Cafe?")

    with on_sqlite() as (store, saver):
        graph = StateGraph(Turn).add_node(ask).add_edge(START, "ask").compile(saver, store=store)
        graph.invoke({"write_to": []}, {"configurable": {"thread_id": "paused", "user_id": "ann"}})
        talk(store, saver, "other", user_id="ann")
        assert store.erase(subject="ann", text="Loop")["verdict"] == "verified"
        assert threads_in(saver) == {"other"}


def test_threads_that_owns_leaves_out_keep_an_erasure_from_verified(on_sqlite):
    with on_sqlite(owns={"namespace": "memories"}) as (store, saver):
        for user in ("ann", "bob"):
            store.put(("memories", user), "k", {"text": "tea"})
        graph_on(store.__wrapped__, saver).invoke(
            {"write_to": []}, {"configurable": {"thread_id": 1, "user_id": "ann"}}
        )
        assert [store.erase(subject=user)["verdict"] for user in ("ann", "bob")] == ["partial", "verified"]


def test_a_hold_on_a_person_covers_what_a_later_policy_says_is_theirs(on_sqlite):
    with on_sqlite() as (store, _):
        store.put(("memories", "ann_lee"), "k", {"text": "tea"})
        hold = store.hold(subject="ann.lee", reason="case 1")
    with on_sqlite(subject_dots_as="_") as (store, _), pytest.raises(memwarden.Refused, match=hold["id"]):
        store.erase(subject="ann.lee")


@pytest.mark.parametrize("kind", ["memory", "sqlite", "postgres"])
def test_a_new_thread_under_the_id_of_a_deleted_one_is_not_its_owners(kind, policy, request):
    with contextlib.ExitStack() as stack:
        saver = InMemorySaver()
        if kind == "sqlite":
            saver = stack.enter_context(SqliteSaver.from_conn_string("threads.db"))
        elif kind == "postgres":
            with psycopg.connect(url := request.getfixturevalue("postgres_url"), autocommit=True) as admin:
                admin.execute("CREATE DATABASE reused_ids")
            url = psycopg.conninfo.make_conninfo(url, dbname="reused_ids")
            (saver := stack.enter_context(PostgresSaver.from_conn_string(url))).setup()
        store = stack.enter_context(guard(InMemoryStore(), checkpointer=saver, policy=policy(subjects=SUBJECTS)))
        for thread, next_writer in (("nobody's", ()), ("his", ("bob",)), ("hers", ("ann",))):
            talk(store, saver, thread, "ann")
            saver.delete_thread(thread)
            talk(store, saver, thread, *next_writer)
        assert gaps_in(store.erase(subject="ann")) == [("ownerless_threads", 1)]
        assert threads_in(saver) == {"nobody's", "his"}


def test_checkpoints_in_another_schema_are_named_until_their_checkpointer_is_given(postgres_url, policy):
    with psycopg.connect(postgres_url, autocommit=True) as admin:
        admin.execute("CREATE DATABASE two_schemas")
    url = psycopg.conninfo.make_conninfo(postgres_url, dbname="two_schemas")
    with (
        PostgresStore.from_conn_string(url) as inner,
        PostgresSaver.from_conn_string(psycopg.conninfo.make_conninfo(url, options="-csearch_path=apart")) as saver,
    ):
        inner.conn.execute("CREATE SCHEMA apart")
        inner.setup(), saver.setup()
        talk(inner, saver, "hers", "ann", user_id="ann")
        with guard(inner, policy=policy(subjects=SUBJECTS)) as store:
            erased = store.erase(subject="ann")
            assert (erased["verdict"], gaps_in(erased)) == ("partial", [("other_schemas", 1)])
            assert store.doubts()[0]["ids"] == ["apart"]
        with guard(inner, policy=policy(subjects=SUBJECTS), checkpointer=saver) as store:
            assert (store.erase(subject="ann")["verdict"], threads_in(saver)) == ("verified", set())


def test_the_certificate_counts_an_erased_text_in_anothers_thread(on_sqlite):
    text = "Eve has a heart condition"
    with on_sqlite() as (store, saver):
        store.put(("memories", "eve"), "k", {"text": text})
        talk(store, saver, "digest", text, user_id="system")
        page = store.certificate(store.erase(subject="eve")["decision"])
        assert "row(s) of other records or threads have such a text" in page


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        (lambda: guard(InMemoryStore(), checkpointer=SqliteSaver.from_conn_string("a.db")), "BaseCheckpointSaver"),
        (lambda: guard(InMemoryStore()).put(("notes"), "k", {}), "needs a comma"),
        (lambda: guard(InMemoryStore()).search("notes"), "needs a comma"),
        (lambda: guard(InMemoryStore()).erase(scope="namespace=notes"), "A scope is a dict"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(slip, cause):
    with pytest.raises(TypeError, match=cause):
        slip()
