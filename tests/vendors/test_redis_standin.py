"""The stand-in for the Redis Agent Memory Server has the real server's faults."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.vendors.processes import wait_for
from tests.vendors.sdks import connect
from tests.vendors.servers import serve

pytestmark = pytest.mark.vendor
SESSION, RECORDS = "/v1/working-memory/s", "/v1/long-term-memory"


@pytest.fixture
def server():
    """A server for each test, since these faults leak records across owners."""
    with serve("redis-agent-memory") as started:
        yield started


def post(server, key, text="the code is 4711", **fields):
    server.http.post(f"{RECORDS}/", json={"memories": [{"id": key, "text": text, **fields}]}).raise_for_status()


def write(server, key, text="the code is 4711", **fields):
    with server.held():
        post(server, key, text, **fields)


def status(server, key):
    return server.http.get(f"{RECORDS}/{key}").status_code


def delete(server, key):
    return server.http.delete(RECORDS, params={"memory_ids": key}).json()["status"]


def search(server, field, **filters):
    body = {name: {"eq": value} for name, value in filters.items()}
    return [hit[field] for hit in server.http.post(f"{RECORDS}/search", json=body).json()["memories"]]


def test_a_session_memory_outlives_its_session_with_no_owner(server):
    with server.held():
        server.http.put(SESSION, json={"user_id": "ann", "ttl_seconds": 1, "memories": [{"id": "m", "text": "code"}]})
    wait_for(lambda: server.http.get(SESSION).status_code == 404)
    assert search(server, "user_id") == [None, None]


def test_an_ownerless_copy_outlives_a_delete(server):
    write(server, "m", user_id="ann", discrete_memory_extracted="f")
    delete(server, "m")
    assert search(server, "user_id") == [None]


def test_a_misspelt_owner_is_dropped(server):
    write(server, "m", userId="ann")
    assert search(server, "user_id") == [None]


@pytest.mark.parametrize(("steps", "deleted"), [(0, "ok, deleted 0 memories"), (1, "ok, deleted 1 memories")])
def test_a_pending_write_or_extraction_undoes_a_delete(server, steps, deleted):
    with server.held():
        post(server, "m", discrete_memory_extracted="f")
        server.control(steps=steps)
        assert (delete(server, "m"), status(server, "m")) == (deleted, 404)
    assert status(server, "m") == 200


def test_a_pending_edit_undoes_a_delete(server):
    write(server, "m")
    with ThreadPoolExecutor() as pool, server.held():
        pool.submit(server.http.patch, f"{RECORDS}/m", json={"pinned": True})
        wait_for(lambda: server.control()["backlog"])
        assert (delete(server, "m"), status(server, "m")) == ("ok, deleted 1 memories", 404)
    assert status(server, "m") == 200


def test_a_deleted_session_is_written_back(server):
    with server.held():
        server.http.put(SESSION, json={"messages": [{"role": "user", "content": "hello"}]})
        server.http.delete(SESSION)
        assert server.http.get(SESSION).status_code == 404
    assert "hello" in server.http.get(SESSION).text


@pytest.mark.parametrize(("second", "first_status"), [("the code is 4711", 200), ("the new code is 4711", 404)])
def test_deduplication_keeps_the_text_under_another_id(server, second, first_status):
    write(server, "a")
    write(server, "b", second)
    assert (status(server, "a"), status(server, "b")) == (first_status, 404)
    assert [second in text for text in search(server, "text")] == [True]


def test_a_search_with_no_hits_drops_the_namespace(server):
    write(server, "m", user_id="ann", namespace="acme")
    assert search(server, "namespace", namespace="globex") == ["acme"]
    assert search(server, "namespace", namespace="globex", user_id="bob") == []


def test_an_ambiguous_session_address_deletes_nothing_and_reads_as_absent(server):
    for user in ("ann", "bob"):
        server.http.put(SESSION, json={"user_id": user})
    assert [server.http.delete(SESSION).status_code, server.http.get(SESSION).status_code] == [200, 404]
    assert server.http.get(SESSION, params={"user_id": "ann"}).status_code == 200


def test_reads_fold_case_and_deletes_do_not(server):
    write(server, "Pref")
    assert (delete(server, "pref"), status(server, "pref")) == ("ok, deleted 0 memories", 200)


def test_a_summary_outlives_its_sources(server):
    write(server, "m", user_id="ann")
    view = server.http.post("/v1/summary-views", json={"source": "long_term", "group_by": ["user_id"]}).json()["id"]
    server.http.post(f"/v1/summary-views/{view}/partitions/run", json={"group": {"user_id": "ann"}})
    delete(server, "m")
    assert "4711" in server.http.get(f"/v1/summary-views/{view}/partitions").text


def test_an_outage_reads_as_an_absent_session(server):
    server.http.put(SESSION, json={})
    server.control(outage=True)
    assert [server.http.get(path).status_code for path in (SESSION, "/v1/health", f"{RECORDS}/m")] == [404, 200, 500]
    server.control(outage=False)
    assert server.http.get(SESSION).status_code == 200


def test_the_official_client_stores_sessions_ownerless_and_never_forgets(server):
    write(server, "m")
    with connect("redis-agent-memory", server.url) as sdk:
        session = "agent_memory_client.models.WorkingMemory(session_id='s')"
        assert sdk(f"client.put_working_memory('s', {session}, user_id='ann')")["user_id"] is None
        reply = sdk("client.forget_long_term_memories(agent_memory_client.models.ForgetPolicy(budget=0))")
    assert (reply["deleted"], status(server, "m")) == (1, 200)
