"""The wrappers of the release that wrote format 2 leave a `.memwarden`, and today's take it over."""

import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from langgraph.store.base import BaseStore
from langgraph.store.memory import InMemoryStore
from langgraph.store.postgres import AsyncPostgresStore, PostgresStore
from langgraph.store.sqlite import AsyncSqliteStore, SqliteStore

import memwarden
from memwarden import mem0
from memwarden.langgraph import guard
from tests.support.redis_server import RedisServer
from tests.support.waiting import until
from tests.vendors.guests.mem0_models import build_memory
from tests.vendors.processes import ROOT, wait_for

RELEASED = ROOT / ".tools/format-2/source"
ANN, TEA = ("ann",), {"text": "likes tea"}
PREAMBLE = f"""
import contextlib, json, memwarden
from langgraph.store.postgres import PostgresStore
from langgraph.store.sqlite import SqliteStore
from memwarden.langgraph import guard
assert "format-2" in memwarden.__file__
ANN, TEA, stack = {ANN}, {TEA}, contextlib.ExitStack()
def opened(where, kind=SqliteStore, **arguments):
    inner = stack.enter_context(kind.from_conn_string(where))
    inner.setup()
    return stack.enter_context(guard(inner, **arguments))
"""
EVERYTHING = """
store.put(ANN, "kept", TEA)
store.put(ANN, "deleted", {"text": "secret"})
store.put(("bob",), "erased", TEA)
told = {"erasure": store.erase(scope={"namespace": "bob"})["decision"]}
store.delete(ANN, "deleted")
store.hold(scope={"namespace": "carol"}, reason="a lawsuit")
with memwarden.options(ttl=2):
    store.put(ANN, "brief", {"text": "door code"})
"""


def released(source):
    """Gives what the program leaves in `told`."""
    assert RELEASED.exists(), "run: make .tools/format-2/.installed"
    program = f"{PREAMBLE}told = None\n{source}\nstack.close()\njson.dump(told, open('told.json', 'w'))"
    environment = os.environ | {"PYTHONPATH": f"{RELEASED}:{ROOT}"}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True, timeout=90)
    assert done.returncode == 0, done.stderr
    return json.loads(Path("told.json").read_text()) if Path("told.json").exists() else None


@contextmanager
def sqlite(file):
    with SqliteStore.from_conn_string(str(file)) as inner:
        inner.setup()
        yield inner


async def assert_all_is_there(inner, store, told):
    assert [hold["reason"] for hold in await store.aholds()] == ["a lawsuit"]
    assert told["erasure"] in await store.acertificate(told["erasure"])
    with pytest.raises(memwarden.Refused, match="reanimation"):
        await store.aput(ANN, "deleted", {"text": "secret"})

    async def has_expired():
        return [item.key for item in await inner.asearch(ANN)] == ["kept"]

    await until(has_expired)


@pytest.mark.parametrize("given", ["nothing", "data_dir", "redis"])
async def test_a_sqlite_store_adopts_its_index_whole_and_then_finds_it_anywhere(given, policy, tmp_path, monkeypatch):
    with RedisServer(tmp_path, "--appendonly", "yes") as redis:
        arguments = {"nothing": {}, "data_dir": {given: str(tmp_path / "d")}, "redis": {given: redis.url}}[given]
        arguments["policy"] = str(policy(forgets={"reanimation": "reject"}))
        told = released(f"store = opened('store.db', **{arguments})" + EVERYTHING)
        for directory in (tmp_path, tmp_path / "elsewhere"):
            directory.mkdir(exist_ok=True)
            monkeypatch.chdir(directory)
            async with AsyncSqliteStore.from_conn_string(str(tmp_path / "store.db")) as inner:  # noqa: SIM117
                async with guard(inner, **arguments) as store:
                    await assert_all_is_there(inner, store, told)


async def test_a_postgres_store_adopts_its_index_whole(postgres_url, policy, owner):
    with PostgresStore.from_conn_string(postgres_url) as admin:
        admin.conn.execute(f"CREATE DATABASE {owner}")
    url, rules = f"{postgres_url.rpartition('/')[0]}/{owner}", str(policy(forgets={"reanimation": "reject"}))
    told = released(f"store = opened({url!r}, PostgresStore, policy={rules!r})" + EVERYTHING)
    async with AsyncPostgresStore.from_conn_string(url) as inner, guard(inner, policy=rules) as store:
        await assert_all_is_there(inner, store, told)


def test_mem0_adopts_its_index_whole():
    told = released("""
from memwarden.mem0 import guard
from tests.vendors.guests.mem0_models import build_memory
memory = stack.enter_context(guard(build_memory("http://127.0.0.1:0")))
memory.add("Likes tea", user_id="ann", infer=False)
memory.hold(scope={"user_id": "bob"}, reason="a lawsuit")
with memwarden.options(ttl=2):
    told = memory.add("The code is 4711", user_id="ann", infer=False)["results"][0]["id"]
""")
    inner = build_memory("http://127.0.0.1:0")
    with closing(inner.vector_store.client), mem0.guard(inner) as memory:
        assert len(memory.holds()) == 1
        wait_for(lambda: memory.get(told) is None and not memory.find(scope={"user_id": "ann"}, text="4711")["records"])
    assert Path("qdrant.memwarden").resolve() == Path(".memwarden").resolve()


def test_the_index_goes_to_one_store_and_can_be_handed_to_the_right_one(caplog):
    released("opened('own.db').hold(scope={'namespace': 'ann'}, reason='a lawsuit')")

    def holds_of(file, **more):
        with sqlite(file) as inner, guard(inner, **more) as store:
            return len(store.holds())

    assert (holds_of("first.db"), holds_of("own.db")) == (1, 0)
    adopted = json.loads(caplog.messages[0])
    assert adopted["event"] == "index_adopted" and f"moved_from={adopted['store']!r}" in adopted["remedy"]
    assert (holds_of("own.db", moved_from=adopted["store"]), holds_of("first.db")) == (1, 0)


def test_another_library_leaves_the_index_to_its_owner():
    released("opened('own.db').hold(scope={'namespace': 'ann'}, reason='a lawsuit')")
    inner = build_memory("http://127.0.0.1:0")
    with closing(inner.vector_store.client), mem0.guard(inner) as memory:
        assert memory.holds() == []
    with sqlite("own.db") as inner, guard(inner) as store:
        assert len(store.holds()) == 1


def test_a_store_that_shows_no_identity_takes_it_only_when_told_to():
    class Opaque(BaseStore):
        def batch(self, ops):
            return inner.batch(ops)

        async def abatch(self, ops):
            return inner.batch(ops)

    released("opened('store.db').hold(scope={'namespace': 'ann'}, reason='a lawsuit')")
    with sqlite("store.db") as inner:
        with guard(InMemoryStore()) as store:
            assert store.holds() == []
        with pytest.raises(memwarden.CannotStart, match="pass data_dir="):
            guard(Opaque())
        with guard(Opaque(), data_dir=".memwarden") as store:
            assert len(store.holds()) == 1
