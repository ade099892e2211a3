"""Every index that a release has ever written still opens."""

import json
import re
from pathlib import Path

import aiohttp
import jwt
import pytest

from gateway.audit.verification import verify_ledger, verify_token
from gateway.index.keys import FORMAT, Keys
from tests.index.snapshots import POLICY, TENANT, load
from tests.support.clients import Client

SNAPSHOTS = sorted(Path(__file__).with_name("formats").glob("*.json"))


@pytest.fixture(params=SNAPSHOTS, ids=lambda path: path.stem)
async def stack(request, own_redis, sim, start):
    """The vendor is as it was when the snapshot was made, except that it has brought the forgotten record back."""
    async with aiohttp.ClientSession() as session:
        await fill(Client(session, sim.url, "alice"))
    load(own_redis.client, json.loads(request.param.read_text()))
    return await start(redis=own_redis.url, simulator=sim, tenant=TENANT, policy=POLICY)


async def fill(alice):
    await alice.write("the door code", id="forgotten", aliases=["door"])
    await alice.write("a brief note", id="expiring", ttl=3600)
    await alice.write("half written", id="being-written")
    for _ in range(10):  # Takes the vendor's log past the positions that the index knows.
        await alice.write("what follows from it", id="derived", derived_from=["forgotten"])


def test_the_present_format_has_a_snapshot():
    assert str(FORMAT) in [path.stem for path in SNAPSHOTS]


def test_every_key_is_documented():
    text = (Path(__file__).parents[2] / "docs/storage.md").read_text()
    keys = Keys("t")
    names = [key for key in vars(keys).values() if key != keys.prefix]
    makers = [maker for name, maker in vars(Keys).items() if callable(maker) and not name.startswith("_")]
    names += [maker(keys, *["X"] * (maker.__code__.co_argcount - 1)) for maker in makers]
    patterns = [name.removeprefix(keys.prefix).replace("X", "[A-Za-z]+") for name in names]
    assert [pattern for pattern in patterns if not re.search(f"`{pattern}`", text)] == []


async def test_its_tombstone_hides_and_resolves(stack):
    assert not await stack.alice.sees("forgotten")
    assert await stack.alice.sees("derived")
    assert (await stack.operate("GET", "lineage?id=derived")).json["nodes"]["forgotten"]["state"] == "tombstoned"
    await stack.alice.write("The door code")
    await stack.event("reanimation_flagged")


async def test_its_sealed_copy_is_restored(stack):
    await stack.direct("alice").forget("forgotten")
    action = {"record": "forgotten", "vendor_headers": {"Authorization": "Bearer any"}}
    assert (await stack.operate("POST", "restores", json=action)).status == 200
    assert (await stack.alice.get("door")).json["content"] == "the door code"


async def test_its_jobs_run(stack):
    await stack.event("record_expired", record="expiring")
    await stack.event("forget_verified", record="being-forgotten")
    await stack.event("write_verified", record="being-written")
    assert "expiring" not in stack.sim.truth()


async def test_its_receipt_and_ledger_verify_and_the_ledger_replays(stack, own_redis):
    keys = jwt.PyJWKSet.from_dict((await stack.admin.request("GET", "/.well-known/jwks.json")).json)
    decision = (await stack.tenant.index.entry("forgotten")).tombstone.decision
    receipt = (await stack.operate("GET", f"receipts/{decision}")).json["receipt"]
    assert verify_token(receipt, keys, "receipt")["verdict"] == "verified"
    ledger = (await stack.operate("GET", "ledger")).body
    assert verify_ledger(ledger.decode().splitlines(), keys).entries >= 4

    own_redis.client.flushall()
    assert (await stack.operate("POST", "recoveries", data=ledger)).json["tombstones_rebuilt"] == 2
    assert not await stack.alice.sees("forgotten")
