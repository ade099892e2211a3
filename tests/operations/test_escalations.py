import asyncio
import base64
import hmac
import json

import pytest
from aiohttp import web

from gateway.guards import webhook_job
from tests.operations.support import HOSTILE, command, escalations, ledger, metric
from tests.support.stack import QUIESCENT
from tests.support.stub import stub
from tests.support.waiting import until

ON_CALL = {"admin_tokens": [{"name": "on-call", "token": "on-call-token"}]}


class Receiver:
    """Answers with `statuses`, then with 204."""

    def __init__(self):
        self.calls, self.statuses = [], []

    async def handle(self, request):
        self.calls.append((request.path, request.headers, await request.read()))
        return web.Response(status=self.statuses.pop(0) if self.statuses else 204, headers={"Location": "/elsewhere"})

    def bodies(self):
        return [json.loads(body) for _, _, body in self.calls]


@pytest.fixture
async def receiver(monkeypatch):
    monkeypatch.setattr(webhook_job, "QUIET", 1.0)
    receiver = Receiver()
    async with stub(receiver.handle) as port:
        receiver.url = f"http://127.0.0.1:{port}/hook-secret-path"
        yield receiver


def promote(stack, **fields):
    return stack.alice.write("the door code is 4711", "session", ttl=300, **fields)


async def test_one_entry_for_each_reason_and_route_until_it_is_acknowledged(start):
    stack = await start("widening", settings=ON_CALL)
    await promote(stack, id="first")
    latest = await promote(stack, id="second")
    [entry] = (await command(stack, "escalations", "--json")).json["escalations"]
    assert (entry["reason"], entry["route"], entry["count"]) == ("scope_widened", "POST /v1/memories", 2)
    assert entry["decision"] == latest.decision
    assert (await stack.operate("GET", f"escalations/{entry['id']}")).json["records"] == ["second", "first"]

    done = await command(stack, "escalations", "--acknowledge", entry["id"], "--note", "known", token="on-call-token")
    assert done.code == 0 and await escalations(stack) == []
    [written] = await ledger(stack, "escalation_acknowledged")
    assert (written["operator"], written["note"], written["count"]) == ("on-call", "known", 2)
    assert (await stack.operate("POST", f"escalations/{entry['id']}/acknowledge")).status == 404

    await promote(stack)
    assert [each["count"] for each in await escalations(stack)] == [1]


async def test_retry_forgets_a_surviving_record_again(start):
    stack = await start("ignored-delete", settings=ON_CALL, policy={"forgets": {"rechecks": ["1h"]}})
    await stack.alice.write("stubborn", id="n")
    failed = await stack.alice.forget("n")
    assert failed.ruling == (424, "violated", "still_present")
    stack.sim.set_faults([])
    [entry] = await escalations(stack)
    done = await command(stack, "escalations", "--retry", entry["id"], "--json", token="on-call-token")
    assert done.json["forgetting_again"] == 1
    await stack.event("forget_verified", decision=failed.decision)
    assert "stubborn" not in stack.sim.texts()
    assert [each["operator"] for each in await ledger(stack, "escalation_retried")] == ["on-call"]
    assert (await stack.operate("POST", f"escalations/{entry['id']}/retry")).json["nothing_to_retry"] == 1


async def test_keep_serves_a_record_that_is_back(start):
    stack = await start(settings=ON_CALL, policy={"references": QUIESCENT})
    await stack.alice.write("note", id="n")
    await stack.alice.forget("n")
    await stack.direct("alice").write("note", id="n")
    assert not await stack.alice.sees("n")
    [entry] = await until(lambda: escalations(stack))
    assert entry["reason"] == "resurrected" and "note" in stack.sim.texts()

    done = await command(stack, "escalations", "--keep", entry["id"], "--json", token="on-call-token")
    assert (done.json["kept"], done.json["nothing_to_keep"]) == (1, 0)
    assert await stack.alice.sees("n")
    assert [each["operator"] for each in await ledger(stack, "escalation_kept")] == ["on-call"]
    assert (await stack.operate("POST", f"escalations/{entry['id']}/keep")).json["nothing_to_keep"] == 1


async def test_a_record_whose_delete_was_ignored_cannot_be_kept(start):
    stack = await start("ignored-delete")
    await stack.alice.write("stubborn", id="n")
    await stack.alice.forget("n")
    [entry] = await escalations(stack)
    refused = await stack.operate("POST", f"escalations/{entry['id']}/keep")
    assert refused.status == 400 and "still_present" in refused.json["error"]["message"]
    assert not await stack.alice.sees("n")


async def test_retry_hastens_a_recheck_with_a_new_credential(start, meddler):
    policy = {"forgets": {"rechecks": [1]}}
    stack = await start(upstream=meddler.url, simulator=meddler.simulator, policy=policy)
    await stack.alice.write("note", id="n")
    await stack.alice.forget("n")
    renewed = []

    def only_the_new_key(request, _forward):
        if request.headers["Authorization"] != "Bearer new":
            return web.json_response({"error": "unauthorized"}, status=401)
        return renewed.append(request.path)

    meddler.meddle = only_the_new_key
    [entry] = await until(lambda: escalations(stack))
    body = {"vendor_headers": {"Authorization": "Bearer new"}}
    assert (await stack.operate("POST", f"escalations/{entry['id']}/retry", json=body)).json["hastened"] == 1
    assert await until(lambda: renewed) == ["/v1/memories/n"]


async def test_retry_leaves_a_record_that_was_written_since(start):
    stack = await start("widening")
    await promote(stack, id="n")
    stack.sim.set_faults([])
    await stack.alice.write("new", id="n")
    [entry] = await escalations(stack)
    assert (await stack.operate("POST", f"escalations/{entry['id']}/retry")).json["nothing_to_retry"] == 1
    assert await stack.alice.sees("n")


@pytest.mark.parametrize(
    ("secret", "key"), [("plain secret", b"plain secret"), ("whsec_a2V5IGJ5dGVzIQ==", b"key bytes!")]
)
async def test_a_webhook_call_is_signed_and_holds_no_memory_text(start, receiver, secret, key):
    stack = await start("widening", policy={"webhook": {"url": receiver.url, "secret": secret}})
    blocked = await promote(stack)
    [(_, headers, body)] = await until(lambda: receiver.calls)
    signed = f"{headers['Webhook-Id']}.{headers['Webhook-Timestamp']}.".encode() + body
    assert headers["Webhook-Signature"] == "v1," + base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
    assert json.loads(body)["tenant"] == stack.name and b"door code" not in body
    assert [each["decision"] for each in json.loads(body)["escalations"]] == [blocked.decision]


async def test_a_failed_call_is_repeated_and_a_redirect_is_not_followed(start, receiver):
    receiver.statuses = [500, 307]
    stack = await start("widening", policy={"webhook": {"url": receiver.url}})
    await promote(stack)
    await until(lambda: metric(stack.admin, "webhook_calls_total", tenant=stack.name, outcome="delivered"))
    assert len(receiver.calls) == 3
    assert len({(path, headers["Webhook-Id"], body) for path, headers, body in receiver.calls}) == 1
    assert [line["cause"] for line in stack.events("webhook_failed")] == ["status 500", "status 307"]
    assert "hook-secret-path" not in stack.log()


async def test_a_flood_makes_few_calls_and_the_last_has_the_whole_count(start, receiver):
    stack = await start("widening", policy={"webhook": {"url": receiver.url}})
    began = stack.tenant.now()
    await asyncio.gather(*(promote(stack) for _ in range(40)))
    await until(lambda: [body for body in receiver.bodies() if body["escalations"][0]["count"] == 40])
    assert len(receiver.calls) <= 1 + (stack.tenant.now() - began) / webhook_job.QUIET

    async def job_has_ended():
        return await stack.tenant.queue.sealed("webhook") is None

    await until(job_has_ended)
    await promote(stack)
    await until(lambda: receiver.bodies()[-1]["escalations"][0]["count"] == 41)


async def test_another_gateway_makes_the_call_that_a_stopped_one_owed(start, receiver):
    receiver.statuses, policy = [503] * 100, {"webhook": {"url": receiver.url}}
    first = await start("widening", policy=policy)
    await promote(first)
    await first.event("webhook_failed")
    await first.gateway.tenants.close(0)
    receiver.statuses, before = [], len(receiver.calls)
    await start(tenant=first.name, simulator=first.sim, policy=policy)
    await until(lambda: len(receiver.calls) > before)
    assert len({headers["Webhook-Id"] for _, headers, _ in receiver.calls}) == 1


async def test_slack_gets_text_that_cannot_mention_or_link(start, receiver):
    stack = await start("widening", policy={"webhook": {"url": receiver.url, "format": "slack"}})
    blocked = await promote(stack, id=HOSTILE)
    [body] = await until(receiver.bodies)
    assert "scope_widened on POST /v1/memories" in body["text"] and blocked.decision in body["text"]
    assert "&lt;!channel&gt;" in body["text"] and not set(body["text"]) & set("<>\x1b\r")
