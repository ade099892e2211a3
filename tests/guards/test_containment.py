"""A record that is not proved stays in its scope, and the gateway tells outsiders nothing."""

import pytest
from aiohttp import web

from gateway.simulator import Simulator
from tests.guards.support import failing
from tests.support.clients import API_KEY, directives

pytestmark = pytest.mark.virtual


async def test_a_miss_does_not_let_a_stranger_hide_a_write_that_lands_later(behind, meddler):
    stack = await behind()
    meddler.meddle = failing("POST", "/v1/memories", 504)
    await stack.alice.write("hers", id="n")
    assert (await stack.bob.forget("n")).ruling[1] == "absent"
    await stack.direct("alice").write("hers", id="n")
    await stack.event("write_verified", record="n")
    assert await stack.alice.sees("n")


async def test_an_outsider_cannot_update_a_contained_record(start):
    stack = await start("widening", "no-seq")
    await stack.alice.write("note", id="n")
    assert (await stack.bob.update("n", scope="tenant")).status == 404
    assert not await stack.bob.sees("n")


@pytest.mark.parametrize(
    ("user", "key", "status"), [("alice", "wrong", 401), ("bob", API_KEY, 403), ("alice", API_KEY, 422)]
)
async def test_a_refusal_that_tells_a_records_scope_needs_the_right_to_read_it(start, user, key, status):
    async with Simulator(keys=[API_KEY]) as simulator:
        stack = await start(simulator=simulator)
        await stack.alice.write("note", "session", id="n", ttl=300)
        assert (await stack.client(user, key=key).update("n", ttl=None)).status == status


async def test_forgotten_text_in_anothers_shared_record_is_not_hidden(start):
    stack = await start()
    await stack.direct("bob").write("likes tea", "tenant", id="his")
    await stack.alice.write("likes tea", id="hers")
    await stack.alice.forget("hers")
    assert (await stack.alice.search("tea")).ids == ["his"]


@pytest.mark.parametrize("marked_by", ["type", "type, around the gateway", "header"])
async def test_updates_of_a_sensitive_record_are_probed(start, marked_by):
    stack = await start(policy={"writes": {"sensitive": ["health"]}})
    writer = stack.direct("alice") if "around" in marked_by else stack.alice
    await writer.write(
        "note", id="n", **({"headers": directives(sensitivity="high")} if marked_by == "header" else {"type": "health"})
    )
    stack.sim.set_faults(["widening", "lying-metadata"])
    for _ in range(2):
        assert (await stack.alice.update("n", metadata={"a": 1})).ruling[2] == "visible_to_outsider"
        assert not await stack.bob.sees("n")


async def test_late_work_never_pairs_one_callers_credential_with_anothers_name(behind, meddler):
    stack, sent = await behind(policy={"exclusive": True, "forgets": {"rechecks": [0.1]}}), set()
    await stack.alice.write("hers", "tenant", id="n")
    stack.sim.set_faults(["ignored-delete"])
    meddler.meddle = lambda request, _: sent.add((request.headers["Authorization"], request.headers["X-User-Id"]))
    await stack.client("bob", key="his").forget("n")
    await stack.event("forget_failed", cause="recheck")
    assert sent == {("Bearer his", "bob")}


async def test_a_wider_replacement_does_not_free_the_contained_text_before_it(behind, meddler):
    stack = await behind()
    stack.sim.set_faults(["widening", "no-seq"])
    await stack.alice.write("private", id="n")
    stale = (await stack.direct("bob").search("private")).json
    stack.sim.set_faults([])
    await stack.alice.write("public", "tenant", id="n")
    meddler.meddle = lambda request, _: web.json_response(stale) if request.path == "/v1/search" else None
    assert stale["results"] and not (await stack.bob.search("private")).ids


async def test_an_update_that_widens_a_contained_record_keeps_its_aliases(start):
    stack = await start("no-seq", policy={"proof_deadline": 1})
    assert (await stack.alice.write("note", "agent", id="n", aliases=["name"])).ruling[1] == "unverified"
    stack.sim.set_faults([])
    assert (await stack.alice.update("n", scope="user")).ruling[:2] == (200, "verified")
    assert [(await stack.alice.get(name)).status for name in ("name", "n/meta", "name/meta")] == [200, 200, 200]


async def test_an_update_that_widens_a_contained_record_and_shows_no_text_does_not_hide_it(behind, meddler):
    stack = await behind(policy={"proof_deadline": 1})
    stack.sim.set_faults(["no-seq"])
    await stack.alice.write("note", "agent", id="n")
    await stack.event("write_unverified")
    stack.sim.set_faults([])

    async def no_echo(request, forward):
        if request.method == "PATCH":
            return web.json_response({"id": "n"}, headers={"X-Seq": (await forward()).headers["X-Seq"]})
        return None

    meddler.meddle = no_echo
    assert (await stack.alice.update("n", scope="user")).ruling[:2] == (200, "verified")
    assert (await stack.alice.get("n")).status == 200
