"""The reads before and after a forget: what counts as a control, and what is sent to the vendor."""

import asyncio
import json

import pytest
from aiohttp import web

from gateway.guards.forget import receipts
from gateway.rules.forget import checks
from tests.support.waiting import until

pytestmark = pytest.mark.virtual


def noting_searches(meddler, then=lambda _query: None):
    queries = []

    async def meddle(request, _forward):
        if request.path != "/v1/search":
            return None
        queries.append(json.loads(await request.read())["query"])
        return then(queries[-1])

    meddler.meddle = meddle
    return queries


def noting(send):
    sent = []
    return lambda request, caller: sent.append(request) or send(request, caller), sent


async def test_a_search_for_outdated_text_is_no_control(behind, meddler):
    stack = await behind()
    await stack.alice.write("note", id="n")
    await stack.direct("alice").update("n", content="note, amended")
    nothing = {"data": {"results": []}, "headers": {"X-Seq": "99"}}
    queries = noting_searches(meddler, lambda query: None if query == "note" else web.json_response(**nothing))
    assert (await stack.alice.forget("n")).ruling == (200, "unverified", "no_positive_control")
    assert queries == ["note, amended", "note, amended"]


async def test_a_surface_that_hangs_is_waited_for_once_before_the_mutation(behind, meddler):
    stack = await behind(policy={"reply_deadline": 0.1}, settings={"timeouts": {"check": 1}})
    await stack.alice.write("note", id="n")
    calls = []

    def meddle(request, _forward):
        calls.append(request.method)
        return asyncio.Event().wait() if request.path == "/v1/search" else None

    meddler.meddle = meddle
    await stack.alice.forget("n")
    assert calls[: calls.index("PATCH")].count("POST") == 1


@pytest.mark.parametrize("other", [{"user": "bob"}, {"user": "alice", "key": "another-key"}])
async def test_text_is_only_searched_for_in_the_name_of_a_caller_who_has_seen_it(behind, meddler, other):
    stack = await behind()
    await stack.direct("alice").write("secret", id="n")
    await stack.alice.get("n")
    stack.tenant.vendor.send, sent = noting(stack.tenant.vendor.send)
    meddler.meddle = lambda *_: web.json_response({"error": "forbidden"}, status=403)
    assert (await stack.client(**other).forget("n")).status == 403
    assert sent and not [request for request in sent if b"secret" in request.body]
    meddler.meddle = None
    await stack.alice.forget("n")
    assert [request for request in sent if b"secret" in request.body]


async def test_forgotten_text_is_not_sent_to_the_vendor_again(behind, meddler):
    stack = await behind()
    await stack.alice.write("secret", id="n")
    await stack.client("alice", session_id="s2").forget("n", "erase")
    queries = noting_searches(meddler)
    await stack.alice.forget("n")
    assert queries == []


async def test_a_slow_check_does_not_put_off_the_hiding(behind, meddler):
    stack, mutated, go = await behind(policy={"reply_deadline": 30}), [], asyncio.Event()
    await stack.alice.write("note", id="n")

    async def meddle(request, _forward):
        if mutated:
            await go.wait()
        mutated.extend([True] if request.method == "PATCH" else [])

    async def is_hidden():
        return (await stack.tenant.index.entry("n")).gone

    meddler.meddle = meddle
    forgetting = asyncio.create_task(stack.alice.forget("n"))
    await until(is_hidden)
    go.set()
    assert (await forgetting).ruling == (200, "verified", None)


@pytest.mark.parametrize(("module", "name"), [(checks, "judge_forget"), (receipts, "about_forget")])
async def test_a_forget_whose_check_crashes_is_hidden_before_its_reply(start, monkeypatch, module, name):
    stack = await start("stale-search", may_crash=True) if module is checks else await start(may_crash=True)
    await stack.alice.write("note", id="n")
    monkeypatch.setattr(module, name, lambda *_: 1 / 0)
    assert (await stack.alice.forget("n")).ruling[:2] == (200, "pending")
    assert (await stack.tenant.index.entry("n")).gone and not await stack.alice.sees("n")
    await stack.event("check_crashed")


async def test_a_forget_settled_in_one_step_has_its_bar_its_copy_and_its_rechecks(start):
    stack = await start("resurrection=600", policy={"forgets": {"rechecks": [0.2, 0.4, 0.8, 1.6, 3.2]}})
    await stack.alice.write("note", id="n")
    assert (await stack.alice.forget("n")).ruling[1] == "verified"
    assert await stack.tenant.index.sealed_copy("n")
    stack.sim.resurrect()
    await stack.event("resurrection_detected", record="n")
    await stack.alice.write("note", id="m")
    await stack.event("reanimation_flagged", record="m")
