"""A write that is checked while another of its id, whose reply was lost, may land."""

import asyncio

import pytest
from aiohttp import web

from gateway.guards.write import guard
from tests.guards.test_late_landings import LOST, holding_back
from tests.support.waiting import until

NO_EXACT_BARRIER = {"upstream": {"replication_bound": 0.1}, "proof_deadline": 3}


def landing_right_after_the_next_write(meddler):
    held = []

    async def meddle(request, forward):
        if "X-Lost" in request.headers and request.method in ("POST", "PATCH") and not held:
            held.append(forward)
            return web.Response(status=504)
        reply = await forward()
        if request.method == "POST" and len(held) == 1:
            held.append(await held[0]())
        return reply

    meddler.meddle = meddle


async def test_a_rival_that_is_noted_after_the_first_read_back_calls_for_a_second(behind, meddler, monkeypatch):
    stack, was_read = await behind(policy={"writes": {"read_back": "after_reply"}}), asyncio.Event()
    holding_back(meddler)
    assert (await stack.alice.write("never lands", "user", LOST, id="n")).status == 504
    gather_evidence, make_durable = guard.gather_evidence, guard.make_durable

    async def reading(tenant, job):
        complete = await gather_evidence(tenant, job)
        if job.acknowledged:
            was_read.set()
        return complete

    async def storing_late(run, **options):
        await was_read.wait()
        return await make_durable(run, **options)

    monkeypatch.setattr(guard, "gather_evidence", reading)
    monkeypatch.setattr(guard, "make_durable", storing_late)
    reply = await stack.alice.write("good", id="n")
    await stack.event("write_verified", decision=reply.decision)


@pytest.mark.parametrize("can_be_ordered", [True, False])
async def test_a_writes_ttl_holds_for_a_lost_update_that_lands_on_it(behind, meddler, can_be_ordered):
    stack = await behind(policy={} if can_be_ordered else NO_EXACT_BARRIER)
    stack.sim.set_faults([] if can_be_ordered else ["no-seq"])
    await stack.alice.write("first", id="n")
    landing_right_after_the_next_write(meddler)
    assert (await stack.alice.update("n", LOST, content="late")).status == 504
    assert (await stack.alice.write("between", "user", {"Memwarden-TTL": "2"}, id="n")).status == 200
    assert stack.sim.texts() == ["late"]
    await until(lambda: stack.sim.texts() == [])
    assert (await stack.alice.get("n")).status == 404


async def test_a_lost_write_that_cannot_be_ordered_is_hidden_only_for_a_while(behind, meddler):
    stack = await behind(policy=NO_EXACT_BARRIER)
    stack.sim.set_faults(["no-seq"])
    landing_right_after_the_next_write(meddler)
    assert (await stack.alice.write("late", "user", LOST, id="n")).status == 504
    await stack.alice.write("between", "user", {"Memwarden-TTL": "600"}, id="n")
    await stack.event("write_unverified", record="n", reason="outcome_unknown", level="warning")
    assert (await stack.alice.get("n")).status == 404

    async def is_served():
        return (await stack.alice.get("n")).json.get("content") == "late"

    await until(is_served)
