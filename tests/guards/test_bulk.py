"""Forgetting all the records of a scope."""

import asyncio

import jwt
import pytest
from aiohttp import web

from gateway.index.steps import IndexUnavailable
from gateway.simulator import Simulator
from tests.guards.support import SERVICE, erase, failing, fill
from tests.support.clients import API_KEY
from tests.support.profiles import reference_with
from tests.support.stack import QUIESCENT
from tests.support.waiting import until

pytestmark = pytest.mark.virtual


@pytest.mark.parametrize(
    ("references", "count"), [({}, 210), (QUIESCENT, 210), pytest.param({}, 1000, marks=pytest.mark.slow)]
)
async def test_all_records_go_although_the_vendor_deletes_one_page(start, references, count):
    stack = await start("one-page-delete", policy={"references": references, "reply_deadline": 100})
    await fill(stack.direct("alice"), count, "hers")
    await fill(stack.direct("bob"), 120, "his")
    await stack.bob.write("shared", "tenant", id="shared")
    forgotten = await stack.alice.forget_all("user_id=alice")
    assert (forgotten.ruling, forgotten.json) == ((200, "verified", None), {"status": "ok"})
    assert not [text for text in stack.sim.texts() if "hers" in text]
    assert await stack.alice.everything() == ["shared"]
    assert len(await stack.bob.everything()) == 121
    receipt = jwt.decode(forgotten.headers["Memwarden-Receipt"], options={"verify_signature": False})
    assert receipt["counts"] == {"verified": count}
    assert receipt["surfaces"] == {"by_id": count, "list": count, "search": count}


@pytest.mark.parametrize(
    "query",
    ["", "user_id=", "user_id=*", "user_id=%20", "userId=alice", "user_id=alice&runId=1", "user_id=alice&user_id=bob"],
)
async def test_an_unsafe_selector_is_refused(start, query):
    stack = await start()
    assert (await stack.alice.forget_all(query)).ruling == (422, "violated", "unsafe_selector")
    assert not stack.sim.requests


async def test_a_bulk_forget_waits_for_the_replica_that_lists(start):
    stack = await start("replica-lag=0.3", policy={"writes": {"read_back": "after_reply"}})
    await stack.alice.write("just written", id="n")
    assert (await stack.alice.forget_all("user_id=alice")).ruling[:2] == (200, "verified")
    assert "just written" not in stack.sim.texts()


async def test_an_empty_or_repeated_bulk_forget_is_absent(start):
    stack = await start()
    await stack.alice.write("note")
    verdicts = [(await stack.alice.forget_all(f"user_id={user}")).ruling[1] for user in ("nobody", "alice", "alice")]
    assert verdicts == ["absent", "verified", "absent"]


@pytest.mark.parametrize(("key", "status"), [("wrong", 401), ("reader", 403)])
async def test_a_refused_bulk_forget_changes_nothing(start, key, status):
    async with Simulator(keys=[API_KEY], read_only_keys=["reader"]) as simulator:
        stack = await start(simulator=simulator)
        await stack.alice.write("note", id="n")
        assert (await stack.client("alice", key=key).forget_all("user_id=alice")).ruling == (status, None, None)
        assert await stack.alice.sees("n")


async def test_a_list_that_ignores_its_filter_costs_nobody_a_record(start, meddler):
    async def unfiltered(request, _forward):
        if (request.method, request.path) == ("GET", "/v1/memories"):
            result = (
                await stack.direct("alice").request("GET", "/v1/memories?x=1") if "x" not in request.query else None
            )
            return result and web.Response(body=result.body, headers={"X-Seq": result.headers["X-Seq"]})
        return None

    meddler.meddle = unfiltered
    stack = await start(upstream=meddler.url, simulator=meddler.simulator)
    await stack.alice.write("hers", id="hers")
    await stack.direct("bob").write("his", "tenant", id="his")
    assert (await stack.alice.forget_all("user_id=alice")).ruling == (422, "violated", "unsafe_selector")
    assert await stack.alice.everything() == ["hers", "his"]


@pytest.mark.parametrize(
    ("faults", "ruling"), [([], (200, "verified", None)), (["ignored-delete"], (424, "violated", "still_present"))]
)
async def test_a_container_delete_is_forwarded_after_its_records_are_fenced(start, tmp_path, faults, ruling):
    stack = await start(*faults, profile=reference_with(tmp_path, bulk_action="container_forget"))
    await stack.alice.write("known", id="known")
    await stack.direct("alice").write("listed", id="listed")
    await stack.bob.write("his", id="his")
    assert (await stack.alice.forget_all("user_id=alice")).ruling == ruling
    assert next(each for each in stack.mutations()[3:] if "barrier" not in each[1]) == ("DELETE", "/v1/memories")
    assert await stack.alice.everything() == [] and await stack.bob.sees("his")
    assert await stack.tenant.index.sealed_copy("listed")


async def test_a_bulk_forget_that_waited_for_a_record_still_outlasts_a_failed_read(behind, meddler):
    stack, failures = await behind(policy={"proof_deadline": 2, "reply_deadline": 0.01}), []
    await stack.alice.write("note", id="n")
    free_at = stack.tenant.now() + 2.5

    async def meddle(request, forward):
        if request.method == "PATCH" and "X-Slow" in request.headers:
            reply = await forward()
            await until(lambda: stack.tenant.now() > free_at)
            return reply
        if (
            request.method == "GET"
            and request.path.endswith("/n")
            and "X-Slow" not in request.headers
            and len(failures) < 4
        ):
            failures.append(request.path)
            return web.Response(status=500)
        return None

    meddler.meddle = meddle
    update = asyncio.ensure_future(stack.alice.update("n", {"X-Slow": "1"}, type="fact"))
    await until(lambda: "PATCH" in dict(stack.mutations()))
    assert (await stack.alice.forget_all("user_id=alice")).status == 200
    await update
    assert failures and not await stack.alice.sees("n")


@pytest.mark.parametrize("on_unverified", ["escalate", "fail"])
async def test_a_bulk_forget_that_could_not_read_a_record_does_not_say_that_it_is_hidden(
    behind, meddler, on_unverified
):
    stack = await behind(policy={"proof_deadline": 0.5, "forgets": {"on_unverified": on_unverified}})
    await stack.alice.write("note", id="n")
    meddler.meddle = lambda request, _forward: web.Response(status=500) if request.path.endswith("/n") else None
    reply = await stack.alice.forget_all("user_id=alice")
    assert (reply.status, reply.json["error"]["code"]) == (424, "check_failed")
    assert "may be left" in reply.json["error"]["message"]


async def test_a_bulk_delete_that_meets_a_referenced_record_is_refused_whole(start, monkeypatch):
    monkeypatch.setattr("gateway.guards.bulk.batches.BATCH", 1)
    stack = await start(policy={"references": QUIESCENT})
    for name in "abc":
        await stack.alice.write(f"note {name}", id=name)
    await stack.alice.write("refers", id="d", derived_from=["b"])
    reply = await stack.alice.request("DELETE", "/v1/memories?user_id=alice", headers={"Memwarden-Forget": "delete"})
    assert reply.ruling == (422, "violated", "unsafe_forget")
    assert await stack.alice.everything() == ["a", "b", "c", "d"]
    assert (await stack.alice.update("a", content="not held")).status == 200


async def test_the_right_to_delete_each_record_is_not_the_right_to_delete_all(behind, meddler):
    stack = await behind()
    await stack.alice.write("note", id="n")
    for_admins = web.json_response({"error": "admins only"}, status=403)
    meddler.meddle = lambda request, _: (
        for_admins if (request.method, request.path) == ("DELETE", "/v1/memories") else None
    )
    refused = await stack.alice.forget_all("user_id=alice")
    assert (refused.ruling, refused.json) == ((403, None, None), {"error": "admins only"})
    assert stack.sim.texts() == ["note"] and await stack.alice.sees("n")


async def test_a_container_delete_is_never_sent_twice(behind, meddler, tmp_path):
    stack = await behind(profile=reference_with(tmp_path, bulk_action="container_forget"))
    await stack.alice.write("old", id="a")
    meddler.meddle = failing("DELETE", "/v1/memories", 503)
    assert (await stack.alice.forget_all("user_id=alice")).status == 503
    await stack.alice.write("written since", id="b")
    await stack.event("forget_unverified", reason="outcome_unknown")
    assert await stack.alice.everything() == ["a", "b"]


async def test_a_bulk_forget_waits_for_a_write_that_went_around_the_gateway(start):
    stack = await start("replica-lag=0.4")
    await stack.direct("alice").write("note", id="n")
    assert (await stack.alice.forget_all("user_id=alice")).ruling[:2] == (200, "verified")
    assert stack.sim.truth() == {}


@pytest.mark.parametrize(("faults", "status"), [(["no-seq"], 200), ([], 424)])
async def test_a_bulk_forget_whose_list_may_be_stale_takes_what_the_index_knows(start, faults, status):
    stack = await start("replica-lag=600", *faults, policy={"reply_deadline": 0.1, "proof_deadline": 0.6})
    await stack.alice.write("note", id="n")
    forgotten = await stack.alice.forget_all("user_id=alice")
    assert forgotten.status == status and forgotten.ruling[1] in ("pending", "unverified")
    assert stack.sim.truth() == {}


async def test_a_bulk_forget_reports_a_listed_record_that_it_cannot_place(behind, meddler):
    stack = await behind()
    await stack.direct("alice").write("note", id="n")
    meddler.meddle = failing("GET", "/v1/memories/n/meta", 503, times=1000)
    assert (await stack.alice.forget_all("user_id=alice")).ruling[1] == "unverified"


async def test_an_update_during_a_bulk_forget_does_not_save_the_record(behind, meddler):
    stack = await behind()
    await stack.alice.write("note", id="n")

    async def update_first(request, _forward):
        if (request.method, request.path) == ("GET", "/v1/memories"):
            meddler.meddle = None
            await stack.alice.update("n", metadata={"a": 1})

    meddler.meddle = update_first
    assert (await stack.alice.forget_all("user_id=alice")).ruling[1] == "verified"
    assert "note" not in stack.sim.texts()


@pytest.mark.parametrize("how", ["bulk", "subject", "derived"])
async def test_a_sweep_takes_a_forgotten_record_that_has_come_back(start, how):
    stack = await start("resurrection=600", policy=SERVICE)
    await stack.alice.write("source", id="e")
    await stack.alice.write("came back", id="a", derived_from=["e"])
    await stack.alice.forget("a", None if how == "bulk" else "erase")
    stack.sim.resurrect()
    if how == "subject":
        await erase(stack, scope={"user_id": "alice"})
    else:
        await (stack.alice.forget_all("user_id=alice") if how == "bulk" else stack.alice.forget("e", "erase"))
    assert "came back" not in stack.sim.texts()


async def test_a_bulk_forget_is_not_acknowledged_while_a_record_cannot_be_read(behind, meddler):
    stack = await behind()
    for name in "ab":
        await stack.alice.write(f"note {name}", id=name)
    meddler.meddle = lambda request, _: web.Response(status=403) if request.path.endswith("/b") else None
    assert (await stack.alice.forget_all("user_id=alice")).ruling == (424, "unverified", "check_denied")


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
    await stack.alice.forget_all("user_id=alice")
    assert (await stack.event(None, record="n", cause="request"))["reason"] == "copy_remains"


async def test_resumed_batches_leave_the_worker_room_for_their_sweep(behind, meddler, monkeypatch):
    monkeypatch.setattr("gateway.guards.bulk.batches.BATCH", 1)
    monkeypatch.setattr("gateway.guards.worker._MOST_AT_ONCE", 2)
    stack, reached = await behind(settings={"timeouts": {"lease": 1}}), asyncio.Event()
    await fill(stack.alice, 6, "n")

    async def hang(request, _forward):
        if (request.method, request.path) == ("DELETE", "/v1/memories"):
            reached.set()
            await asyncio.Future()

    meddler.meddle = hang
    forgetting = asyncio.create_task(stack.alice.forget_all("user_id=alice"))
    await reached.wait()
    # As if the process had died: the batches' leases end before the sweep's.
    for lease in stack.tenant.tasks.leases:
        is_a_batch = b'"type":"forget"' in stack.tenant.unseal(await stack.tenant.queue.sealed(lease.job), lease.job)
        await stack.tenant.queue.extend({lease.job: lease.token}, stack.tenant.now() + (0.1 if is_a_batch else 2))
    for task in list(stack.tenant.tasks.running):
        task.cancel()
    await stack.event("forget_unverified", reason="outcome_unknown")
    await forgetting
    assert (await stack.alice.update("n0", content="free again")).status == 200


async def test_an_erasure_does_not_chase_a_client_that_keeps_writing(behind, meddler):
    stack, written = await behind(policy=SERVICE), []
    await fill(stack.direct("alice"), 5, "old")

    async def write_before_each_list(request, _forward):
        if (request.method, request.path) == ("GET", "/v1/memories") and stack.events("erase_started"):
            written.append(f"new {len(written)}")
            await stack.direct("alice").write(written[-1])

    meddler.meddle = write_before_each_list
    await stack.operate("POST", "erasures", json={"scope": {"user_id": "alice"}})
    await stack.event("forget_unverified", reason="other_content", record=None)
    assert written[-1] in stack.sim.texts() and not [text for text in stack.sim.texts() if "old" in text]
