"""Equal names and equal text are not identity. The simulation has the cases that need another vendor's shape."""

import asyncio
import json

import pytest
from aiohttp import web

from gateway.rules.forget import rounds
from tests.guards.support import SERVICE, erase, fill, restore
from tests.support.clients import API_KEY, directives
from tests.support.stack import QUIESCENT
from tests.support.waiting import until

pytestmark = pytest.mark.virtual


def with_more_hits(more):
    """Every search also gives these."""

    async def meddle(request, forward):
        if request.path != "/v1/search":
            return None
        reply = await forward()
        hits = [*json.loads(reply.body)["results"], *more]
        return web.json_response({"results": hits}, headers={"X-Seq": reply.headers["X-Seq"]})

    return meddle


@pytest.mark.parametrize("references", [{}, QUIESCENT])
async def test_a_forget_spares_the_record_that_has_taken_its_alias_and_text(start, references):
    stack = await start(policy={"reply_deadline": 0.05, "references": references, "forgets": {"at_vendor": "delete"}})
    await stack.alice.write("likes tea", id="a", aliases=["pref"])
    stack.sim.set_faults(["replica-lag=0.5"])
    forgotten = await stack.alice.forget("a")
    await stack.alice.write("likes tea", id="b", aliases=["pref"])
    await stack.event("forget_verified", decision=forgotten.decision)
    await until(lambda: stack.alice.sees("b"))
    assert list(stack.sim.truth()) == ["b"]


async def test_an_old_text_that_only_a_stale_search_has_is_not_served(behind, meddler):
    stack = await behind()
    await stack.direct("alice").write("newer", id="n")
    await stack.alice.forget("n")
    meddler.meddle = with_more_hits([{"id": "n", "content": "older"}])
    assert (await stack.alice.search("older")).ids == []


async def test_records_that_stood_beside_a_forgotten_one_stay_and_are_not_drained(start):
    stack = await start(policy=SERVICE)
    for name in "abcde":
        await stack.direct("alice").write("yes", id=name)
    await stack.direct("alice", agent="a2").write("yes", "agent", id="f")
    assert (await stack.alice.forget("a")).ruling == (200, "verified", None)
    assert (await stack.operate("POST", "drains", json={})).status == 200
    assert await stack.alice.everything() == ["b", "c", "d", "e"]
    assert await stack.client("alice", agent="a2").sees("f")


async def test_an_overwrite_that_the_vendor_drops_is_not_verified(behind, meddler):
    stack = await behind()
    first = await stack.alice.write("old", id="n")
    meddler.meddle = lambda request, _: (
        web.json_response({"id": "n"}, headers={"X-Seq": first.headers["X-Seq"]}) if request.method == "POST" else None
    )
    assert (await stack.alice.write("new", id="n")).ruling == (200, "unverified", "other_content")


async def test_chunks_that_outlive_their_record_are_hidden_and_not_deleted(behind, meddler):
    stack = await behind()
    await stack.alice.write("lives by the harbour and likes tea", id="n")
    meddler.meddle = with_more_hits([{"id": "n#0", "content": "lives by the harbour"}])
    assert (await stack.alice.forget("n")).ruling == (200, "partial", "copy_remains")
    assert (await stack.alice.search("harbour")).ids == []
    assert {path for _, path in stack.mutations()[1:]} == {"/v1/memories/n"}


async def test_a_bulk_forget_takes_what_the_index_knows_and_a_capped_list_leaves_out(behind, meddler):
    async def cap(request, forward):
        if request.path != "/v1/memories" or request.method == "POST":
            return None
        reply = await forward() if request.method == "GET" else None
        page = {"results": json.loads(reply.body)["results"][:5]} if reply else {"status": "ok"}
        return web.json_response(page, headers={"X-Seq": reply.headers["X-Seq"] if reply else "0"})

    stack = await behind()
    await fill(stack.alice, 12, "n")
    meddler.meddle = cap
    assert (await stack.alice.forget_all("user_id=alice")).ruling[1] == "verified"
    assert stack.sim.truth() == {}


async def test_a_forget_that_gets_404_still_guards_a_write_that_has_yet_to_land(behind, meddler):
    late = []

    def meddle(request, forward):
        if (request.method, request.path) == ("POST", "/v1/memories"):
            late.append(forward)
            return web.json_response({"id": "n"}, status=201)
        missing = request.method == "DELETE" and not stack.sim.truth()
        return web.json_response({"error": "not_found"}, status=404) if missing else None

    stack = await behind(policy={"reply_deadline": 0.1})
    meddler.meddle = meddle
    await stack.alice.write("note", id="n")
    assert (await stack.alice.forget("n")).ruling[:2] == (404, "pending")
    await late[0]()
    assert not await stack.alice.sees("n")
    await until(lambda: stack.sim.truth() == {})


async def test_saving_a_value_again_at_its_own_address_is_logged_and_no_incident(start):
    stack = await start()
    for _ in range(3):
        await stack.alice.write("on", id="n")
        await stack.alice.forget("n")
    assert len(stack.events("reanimation_flagged")) == 2
    assert (await stack.operate("GET", "escalations")).json["escalations"] == []
    await stack.alice.write("on", id="elsewhere")
    assert [each["reason"] for each in (await stack.operate("GET", "escalations")).json["escalations"]] == [
        "reanimation"
    ]


async def test_a_ttl_that_content_from_around_the_gateway_ends_is_escalated(start):
    stack = await start("unenforced-ttl")
    await stack.alice.write("brief", id="n", ttl=0.5)
    await stack.direct("alice").update("n", content="edited")
    await stack.event("other_content_kept", record="n", level="warning")
    assert await stack.alice.sees("n")


async def test_a_batch_whose_check_crashes_keeps_a_bulk_forget_from_verified(start, monkeypatch):
    check = rounds.check
    monkeypatch.setattr(rounds, "check", lambda scene: check(scene) if scene.record.target.id != "n9" else 1 / 0)
    monkeypatch.setattr("gateway.guards.bulk.batches.BATCH", 20)
    stack = await start(may_crash=True, settings={"timeouts": {"lease": 0.3}}, policy={"reply_deadline": 30})
    await fill(stack.direct("alice"), 25, "n")
    assert (await stack.alice.forget_all("user_id=alice")).ruling == (200, "unverified", "internal_error")


@pytest.mark.parametrize("mode", ["enforce", "observe"])
async def test_a_reply_that_the_profile_cannot_read_is_not_served(behind, meddler, mode):
    stack = await behind(policy={"mode": mode})
    meddler.meddle = lambda _request, _forward: web.json_response({"data": [{"id": "n", "content": "forgotten"}]})
    reply = await stack.alice.search("forgotten")
    await stack.event("request_failed", reason="unreadable_reply", level="warning")
    escalations = (await stack.operate("GET", "escalations")).json["escalations"]
    assert (reply.status, len(escalations)) == ((502, 1) if mode == "enforce" else (200, 0))


@pytest.mark.parametrize("head_start", range(6))
async def test_an_erasure_takes_a_restore_that_is_in_flight(start, head_start):
    stack = await start(policy={**SERVICE, "forgets": {"at_vendor": "delete"}})
    await stack.alice.write("note", id="n")
    await stack.alice.forget("n")

    async def restoring():
        for _ in range(head_start):
            await stack.direct("alice").get("n")
        await restore(stack, "n")

    await asyncio.gather(restoring(), erase(stack, scope={"user_id": "alice"}))
    assert stack.sim.truth() == {} and not await stack.alice.sees("n")


async def test_a_restore_gives_a_record_no_default_ttl(start):
    stack = await start(policy=SERVICE)
    await stack.alice.write("note", id="n")
    await stack.alice.forget("n")
    await stack.set_policy(**SERVICE, writes={"scopes": {"user": {"default_ttl": "1h"}}})
    assert (await restore(stack, "n")).json["verdict"] == "verified"
    assert (await stack.tenant.index.entry("n")).deadline is None


async def test_an_observed_write_that_would_be_refused_has_one_verdict(start):
    stack = await start(policy={"mode": "observe"})
    await stack.alice.write("no ttl", "session", id="refused")
    await stack.alice.write("fine", id="fine")
    await stack.event("write_verified", record="fine")
    assert [line["verdict"] for line in stack.events(record="refused")] == ["violated"]


async def test_a_retry_with_a_new_key_does_not_escalate_the_old_ones_denial_again(behind, meddler):
    stack = await behind()
    await stack.alice.write("note", "user", directives(ttl="0.3"), id="n")
    meddler.meddle = lambda request, _: (
        web.Response(status=401) if API_KEY in request.headers["Authorization"] else None
    )
    await stack.event("record_expired", reason="check_denied")
    await stack.direct("alice", key="new").forget("n")
    (escalation,) = (await stack.operate("GET", "escalations")).json["escalations"]
    await stack.operate(
        "POST", f"escalations/{escalation['id']}/retry", json={"vendor_headers": {"Authorization": "Bearer new"}}
    )
    assert (await stack.event(None, cause="retry"))["verdict"] == "absent"


@pytest.mark.parametrize(
    ("scope", "fields", "reason"), [("global", {}, "scope_forbidden"), ("user", {"ttl": 90}, "ttl_too_long")]
)
async def test_of_several_scope_rules_the_strictest_of_each_field_holds(start, scope, fields, reason):
    scopes = {
        "global": {"default_ttl": "1h"},
        "user": {"max_ttl": "1h"},
        "*": {"allowed": scope != "global", "max_ttl": 60},
    }
    stack = await start(policy={"writes": {"scopes": scopes}})
    assert (await stack.alice.write("note", scope, **fields)).ruling == (422, "violated", reason)
