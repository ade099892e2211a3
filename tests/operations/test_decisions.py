import asyncio
import json
import os

import pytest

from gateway.audit import journal
from gateway.audit.decisions import Decision, new_id
from gateway.index.steps import IndexUnavailable
from tests.operations.support import HOSTILE, command, metric, stored
from tests.support.clients import directives
from tests.support.processes import COMMAND
from tests.support.stack import SECRETS
from tests.support.waiting import until


async def blocked_and_verified(stack):
    good = await stack.alice.write("the door code is 4711", id="good")
    stack.sim.set_faults(["widening"])
    bad = await stack.alice.write("the door code is 4712", "session", id="bad", ttl=300)
    stack.sim.set_faults([])
    return bad.decision, good.decision


async def explained(stack, decision):
    return (await stack.operate("GET", "decisions", params={"id": decision})).json["events"]


async def test_events_are_filtered_by_event_verdict_reason_and_time(start):
    stack = await start()
    bad, good = await blocked_and_verified(stack)
    [first] = await stored(stack, event="write_verified")
    [last] = await stored(stack, event="promotion_blocked")
    for query, expected in [
        ({"verdict": "VIOLATED"}, {bad}),
        ({"reason": "scope_widened,ttl_dropped"}, {bad}),
        ({"event": "write_verified", "verdict": "violated"}, set()),
        ({"since": "5 minutes"}, {good, bad}),
        ({"until": "1h"}, set()),
        ({"since": last["timestamp"]}, {bad}),
        ({"until": first["timestamp"]}, {good}),
        ({"limit": "1"}, {bad}),
    ]:
        assert {event["decision"] for event in await stored(stack, **query)} == expected, query
    logged = await stack.event("promotion_blocked")
    assert last == logged | {"timestamp": last["timestamp"]}
    assert "door code" not in json.dumps(await stored(stack))


@pytest.mark.parametrize(
    "target",
    ["events?since=soon", "events?until=2025-13-40", "events?verdict=bad", "events?reason=bad", "events?limit=-1",
     "events?after=1", "summary?step=90s", "summary?step=0"],
)  # fmt: skip
async def test_a_bad_filter_is_named(start, target):
    refused = await (await start()).operate("GET", target)
    assert refused.status == 400 and target.split("?")[1].split("=")[0] in refused.json["error"]["message"]


async def test_thousands_of_decisions_are_listed_once_each_and_counted(start):
    stack = await start()
    cursor = (await stack.operate("GET", "events")).json["cursor"]
    for number in range(3000):
        stack.tenant.audit.log(Decision("rare" if number == 7 else "common", new_id(), record=str(number)))
        if number % 30 == 0:
            await stack.tenant.audit.journal.flush()
    assert sorted(int(event["record"]) for event in await stored(stack, limit=10000)) == list(range(3000))
    assert [event["record"] for event in await stored(stack, event="rare")] == ["7"]
    counts = (await stack.operate("GET", "summary")).json["counts"]
    assert {count["event"]: count["count"] for count in counts} == {"common": 2999, "rare": 1}
    followed = []
    while (page := (await stack.operate("GET", f"events?after={cursor}")).json)["events"]:
        followed, cursor = followed + page["events"], page["cursor"]
    assert len({event["decision"] for event in followed}) == len(followed) == 3000


async def test_a_decision_is_found_with_what_happened_to_it_days_later(start):
    stack = await start()
    old = f"{int((stack.tenant.now() - 3 * 86400) * 1000):011x}{'0' * 12}"
    stack.tenant.audit.log(Decision("resurrection_detected", old))
    assert [event["event"] for event in await explained(stack, old)] == ["resurrection_detected"]
    assert await explained(stack, new_id()) == await explained(stack, "no id") == []


async def test_decisions_leave_redis_after_their_retention(start, own_redis):
    stack = await start(redis=own_redis.url, policy={"decision_retention": 2})
    first = (await stack.alice.write("note")).decision
    store, stream = stack.tenant.audit.journal.store, stack.tenant.index.keys.decisions
    assert await explained(stack, first)
    [(position, _)] = own_redis.client.xrange(stream)

    async def trimmed_under_traffic():
        await stack.alice.write("note", id="busy")
        await store.trim()
        return not own_redis.client.xrange(stream, position, position)

    await until(trimmed_under_traffic)
    assert await explained(stack, first) == [] and await stored(stack)
    await until(lambda: not own_redis.client.exists(stream))


async def test_an_unmatched_route_is_logged_but_not_stored(start, own_redis):
    stack = await start(redis=own_redis.url)
    await stack.alice.request("GET", "/v1/other")
    await stack.event("route_unmatched")
    assert await stored(stack) == [] and not own_redis.client.keys("*decision*")


async def test_an_outage_keeps_memory_bounded_and_prefers_warnings(start, own_redis, monkeypatch):
    monkeypatch.setattr(journal, "_BUFFER_BYTES", 20_000)
    stack = await start(redis=own_redis.url)
    own_redis.stop()
    for _ in range(500):
        stack.tenant.audit.log(Decision("routine", new_id()))
    refused = await stack.alice.write("note")
    assert (await stack.operate("GET", "events")).status == refused.status == 503
    await stack.set_policy(reply_deadline=3)
    own_redis.start()
    await until(lambda: own_redis.client.keys("*decisions"))
    assert [event["decision"] for event in await stored(stack, event="request_failed")] == [refused.decision]
    dropped = await metric(stack.admin, "decisions_dropped_total", tenant=stack.name)
    assert 0 < len(await stored(stack, event="routine", limit=1000)) == 500 - dropped < 100


async def test_a_batch_whose_answer_was_lost_is_not_stored_twice(start, monkeypatch):
    stack = await start()
    store, lost = stack.tenant.audit.journal.store, []
    add = store.add

    async def lose_the_first_answer(*batch):
        await add(*batch)
        if not lost:
            lost.append(batch)
            raise IndexUnavailable

    monkeypatch.setattr(store, "add", lose_the_first_answer)
    await stack.alice.write("note")
    await until(lambda: lost)
    assert len(await stored(stack)) == 1


async def test_shutdown_stores_the_last_decisions(start):
    first = await start()
    first.tenant.audit.log(Decision("last_words", new_id()))
    await first.gateway.tenants.close(0)
    assert len(await stored(await start(tenant=first.name, simulator=first.sim), event="last_words")) == 1


async def test_explain_tells_a_blocked_write_and_a_forget_in_plain_words(start):
    stack = await start()
    bad, _ = await blocked_and_verified(stack)
    forgotten = await stack.alice.forget("good", forget_reason="asked by mail", actor="support")
    write, forget, unknown = await asyncio.gather(
        *(command(stack, "explain", decision) for decision in (bad, forgotten.decision, "nothing"))
    )
    for words in ("POST /v1/memories", "It asked for scope session", "a TTL of 300 s", "stored it in scope tenant",
                  "in a wider scope than was asked", "deleted, and the delete was verified"):  # fmt: skip
        assert words in write.out
    for words in ("DELETE /v1/memories/{id}", "asked by mail", "The read search showed it before", "signed receipt"):
        assert words in forget.out
    assert unknown.code == 1 and "decision_retention" in unknown.err


async def test_every_kind_of_decision_can_be_explained(start):
    stack = await start(policy={"forgets": {"rechecks": [0.2], "reanimation": "reject"}})
    alice = stack.alice
    await alice.write("brief", "session", directives(sensitivity="high"), ttl=1)
    await alice.write("no ttl", "session")
    for name in ("kept", "back", "bulk"):
        await alice.write(name, id=name, aliases=[f"{name}-alias"])
    await alice.forget("kept")
    await alice.write("kept")
    await alice.search()
    await stack.operate("POST", "restores", json={"record": "kept"})
    stack.sim.set_faults(["resurrection=3600"])
    await alice.forget("back")
    stack.sim.set_faults([])
    stack.sim.resurrect()
    await alice.forget_all("")
    await stack.event("resurrection_detected")
    await stack.event("record_expired")
    await alice.forget_all("user_id=alice")
    decisions = {event["decision"] for event in await stored(stack)}
    events = [event for decision in decisions for event in await explained(stack, decision)]
    assert {"reanimation_blocked", "read_filtered", "record_restored", "forget_refused"} < {e["event"] for e in events}
    assert [e["event"] for e in events if not (e["explanation"]["request"] and e["explanation"]["action"])] == []


async def test_the_command_covers_every_tenant_or_one(fleet):
    both = await fleet()
    await both.acme.alice.write("note", "session")
    await both.globex.alice.write("note", id="n")
    listed, one, summary, table, bad = await asyncio.gather(
        command(both.stack, "events", "--json"),
        command(both.stack, "events", "--tenant", both.globex.name),
        command(both.stack, "events", "--summary", "--json", "--verdict", "violated"),
        command(both.stack, "events", "--summary"),
        command(both.stack, "events", "--since", "yesterday"),
    )
    assert [json.loads(line)["tenant"] for line in listed.out.splitlines()] == [both.acme.name, both.globex.name]
    assert "write_verified" in one.out and both.acme.name not in one.out
    refused = {"tenant": both.acme.name, "event": "write_refused", "verdict": "violated", "reason": "ttl_required"}
    assert summary.json == {"counts": [refused | {"count": 1}]}
    assert table.out.splitlines()[1].split() == [*refused.values(), "1"]
    assert bad.code == 1 and "since must be" in bad.err


async def test_follow_prints_new_decisions_once(start):
    stack = await start()
    decisions = [(await stack.alice.write("earlier")).decision]
    env = os.environ | {"MEMWARDEN_ADMIN_URL": stack.gateway.admin_url, "MEMWARDEN_ADMIN_TOKEN": SECRETS.admin_token}
    following = await asyncio.create_subprocess_exec(*COMMAND, "events", "-f", env=env, stdout=asyncio.subprocess.PIPE)
    try:
        for number in range(3):
            assert decisions[number] in (await following.stdout.readline()).decode()
            decisions.append((await stack.alice.write("later")).decision)
    finally:
        following.terminate()
        await following.wait()


async def test_other_peoples_text_stays_text_in_the_terminal_headers_and_log(start):
    stack = await start("widening")
    blocked = await stack.alice.write("note", "session", id=HOSTILE, ttl=300)
    assert "X-Injected" not in blocked.headers
    assert (await stack.event("promotion_blocked"))["record"] == HOSTILE and "\x1b" not in stack.log()
    commands = [("events",), ("explain", blocked.decision), ("lineage", HOSTILE), ("explain", HOSTILE)]
    for finished in await asyncio.gather(*(command(stack, *arguments) for arguments in commands)):
        printed = finished.out + finished.err
        assert r"[bold]\x1b[31m\r\nX-Injected: 1\u202e" in printed and not set(printed) & set("\x1b\r\u202e")
