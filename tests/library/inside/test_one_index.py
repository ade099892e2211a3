"""An index belongs to one store: two stores never share one, and a store finds its own from anywhere."""

import asyncio
import contextlib
import copy
import gc
import inspect
import json
import os
import shutil
import sqlite3
import time
import uuid
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import aiosqlite
import psycopg
import pytest
from langgraph.graph import START, StateGraph
from langgraph.store.base import BaseStore
from langgraph.store.memory import InMemoryStore
from langgraph.store.postgres import AsyncPostgresStore, PostgresStore
from langgraph.store.sqlite import AsyncSqliteStore, SqliteStore
from mem0 import AsyncMemory, Memory
from psycopg_pool import AsyncConnectionPool, ConnectionPool, PoolClosed

import memwarden
from gateway.library.locations import InFile, OnServer
from gateway.library.mem0_locations import as_configured
from memwarden import mem0
from memwarden.langgraph import guard
from tests.support.redis_server import RedisServer
from tests.support.waiting import until
from tests.vendors.guests.mem0_models import build_memory
from tests.vendors.processes import wait_for

ANN, TEA = ("ann",), {"text": "likes tea"}
SCOPE = {"scope": {"namespace": "ann"}}
LASTING = ["sqlite", "async sqlite", "postgres", "async postgres", "postgres pool", "async postgres pool"]


async def result(value):
    return await value if inspect.isawaitable(value) else value


def events(caplog):
    return [json.loads(record.message)["event"] for record in caplog.records if record.name == "memwarden"]


@contextlib.contextmanager
def sqlite(file):
    with SqliteStore.from_conn_string(str(file)) as inner:
        inner.setup()
        yield inner


@pytest.fixture
def open_store(request, tmp_path):
    """Opens the store of that name anew. Pools differ only in the search path that they set on each connection."""
    suffix = uuid.uuid4().hex[:8]

    @contextlib.asynccontextmanager
    async def opened(kind, name):
        async with contextlib.AsyncExitStack() as stack:
            if "postgres" in kind:
                inner = await in_postgres(stack, kind, request.getfixturevalue("postgres_url"), f"{name}_{suffix}")
            elif kind == "async sqlite":
                inner = await stack.enter_async_context(AsyncSqliteStore.from_conn_string(str(tmp_path / name)))
            elif kind == "memory":
                inner = InMemoryStore()
            else:
                inner = stack.enter_context(sqlite(tmp_path / name if kind == "sqlite" else ":memory:"))
            if kind != "memory":
                await result(inner.setup())
            yield inner

    return opened


async def in_postgres(stack, kind, url, name):
    with psycopg.connect(url, autocommit=True) as admin, contextlib.suppress(psycopg.errors.DuplicateDatabase):
        admin.execute(f"CREATE SCHEMA IF NOT EXISTS {name}" if "pool" in kind else f"CREATE DATABASE {name}")
    own_database, choose = f"{url.rpartition('/')[0]}/{name}", f"SET search_path = {name}"
    pooled = {"kwargs": {"autocommit": True}, "min_size": 1, "max_size": 2, "open": False}
    if kind == "postgres":
        return stack.enter_context(PostgresStore.from_conn_string(own_database))
    if kind == "async postgres":
        return await stack.enter_async_context(AsyncPostgresStore.from_conn_string(own_database))
    if kind == "postgres pool":
        return PostgresStore(stack.enter_context(ConnectionPool(url, configure=lambda c: c.execute(choose), **pooled)))
    pool = AsyncConnectionPool(url, configure=lambda c: c.execute(choose), **pooled)
    return AsyncPostgresStore(await stack.enter_async_context(pool))


class Calls:
    """A store's methods, in the form that it has."""

    def __init__(self, store, kind):
        self._store, self._prefix = store, "a" if "async" in kind else ""

    def __getattr__(self, name):
        return lambda *args, **kwargs: result(getattr(self._store, self._prefix + name)(*args, **kwargs))

    async def keys(self):
        return sorted(item.key for item in await self.search(ANN))


@pytest.fixture(params=["no argument", "one data_dir", "one redis"])
def shared(request, tmp_path):
    if request.param == "one redis":
        with RedisServer(tmp_path, "--appendonly", "yes") as redis:
            yield {"redis": redis.url}
    else:
        yield {"data_dir": tmp_path / "shared"} if request.param == "one data_dir" else {}


@pytest.mark.parametrize("kind", ["memory", "sqlite in memory", *LASTING])
async def test_what_is_done_to_one_store_leaves_another_alone(open_store, kind, shared):
    async with (
        open_store(kind, "a") as inner_a,
        open_store(kind, "b") as inner_b,
        guard(inner_a, **shared) as guard_a,
        guard(inner_b, **shared) as guard_b,
    ):
        a, b, bare_a, bare_b = (Calls(each, kind) for each in (guard_a, guard_b, inner_a, inner_b))
        for store in (b, a):
            for key in ("deleted", "erased"):
                await store.put(ANN, key, TEA)
        await b.put(ANN, "brief", TEA)
        with memwarden.options(ttl=0.3):
            await a.put(ANN, "brief", TEA)
        await a.delete(ANN, "deleted")

        async def has_expired():
            return await bare_a.keys() == ["erased"]

        await until(has_expired)
        await b.hold(**SCOPE, reason="a lawsuit")
        assert (await a.erase(**SCOPE))["verdict"] == "verified"
        assert await bare_a.keys() == await a.holds() == []
        assert await b.keys() == await bare_b.keys() == ["brief", "deleted", "erased"]


def test_under_load_an_erasure_takes_all_of_its_own_store_and_nothing_of_another(shared):
    with sqlite("a.db") as bare_a, sqlite("b.db") as bare_b, guard(bare_a, **shared) as a, guard(bare_b, **shared) as b:
        for inner in (bare_a, bare_b):
            for number in range(150):
                inner.put(ANN, str(number), {"n": number})
        with ThreadPoolExecutor(1) as pool:
            erasing = pool.submit(a.erase, **SCOPE)
            while not erasing.done():
                b.put(("bob",), "k", TEA)
        assert erasing.result()["verdict"] == "verified"
        assert bare_a.search(ANN) == []
        assert len(bare_b.search(ANN, limit=999)) == len(b.search(ANN, limit=999)) == 150


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
async def test_deletes_in_a_copy_of_a_database_leave_the_original_alone(open_store, kind, shared, request):
    async with open_store(kind, "original") as original:
        with guard(original, **shared) as store:
            for key in "abc":
                store.put(ANN, key, {"text": key})
        database = None if kind == "sqlite" else original.conn.info.dbname
    if database is None:
        shutil.copy("original", "copy")
    else:
        with psycopg.connect(request.getfixturevalue("postgres_url"), autocommit=True) as admin:
            admin.execute(f"CREATE DATABASE {database.replace('original', 'copy')} TEMPLATE {database}")
    async with open_store(kind, "copy") as twin, guard(twin, **shared) as store:
        for key in "abc":
            store.delete(ANN, key)
        assert twin.search(ANN) == []
    async with open_store(kind, "original") as original, guard(original, **shared) as store:
        assert len(store.search(ANN)) == len(original.search(ANN)) == 3


@pytest.mark.parametrize("choice", ["keep", "retry"])
@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
async def test_a_restored_backup_stays_in_the_store_hidden_until_an_operator_chooses(open_store, kind, choice):
    async with open_store(kind, "live") as inner:
        with guard(inner) as store:
            for key in "abc":
                store.put(ANN, key, {"text": key})
            inner.conn.execute("CREATE TABLE backup AS SELECT * FROM store")
            for key in "abc":
                store.delete(ANN, key)
        inner.conn.execute("INSERT INTO store SELECT * FROM backup")
        with guard(inner) as store:
            assert store.search(ANN) == [] and store.get(ANN, "a") is None
            (entry,) = wait_for(lambda: [each for each in store.escalations() if len(each["records"]) == 3])
            assert (entry["reason"], sorted(entry["records"])) == ("resurrected", ["ann/a", "ann/b", "ann/c"])
        with guard(inner) as store:
            assert store.search(ANN) == [] and len(inner.search(ANN)) == 3
            if choice == "keep":
                assert store.keep(entry["id"])["kept"] == 3
                assert len(store.search(ANN)) == len(inner.search(ANN)) == 3
            else:
                assert store.retry(entry["id"])["forgetting_again"] == 3
                wait_for(lambda: inner.search(ANN) == [])
            store.acknowledge(entry["id"], note="the backup of Monday")
            assert store.escalations() == []
            with pytest.raises(LookupError):
                store.keep(entry["id"])


@pytest.mark.parametrize("kind", LASTING)
@pytest.mark.parametrize("shared", ["no argument", "one redis"], indirect=True)
async def test_a_restart_from_another_directory_finds_the_index(open_store, kind, shared, tmp_path, monkeypatch):
    for directory in ("first", "second"):
        (tmp_path / directory).mkdir()
    monkeypatch.chdir(tmp_path / "first")
    async with open_store(kind, "a") as inner, guard(inner, **shared) as guarded:
        await Calls(guarded, kind).hold(scope={"namespace": "bob"}, reason="a lawsuit")
        with memwarden.options(ttl=1):
            await Calls(guarded, kind).put(ANN, "brief", TEA)
        deadline = time.monotonic() + 1
    await until(lambda: time.monotonic() > deadline)
    monkeypatch.chdir(tmp_path / "second")
    async with open_store(kind, "a") as inner:
        guarded = guard(inner, **shared)
        assert await Calls(guarded, kind).keys() == []
        async with guarded:
            assert len(await Calls(guarded, kind).holds()) == 1

            async def has_expired():
                return await Calls(inner, kind).keys() == []

            await until(has_expired)
    assert os.listdir() == []


def test_a_store_in_memory_has_an_index_that_ends_with_it_and_leaves_no_file():
    with guard(inner := InMemoryStore()) as store:
        store.hold(**SCOPE, reason="a lawsuit")
    with guard(inner) as store:
        assert len(store.holds()) == 1
    with guard(InMemoryStore()) as store:
        store.put(ANN, "k", TEA)
        assert store.erase(**SCOPE)["verdict"] == "verified"
    assert os.listdir() == []
    gone, inner, store = weakref.ref(inner), None, None
    wait_for(lambda: gc.collect() is not None and gone() is None)


@pytest.mark.parametrize("arguments", [{}, {"data_dir": "state"}])
def test_a_project_that_is_moved_or_copied_whole_has_its_index_with_it(tmp_path, monkeypatch, arguments):
    def holds_in(project, *, add=False):
        monkeypatch.chdir(tmp_path / project)
        with sqlite("store.db") as inner, guard(inner, **arguments) as store:
            if add:
                store.hold(**SCOPE, reason=project)
            return sorted(hold["reason"] for hold in store.holds())

    (tmp_path / "first").mkdir()
    holds_in("first", add=True)
    (tmp_path / "first").rename(tmp_path / "moved")
    shutil.copytree(tmp_path / "moved", tmp_path / "copy")
    assert holds_in("copy", add=True) == ["copy", "first"]
    assert holds_in("moved") == ["first"]


def test_a_database_that_has_moved_alone_is_new_until_the_move_is_confirmed(caplog):
    def holds_of(file, **more):
        with sqlite(file) as inner, guard(inner, data_dir="state", **more) as store:
            return len(store.holds())

    with sqlite("old.db") as inner, guard(inner, data_dir="state") as store:
        store.hold(**SCOPE, reason="a lawsuit")
    earlier = Path("old.db").resolve()
    earlier.rename("new.db")
    assert holds_of("new.db") == 0
    assert events(caplog) == ["store_is_new", "index_missing"]
    assert json.loads(caplog.messages[0])["others"] == [str(earlier)]
    assert holds_of("new.db", moved_from=earlier) == holds_of("new.db") == 1
    # The confirmation is used up, and does not take the index of the next database at that path.
    assert holds_of("old.db") == 0
    assert holds_of("new.db", moved_from=earlier) == 1


def test_files_at_one_path_on_two_machines_are_two_stores_in_a_shared_redis(tmp_path):
    with RedisServer(tmp_path) as redis:
        for machine in ("first", "second"):
            Path("volume").mkdir()
            with sqlite("volume/store.db") as inner, guard(inner, redis=redis.url) as store:
                store.hold(**SCOPE, reason=machine)
                assert [hold["reason"] for hold in store.holds()] == [machine]
            Path("volume").rename(machine)


def test_two_addresses_of_one_postgres_server_lead_to_one_index(postgres_url, owner, tmp_path, monkeypatch):
    with PostgresStore.from_conn_string(postgres_url) as inner, guard(inner) as store:
        store.setup()
        store.hold(**SCOPE, reason=owner)
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    other_address = postgres_url.replace("127.0.0.1", "localhost") + "?hostaddr=127.0.0.1"
    with PostgresStore.from_conn_string(other_address, pool_config={"min_size": 1}) as inner, guard(inner) as store:
        assert [hold["reason"] for hold in store.holds()] == [owner]


def test_a_data_directory_that_is_gone_is_reported(postgres_url, caplog):
    with PostgresStore.from_conn_string(postgres_url) as inner:
        guard(inner).close()
        shutil.rmtree(".memwarden")
        guard(inner).close()
    assert events(caplog).count("data_dir_lost") == 1


def test_a_wiped_redis_halts_each_of_its_stores_whichever_starts_first(tmp_path):
    with RedisServer(tmp_path) as redis:
        for file in ("a.db", "b.db"):
            with sqlite(file) as inner, guard(inner, redis=redis.url) as store:
                store.put(ANN, "k", TEA)
        redis.client.flushall()
        for file in ("b.db", "a.db"):
            with sqlite(file) as inner, guard(inner, redis=redis.url) as store:  # noqa: SIM117
                with pytest.raises(memwarden.Refused, match="wiped"):
                    store.get(ANN, "k")


def test_a_pool_may_be_opened_after_it_is_guarded(postgres_url, owner):
    pool = ConnectionPool(postgres_url, kwargs={"autocommit": True}, open=False)
    with guard(PostgresStore(pool)) as store:
        with pytest.raises(PoolClosed):
            store.get((owner,), "k")
        with pool:
            store.setup()
            store.put((owner,), "k", TEA)
            assert store.get((owner,), "k").value == TEA


async def test_an_async_pool_may_be_opened_after_it_is_guarded(postgres_url, owner):
    pool = AsyncConnectionPool(postgres_url, kwargs={"autocommit": True}, open=False)
    async with guard(AsyncPostgresStore(pool)) as store:
        with pytest.raises(PoolClosed):
            await store.aget((owner,), "k")
        async with pool:
            await store.setup()
            await store.aput((owner,), "k", TEA)
            assert (await store.aget((owner,), "k")).value == TEA


async def test_a_guard_that_is_still_asking_an_async_store_never_blocks_its_loop(postgres_url):
    async with AsyncPostgresStore.from_conn_string(postgres_url) as inner:
        with guard(inner) as store, pytest.raises(asyncio.InvalidStateError):
            store.get(ANN, "k")
        with pytest.raises(memwarden.CannotStart, match="cannot use Redis"):
            async with guard(inner, redis=f"unix://{Path.cwd()}/no.sock"):
                pass


async def test_an_open_sqlite_file_is_found_after_the_program_has_changed_directory(tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    async with aiosqlite.connect("store.db", isolation_level=None) as connection:
        monkeypatch.chdir("elsewhere")
        async with guard(AsyncSqliteStore(connection)):
            assert (tmp_path / "store.db.memwarden/master.key").exists()


def test_two_stores_on_one_connection_in_memory_are_one_store():
    connection = sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)
    with guard(SqliteStore(connection)) as first, guard(SqliteStore(connection)) as second:
        first.hold(**SCOPE, reason="a lawsuit")
        assert len(second.holds()) == 1


class Opaque(BaseStore):
    """A stand-in for a store that the guard does not know. It shows nothing of where its records are."""

    def __init__(self, records=None):
        self.records = records or InMemoryStore()

    def batch(self, ops):
        return self.records.batch(ops)

    async def abatch(self, ops):
        return self.records.batch(ops)


def test_a_store_that_shows_no_identity_gets_a_lasting_index_only_when_one_is_named(caplog):
    with guard(Opaque()) as first, guard(Opaque()) as second:
        for store in (second, first):
            store.put(ANN, "k", TEA)
        first.delete(ANN, "k")
        assert second.get(ANN, "k").value == TEA
        with pytest.raises(memwarden.Refused, match="pass data_dir"):
            first.hold(**SCOPE, reason="a lawsuit")
    assert "pass a data_dir" in caplog.text and os.listdir() == []
    with guard(inner := Opaque(), data_dir="named") as store:
        store.hold(**SCOPE, reason="a lawsuit")
        with pytest.raises(memwarden.CannotStart, match="give each its own data_dir"):
            guard(Opaque(), data_dir="named")
    with guard(Opaque(inner.records), data_dir="named") as store:
        assert len(store.holds()) == 1


def test_a_kind_of_store_that_is_not_tested_is_named_once(caplog):
    class Homemade(Opaque):
        pass

    for store in (Homemade(), Homemade(), InMemoryStore()):
        guard(store, data_dir="named").close()
    assert events(caplog) == ["store_not_tested"] and "Homemade" in caplog.text


@pytest.mark.parametrize(
    ("provider", "config", "location"),
    [
        ("redis", {"redis_url": "redis://u:secret@h:1/2"}, OnServer("redis redis://***@h:1/2/c")),
        ("redis", {"redis_url": "redis://h:1?db=2"}, None),
        (
            "mongodb",
            {"mongo_uri": "mongodb://u:secret@h/?tls=true", "db_name": "d"},
            OnServer("mongodb mongodb://***@h//d/c"),
        ),
        ("chroma", {"host": "h", "port": 1}, OnServer("chroma h:1/c")),
        ("chroma", {"path": "/db"}, InFile(Path("/db"), "c")),
        ("chroma", {"path": "/db", "client": object()}, None),
        ("chroma", {"host": "h", "port": 1, "api_key": "secret"}, None),
        ("pinecone", {"api_key": "secret"}, None),
    ],
)
def test_mem0s_settings_identify_a_store_only_if_they_state_its_whole_address(provider, config, location):
    assert as_configured(provider, {"collection_name": "c", **config}) == location


def test_an_adapter_of_mem0_that_is_not_tested_is_named_once(caplog):
    class Homemade:
        """A stand-in. Nothing is asked of it."""

    with mem0_in("m") as inner:
        mem0.guard(inner).__exit__()
        inner.vector_store = Homemade()
        for _ in range(2):
            mem0.guard(inner, data_dir="named").__exit__()
    assert events(caplog) == ["store_not_tested"]


def test_a_deep_copy_of_a_graphs_store_in_memory_is_another_store_with_the_same_holds_and_deadlines():
    with guard(InMemoryStore()) as store:
        graph = StateGraph(dict).add_node("n", lambda state: state).add_edge(START, "n").compile(store=store)
        store.put(ANN, "kept", TEA)
        store.hold(scope={"namespace": "bob"}, reason="a lawsuit")
        store.put(ANN, "brief", TEA, ttl=3 / 60)
        with copy.deepcopy(graph).store as twin:
            assert len(twin.holds()) == 1
            twin.delete(ANN, "kept")
            assert store.get(ANN, "kept").value == TEA
            wait_for(lambda: twin.__wrapped__.search(ANN) == [])


def test_a_deep_copy_of_a_store_on_a_database_is_the_same_guard():
    with sqlite("a.db") as inner, guard(inner) as store:
        assert copy.deepcopy({"store": store})["store"] is store


@contextlib.contextmanager
def mem0_in(directory, kind=Memory):
    Path(directory).mkdir(exist_ok=True)
    inner = build_memory("http://127.0.0.1:0", kind, Path(directory).resolve())
    with contextlib.closing(inner.vector_store.client):
        yield inner


@pytest.mark.parametrize("kind", [Memory, AsyncMemory])
async def test_a_copy_of_mem0s_vectors_is_another_store_and_the_original_is_found_from_anywhere(
    kind, shared, tmp_path, monkeypatch
):
    with mem0_in("original", kind) as inner, mem0.guard(inner, **shared) as memory:
        (added,) = (await result(memory.add("Likes tea", user_id="ann", infer=False)))["results"]
        await memory.ahold(scope={"user_id": "bob"}, reason="a lawsuit")
    shutil.copytree("original/qdrant", "copy/qdrant")
    with mem0_in("copy", kind) as inner, mem0.guard(inner, **shared) as memory:
        assert memory.holds() == []
        await result(memory.delete(added["id"]))
    monkeypatch.chdir("copy")
    with mem0_in(tmp_path / "original", kind) as inner, mem0.guard(inner, **shared) as memory:
        assert (await result(memory.get(added["id"])))["memory"] == "Likes tea"
        assert len(memory.holds()) == 1


def test_mem0_and_langgraph_may_run_side_by_side(shared):
    with mem0_in("m") as inner, mem0.guard(inner, **shared) as memory, sqlite("a.db") as other:
        memory.hold(scope={"user_id": "ann"}, reason="a lawsuit")
        with guard(other, **shared) as store:
            assert store.holds() == []
