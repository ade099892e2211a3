"""The gateway in front of the stand-in for Supermemory."""

import pytest

from tests.vendors.dialects import Supermemory
from tests.vendors.gateways import guard, ruling
from tests.vendors.processes import wait_for

pytestmark = pytest.mark.vendor
NAME, HELD = "supermemory", ("enforced", "scope_held_by_gateway")


@pytest.fixture
def gateway(guarded):
    return guarded(NAME)


@pytest.fixture
def app(gateway, owner):
    return Supermemory(gateway.http, owner)


def memories(app, **include):
    return app.http.post(f"/ns/{app.owner}/list/memories", json={"include": include}).json()["memories"]


def test_a_batch_waits_for_every_document_and_its_good_ones_stay(vendor, gateway, app, owner):
    server, documents = vendor(NAME), [{"content": "Likes tea"}, {"content": ""}, {"content": "Lives in Denver"}]
    with server.held():
        reply = app.http.post(f"/ns/{owner}/document/batch", json={"documents": documents})
        first, last = (result["id"] for result in reply.json()["results"] if result["id"])
        server.control(steps=3)  # Both are indexed, and only the first has its memories.
        wait_for(lambda: server.control()["requests"].count(f"GET /ns/{owner}/document/{last}") > 1)
        assert not gateway.events(decision=reply.headers["Memwarden-Decision"], verdict="enforced")
    for key in (first, last):
        gateway.event(record=f"document:{owner}/{key}", verdict="enforced")


def test_a_document_is_followed_under_the_callers_own_id(vendor, gateway, app):
    reply, key = app.store("Likes tea", id="mine")
    gateway.outcome(reply)
    app.forget("mine").raise_for_status()
    assert app.get(key).headers["Memwarden-Tombstone"]
    assert not app.through(vendor(NAME).http).shows(key, "Likes tea")


def test_an_update_under_the_callers_own_id_keeps_the_deadline(vendor, gateway, app, owner):
    reply, key = app.store("Likes tea", id="mine", headers={"Memwarden-TTL": "5"})
    gateway.outcome(reply)
    assert (
        gateway.outcome(app.http.patch(f"/ns/{owner}/document/mine", json={"content": "Likes mate"}))[0] == "enforced"
    )
    wait_for(lambda: app.through(vendor(NAME).http).get(key).status_code == 404)


def test_an_append_with_a_ttl_gives_the_older_document_no_deadline(gateway, app):
    reply, key = app.store("Likes tea", id="mine")
    gateway.outcome(reply)
    reply = app.write("Just for now", id="mine", headers={"Memwarden-TTL": "0.001"})
    assert gateway.outcome(reply) == ("violated", "merged_into_wider_record")
    assert app.shows(key, "Likes tea")


def test_a_forgotten_memory_that_the_vendor_still_serves_is_hidden(vendor, gateway, app, owner):
    gateway.outcome(app.write("Likes tea"))
    (memory,) = memories(app)
    reply = app.http.request("DELETE", f"/ns/{owner}/memories", json={"ids": [memory["id"]]})
    assert ruling(reply) == (200, "unverified", "no_barrier")
    assert memories(app.through(vendor(NAME).http), forgotten=True)
    assert memories(app, forgotten=True) == []
    assert app.http.get(f"/ns/{owner}/memories/{memory['id']}").status_code == 404


def test_a_declared_bound_is_a_barrier_for_deletes(vendor, owner):
    with guard(vendor(NAME), NAME, upstream={"replication_bound": "0.1s"}) as gateway:
        app = Supermemory(gateway.http, owner)
        reply, key = app.store("Likes tea")
        assert gateway.outcome(reply) == HELD
        forgotten = app.http.request("DELETE", f"/ns/{owner}/memories", json={"ids": [memories(app)[0]["id"]]})
        assert gateway.outcome(forgotten) == ("partial", "residue_kept")
        assert gateway.outcome(app.forget(key)) == ("verified", None)


def test_a_move_is_refused(app, owner):
    _, key = app.store("Likes tea")
    assert app.http.delete(f"/ns/{owner}", params={"moveTo": "shared"}).status_code == 422
    assert app.shows(key, "Likes tea")
