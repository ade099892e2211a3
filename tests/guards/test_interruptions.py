"""Accepted work finishes: through lost replies, outages and kill -9."""

import asyncio
import base64

import pytest
from aiohttp import web

from gateway.index.steps import IndexUnavailable
from gateway.rules import readback
from gateway.rules.records import Lock
from tests.guards.support import until_surely_older
from tests.support.clients import Client
from tests.support.processes import serving
from tests.support.stack import QUIESCENT, SECRETS
from tests.support.stub import hang_up
from tests.support.waiting import until

pytestmark = pytest.mark.virtual


def is_create(request):
    return (request.method, request.path) == ("POST", "/v1/memories")


@pytest.mark.parametrize("fields", [{}, {"id": "n"}])
@pytest.mark.parametrize(("ending", "status"), [("silence", 504), ("hang-up", 502), ("error", 500)])
async def test_a_write_whose_reply_is_lost_is_found_and_judged_not_sent_again(behind, meddler, fields, ending, status):
    async def lose_the_reply(request, forward):
        if not is_create(request):
            return None
        await forward()
        if ending == "silence":
            await asyncio.Future()
        if "id" in fields:
            # Any client can choose that id, so only the record's age ties it to this write.
            await until_surely_older(meddler.simulator, fields["id"])
        return hang_up(request) if ending == "hang-up" else web.Response(status=500)

    meddler.meddle = lose_the_reply
    meddler.simulator.set_faults(["widening"])
    stack = await behind(settings={"timeouts": {"first_byte": 1}} if ending == "silence" else {})
    assert (await stack.alice.write("note", **fields)).status == status
    assert not (await stack.bob.search()).ids
    await stack.event("promotion_blocked", action="deleted_and_verified")
    assert stack.mutations().count(("POST", "/v1/memories")) == 1


async def test_a_write_that_never_landed_is_escalated_and_spares_records_with_its_text(behind, meddler):
    stack = await behind(policy={"proof_deadline": 0.3})
    await stack.direct("alice").write("note", id="older")
    await until_surely_older(stack.sim, "older")

    async def fail_while_bob_writes_the_same(request, _forward):
        if not is_create(request):
            return None
        await Client(stack.session, stack.sim.url, "bob").write("note", "tenant", id="his")
        return web.Response(status=503)

    meddler.meddle = fail_while_bob_writes_the_same
    assert (await stack.alice.write("note", "session", ttl=0.1)).status == 503
    await stack.event("write_unverified", reason="outcome_unknown", level="warning")
    assert await stack.client("alice", session_id="other").sees("older") and await stack.bob.sees("his")


@pytest.mark.parametrize("fields", [{}, {"id": "n"}])
async def test_a_record_is_contained_before_the_vendor_has_answered(behind, meddler, fields):
    stored, release = asyncio.Event(), asyncio.Event()

    async def hold_the_reply(request, forward):
        if not is_create(request):
            return None
        response = await forward()
        stored.set()
        await release.wait()
        return response

    stack = await behind()
    await stack.bob.write("note", id="his")
    meddler.simulator.set_faults(["widening"])
    meddler.meddle = hold_the_reply
    writing = asyncio.create_task(stack.alice.write("note", **fields))
    await stored.wait()
    assert (await stack.bob.get("n/meta")).status == 404
    assert len((await stack.direct("bob").search()).ids) == 2
    assert (await stack.bob.search()).ids == ["his"]
    release.set()
    assert (await writing).status == 422


@pytest.mark.parametrize("references", [{}, QUIESCENT])
async def test_a_forget_that_overtakes_its_write_waits_for_it(behind, meddler, references):
    late = []

    def acknowledge_only(request, forward):
        if not is_create(request):
            return None
        late.append(forward)
        return web.json_response({"id": "n"}, status=201)

    meddler.meddle = acknowledge_only
    stack = await behind(policy={"reply_deadline": 0.1, "references": references})
    assert (await stack.alice.write("note", id="n")).ruling[1] == "pending"
    forgotten = await stack.alice.forget("n")
    assert forgotten.ruling[:2] == (200, "pending")
    await late[0]()
    assert not await stack.alice.sees("n")
    await until(lambda: "note" not in stack.sim.texts())


async def test_a_forget_whose_reply_is_lost_finishes_and_the_next_write_is_read_again(behind, meddler):
    stack = await behind(policy={"references": QUIESCENT, "proof_deadline": 2})
    await stack.alice.write("note", id="n")
    delayed = []

    def lose_the_first_delete(request, forward):
        if request.method != "DELETE" or delayed:
            return None
        delayed.append(forward)
        return web.Response(status=504)

    meddler.meddle = lose_the_first_delete
    assert (await stack.alice.forget("n")).status == 504
    await stack.event("forget_verified", record="n")
    assert (await stack.alice.write("newer", id="n")).ruling[1] == "verified"
    await delayed[0]()
    await stack.event("write_withdrawn", record="n", reason="write_lost", level="warning")


async def test_an_expiry_outlasts_an_outage_of_the_vendor(behind, meddler):
    meddler.simulator.set_faults(["unenforced-ttl"])
    stack = await behind(policy={"proof_deadline": 0.2, "forgets": {"rechecks": [0.1]}})
    await stack.alice.write("note", id="n", ttl=1)
    meddler.meddle = lambda _request, _forward: web.Response(status=503)
    await stack.event("record_expired", verdict="unverified")
    await stack.event("recheck_failed")
    meddler.meddle = None
    assert not await stack.alice.sees("n")
    await until(lambda: not stack.sim.truth())


@pytest.mark.real
async def test_without_redis_guarded_routes_fail_closed(start, own_redis):
    stack = await start(redis=own_redis.url)
    await stack.alice.write("note", id="n")
    sent = stack.mutations()
    own_redis.stop()
    for reply in (
        await stack.alice.write("x"),
        await stack.alice.forget("n"),
        await stack.alice.get("n"),
        await stack.alice.search(),
    ):
        assert (reply.status, reply.json["error"]["code"], reply.headers["Retry-After"]) == (
            503,
            "index_unavailable",
            "1",
        )
    assert stack.mutations() == sent
    assert (await stack.alice.request("GET", "/other")).status == 404
    health = [(await stack.admin.request("GET", path)).status for path in ("/livez", "/healthz", "/readyz")]
    assert health == [200, 503, 503]
    own_redis.start()
    await until(lambda: stack.alice.sees("n"))


@pytest.mark.parametrize(("faults", "event"), [([], "write_verified"), (["widening"], "promotion_blocked")])
@pytest.mark.real
async def test_a_write_outlasts_an_outage_of_redis(behind, meddler, own_redis, faults, event):
    replied = asyncio.Event()

    async def stop_redis(request, _forward):
        if is_create(request):
            own_redis.stop()
        else:
            await replied.wait()

    meddler.meddle = stop_redis
    meddler.simulator.set_faults(faults)
    stack = await behind(redis=own_redis.url)
    assert (await stack.alice.write("note")).ruling[:2] == (201, "pending")
    replied.set()
    own_redis.start()
    await stack.event(event)
    assert len(stack.sim.truth()) == (0 if faults else 1)


@pytest.mark.parametrize(
    ("killed_at", "exclusive", "is_deleted"),
    [
        # Only its text and its age tie the record to the write, so it may be another client's.
        ("write", False, False),
        ("read-back", False, False),
        ("write", True, True),
        ("read-back", True, True),
        ("compensation", False, True),
        ("forget", False, True),
        ("check", False, True),
    ],
)
@pytest.mark.slow
@pytest.mark.real
async def test_work_finishes_after_kill_9(start, meddler, shared_redis, tmp_path, killed_at, exclusive, is_deleted):
    stack = await start(simulator=meddler.simulator)
    (tmp_path / "policy.yaml").write_text(f"tenant: kill-{stack.name}\nexclusive: {exclusive}")
    arguments = (
        "--upstream",
        meddler.url,
        "--profile",
        "reference",
        "--redis",
        shared_redis.url,
        "--policy",
        "policy.yaml",
    )
    env = {"MEMWARDEN_MASTER_KEY": base64.b64encode(SECRETS.master_key).decode(), "MEMWARDEN_TIMEOUTS_LEASE": "2s"}
    forgetting, reached = killed_at in ("forget", "check"), asyncio.Event()
    moments = {
        "write": is_create,
        "read-back": lambda request: request.path.endswith("/meta"),
        "compensation": lambda request: request.method == "DELETE",
        "forget": lambda request: request.method == "PATCH",
        "check": lambda _: ("PATCH", "/v1/memories/n") in stack.mutations(),
    }

    async def stall(request, forward):
        if moments[killed_at](request):
            await (forward() if killed_at == "write" else asyncio.sleep(0))
            reached.set()
            await asyncio.Future()

    async with serving(tmp_path, *arguments, env=env) as doomed:
        alice = Client(stack.session, doomed.url, "alice")
        await alice.write("note", id="n") if forgetting else stack.sim.set_faults(["widening"])
        meddler.meddle = stall
        request = asyncio.create_task(alice.forget("n") if forgetting else alice.write("note"))
        await reached.wait()
        await doomed.kill()
        await asyncio.gather(request, return_exceptions=True)
    meddler.meddle = None
    async with serving(tmp_path, *arguments, env=env) as heir:
        await heir.event("forget_verified" if forgetting else "promotion_blocked")
        if is_deleted:
            await until(lambda: "note" not in stack.sim.texts())
        else:
            assert (await heir.event("forget_unverified"))["reason"] == "may_be_another_write"
            assert "note" in stack.sim.texts()
            assert (await Client(stack.session, heir.url, "bob").search("note")).json["results"] == []
    assert stack.mutations().count(("POST", "/v1/memories")) == 1


async def test_a_crash_in_a_check_is_no_proof(start, monkeypatch):
    def crash(_evidence):
        raise ValueError("the secret note")

    monkeypatch.setattr(readback, "judge_write", crash)
    stack = await start("widening", may_crash=True)
    reply = await stack.alice.write("the secret note", id="n")
    assert reply.ruling[:2] == (201, "pending")
    await stack.event("check_crashed", level="warning")
    assert not await stack.bob.sees("n") and "secret" not in stack.log()


async def test_concurrent_mutations_of_one_record_are_each_verified(start):
    stack = await start()
    scopes = ["user", "tenant", "agent"] * 5
    replies = await asyncio.gather(
        *(stack.alice.write("same text", scope, id="n") for scope in scopes), stack.alice.forget("n")
    )
    assert {reply.ruling[1] for reply in replies} <= {"verified", "absent"}


async def test_a_delete_on_a_kept_connection_that_drops_is_sent_again_and_leaves_its_doubt(behind, meddler):
    stack, deletes = await behind(policy={"forgets": {"at_vendor": "delete"}}), []
    await stack.alice.write("note", id="n")

    def meddle(request, _forward):
        deletes.extend([request] if request.method == "DELETE" else [])
        return hang_up(request) if deletes == [request] else None

    meddler.meddle = meddle
    assert (await stack.alice.forget("n")).ruling == (200, "verified", None)
    assert len(deletes) == 2 and (await stack.tenant.index.entry("n")).delete_lands_until


@pytest.mark.parametrize(
    ("lag", "lost_at", "resent"), [(0.3, 1, False), (0.3, 2, False), (0.3, 1, True), (None, 1, False)]
)
async def test_a_step_whose_answer_from_redis_is_lost_runs_once(start, lag, lost_at, resent):
    """With no lag, the record is hidden and settled in one step."""
    stack = await start()
    await stack.alice.write("note", id="n")
    stack.sim.set_faults([f"replica-lag={lag}"] if lag else [])
    steps, seen = stack.tenant.index.steps, []
    submit = steps.submit

    async def lose_one_answer(run, *rest, **options):
        outcome = await submit(run, *rest, **options)
        if outcome.applied and any(command[0] == "RPUSH" for command in run):
            seen.append(run)
            if len(seen) == lost_at and resent:
                return await submit(run, *rest, **options)
            if len(seen) == lost_at:
                raise IndexUnavailable
        return outcome

    steps.submit = lambda *arguments, **options: asyncio.ensure_future(lose_one_answer(*arguments, **options))
    await stack.alice.forget("n")
    await stack.event("forget_verified")
    ledger = (await stack.operate("GET", "ledger")).body
    assert len(seen) >= lost_at and ledger.count(b"forget_verified") == 1


async def test_a_hold_whose_job_is_gone_locks_nothing(start):
    stack = await start()
    await stack.tenant.index.transact(lambda txn: txn.acquire("n", Lock(job="lost")))
    assert (await stack.alice.write("note", id="n")).ruling == (201, "verified", None)
