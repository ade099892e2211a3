"""A store's database lists its indexes, so a guard that has lost one erases nothing until an operator has answered."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
from langgraph.store.postgres import AsyncPostgresStore, PostgresStore
from langgraph.store.sqlite import SqliteStore
from psycopg_pool import ConnectionPool

import memwarden
from gateway.policy.secrets import new_master_key
from memwarden.langgraph import guard
from tests.support.processes import memwarden as command
from tests.support.redis_server import RedisServer
from tests.vendors.processes import wait_for

ANN, TEA = ("ann",), {"text": "likes tea"}
SCOPE = {"scope": {"namespace": "ann"}}


def events(caplog):
    return [json.loads(record.message)["event"] for record in caplog.records if record.name == "memwarden"]


@pytest.fixture
def database(postgres_url, owner):
    with psycopg.connect(postgres_url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {owner}")
    return f"{postgres_url.rpartition('/')[0]}/{owner}"


@contextmanager
def opened(kind, where):
    with kind.from_conn_string(where) as inner:
        inner.setup()
        yield inner


@pytest.fixture(params=["sqlite", "postgres", "pool with a schema"])
def inner(request):
    if request.param == "sqlite":
        with opened(SqliteStore, "store.db") as store:
            yield store
    elif request.param == "postgres":
        with opened(PostgresStore, request.getfixturevalue("database")) as store:
            yield store
    else:

        def configure(connection):
            connection.execute('CREATE SCHEMA IF NOT EXISTS "My Agent"; SET search_path = "My Agent"')

        options = {"kwargs": {"autocommit": True}, "min_size": 1, "max_size": 1, "configure": configure, "open": False}
        with ConnectionPool(request.getfixturevalue("database"), **options) as pool:
            (store := PostgresStore(pool)).setup()
            yield store


def test_after_a_redeploy_without_the_data_directory_nothing_is_erased_until_an_operator_answers(inner, caplog):
    with guard(inner, data_dir="state") as store:
        store.put(ANN, "k", TEA)
        store.hold(**SCOPE, reason="a lawsuit")
    with guard(inner, data_dir="state") as store:
        assert events(caplog) == [] and store.escalations() == []
    shutil.rmtree("state")
    for _restart in range(2):
        with guard(inner, data_dir="state") as store:
            with pytest.raises(memwarden.Refused, match=r"index_missing.*recover\(accept_loss=True\)"):
                store.erase(**SCOPE)
            assert [each["reason"] for each in store.escalations()] == ["index_missing"]
            store.put(ANN, "other", TEA)
            store.delete(ANN, "other")
            assert store.get(ANN, "k").value == TEA
    with guard(inner, data_dir="state") as store:
        store.recover(accept_loss=True)
    caplog.clear()
    with guard(inner, data_dir="state") as store:
        assert store.erase(**SCOPE)["verdict"] == "verified"
    assert events(caplog) == [] and inner.search(ANN) == []


def test_a_first_policy_file_does_not_lose_the_holds_of_the_default_tenant_unnoticed(inner, policy):
    with guard(inner, data_dir="state") as store:
        store.put(ANN, "k", TEA)
        store.hold(**SCOPE, reason="a lawsuit")
    with guard(inner, data_dir="state", policy=policy()) as store:
        with pytest.raises(memwarden.Refused, match=r"index_missing.*`default`"):
            store.erase(**SCOPE)
        assert [each["reason"] for each in store.escalations()] == ["index_missing"]


def test_tenants_that_each_own_a_part_of_a_store_do_not_miss_each_others_indexes(inner, policy):
    for name in ("ann", "bob"):
        with guard(inner, data_dir="state", policy=policy(tenant=name, owns={"namespace": name})) as store:
            store.put((name,), "k", TEA)
            assert store.erase(scope={"namespace": name})["verdict"] == "verified"


def test_an_exported_ledger_gives_the_holds_back(monkeypatch):
    monkeypatch.setenv("MEMWARDEN_MASTER_KEY", new_master_key())
    with opened(SqliteStore, "store.db") as inner:
        with guard(inner) as store:
            store.put(ANN, "k", TEA)
            store.hold(**SCOPE, reason="a lawsuit")
            store.export("proofs")
        shutil.rmtree("store.db.memwarden")
        with guard(inner) as store:
            with pytest.raises(TypeError, match="accept_loss"):
                store.recover()
            with pytest.raises(ValueError, match="not replayed"):
                store.recover(ledger="proofs/jwks.json")
            store.recover(ledger="proofs/ledger.jsonl")
            with pytest.raises(memwarden.Refused, match="legal_hold"):
                store.erase(**SCOPE)


def test_retention_waits_for_the_answer(policy, caplog):
    rules = policy(retention=[{"scope": {"namespace": "ann"}, "max_age": "1d"}], retention_interval="1s")
    with opened(SqliteStore, "store.db") as inner:
        with guard(inner, data_dir="lost", policy=rules) as store:
            store.hold(**SCOPE, reason="a lawsuit")
        inner.put(ANN, "k", TEA)
        inner.conn.execute("UPDATE store SET updated_at = '2020-01-01 00:00:00'")
        with guard(inner, data_dir="new", policy=rules) as store:
            wait_for(lambda: "retention_skipped" in events(caplog))
            assert store.get(ANN, "k").value == TEA
            store.recover(accept_loss=True)
            wait_for(lambda: store.get(ANN, "k") is None)


async def test_two_pods_that_each_have_an_index_both_refuse_to_erase(database):
    async with AsyncPostgresStore.from_conn_string(database) as inner:
        await inner.setup()
        async with guard(inner, data_dir="first") as first, guard(inner, data_dir="second") as second:
            await second.ahold(**SCOPE, reason="a lawsuit")
            for pod in (first, second):
                with pytest.raises(memwarden.Refused, match="index_missing"):
                    await pod.aerase(**SCOPE)


def test_pods_that_start_together_on_one_redis_list_one_index(database, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("MEMWARDEN_MASTER_KEY", new_master_key())

    def pod(number):
        with PostgresStore.from_conn_string(database) as inner:
            guard(inner, redis=redis.url, data_dir=f"pod-{number}").close()

    with RedisServer(tmp_path, "--appendonly", "yes") as redis, ThreadPoolExecutor(4) as pool:
        list(pool.map(pod, range(4)))
    with psycopg.connect(database) as admin:
        assert admin.execute("SELECT count(*) FROM memwarden_indexes").fetchone() == (1,)
    assert events(caplog) == []


def test_a_role_that_may_not_create_the_table_is_guarded_with_a_warning(database, owner, caplog):
    with opened(PostgresStore, database) as admin:
        admin.conn.execute(f"CREATE ROLE {owner} LOGIN")
        admin.conn.execute(f"GRANT ALL ON store TO {owner}")
        admin.conn.execute("REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    with PostgresStore.from_conn_string(database.replace("test@", f"{owner}@")) as inner, guard(inner) as store:
        assert events(caplog) == ["index_not_listed"]
        store.put(ANN, "k", TEA)
        assert store.erase(**SCOPE)["verdict"] == "verified"


def test_observing_leaves_the_database_as_it_is():
    with opened(SqliteStore, "store.db") as inner, guard(inner, policy="observe"):
        assert inner.conn.execute("PRAGMA table_info(memwarden_indexes)").fetchall() == []


async def test_proofs_are_exported_and_verified_with_no_admin_port(tmp_path):
    with opened(SqliteStore, "store.db") as inner, guard(inner) as store:
        store.put(ANN, "k", TEA)
        erased = store.erase(**SCOPE)
        page = store.certificate(erased["decision"])
        assert store.verify(page)["verdict"] == (await store.averify(erased["receipt"]))["verdict"] == "verified"
        with pytest.raises(ValueError, match="changed after it was signed"):
            store.verify(page.replace("ann", "bob"))
        store.export("proofs")
    Path("page.html").write_text(page)
    for proof in ("page.html", "proofs/ledger.jsonl"):
        checked = await command("verify", proof, "--jwks", "proofs/jwks.json", cwd=tmp_path)
        assert checked.code == 0 and "Valid" in checked.out
