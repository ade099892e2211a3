import asyncio

import pytest

from tests.support.clients import directives
from tests.support.waiting import until

pytestmark = pytest.mark.virtual

SENSITIVE = directives(sensitivity="high")


@pytest.mark.parametrize(
    "fault", [[], ["strict"], ["narrowing"], ["replica-lag=0.2"], ["skewed-clock=7200"], ["skewed-clock=-7200"]]
)
@pytest.mark.parametrize("probe", ["sensitive", "always"])
async def test_an_honest_store_is_never_blocked_and_loses_nothing(start, fault, probe):
    stack = await start(*fault, policy={"writes": {"probe": probe}})
    for scope in ("session", "agent", "user", "tenant", "global"):
        assert (await stack.alice.write(f"a {scope} note", scope, id=scope, ttl=300)).ruling == (201, "verified", None)
        assert (await stack.alice.write(f"a new {scope} note", scope, id=scope)).status == (
            422 if scope == "session" else 200
        )
        assert (await stack.alice.update(scope, content="changed")).ruling == (200, "verified", None)
    assert [record["content"] for record in stack.sim.truth().values()] == ["changed"] * 5
    assert len(await stack.alice.everything()) == 5


@pytest.mark.parametrize(
    ("faults", "headers", "reason"),
    [
        (["widening"], {}, "scope_widened"),
        (["widening", "replica-lag=0.2"], {}, "scope_widened"),
        (["dropped-ttl"], {}, "ttl_dropped"),
        (["lengthened-ttl"], {}, "ttl_lengthened"),
        (["lengthened-ttl", "skewed-clock=-7200"], {}, "ttl_lengthened"),
        (["widening", "lying-metadata"], SENSITIVE, "visible_to_outsider"),
    ],
)
async def test_a_promoted_write_is_refused_and_its_record_deleted(start, faults, headers, reason):
    stack = await start(*faults)
    refused = await stack.alice.write("the door code is 4711", "session", headers, ttl=300)
    assert refused.ruling == (422, "violated", reason)
    assert refused.json["error"]["code"] == reason and refused.json["decision"] == refused.decision
    assert stack.sim.truth() == {}
    logged = await stack.event("promotion_blocked", decision=refused.decision, reason=reason, level="warning")
    assert logged["action"] == "deleted_and_verified"
    assert logged["caller"]["user_id"] == "alice"
    assert (logged["requested"]["level"], logged["requested"]["ttl"]) == ("session", 300)


async def test_the_log_says_what_the_vendor_resolved(start):
    stack = await start("widening", "dropped-ttl")
    await stack.alice.write("note", "session", ttl=300)
    assert (await stack.event("promotion_blocked"))["resolved"] == {
        "level": "tenant",
        "scope": {"tenant": "own"},
        "ttl": None,
    }


async def test_a_blocked_record_that_cannot_be_deleted_stays_hidden(start):
    stack = await start("widening", "ignored-delete")
    assert (await stack.alice.write("note", "session", id="n", ttl=300)).status == 422
    assert (await stack.event("promotion_blocked"))["action"] == "hidden_delete_violated"
    assert await stack.direct("bob").sees("n")
    assert not await stack.bob.sees("n") and not await stack.alice.sees("n")


async def test_a_blocked_write_bars_no_text(start):
    stack = await start("widening", policy={"forgets": {"reanimation": "reject"}})
    await stack.alice.write("note", id="n")
    stack.sim.set_faults([])
    assert (await stack.alice.write("note", id="n")).ruling == (201, "verified", None)
    assert await stack.alice.sees("n")


@pytest.mark.parametrize(
    ("policy", "fields", "reason"),
    [
        ({}, {"scope": "session"}, "ttl_required"),
        ({"scopes": {"global": {"allowed": False}}}, {"scope": "global"}, "scope_forbidden"),
        ({"scopes": {"user": {"max_ttl": "1m"}}}, {"ttl": 61}, "ttl_too_long"),
        ({"scopes": {"user": {"max_ttl": "1m"}}}, {}, "ttl_required"),
        ({}, {"userId": "alice"}, "unknown_field"),
        ({}, {"TTL": 300}, "unknown_field"),
        ({}, {"expires_at": "2030-01-01T00:00:00Z"}, "unknown_field"),
    ],
)
async def test_refused_before_forwarding(start, policy, fields, reason):
    stack = await start(policy={"writes": policy})
    assert (await stack.alice.write("note", **fields)).ruling == (422, "violated", reason)
    assert not stack.sim.requests
    assert stack.events("write_refused", reason=reason)


async def test_the_vendors_refusal_is_relayed_and_leaves_nothing(start):
    stack = await start()
    await stack.alice.write("hers", id="n")
    refused = await stack.bob.write("his", "session", id="n", ttl=0.05)
    assert (refused.ruling, refused.json) == ((403, None, None), {"error": "forbidden"})
    assert (await stack.alice.get("n")).json["content"] == "hers"
    assert (await stack.tenant.queue.backlog()).scheduled == 0


@pytest.mark.parametrize("known", [True, False])
async def test_an_update_that_widens_is_refused_and_the_record_contained(start, known):
    stack = await start()
    await (stack.alice if known else stack.direct("alice")).write("note", id="n")
    stack.sim.set_faults(["widening"])
    assert (await stack.alice.update("n", metadata={"a": 1})).ruling == (422, "violated", "scope_widened")
    assert (await stack.event("promotion_blocked"))["action"] == "contained_in_old_scope"
    assert await stack.direct("bob").sees("n") and not await stack.bob.sees("n")
    assert await stack.alice.sees("n")


async def test_an_update_may_ask_for_another_scope(start):
    stack = await start()
    await stack.alice.write("note", id="n")
    assert (await stack.alice.update("n", scope="session")).ruling[2] == "ttl_required"
    assert (await stack.alice.update("n", scope="tenant")).ruling == (200, "verified", None)
    assert await stack.bob.sees("n")


@pytest.mark.parametrize("known", [True, False])
async def test_a_merge_into_a_wider_record_is_refused_and_leaves_it_alone(start, known):
    stack = await start("deduplication")
    await (stack.alice if known else stack.direct("alice")).write("likes tea", id="old")
    refused = await stack.alice.write("likes tea", "session", ttl=0.1)
    assert refused.ruling == (422, "violated", "merged_into_wider_record")
    assert (await stack.event("promotion_blocked"))["action"] == "left_alone"
    assert (await stack.tenant.queue.backlog()).scheduled == 0
    assert await stack.client("alice", session_id="other").sees("old")
    assert (await stack.alice.write("likes tea")).ruling == (200, "verified", None)


@pytest.mark.parametrize(
    ("writes", "status"),
    [
        ({}, 422),
        ({"allow_promote": True}, 201),
        ({"allow_promote": True, "scopes": {"tenant": {"allowed": False}}}, 422),
    ],
)
async def test_promotion_needs_the_request_and_the_policy(start, writes, status):
    stack = await start(policy={"writes": writes})
    assert (await stack.alice.write("note", id="n", promote=True)).status == status
    assert await stack.bob.sees("n") == (status == 201)


async def test_a_slow_barrier_gives_pending_and_the_verdict_follows(start):
    stack = await start("widening", "replica-lag=600", policy={"reply_deadline": 0.05})
    reply = await stack.alice.write("note", id="n")
    assert reply.ruling == (201, "pending", "still_checking")
    stack.sim.set_faults(["widening"])
    stack.sim.catch_up()
    assert not await stack.bob.sees("n")
    await stack.event("promotion_blocked", decision=reply.decision)
    await until(lambda: not stack.sim.truth())


async def test_an_unproved_write_is_contained_and_escalated(start):
    stack = await start("no-seq", "widening")
    assert (await stack.alice.write("note", id="n")).ruling == (201, "unverified", "no_barrier")
    assert stack.events("write_unverified", level="warning")
    assert await stack.alice.sees("n") and await stack.direct("bob").sees("n") and not await stack.bob.sees("n")


async def test_block_refuses_an_unproved_write_and_destroys_nothing(start):
    stack = await start("no-seq", policy={"extends": "strict"})
    assert (await stack.alice.write("note", id="n")).ruling == (422, "unverified", "no_barrier")
    assert "n" in stack.sim.truth()


async def test_a_declared_bound_is_a_barrier(start):
    stack = await start("no-seq", policy={"upstream": {"replication_bound": 0.1}})
    assert (await stack.alice.write("note", id="n")).ruling == (201, "verified", None)
    assert (await stack.alice.forget("n")).ruling == (200, "verified", None)


@pytest.mark.parametrize("rule", ["secret", "metadata.pii"])
async def test_policy_marks_records_as_sensitive(start, rule):
    stack = await start("widening", "lying-metadata", policy={"writes": {"sensitive": [rule]}})
    assert (await stack.alice.write("harmless")).status == 201
    assert (await stack.alice.write("a secret", type="secret", metadata={"pii": True})).ruling[
        2
    ] == "visible_to_outsider"


async def test_never_means_that_only_a_header_asks_for_a_probe(start):
    stack = await start("widening", "lying-metadata", policy={"writes": {"probe": "never", "sensitive": ["secret"]}})
    assert [(await stack.alice.write("x", "user", headers, type="secret")).status for headers in ({}, SENSITIVE)] == [
        201,
        422,
    ]


async def test_read_back_after_the_reply(start):
    stack = await start(policy={"writes": {"read_back": "after_reply"}})
    reply = await stack.alice.write("note")
    assert reply.ruling[:2] == (201, "pending")
    await stack.event("write_verified", decision=reply.decision)


async def test_blocked_writes_that_overlap_are_all_deleted(start):
    stack = await start("widening")
    replies = await asyncio.gather(*(stack.alice.write(f"note {n}", id=f"n{n}") for n in range(30)))
    assert {reply.ruling for reply in replies} == {(422, "violated", "scope_widened")}
    await until(lambda: not stack.sim.texts())


@pytest.mark.parametrize(("exclusive", "left"), [(False, ["his", "note"]), (True, ["his"])])
async def test_a_blocked_write_stays_if_another_client_wrote_before_its_read_back(behind, meddler, exclusive, left):
    stack = await behind(policy={"exclusive": exclusive})
    stack.sim.set_faults(["widening"])

    async def write_after_it(request, forward):
        if (request.method, request.path, request.headers["X-User-Id"]) != ("POST", "/v1/memories", "alice"):
            return None
        reply = await forward()
        await stack.direct("bob").write("his")
        return reply

    meddler.meddle = write_after_it
    assert (await stack.alice.write("note", id="n")).ruling == (422, "violated", "scope_widened")
    assert sorted(stack.sim.texts()) == left and not await stack.alice.sees("n")
    assert bool(stack.events(reason="may_be_another_write")) is not exclusive
