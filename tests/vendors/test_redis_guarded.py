"""The known failures of the Redis Agent Memory Server, on its stand-in, with the gateway in front."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.vendors.dialects import RedisAgentMemory
from tests.vendors.gateways import guard, ruling
from tests.vendors.processes import wait_for
from tests.vendors.sdks import SdkError, connect

pytestmark = pytest.mark.vendor
NAME, RECORDS, SESSIONS = "redis-agent-memory", "/v1/long-term-memory", "/v1/working-memory"


@pytest.fixture(scope="module")
def server(vendor):
    return vendor(NAME)


@pytest.fixture(scope="module")
def gateway(server):
    # Exclusive, so that what the server's background work writes back is deleted again.
    policy = {"exclusive": True, "forgets": {"rechecks": ["1s", "3s", "9s"]}}
    with guard(server, NAME, reply_deadline="0.5s", proof_deadline="4s", **policy) as it:
        yield it


@pytest.fixture
def app(gateway, owner):
    return RedisAgentMemory(gateway.http, owner)


@pytest.fixture
def direct(server, app):
    return app.through(server.http)


@pytest.fixture
def text(owner):
    return f"pin-{owner}"


def search(dialect, **body):
    return dialect.http.post(f"{RECORDS}/search", json={"limit": 100, **body})


def test_a_session_memory_that_would_lose_its_owner_is_refused(app, direct, owner, text):
    session = {"user_id": owner, "ttl_seconds": 2, "memories": [{"id": owner, "text": text}]}
    reply = app.http.put(f"{SESSIONS}/{owner}", json=session)
    assert (reply.status_code, direct.http.get(f"{SESSIONS}/{owner}").status_code) == (422, 404)
    assert "no owner" in reply.json()["message"]


def test_nothing_ties_an_ownerless_copy_to_a_forgotten_record_so_its_forget_is_not_verified(server, gateway, app, text):
    _, key = app.store(text, discrete_memory_extracted="f")
    wait_for(lambda: server.control()["backlog"] == 0)
    assert gateway.outcome(app.forget(key))[0] == "unverified"
    served = [(each["id"] == key, each["user_id"]) for each in search(app, text=text).json()["memories"]]
    assert (False, None) in served and not any(is_forgotten for is_forgotten, _ in served)


def test_the_clients_own_ownerless_put_is_refused(gateway, owner):
    memory = "agent_memory_client.models.WorkingMemory(session_id=owner)"
    with connect(NAME, gateway.url) as sdk, pytest.raises(SdkError, match="ignores user_id"):
        sdk(f"client.put_working_memory(owner, {memory}, user_id=owner)", owner=owner)


def test_the_clients_session_helpers_work(gateway, owner):
    with connect(NAME, gateway.url) as sdk:
        created, _ = sdk("client.get_or_create_working_memory(owner, user_id=owner)", owner=owner)
        sdk("client.append_messages_to_working_memory(owner, [{'role': 'user', 'content': 'hi'}], user_id=owner)")
        assert created
        assert sdk("client.get_working_memory(owner, user_id=owner)")["messages"][0]["content"] == "hi"
        assert sdk("client.delete_working_memory(owner, user_id=owner)") == {"status": "ok"}


def test_a_forget_that_overtakes_its_write_waits_for_it(server, gateway, app, direct, text):
    with server.held():
        key = app.id_in(app.write(text))
        reply = app.forget(key)
        assert ruling(reply)[:2] == (200, "pending")
    assert not app.shows(key, text)
    assert gateway.outcome(reply)[0] == "unverified"
    wait_for(lambda: not direct.shows(key, text))


def test_a_record_that_extraction_writes_back_stays_hidden_and_is_deleted_again(server, gateway, app, direct, text):
    with server.held():
        reply = app.write(text, discrete_memory_extracted="f")
        key = app.id_in(reply)
        server.control(steps=1)
        gateway.outcome(reply)
        assert gateway.outcome(app.forget(key)) == ("unverified", "no_barrier")
    assert direct.shows(key, text) or server.control()["requests"].count(f"DELETE {RECORDS}?memory_ids={key}") > 1
    assert not app.shows(key, text)
    wait_for(lambda: not direct.shows(key, text))


@pytest.mark.parametrize("ending", ["deleted", "expired"])
def test_a_session_that_is_written_back_stays_hidden(server, gateway, app, direct, owner, text, ending):
    path, user = f"{SESSIONS}/{owner}", {"user_id": owner}
    session = {**user, "messages": [{"role": "user", "content": text}], "ttl_seconds": 2 if ending == "expired" else 99}
    with server.held():
        gateway.outcome(app.http.put(path, json=session))
        if ending == "deleted":
            assert gateway.outcome(app.http.delete(path, params=user)) == ("unverified", "no_barrier")
        wait_for(lambda: direct.http.get(path, params=user).status_code == 404)
    assert app.http.get(path, params=user).status_code == app.http.get(path).status_code == 404
    wait_for(lambda: direct.http.get(path, params=user).status_code == 404)


@pytest.mark.parametrize("second", ["the launch date is friday the tenth", "the launch date is friday the ninth"])
def test_a_write_that_is_merged_or_dropped_as_a_duplicate_is_unverified(gateway, app, second):
    app.store("the launch date is friday the ninth")
    reply = app.write(second)
    assert gateway.outcome(reply) == ("unverified", "write_not_found")
    assert gateway.outcome(app.forget(app.id_in(reply)))[0] in ("absent", "unverified")


def test_a_search_that_drops_its_namespace_gives_nothing_from_another(app, direct, owner, text):
    app.store(text, namespace="acme")
    app.store("has no namespace")
    filters = {"user_id": {"eq": owner}, "namespace": {"eq": "globex"}}
    assert search(direct, **filters).json()["total"] == 2
    assert search(app, **filters).json() == {"memories": [], "total": 0, "next_offset": None}


def test_a_page_that_is_thinned_is_filled_again(app, direct, owner):
    direct.store("zero", namespace="ACME")  # The server's filters fold letter case, and the gateway's do not.
    keys = [direct.store(word, namespace="acme")[1] for word in ("one", "two", "three")]
    page = search(app, user_id={"eq": owner}, namespace={"eq": "acme"}, limit=2).json()["memories"]
    assert [memory["id"] for memory in page] == keys[:2]


def test_an_edit_that_clears_the_owner_is_refused_and_the_record_is_contained(gateway, app, text):
    reply, key = app.store(text)
    gateway.outcome(reply)
    assert gateway.outcome(app.http.patch(f"{RECORDS}/{key}", json={"pinned": True})) == ("verified", None)
    assert gateway.outcome(app.http.patch(f"{RECORDS}/{key}", json={"user_id": ""})) == ("violated", "scope_widened")
    assert text not in search(app, text=text, user_id={"eq": "bob"}).text


@pytest.mark.parametrize(("owners", "verdict"), [(["alice"], "unverified"), (["alice", "bob"], "absent")])
def test_a_delete_at_an_ambiguous_address_proves_nothing_and_takes_nothing(gateway, app, owner, owners, verdict):
    path = f"{SESSIONS}/{owner}"
    for user in owners:
        app.http.put(path, json={"user_id": user, "data": {"who": user}}).raise_for_status()
    assert gateway.outcome(app.http.delete(path))[0] == verdict
    assert app.http.get(path, params={"user_id": "alice"}).json()["data"] == {"who": "alice"}


def test_a_delete_under_another_letter_case_takes_nothing(gateway, app, owner, text):
    _, key = app.store(text, id=f"Pref_{owner}")
    assert gateway.outcome(app.forget(key.lower()))[0] == "unverified"
    assert app.shows(key, text)


@pytest.mark.parametrize("separator", ["/", ","])
def test_an_id_that_cannot_be_read_back_is_unverified_and_can_still_be_forgotten(gateway, app, direct, text, separator):
    reply = app.write(text, id=f"{app.owner}{separator}b")
    assert gateway.outcome(reply)[0] == "unverified"
    assert gateway.outcome(app.forget(app.id_in(reply)))[0] == "unverified"
    assert text not in direct.listing().text


def test_a_declared_bound_is_a_barrier_for_deletes(server, owner, text):
    with guard(server, NAME, upstream={"replication_bound": "0.2s"}) as gateway:
        app = RedisAgentMemory(gateway.http, owner)
        assert ruling(app.forget(app.store(text)[1])) == (200, "verified", None)


def test_a_batch_is_judged_record_by_record(gateway, app, owner):
    records = [{"id": f"{owner}-{n}", "text": text, "user_id": owner} for n, text in enumerate(["a", "b", "a"])]
    app.http.post(f"{RECORDS}/", json={"memories": records}).raise_for_status()
    for number, verdict in enumerate(["verified", "verified", "unverified"]):
        gateway.event(record=f"memory:{owner}-{number}", verdict=verdict)


def test_a_forget_by_policy_must_name_somebody(app, owner):
    def forget(**query):
        return app.http.post(f"{RECORDS}/forget", json={"policy": {"budget": 0}}, params=query).status_code

    assert (forget(dry_run="false"), forget(dry_run="false", user_id=owner), forget()) == (422, 200, 200)


def test_an_outage_that_reads_as_absence_proves_nothing(server, app, owner):
    path = f"{SESSIONS}/{owner}"
    app.http.put(path, json={"data": {"k": 1}}).raise_for_status()
    server.control(outage=True)
    try:
        assert ruling(app.http.delete(path)) == (500, None, None)
    finally:
        server.control(outage=False)


def test_a_delete_waits_for_an_edit_that_would_undo_it(server, gateway, app, direct, text):
    reply, key = app.store(text)
    gateway.outcome(reply)
    with ThreadPoolExecutor() as pool, server.held():
        edit = pool.submit(app.http.patch, f"{RECORDS}/{key}", json={"pinned": True})
        wait_for(lambda: server.control()["backlog"])
        forget, later = pool.submit(app.forget, key), time.monotonic() + 0.2
        wait_for(lambda: time.monotonic() > later)
        assert f"DELETE {RECORDS}?memory_ids={key}" not in server.control()["requests"]
    assert edit.result().is_success and forget.result().is_success
    assert not direct.shows(key, text)


@pytest.fixture
def by_default(guarded, app):
    return app.through(guarded(NAME).http)


def put_session(dialect, text, **fields):
    messages = [{"id": text, "role": "user", "content": text, "discrete_memory_extracted": "t"}]
    session = {"user_id": dialect.owner, "messages": messages, **fields}
    return dialect.http.put(f"{SESSIONS}/{dialect.owner}", json=session).raise_for_status()


def get_session(dialect):
    return dialect.http.get(f"{SESSIONS}/{dialect.owner}", params={"user_id": dialect.owner})


def test_a_session_that_another_client_has_given_a_longer_ttl_stays(guarded, by_default, direct, owner):
    put_session(by_default, "hi", ttl_seconds=2)
    put_session(direct, "hi", ttl_seconds=3600)
    guarded(NAME).event("other_content_kept", record=f"session:/{owner}/{owner}")
    assert get_session(direct).status_code == get_session(by_default).status_code == 200


def test_another_clients_new_session_under_a_deleted_id_is_served_at_once(by_default, direct, owner):
    put_session(by_default, "hi")
    by_default.http.delete(f"{SESSIONS}/{owner}", params={"user_id": owner}).raise_for_status()
    put_session(direct, "hello")
    assert get_session(by_default).json()["messages"][0]["content"] == "hello"


def test_a_record_outlives_its_ttl_if_a_lasting_write_was_dropped_as_its_duplicate(guarded, by_default, direct, text):
    _, first = by_default.store(text, headers={"Memwarden-TTL": "2"}, discrete_memory_extracted="t")
    assert ruling(by_default.write(text, discrete_memory_extracted="t"))[1] == "pending"
    _, other = by_default.store("the door code", headers={"Memwarden-TTL": "2"}, discrete_memory_extracted="t")
    guarded(NAME).event("record_expired", record=f"memory:{other}")
    assert direct.get(first).status_code == by_default.get(first).status_code == 200
