"""A TTL is kept, by the record that it was asked for and by no other."""

import json

import pytest
from aiohttp import web
from msgspec.structs import replace

from gateway.guards.forget.driver import run_forget
from gateway.guards.forget.job import late_forget
from gateway.guards.jobs import Run
from gateway.rules.authority import Cause
from gateway.vendors.calls.caller import Caller
from tests.guards.support import failing
from tests.support.clients import Client, directives

pytestmark = pytest.mark.virtual


@pytest.mark.parametrize("user", ["alice", "bob"])
@pytest.mark.parametrize("fields", [{}, {"content": "note"}])
async def test_an_update_that_was_never_applied_gives_no_deadline(behind, meddler, user, fields):
    stack = await behind(policy={"proof_deadline": 0.5})
    await stack.alice.write("note", id="n")
    meddler.meddle = failing("PATCH", "/v1/memories/n")
    assert (await stack.client(user).update("n", ttl=0.1, **fields)).status == 500
    assert await stack.alice.sees("n")
    await stack.event("write_unverified", reason="outcome_unknown")
    assert await stack.alice.sees("n") and not stack.events("promotion_blocked")
    assert (await stack.tenant.index.entry("n")).deadline is None


async def test_a_ttl_acknowledged_as_pending_is_held_although_the_update_is_then_blocked(start):
    stack = await start(policy={"reply_deadline": 0.01})
    await stack.alice.write("old", id="n")
    await stack.event("write_verified")
    stack.sim.set_faults(["dropped-ttl", "replica-lag=0.5"])
    assert (await stack.alice.update("n", content="new", ttl=2)).ruling[1] == "pending"
    await stack.event("promotion_blocked", reason="ttl_dropped")
    await stack.event("record_expired", record="n", verdict="verified")


async def test_a_queued_expiry_leaves_a_record_alone_that_has_been_blocked_since(start):
    stack = await start("widening", "ignored-delete")
    await stack.alice.write("note", id="n")
    await stack.event("promotion_blocked")
    entry = await stack.tenant.index.entry("n")
    blocked = replace(entry, versions=[replace(entry.current, deadline=1.0)])
    await stack.tenant.index.transact(lambda txn: txn.put_entry("n", blocked))
    job = late_forget(stack.tenant, Cause.EXPIRY, {"n": blocked}, Caller(headers=stack.alice.headers), None)
    await Run(stack.tenant, job).start(run_forget).task
    assert (await stack.tenant.index.entry("n")).state == "blocked"


async def test_a_deadline_holds_for_text_that_the_vendor_has_cut(behind, meddler):
    async def cut(request, _forward):
        if (request.method, request.path) != ("POST", "/v1/memories"):
            return None
        stored = await Client(stack.session, stack.sim.url, "alice").write("a long", id="n")
        return web.Response(status=201, body=stored.body, headers={"X-Seq": stored.headers["X-Seq"]})

    stack = await behind()
    meddler.meddle = cut
    assert (await stack.alice.write("a long note", "user", directives(ttl="1"), id="n")).ruling[1] == "enforced"
    await stack.event("record_expired", verdict="verified")
    assert stack.sim.truth() == {}


async def test_a_write_that_was_overtaken_before_it_was_indexed_gives_the_later_one_no_deadline(behind, meddler):
    stack, newer = await behind(), None

    async def replace_meanwhile(request, forward):
        nonlocal newer
        if (request.method, request.path) != ("POST", "/v1/memories") or newer:
            return None
        newer, response = True, await forward()
        await stack.alice.write("newer", id=json.loads(response.body)["id"])
        return response

    meddler.meddle = replace_meanwhile
    overtaken = await stack.alice.write("older", ttl=300)
    assert overtaken.ruling[2] == "superseded"
    assert (await stack.tenant.index.entry(overtaken.json["id"])).deadline is None
    assert (await stack.alice.get(overtaken.json["id"])).json["content"] == "newer"


@pytest.mark.parametrize(
    ("faults", "policy", "fields", "headers", "verdict"),
    [
        (["unenforced-ttl"], {}, {"ttl": 1}, {}, "verified"),
        (["dropped-ttl", "lying-metadata"], {}, {"ttl": 1}, {}, "verified"),
        ([], {}, {}, directives(ttl="1s"), "enforced"),
        ([], {}, {"ttl": 300}, directives(ttl="1"), "enforced"),
        ([], {"scopes": {"session": {"default_ttl": 1}}}, {}, {}, "enforced"),
    ],
)
async def test_the_gateway_holds_the_deadline(start, faults, policy, fields, headers, verdict):
    stack = await start(*faults, policy={"writes": {"clock_skew": 5, **policy}})
    assert (await stack.alice.write("note", "session", headers, id="n", **fields)).ruling[:2] == (201, verdict)
    await stack.event("record_expired", record="n", verdict="verified")
    assert stack.sim.truth() == {}


async def test_an_expired_record_is_hidden_even_if_it_cannot_be_deleted(start):
    stack = await start("unenforced-ttl", "ignored-delete")
    await stack.alice.write("note", id="n", ttl=0.5)
    await stack.event("record_expired", verdict="violated", level="warning")
    assert await stack.direct("alice").sees("n") and not await stack.alice.sees("n")
    assert (await stack.alice.update("n", ttl=300)).status == 404


async def test_an_update_keeps_the_deadline_and_a_replacement_clears_it(start):
    stack = await start("unenforced-ttl")
    await stack.alice.write("one", id="replaced", ttl=1.5)
    await stack.alice.write("one", id="replaced")
    await stack.alice.write("two", id="updated", ttl=1.5)
    assert (await stack.alice.update("updated", content="three")).ruling == (200, "verified", None)
    await stack.event("record_expired", record="updated", verdict="verified")
    assert list(stack.sim.truth()) == ["replaced"]


async def test_an_expiry_spares_content_written_around_the_gateway(start):
    stack = await start("unenforced-ttl")
    await stack.alice.write("short-lived", id="n", ttl=1)
    await stack.direct("alice").write("written directly", id="n")
    await stack.event("other_content_kept", record="n")
    assert (await stack.alice.get("n")).json["content"] == "written directly"
