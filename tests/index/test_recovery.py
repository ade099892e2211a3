"""An index that was wiped, or restored from an older copy."""

import asyncio
import json

import pytest
from typer.testing import CliRunner

from gateway.cli.main import app
from gateway.index.keys import FORMAT_KEY, KEYRING_KEY
from gateway.simulator import Simulator
from tests.support.stack import SECRETS, open_stack
from tests.support.waiting import until

UNAVAILABLE = (503, "index_unavailable")
AS_ALICE = {"Authorization": "Bearer any"}


def refusal(result):
    return result.status, result.headers.get("Memwarden-Reason")


def back_up(redis):
    return {key: dumped for key in redis.client.keys("*") if (dumped := redis.client.dump(key))}


def restore(redis, backup):
    with redis.client.pipeline() as atomically:
        atomically.flushall()
        for key, dumped in backup.items():
            atomically.restore(key, 0, dumped)
        atomically.execute()


async def export(stack):
    return (await stack.operate("GET", "ledger")).body


async def recover(stack, ledger=None):
    return await stack.operate("POST", "recoveries" if ledger else "recoveries?accept_loss=true", data=ledger)


@pytest.fixture
async def stack(start, own_redis):
    """Only the index hides `gone`: the vendor's search still gives it."""
    stack = await start("stale-search", redis=own_redis.url)
    await stack.alice.write("the door code", id="gone")
    await stack.alice.write("the window code", id="kept")
    await stack.alice.forget("gone")
    return stack


async def test_a_wipe_closes_guarded_routes_until_it_is_acknowledged(stack, own_redis):
    own_redis.client.flushall()
    sent = len(stack.mutations())
    for request in (stack.alice.search(), stack.alice.write("note"), stack.alice.forget("kept")):
        assert refusal(await request) == UNAVAILABLE
    assert len(stack.mutations()) == sent
    assert (await stack.admin.request("GET", "/healthz")).json["index"] == "halted"
    assert [line["level"] for line in stack.events("index_halted")] == ["critical"]

    assert (await recover(stack)).json["was_halted"]
    assert (await stack.alice.write("note")).status == 201
    first = json.loads((await export(stack)).splitlines()[0])["entry"]
    assert (first["event"], first["actor"]) == ("index_recovered", "default")


async def test_the_format_and_the_keyring_are_put_back(stack, own_redis):
    shared = own_redis.client.mget(FORMAT_KEY, KEYRING_KEY)
    own_redis.client.flushall()
    await until(lambda: own_redis.client.mget(FORMAT_KEY, KEYRING_KEY) == shared)


async def test_a_wipe_while_the_gateway_was_down_is_noticed(own_redis, tmp_path):
    async with Simulator() as simulator:
        options = {"redis": own_redis.url, "simulator": simulator, "tenant": "acme"}
        for _ in range(2):
            async with open_stack(tmp_path, **options) as stack:
                assert (await stack.alice.write("note")).status == 201
        own_redis.client.flushall()
        async with open_stack(tmp_path, **options) as stack:
            assert refusal(await stack.alice.search()) == UNAVAILABLE


async def test_a_halt_and_its_end_reach_a_gateway_that_remembers_nothing(stack, start, own_redis, tmp_path):
    own_redis.client.flushall()
    await stack.event("index_halted")
    fresh = {"data_dir": tmp_path / "fresh"}
    other = await start(redis=own_redis.url, simulator=stack.sim, tenant=stack.name, settings=fresh)
    assert refusal(await other.alice.search()) == UNAVAILABLE
    await recover(other)
    assert (await stack.alice.search()).status == 200


async def test_a_replayed_ledger_hides_what_was_forgotten_and_is_itself_good_for_a_replay(stack, own_redis):
    for _ in range(2):
        ledger = await export(stack)
        own_redis.client.flushall()
        assert (await recover(stack, ledger)).json["tombstones_rebuilt"] == 1
        assert (await stack.direct("alice").search()).ids == ["gone", "kept"]
        assert (await stack.alice.search()).ids == ["kept"]
    assert b"door code" not in ledger
    assert (await recover(stack, ledger)).json["tombstones_rebuilt"] == 0
    assert (await stack.alice.forget("gone")).status == 200
    await stack.alice.write("the door code", id="again")
    await stack.event("reanimation_flagged")


async def test_a_replay_brings_an_older_copy_up_to_date(stack, own_redis):
    await stack.alice.write("a secret", id="erased")
    await stack.alice.forget("erased")
    backup = back_up(own_redis)
    await stack.alice.forget("kept")
    await stack.alice.forget("erased", "erase")
    restored = await stack.operate("POST", "restores", json={"record": "gone", "vendor_headers": AS_ALICE})
    assert restored.status == 200
    ledger = await export(stack)

    restore(own_redis, backup)
    assert refusal(await stack.alice.search()) == UNAVAILABLE
    done = (await recover(stack, ledger)).json
    assert (done["tombstones_rebuilt"], done["tombstones_lifted"]) == (2, 1)
    assert (await stack.alice.search()).ids == ["gone"]
    assert own_redis.client.keys("*:copy:*") == []
    assert not own_redis.client.exists(stack.tenant.index.keys.job("care:gone"))


async def test_a_replay_deletes_nothing_that_was_written_since_the_export(stack, own_redis):
    ledger = await export(stack)
    await stack.alice.write("a new code", id="gone")
    own_redis.client.flushall()
    await recover(stack, ledger)
    assert (await stack.alice.get("gone")).json["content"] == "a new code"
    assert (await stack.tenant.queue.backlog()).scheduled == 0


async def test_a_ledger_that_does_not_verify_changes_nothing(stack, start, own_redis):
    ledger, foreign = await export(stack), await export(await start(redis=own_redis.url))
    own_redis.client.flushall()
    await stack.event("index_halted", tenant=stack.name)
    for bad in (ledger.replace(b'"gone"', b'"kept"'), ledger.rsplit(b"\n", 2)[0], foreign, b"\xff\xfe", b"[]"):
        assert (await recover(stack, bad)).json["error"]["code"] == "invalid_ledger"
    assert (await stack.operate("POST", "recoveries")).status == 400
    assert refusal(await stack.alice.search()) == UNAVAILABLE


async def test_the_command_replays_a_file(stack, own_redis, tmp_path):
    def command(*flags):
        env = {"MEMWARDEN_ADMIN_TOKEN": SECRETS.admin_token, "MEMWARDEN_ADMIN_URL": stack.gateway.admin_url}
        return asyncio.to_thread(CliRunner().invoke, app, ["recover", *flags], env=env)

    (tmp_path / "ledger.jsonl").write_bytes(await export(stack))
    own_redis.client.flushall()
    assert "either --ledger" in (await command()).output
    assert "cannot read" in (await command("--ledger", str(tmp_path / "missing"))).output
    assert "Tombstones rebuilt: 1" in (await command("--ledger", str(tmp_path / "ledger.jsonl"))).output
    assert json.loads((await command("--accept-loss", "--json")).output)["ledger"] is None
