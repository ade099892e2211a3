"""What a mutation whose reply was lost, or whose job was, must not do to the next one."""

import asyncio

import pytest
from aiohttp import web

from gateway.guards.forget import checking
from gateway.guards.forget.sweep import Sweep
from gateway.guards.jobs import Run
from gateway.guards.schedule import care_job_id
from gateway.index.steps import IndexUnavailable
from tests.support.stack import QUIESCENT
from tests.support.waiting import until

LOST = {"X-Lost": "1"}


def losing(meddler, *, applied=True):
    """A marked mutation gets 504, and the gateway's reads for it get no answer until the event is set."""
    looking = asyncio.Event()

    async def meddle(request, forward):
        if "X-Lost" not in request.headers:
            return None
        if request.method != "GET" and request.path != "/v1/search":
            if applied:
                await forward()
            return web.Response(status=504)
        return None if looking.is_set() else web.Response(status=503)

    meddler.meddle = meddle
    return looking


async def until_due(stack, key):
    entry = await stack.tenant.index.entry(key)
    await until(lambda: entry.is_due(stack.tenant.now()))


async def test_an_update_does_not_take_a_lost_updates_text_for_a_record_with_no_deadline(behind, meddler):
    stack, looking = await behind(settings={"timeouts": {"lease": 1}}), losing(meddler)
    await stack.alice.write("first", "user", {"Memwarden-TTL": "1"}, id="n")
    assert (await stack.alice.update("n", LOST, content="second")).status == 504
    await until_due(stack, "n")
    assert (await stack.alice.update("n", content="third")).status == 503
    looking.set()
    await until(lambda: stack.sim.truth() == {})


async def test_an_expiry_does_not_destroy_a_later_write_that_lands_late(behind, meddler):
    stack = await behind(policy={"forgets": {"rechecks": [0.3, 0.6]}}, settings={"timeouts": {"lease": 0.6}})
    looking = losing(meddler, applied=False)
    await stack.alice.write("brief", "user", {"Memwarden-TTL": "1"}, id="n")
    assert (await stack.alice.write("lasting", "user", LOST, id="n")).status == 504
    await until_due(stack, "n")
    claim, expiries = stack.tenant.queue.claim, []

    async def counting(most):
        claims = await claim(most)
        expiries.extend(each for each in claims if each.job == care_job_id("n"))
        return claims

    stack.tenant.queue.claim = counting
    await until(lambda: len(expiries) >= 2 or stack.mutations()[1:])
    assert not await stack.alice.sees("n")
    await stack.direct("alice").write("lasting", id="n")
    looking.set()
    await stack.event("write_verified", origin="replaced")
    assert (await stack.alice.get("n")).json["content"] == "lasting"


async def test_a_lost_update_that_is_found_by_its_text_keeps_its_ttl(behind, meddler):
    stack = await behind(policy={"proof_deadline": 0.5})
    await stack.alice.write("first", id="n")
    stack.sim.set_faults(["dropped-ttl"])
    losing(meddler).set()
    await stack.alice.update("n", LOST, content="second", ttl=1)
    await stack.event("record_expired", record="n")
    assert stack.sim.truth() == {}


async def test_a_marker_is_no_control_for_the_recheck_of_a_forget_whose_job_was_lost(start, monkeypatch):
    stack = await start(policy={"proof_deadline": 0.5}, may_crash=True)
    await stack.alice.write("note", id="n")
    stack.sim.set_faults(["stale-search"])
    with monkeypatch.context() as patch:
        patch.setattr(checking, "judge_forget", lambda _: 1 / 0)
        forgotten = await stack.alice.forget("n")
        await stack.event("check_crashed")
    await stack.tenant.index.transact(lambda txn: txn.drop_job(forgotten.decision))
    stack.sim.set_faults([])
    recheck = await stack.event(None, cause="recheck")
    assert (recheck["verdict"], recheck["reason"]) == ("unverified", "no_positive_control")


async def test_a_forget_by_an_alias_that_a_replica_lacks_hides_its_record_where_there_is_no_barrier(start):
    stack = await start(policy={"reply_deadline": 0.1})
    await stack.alice.write("first", id="n")
    stack.sim.set_faults(["replica-lag=600", "no-seq"])
    await stack.alice.write("second", id="n", aliases=["a"])
    assert (await stack.alice.forget("a")).status == 200
    assert not await stack.alice.sees("n")


async def test_a_batch_that_an_outage_kept_out_of_its_wave_still_reads_its_own_hits(start):
    stack = await start()
    await stack.alice.write("note", id="n")
    stack.sim.set_faults(["stale-search"])
    steps, lost = stack.tenant.index.steps, []
    submit = steps.submit

    async def fail_the_hiding_once(run, *rest, **options):
        if not lost and any(command[0] == "RPUSH" for command in run):
            lost.append(run)
            raise IndexUnavailable
        return await submit(run, *rest, **options)

    steps.submit = lambda *arguments, **options: asyncio.ensure_future(fail_the_hiding_once(*arguments, **options))
    assert (await stack.alice.forget_all("user_id=alice")).status == 503
    assert (await stack.event(None, record="n", cause="request"))["reason"] == "copy_remains"


async def test_a_bulk_forget_spares_a_record_that_is_written_again_after_it_was_listed(start, monkeypatch):
    stack, hand_over = await start(), Sweep._hand_over
    await stack.alice.write("listed", id="n")

    async def overtaken(sweep, *arguments):
        await until(lambda: stack.tenant.now() > sweep._job.started)
        await stack.alice.write("later", id="n")
        await hand_over(sweep, *arguments)

    monkeypatch.setattr(Sweep, "_hand_over", overtaken)
    assert (await stack.alice.forget_all("user_id=alice")).status == 200
    assert (await stack.alice.get("n")).json.get("content") == "later"


def holding_back(meddler):
    """The first marked request gets 504, and reaches the vendor only when the test calls what is put in the list."""
    held = []

    def meddle(request, forward):
        if "X-Lost" not in request.headers or held:
            return None
        held.append(forward)
        return web.Response(status=504)

    meddler.meddle = meddle
    return held


@pytest.mark.parametrize("faults", [[], ["widening", "ignored-delete"]], ids=["accepted", "blocked"])
async def test_a_lost_write_that_lands_after_a_later_one_is_the_record(behind, meddler, faults):
    stack, held = await behind(policy={"forgets": {"rechecks": [0.1]}}), holding_back(meddler)
    await stack.alice.write("first", id="n")
    assert (await stack.alice.write("late", "user", LOST | {"Memwarden-TTL": "3"}, id="n")).status == 504
    stack.sim.set_faults(faults)
    assert (await stack.alice.write("between", "user", id="n")).status == (422 if faults else 200)
    stack.sim.set_faults([])
    await held[0]()
    await until(lambda: len(stack.events(record="n", verdict="enforced")) == 1)
    assert (await stack.alice.get("n")).json["content"] == "late"
    assert [method for method, _ in stack.mutations()] == ["POST"] * 3
    await stack.event("record_expired", record="n", verdict="verified")
    assert stack.sim.truth() == {}


async def test_the_delete_of_a_blocked_write_comes_once_a_lost_write_cannot_land(behind, meddler):
    stack, _ = await behind(policy={"proof_deadline": 1}), holding_back(meddler)
    assert (await stack.alice.write("never lands", "user", LOST, id="n")).status == 504
    stack.sim.set_faults(["widening"])
    assert (await stack.alice.write("widened", "user", id="n")).status == 422
    await stack.event("promotion_blocked", action="hidden_and_being_deleted")
    assert not await stack.bob.sees("n")
    await until(lambda: stack.sim.truth() == {})


async def test_a_lost_update_that_lands_after_a_later_write_has_that_writes_deadline(behind, meddler):
    stack, held = await behind(), holding_back(meddler)
    await stack.alice.write("first", id="n")
    assert (await stack.alice.update("n", LOST, content="late")).status == 504
    await stack.alice.write("between", "user", {"Memwarden-TTL": "3"}, id="n")
    await held[0]()
    await stack.event(None, record="n", origin="updated")
    assert (await stack.alice.get("n")).json["content"] == "late"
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
