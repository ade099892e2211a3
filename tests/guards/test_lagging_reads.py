"""What a replica that lags, or a leftover under an alias, shows of an id that has been written again."""

import asyncio
import math

import pytest
from aiohttp import web

from gateway.guards.bulk.search import Search
from gateway.rules.records import Intent
from tests.support.stack import QUIESCENT
from tests.support.waiting import until

pytestmark = pytest.mark.virtual


@pytest.mark.parametrize(
    ("lag", "then", "verdict"),
    [
        ([], ["stale-search"], ("unverified", "no_positive_control")),
        (["no-seq"], ["stale-search"], ("unverified", "write_never_seen")),
        ([], ["stale-search", "ignored-delete"], ("partial", "copy_remains")),
        ([], ["ignored-delete"], ("verified", None)),
    ],
    ids=["never shown", "never shown, with no barrier", "shown and left in the search", "shown and gone"],
)
async def test_a_search_for_an_old_text_is_no_proof_of_the_latest(behind, meddler, lag, then, verdict):
    stack, deletes = await behind(policy={"reply_deadline": 0.1, "proof_deadline": 2, "references": QUIESCENT}), []
    await stack.alice.write("first", id="n")
    stack.sim.set_faults(["replica-lag=600", *lag])
    await stack.alice.write("second", id="n")

    def catch_up_at_the_delete(request, _forward):
        if request.method == "DELETE":
            stack.sim.set_faults([fault for fault in then if not deletes or fault != "ignored-delete"])
            stack.sim.catch_up()
            deletes.append(request)

    meddler.meddle = catch_up_at_the_delete
    decision = (await stack.alice.forget("n")).decision
    line = await stack.event(None, decision=decision, cause="request")
    assert (line["verdict"], line["reason"]) == verdict


async def test_the_text_of_a_write_that_lands_after_its_forget_is_searched_for(behind, meddler):
    stack, held = await behind(policy={"reply_deadline": 0.1, "references": QUIESCENT}), []
    await stack.alice.write("first", id="n")
    meddler.meddle = lambda _, forward: None if held else held.append(forward) or web.Response(status=504)
    assert (await stack.alice.write("second", id="n")).status == 504
    decision = (await stack.alice.forget("n")).decision
    stack.sim.set_faults(["stale-search"])
    await held[0]()
    assert (await stack.event(None, decision=decision, cause="request"))["reason"] == "copy_remains"


async def test_a_forget_keeps_the_latest_text_where_only_the_text_shows_that_a_replica_lags(start):
    stack = await start(policy={"writes": {"read_back": "after_reply"}})
    await stack.alice.write("first", id="n")
    stack.sim.set_faults(["replica-lag=600", "no-seq"])
    await stack.alice.update("n", content="second")
    forgetting = asyncio.create_task(stack.alice.forget("n"))
    await asyncio.wait([forgetting], timeout=0.3)
    stack.sim.set_faults([])
    stack.sim.catch_up()
    await forgetting
    await stack.operate("POST", "restores", json={"record": "n"})
    assert stack.sim.texts() == ["second"]


async def test_a_bulk_forget_spares_a_record_that_is_written_again_and_hides_its_old_text(start, monkeypatch):
    stack, go_on = await start(policy={"reply_deadline": 0.1, "proof_deadline": 1}), Search._empty_the_scope
    await stack.alice.write("meant", id="n")

    async def overtaken(sweep, *arguments):
        await until(lambda: stack.tenant.now() > sweep._job.started)
        stack.sim.set_faults(["replica-lag=600"])
        await stack.alice.write("later", id="n")
        await go_on(sweep, *arguments)

    monkeypatch.setattr(Search, "_empty_the_scope", overtaken)
    await stack.alice.forget_all("user_id=alice")
    assert (await stack.alice.get("n")).status == 404
    stack.sim.catch_up()
    assert (await stack.alice.get("n")).json["content"] == "later"


async def test_a_forgotten_record_tells_nothing_by_an_alias_that_its_ids_next_record_lacks(behind, meddler):
    stack = await behind(policy={"reply_deadline": 0.1})
    await stack.alice.write("first", id="n", aliases=["old", "kept"])
    stack.sim.set_faults(["alias-left"])
    meddler.meddle = lambda request, _: (
        web.json_response({}) if request.path.endswith("/old") and request.method != "GET" else None
    )
    await stack.alice.forget("n")
    await stack.alice.write("second", id="n", aliases=["kept"])
    assert (await stack.direct("alice").request("GET", "/v1/memories/old/meta")).status == 200
    statuses = [(await stack.alice.request("GET", f"/v1/memories/{name}/meta")).status for name in ("old", "kept", "n")]
    assert statuses == [404, 200, 200]


async def test_a_bulk_forget_hides_no_text_that_was_written_after_it(behind, meddler, monkeypatch):
    stack, go_on = await behind(policy={"proof_deadline": 1}), Search._empty_the_scope
    await stack.alice.write("meant", id="n")

    async def overtaken(sweep, *arguments):
        await until(lambda: stack.tenant.now() > sweep._job.started)
        for text in ("on", "off"):
            await stack.alice.write(text, id="n")
        await go_on(sweep, *arguments)

    async def lose_the_reply(request, forward):
        if request.method != "POST" or request.path != "/v1/memories":
            return None
        await forward()
        return web.Response(status=504)

    monkeypatch.setattr(Search, "_empty_the_scope", overtaken)
    await stack.alice.forget_all("user_id=alice")
    await stack.event(None, record=None, route="DELETE /v1/memories")
    meddler.meddle = lose_the_reply
    assert (await stack.alice.write("on", id="n")).status == 504
    await until(lambda: len(stack.events(record="n", route="POST /v1/memories")) == 4)
    assert stack.sim.texts() == ["on"]
    assert (await stack.alice.get("n")).status == 200


async def test_a_bulk_forget_that_leaves_a_record_to_an_unnamed_write_says_so(start, monkeypatch):
    stack, go_on = await start(policy={"proof_deadline": 1}), Search._empty_the_scope

    async def overtaken(sweep, scope):
        async def never_named():
            return {"job": Intent(since=math.inf, placement=stack.tenant.profile.scope.place(scope))}

        await stack.direct("alice").write("not listed before", id="other")
        monkeypatch.setattr(stack.tenant.index, "unnamed_writes", never_named)
        return await go_on(sweep, scope)

    monkeypatch.setattr(Search, "_empty_the_scope", overtaken)
    await stack.alice.forget_all("user_id=alice")
    await until(lambda: any(each["verdict"] != "pending" for each in stack.events(record=None, cause="request")))
    line = stack.events(record=None, cause="request")[-1]
    assert stack.sim.texts() == ["not listed before"]
    assert (line["verdict"], line["reason"]) == ("unverified", "write_never_seen")


async def test_metadata_with_no_log_position_is_withheld_while_it_may_be_a_forgotten_records(start):
    stack = await start(policy={"reply_deadline": 0.1, "proof_deadline": 2})
    await stack.alice.write("first", id="n")
    stack.sim.set_faults(["no-seq", "replica-lag=600"])
    await stack.alice.forget("n")
    await stack.alice.write("second", id="n")
    assert (await stack.direct("alice").get("n")).json["content"] == "first"
    assert (await stack.alice.get("n/meta")).status == 404
    stack.sim.catch_up()

    async def is_served():
        return (await stack.alice.get("n/meta")).status == 200

    await until(is_served)
    await stack.alice.update("n", content="third")
    await stack.alice.write("fourth", id="n")
    assert await is_served()
