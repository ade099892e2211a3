"""The known failures of the real mcp-memory-service, with the gateway in front."""

import asyncio
import itertools

import httpx
import pytest

from gateway.guards.write import pieces
from gateway.rules.match import ReadOutcome
from tests.vendors.dialects import McpMemoryService
from tests.vendors.gateways import guard, ruling
from tests.vendors.processes import wait_for

pytestmark = pytest.mark.vendor
NAME = "mcp-memory-service"


@pytest.fixture
def gateway(guarded):
    return guarded(NAME)


@pytest.fixture
def app(gateway, owner):
    return McpMemoryService(gateway.http, owner)


@pytest.fixture
def text(owner):
    return f"{owner} has a peanut allergy"


def test_the_404_from_the_wrong_store_is_no_verdict_and_hides_nothing(app, text):
    _, key = app.store(text)
    assert ruling(app.http.delete(f"/api/memories/{key}")) == (404, None, None)
    assert "Memwarden-Tombstone" not in app.http.get(f"/api/memories/{key}").headers
    assert app.shows(key, text)


@pytest.mark.parametrize("misplaced", [{"Store": "alice"}, {"metadata": {"store": "alice"}}, {"ttl": 1}])
def test_a_store_or_ttl_that_would_be_dropped_is_refused(app, text, misplaced):
    assert app.http.post("/api/memories", json={"content": text, **misplaced}).status_code == 422
    assert text not in app.http.get("/api/memories").text


def test_a_duplicate_is_the_vendors_own_failure_and_leaves_the_first_record_alone(app, owner, text):
    _, key = app.store(text)
    reply = McpMemoryService(app.http, f"{owner}-other").write(text, headers={"Memwarden-TTL": "0.001"})
    assert (ruling(reply), reply.json()["success"]) == ((200, None, None), False)
    assert app.shows(key, text)


def test_a_check_does_not_copy_the_text_into_other_records(app, owner, text):
    _, neighbour = app.store(f"{owner} eats no nuts")
    app.forget(app.store(text)[1]).raise_for_status()
    assert "peanut" not in app.get(neighbour).text


def long_text(owner, facts=32):
    return " ".join(f"Fact {number} about {owner} is that the number {number**3} matters." for number in range(facts))


def longer_text(owner):
    return long_text(owner, 60)


def short_text(owner):
    return long_text(owner, 1)


def chunks_of(app, owner):
    return [each["content_hash"] for each in app.listing().json()["memories"] if owner in each["content"]]


def test_every_chunk_of_a_long_text_has_its_ttl(vendor, app, owner):
    direct = app.through(vendor(NAME).http)
    _, neighbour = app.store("likes tea, as " + owner[::-1] + " says")
    reply = app.write(long_text(owner), headers={"Memwarden-TTL": "3"})
    assert (ruling(reply), len(chunks_of(direct, owner))) == ((200, "enforced", "ttl_held_by_gateway"), 3)
    wait_for(lambda: not chunks_of(direct, owner))
    assert direct.shows(neighbour, "likes tea")


def test_a_ttl_is_held_although_the_server_tags_the_record_as_a_conflict(vendor, app):
    direct = app.through(vendor(NAME).http)
    key = app.id_in(app.write("The user prefers dark mode in the editor", headers={"Memwarden-TTL": "5"}))
    direct.write("In the editor, dark mode is what this user prefers").raise_for_status()
    assert "conflict:unresolved" in direct.get(key).json()["tags"]
    wait_for(lambda: direct.get(key).status_code == 404)


def test_every_chunk_of_a_long_text_goes_with_the_one_that_the_reply_named(vendor, app, owner):
    direct = app.through(vendor(NAME).http)
    first = app.id_in(app.write(long_text(owner)))
    second, third = (each for each in chunks_of(direct, owner) if each != first)
    app.forget(second).raise_for_status()
    assert sorted(chunks_of(direct, owner)) == sorted([first, third])
    app.forget(first).raise_for_status()
    assert chunks_of(app, owner) == chunks_of(direct, owner) == []


async def test_a_restore_brings_back_every_chunk_and_they_still_go_together(vendor, start, owner):
    server = vendor(NAME)
    stack = await start(upstream=server.url, profile=NAME)
    with httpx.Client(base_url=stack.gateway.url, headers=server.headers, timeout=60, trust_env=False) as http:
        app = McpMemoryService(http, owner)
        first = app.id_in(await asyncio.to_thread(app.write, long_text(owner)))
        direct = app.through(server.http)
        chunks = sorted(chunks_of(direct, owner))
        await asyncio.to_thread(app.forget, first)
        assert (await stack.operate("POST", "restores", json={"record": first})).json["verdict"] == "verified"
        assert sorted(chunks_of(direct, owner)) == chunks
        await asyncio.to_thread(app.forget, first)
        assert chunks_of(direct, owner) == []


async def test_a_write_is_not_verified_while_the_list_of_its_shared_chunks_fails(vendor, start, owner, monkeypatch):
    server, scan, scans = vendor(NAME), pieces._list, itertools.count()

    async def fails_for_the_shared(*arguments):
        read = await scan(*arguments)
        # Each round lists the write's own chunks, and then the shared ones.
        if next(scans) % 2:
            read.outcome, read.records = ReadOutcome.OUTAGE, []
        return read

    stack = await start(upstream=server.url, profile=NAME, policy={"reply_deadline": 1})
    McpMemoryService(server.http, owner).write(long_text(owner))
    monkeypatch.setattr(pieces, "_list", fails_for_the_shared)
    with httpx.Client(base_url=stack.gateway.url, headers=server.headers, timeout=60, trust_env=False) as http:
        reply = await asyncio.to_thread(McpMemoryService(http, owner).write, longer_text(owner))
    assert ruling(reply)[:2] == (200, "pending")


def expired_by_now(app, direct, owner):
    """Waits for a later deadline, so that the earlier ones have been acted on."""
    last = app.id_in(app.write(f"The last note of {owner[::-1]}", headers={"Memwarden-TTL": "3"}))
    wait_for(lambda: direct.get(last).status_code == 404)


@pytest.mark.parametrize(
    ("first", "then"), [(long_text, long_text), (long_text, longer_text), (short_text, short_text)]
)
def test_a_text_that_is_stored_again_with_no_ttl_keeps_what_it_shares(vendor, app, owner, first, then):
    direct = app.through(vendor(NAME).http)
    app.write(first(owner), headers={"Memwarden-TTL": "3"})
    assert app.write(then(owner)).status_code == 200
    expired_by_now(app, direct, owner)
    kept = " ".join(each["content"] for each in app.listing().json()["memories"])
    assert [sentence for sentence in then(owner).split(". ") if sentence not in kept] == []


def test_deleting_a_text_leaves_the_chunks_that_another_one_shares(app, owner):
    first = app.id_in(app.write(long_text(owner)))
    earlier = {*chunks_of(app, owner)}
    app.write(longer_text(owner))
    app.forget(first).raise_for_status()
    kept = " ".join(each["content"] for each in app.listing().json()["memories"])
    assert first not in chunks_of(app, owner) and not earlier.isdisjoint(chunks_of(app, owner))
    assert [number for number in range(16, 60) if f"Fact {number} about {owner}" not in kept] == []


def test_a_session_is_a_write(gateway, owner, text):
    reply = gateway.http.post("/api/sessions", json={"turns": [{"role": "user", "content": text}], "store": owner})
    assert ruling(reply) == (200, "verified", None)


def test_a_delete_by_tag_is_followed_into_every_store(app, owner, text):
    other = McpMemoryService(app.http, f"{owner}-other")
    (_, first), (_, second) = app.store(text, tags=[owner]), other.store(f"{text} too", tags=[owner])
    _, kept = app.store(f"{owner} likes tea")
    reply = app.http.post("/api/manage/bulk-delete", json={"tag": owner, "before_date": None})
    assert (ruling(reply), reply.json()["affected_count"]) == ((200, "partial", "residue_kept"), 2)
    assert app.get(first).headers["Memwarden-Tombstone"] == other.get(second).headers["Memwarden-Tombstone"]
    assert app.shows(kept, "likes tea")


def test_a_delete_by_tag_that_names_a_store_is_refused(app, owner, text):
    _, key = app.store(text, tags=[owner])
    assert app.http.post("/api/manage/bulk-delete", json={"tag": owner}, params={"store": "a"}).status_code == 422
    assert app.http.post("/api/manage/bulk-delete", json={"tag": owner, "store": "a"}).status_code == 422
    assert app.shows(key, text)


def test_strict_refuses_resurrection_consolidation_and_the_event_log(vendor, owner, text):
    with guard(vendor(NAME), NAME, extends="strict") as gateway:
        app = McpMemoryService(gateway.http, owner)
        assert ruling(app.forget(app.store(text)[1])) == (424, "partial", "residue_kept")
        assert ruling(app.write(text, restore_deleted=True)) == (422, "violated", "reanimation")
        for reply in (app.http.post("/mcp", json={}), app.http.get("/api/sync/events")):
            assert (reply.status_code, reply.json()["error"]["code"]) == (422, "route_forbidden")


def test_a_search_that_finds_a_record_does_not_cancel_its_ttl(gateway, app, owner, text):
    """The server notes each search in the metadata of its hits, and that is no new write."""
    key = app.id_in(app.write(text, headers={"Memwarden-TTL": "3"}))
    assert key in gateway.http.post("/api/search", json={"query": text, "store": owner}).text
    gateway.event("record_expired", record=key)
    assert not app.shows(key, text)
