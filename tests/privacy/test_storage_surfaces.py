"""What a purge may touch, and what it proves."""

import asyncio
import contextlib
import json
import shutil

import pytest

from gateway.operations.operator import claims_in
from gateway.operations.privacy.certificate import certificate
from tests.privacy.requests import erase, find, hold
from tests.privacy.stand_ins import Mem0
from tests.support.stub import stub

pytestmark = pytest.mark.virtual


@pytest.fixture
def mem0(tmp_path):
    vendor = Mem0(tmp_path / "history.db")
    with contextlib.closing(vendor.database):
        yield vendor


@pytest.fixture
async def guarded(mem0, serve):
    def guarded(database, tenant=None, options=(), **policy):
        storage = [{"type": "mem0_history", "sqlite": str(database)}] if database else []
        options = {"upstream": f"http://127.0.0.1:{port}", "profile": "mem0-oss"} | dict(options)
        return serve(policy={"storage": storage, **policy}, **options, **({"tenant": tenant} if tenant else {}))

    async with stub(mem0.handle) as port:
        yield guarded


async def test_a_purge_upgrades_no_record_that_a_sample_left_out(mem0, guarded):
    names = [mem0.add(f"fact {number}", user_id="alice") for number in range(5)]
    mem0.only_in_search = {names[4]: mem0.memories[names[4]]}
    before = await guarded(None)
    assert (await erase(before, subject="alice"))["reason"] == "residue_kept"
    again = await erase(await guarded(mem0.path, before.name), subject="alice")
    assert (again["verdict"], again["reason"]) == ("unverified", "no_positive_control")
    assert again["counts"] == {"verified": 3, "unverified": 2} and mem0.history() == []


async def test_an_upgrade_that_rests_on_a_sample_says_so(mem0, guarded):
    name = mem0.add("likes tea", user_id="alice")
    before = await guarded(None)
    assert (await before.http.request("DELETE", f"/memories/{name}")).ruling == (200, "partial", "residue_kept")
    after = await guarded(mem0.path, before.name)
    claims = await erase(after, subject="alice")
    (caveat,) = (each for each in claims["not_checked"] if "sample" in each)
    assert claims["verdict"] == "verified" and caveat in (await certificate(after.tenant, claims["decision"]))["html"]


async def test_a_copy_of_the_database_proves_nothing_and_the_right_one_upgrades_the_verdict(mem0, guarded, tmp_path):
    mem0.add("likes tea", user_id="alice")
    mistaken = await guarded(shutil.copy(mem0.path, tmp_path / "copy.db"))
    claims = await erase(mistaken, subject="alice")
    assert (claims["verdict"], claims["reason"]) == ("partial", "residue_kept") and claims["known_residue"]
    await mistaken.event("storage_failed")
    mem0.history_outages = 1
    claims = await erase(await guarded(mem0.path, mistaken.name), subject="alice")
    assert claims["verdict"] == "verified" and claims["surfaces"]["history"] == 1 and mem0.history() == []


async def test_the_rows_of_a_scope_that_the_vendor_denies_are_neither_shown_nor_purged(mem0, guarded):
    stack = await guarded(mem0.path, subjects=[{"user_id": "{subject}"}, {"agent_id": "{subject}"}])
    mem0.add("likes tea", user_id="alice")
    mem0.say("I like tea", user_id="alice")
    mem0.say("a secret", agent_id="alice")
    mem0.denied_dimension = "agent_id"
    found = await find(stack, subject="alice")
    assert found["incomplete"] == "check_denied" and "I like tea" in json.dumps(found)
    assert "a secret" not in json.dumps(found)
    assert (await erase(stack, subject="alice"))["reason"] == "check_denied" and mem0.messages() == ["a secret"]


async def test_rows_that_a_hold_keeps_from_a_clients_forget_are_in_its_verdict_and_receipt(mem0, guarded):
    stack = await guarded(mem0.path)
    mem0.add("likes tea", user_id="alice")
    mem0.say("I like tea", user_id="alice")
    mem0.say("my PIN is 4711", user_id="alice", run_id="r1")
    await hold(stack, scope={"run_id": "r1"})
    reply = await stack.http.request("DELETE", "/memories?user_id=alice")
    assert reply.ruling == (200, "partial", "residue_kept") and mem0.messages() == ["my PIN is 4711"]
    (receipt,) = await stack.tenant.audit.trail.receipts(reply.decision)
    assert claims_in(receipt)["known_residue"] == ["rows of a storage surface that a legal hold keeps"]


@pytest.mark.real
async def test_a_proxy_with_a_lost_index_erases_nothing_until_an_operator_answers(mem0, guarded, own_redis, tmp_path):
    mem0.add("likes tea", user_id="alice")
    before = await guarded(mem0.path)
    await hold(before, subject="alice")
    await asyncio.gather(*before.gateway.tenants.looking)
    after = await guarded(mem0.path, before.name, {"redis": own_redis.url, "settings": {"data_dir": tmp_path / "new"}})
    await after.event("index_missing")
    refused = await after.operate("POST", "erasures", json={"subject": "alice"})
    assert (refused.status, refused.json["error"]["code"]) == (422, "index_missing") and mem0.memories
    assert (await after.operate("POST", "recoveries?accept_loss=true")).status == 200
    assert (await erase(after, subject="alice"))["verdict"] == "verified"
