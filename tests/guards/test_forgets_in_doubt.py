"""A forget beside a mutation that was never answered."""

import asyncio
import itertools

import pytest
from aiohttp import web

from gateway.guards.entries import record_job_id
from gateway.guards.forget.send import Courier
from gateway.guards.jobs import Run
from gateway.index.job_ids import job_ids
from gateway.rules.forget import checks
from tests.guards.support import LOST, SERVICE, holding_back, lose_the_reply_and_the_reads, until_surely_older
from tests.support.stack import QUIESCENT
from tests.support.waiting import until

pytestmark = pytest.mark.virtual

WRITE = "POST /v1/memories"


async def test_a_recheck_does_not_adopt_the_record_of_a_write_whose_reply_was_lost(behind, meddler):
    stack, looking = await behind(policy={"forgets": {"rechecks": [1.5]}}), asyncio.Event()
    await stack.alice.write("old", id="n")
    await stack.alice.forget("n")
    stack.sim.set_faults(["widening"])
    meddler.meddle = lose_the_reply_and_the_reads(looking, lambda: until_surely_older(stack.sim, "n"))
    await stack.alice.write("new", "user", {"X-Lost": "1"}, id="n")
    recheck_at = stack.tenant.now() + 1
    await until(lambda: stack.tenant.now() > recheck_at)
    looking.set()
    await stack.event("promotion_blocked", action="deleted_and_verified")


async def test_the_delete_of_a_blocked_write_comes_once_a_lost_write_cannot_land(behind, meddler):
    stack, _ = await behind(policy={"proof_deadline": 1}), holding_back(meddler)
    assert (await stack.alice.write("never lands", "user", LOST, id="n")).status == 504
    stack.sim.set_faults(["widening"])
    assert (await stack.alice.write("widened", "user", id="n")).status == 422
    await stack.event("promotion_blocked", action="hidden_and_being_deleted")
    assert not await stack.bob.sees("n")
    await until(lambda: stack.sim.truth() == {})


@pytest.mark.parametrize("held", ["a record", "nothing", "an expired record"])
async def test_a_write_is_read_again_after_a_forget_whose_job_changed_hands(behind, meddler, monkeypatch, held):
    policy = {"references": QUIESCENT, "proof_deadline": 2}
    stack, delayed, runs, start = await behind(policy=policy, settings={"timeouts": {"lease": 0.6}}), [], [], Run.start
    if held != "nothing":
        await stack.alice.write("note", "user", {} if held == "a record" else {"Memwarden-TTL": "0.2"}, id="n")
    if held == "an expired record":
        await stack.event("record_expired")

    def lose_the_job(request, forward):
        if request.method != "DELETE" or delayed:
            return None
        delayed.append(forward)
        runs[0].task.cancel()
        return web.Response(status=504)

    monkeypatch.setattr(Run, "start", lambda run, work: runs.append(run) or start(run, work))
    meddler.meddle = lose_the_job
    assert (await stack.alice.forget("n")).status == 503
    await stack.event(None, record="n", cause="request")
    assert (await stack.alice.write("newer", id="n")).ruling[1] == "verified"
    await delayed[0]()
    await stack.event("write_withdrawn", record="n", reason="write_lost")


@pytest.mark.parametrize("then", [429, 504])
async def test_a_write_is_read_again_after_a_forget_that_never_got_through(behind, meddler, then):
    stack, held = await behind(policy={"references": QUIESCENT, "proof_deadline": 3}), []
    await stack.alice.write("note", id="n")

    def lose_every_delete(request, forward):
        if request.method != "DELETE":
            return None
        held.append(forward)
        return web.Response(status=504 if len(held) == 1 else then)

    meddler.meddle = lose_every_delete
    assert (await stack.alice.forget("n")).status == 504
    assert (await stack.alice.write("newer", id="n")).ruling[1] == "verified"
    await held[0]()
    await stack.event("write_withdrawn", record="n", reason="write_lost")


async def test_a_forget_waits_for_every_lost_write_of_its_id(behind, meddler):
    stack = await behind(policy={"references": QUIESCENT, "reply_deadline": 0.1})
    held = holding_back(meddler, 2)
    for text in ("one", "two"):
        assert (await stack.alice.write(text, "user", LOST, id="n")).status == 504
    await held[1]()
    await stack.event("write_verified")
    assert (await stack.alice.forget("n")).ruling[1] == "pending"
    await held[0]()
    assert not await stack.alice.sees("n")
    await stack.event("forget_verified")
    assert stack.sim.truth() == {}


@pytest.mark.parametrize("before", ["a blocked write", "eight lost writes"])
async def test_a_lost_write_that_lands_after_a_forget_stays_forgotten(behind, meddler, before):
    count, judged = 8 if before == "eight lost writes" else 1, asyncio.Event()
    stack, held = await behind(policy={"reply_deadline": 0.1, "proof_deadline": 12}), holding_back(meddler, count)
    await stack.alice.write("first", id="n")
    for number in range(count):
        assert (await stack.alice.write(f"late {number}", "user", LOST, id="n")).status == 504
    if before == "a blocked write":
        stack.sim.set_faults(["widening"])
        await stack.alice.write("widened", id="n")
        await stack.event("promotion_blocked")
        stack.sim.set_faults([])
    assert (await stack.alice.forget("n")).status == 200

    async def let_the_write_look_first(request, forward):
        if request.method == "GET" and "X-Lost" not in request.headers:
            await judged.wait()

    meddler.meddle, earlier = let_the_write_look_first, len(stack.events(record="n", route=WRITE))
    await held[-1]()
    await until(lambda: stack.events(record="n", route=WRITE)[earlier:])
    judged.set()
    assert not await stack.alice.sees("n")
    await until(lambda: not any(text.startswith("late") for text in stack.sim.texts()))


async def test_a_forget_after_two_acknowledged_writes_does_not_wait_for_the_replaced_one(start):
    policy = {"upstream": {"replication_bound": 2}, "reply_deadline": 0.05, "proof_deadline": 5}
    stack = await start("no-seq", policy=policy)
    await stack.alice.write("one", id="n")
    later = stack.tenant.now() + 1.3
    await until(lambda: stack.tenant.now() > later)
    await stack.alice.write("two", id="n")
    decision = (await stack.alice.forget("n")).decision
    line = await stack.event(None, decision=decision, cause="request")
    assert (line["verdict"], line["reason"]) == ("verified", None)


async def test_a_text_that_lands_a_second_time_is_hidden_and_removed(behind, meddler):
    policy = {"references": QUIESCENT, "reply_deadline": 0.1, "forgets": {"rechecks": [2]}}
    stack, held = await behind(policy=policy), holding_back(meddler, 2)
    await stack.alice.write("first", id="n")
    for _ in range(2):
        assert (await stack.alice.write("note", "user", LOST, id="n")).status == 504
    await stack.alice.forget("n")
    await held[0]()
    await until(lambda: stack.sim.truth() == {})
    await held[1]()
    assert not await stack.alice.sees("n")
    await until(lambda: stack.sim.truth() == {})


@pytest.mark.parametrize(
    ("faults", "ruling"), [(["stale-search"], ("partial", "copy_remains")), ([], ("verified", None))]
)
async def test_the_recheck_of_a_forget_whose_job_was_lost_searches_for_its_text(start, monkeypatch, faults, ruling):
    stack = await start(policy={"proof_deadline": 0.5}, may_crash=True)
    await stack.alice.write("note", id="n")
    stack.sim.set_faults(["stale-search"])
    with monkeypatch.context() as patch:
        patch.setattr(checks, "judge_forget", lambda _: 1 / 0)
        forgotten = await stack.alice.forget("n")
        await stack.event("check_crashed")
    await stack.tenant.index.transact(lambda txn: txn.drop_job(forgotten.decision))
    stack.sim.set_faults(faults)
    recheck = await stack.event(None, cause="recheck")
    assert (recheck["verdict"], recheck["reason"]) == ruling


async def test_an_erasure_whose_own_delete_is_never_taken_signs_nothing(behind, meddler):
    stack, statuses = await behind(), [503, 429]
    await stack.alice.write("note", id="n")
    meddler.meddle = lambda request, _: web.Response(status=statuses.pop(0)) if request.method == "DELETE" else None
    assert (await stack.alice.forget("n", "erase")).status == 503

    async def has_no_jobs():
        return not statuses and not (await stack.tenant.queue.backlog()).scheduled

    await until(has_no_jobs)
    assert stack.events("forget_absent") == [] and await stack.alice.sees("n")


@pytest.mark.parametrize(
    ("status", "is_applied", "stays"), [(500, False, True), (500, True, False), (503, False, False)]
)
async def test_a_delete_that_has_crashed_is_finished_only_if_it_has_taken_effect(
    behind, meddler, status, is_applied, stays
):
    stack, statuses = await behind(policy={"forgets": {"at_vendor": "delete"}}), [status]
    await stack.alice.write("note", id="n")

    async def fail_once(request, forward):
        if request.method != "DELETE" or not statuses:
            return None
        if is_applied:
            await forward()
        return web.Response(status=statuses.pop())

    meddler.meddle = fail_once
    failed = await stack.alice.forget("n")

    async def has_ended():
        return not [job async for job in job_ids(stack.tenant.index) if not job.startswith(record_job_id(""))]

    await until(has_ended)
    assert (failed.status, await stack.alice.sees("n")) == (status, stays)
    assert bool(stack.events("forget_verified")) is not stays


@pytest.mark.parametrize("verb", ["forget", "update"])
@pytest.mark.parametrize(("crashes", "status"), [(3, 200), (100, 500)])
async def test_a_clients_call_outlasts_a_few_crashes_of_the_gateways_own_read(behind, meddler, verb, crashes, status):
    stack, reads = await behind(), itertools.count()
    await stack.direct("alice").write("note", id="n")

    def crash(request, _forward):
        is_by_id = request.method == "GET" and not request.path.endswith("/meta")
        return web.Response(status=500) if is_by_id and next(reads) < crashes else None

    meddler.meddle = crash
    reply = await (stack.alice.forget("n") if verb == "forget" else stack.alice.update("n", content="other"))
    assert reply.status == status


async def test_an_erasure_signs_nothing_for_a_batch_that_crashes_while_it_deletes(start, monkeypatch):
    stack = await start(policy=SERVICE, settings={"timeouts": {"lease": 2}}, may_crash=True)
    mutate, crashes = Courier.mutate, [ZeroDivisionError] * 3

    async def delete_and_crash(courier, mutations):
        answers = await mutate(courier, mutations)
        if crashes:
            raise crashes.pop()
        return answers

    await stack.alice.write("note", id="n")
    monkeypatch.setattr(Courier, "mutate", delete_and_crash)
    await stack.operate("POST", "erasures", json={"scope": {"user_id": "alice"}})
    await stack.event("forget_unverified", reason="internal_error", record=None)
    assert stack.sim.truth() == {}
