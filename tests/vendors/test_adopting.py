"""Backfill and drain in front of each vendor's server, real or stand-in."""

import asyncio
import json

import pytest

from gateway.tools.inspection.bench import Bench, now
from gateway.tools.inspection.samples import Sample
from gateway.vendors.calls.budget import Budget
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.client import Vendor
from tests.support.waiting import until
from tests.vendors.dialects import Chroma
from tests.vendors.gateways import profile_of

pytestmark = [pytest.mark.vendor, pytest.mark.timeout(400)]


async def in_front_of(start, name, server, **policy):
    policy |= {"upstream": {"service_credential": server.headers, "replication_bound": 0.2}, "reply_deadline": 20}
    return await start(upstream=server.url, profile=profile_of(name), policy=policy)


def around(stack, server):
    """Writes and reads any vendor directly, by its profile."""
    tenant = stack.tenant
    vendor = Vendor(tenant.profile, tenant.http, tenant.vendor.records, Budget(None, 10), now)
    return Bench(vendor, vendor.with_credential(Caller(), server.headers), 20)


async def backfill(stack, scope):
    decision = (await stack.operate("POST", "backfills", json={"scopes": [scope]})).json["decision"]

    async def finished():
        return (status := (await stack.operate("GET", f"backfills/{decision}")).json)["finished"] and status

    return await until(finished, 120)


async def erase(stack, record):
    erasure = (await stack.operate("POST", "erasures", json={"record": record})).json["decision"]
    await until(lambda: stack.events(decision=erasure, record=None, cause="operator"), 60)


async def drain(stack):
    *findings, last = map(json.loads, filter(None, (await stack.operate("POST", "drains")).body.splitlines()))
    assert last["finished"]
    return findings


@pytest.mark.parametrize("name", ["mcp-memory-service", "mem0-oss", "mem0", "supermemory", "redis-agent-memory"])
async def test_a_backfill_indexes_a_record_from_before(vendor, start, name):
    stack = await in_front_of(start, name, server := vendor(name))
    bench, kind = around(stack, server), stack.tenant.profile.kind(None)
    old = await bench.write(bench.sample(kind))
    status = await backfill(stack, old.labels)
    entry = await stack.tenant.index.entry(kind.key_of(old.id))
    assert (entry.state, status["counts"]["unreadable"]) == ("live", 0)
    assert status["failures"] == []


@pytest.mark.parametrize("name", ["mem0-oss", "mem0", "redis-agent-memory"])
async def test_a_drain_reports_and_leaves_forgotten_text_under_a_new_id(vendor, start, name):
    stack = await in_front_of(start, name, server := vendor(name), forgets={"reanimation": "reject"})
    bench, kind = around(stack, server), stack.tenant.profile.kind(None)
    old = await bench.write(bench.sample(kind))
    await erase(stack, old.id)
    copy = await bench.write(Sample(kind, old.labels, old.level, old.token, old.text))
    await bench.watch(copy, kind.listing, copy.acknowledgement, present=True)
    findings = await drain(stack)
    assert [each for each in findings if each.get("id") != old.id] == [
        {"list": "left", "id": copy.id, "reason": "copy_remains"}
    ]
    assert (await bench.look(copy, "by_id")).outcome == "found"


async def test_a_drain_counts_a_history_that_the_vendor_serves_as_left(vendor, start):
    stack = await in_front_of(start, "mem0-oss", server := vendor("mem0-oss"))
    bench = around(stack, server)
    record = await bench.write(bench.sample(stack.tenant.profile.kind(None)))
    await erase(stack, record.id)
    assert await drain(stack) == [{"list": "left", "id": record.id, "reason": "residue_kept"}]


async def test_a_drain_lists_the_queue_of_chroma_as_residue_since_nothing_serves_it(vendor, start, owner):
    stack = await in_front_of(start, "chroma", server := vendor("chroma"))
    direct = Chroma(server.http, owner)
    direct.call("add", None, ids=["a"], embeddings=[[1.0]], documents=["Likes tea"])
    await erase(stack, record := f"{direct.collection}/a")
    assert await drain(stack) == [{"list": "residue", "id": record}]


@pytest.mark.parametrize("name", ["langgraph", "langgraph-postgres"])
async def test_a_backfill_pages_by_offset_and_a_drain_spares_what_a_stamp_shows_to_be_new(vendor, start, owner, name):
    stack = await in_front_of(start, name, server := vendor(name))
    items = [{"namespace": [owner], "key": f"k{number}", "value": {"n": number}} for number in range(1100)]
    await asyncio.to_thread(lambda: [server.http.put("/store/items", json=item).raise_for_status() for item in items])
    status = await backfill(stack, {"namespace": owner})
    assert (status["counts"]["indexed"], status["indexed_all_listed"]) == (1100, True)
    await stack.http.request("DELETE", "/store/items", server.headers, json={"namespace": [owner], "key": "k0"})
    await stack.http.request("PUT", "/store/items", server.headers, json={**items[1], "ttl": 60})
    server.http.put("/store/items", json=items[0]).raise_for_status()
    findings = {each["id"]: each.get("what", each.get("held_by_vendor")) for each in await drain(stack)}
    assert findings == {f"{owner}/k1": False}
    assert server.http.get("/store/items", params={"namespace": owner, "key": "k0"}).json()["value"] == {"n": 0}
