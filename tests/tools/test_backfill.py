import asyncio
import json

import aiohttp
import pytest

from gateway.simulator import Simulator
from tests.support.clients import Client
from tests.support.processes import serving
from tests.support.stack import QUIESCENT
from tests.support.waiting import until
from tests.tools.commands import CREDENTIAL, HEADER, finish, launch, launch_on, operate, run
from tests.tools.inspecting import altered

pytestmark = pytest.mark.virtual
ALICE = {"user_id": "alice", "agent_id": "a1", "session_id": "s1"}


async def begin(stack, *scopes):
    started = await stack.operate("POST", "backfills", json={"scopes": scopes, "vendor_headers": CREDENTIAL})
    assert started.status == 202, started.body
    return started.json["decision"]


async def status(stack, decision):
    return (await stack.operate("GET", f"backfills/{decision}")).json


async def outcome(stack, decision):
    async def finished():
        return (found := await status(stack, decision))["finished"] and found

    return await until(finished, 90)


async def backfill(stack, *scopes):
    return await outcome(stack, await begin(stack, *scopes))


async def seed(client, count, **fields):
    for number in range(count):
        await client.write(f"note {number}", id=f"n{number}", **fields)


async def indexed(stack):
    return {key: entry async for page in stack.tenant.index.scan() for key, entry in page}


def lists(sim):
    return [path for method, path, _ in sim.requests if method == "GET" and path.partition("?")[0] == "/v1/memories"]


@pytest.mark.real
async def test_an_old_reference_makes_a_forget_a_tombstone_and_its_absence_a_delete(start):
    stack = await start(policy={"references": QUIESCENT})
    old = stack.direct("alice")
    await old.write("source", id="source", aliases=["src"])
    await old.write("loner", id="loner")
    await old.write("summary", id="summary", type="semantic", derived_from=["src"])
    before = stack.mutations()
    ran = await operate(stack, "backfill", "--scope", "user_id=alice", "--vendor-header", HEADER, "--actor", "dana")
    assert (ran.code, stack.mutations()) == (0, before)
    assert "Indexed 3 record(s) and 1 reference(s)." in ran.out
    assert "records private to any combination of user_id, agent_id, session_id that was not listed" in ran.out
    modes = [(await stack.alice.forget(name)).headers["Memwarden-Forget"] for name in ("source", "loner")]
    assert modes == ["tombstone", "delete"]
    ledger = (await stack.operate("GET", "ledger")).body.decode().replace("\\", "")
    assert '"backfill_finished"' in ledger and '"operator":"default","actor":"dana"' in ledger


@pytest.mark.real
async def test_each_combination_of_scopes_is_listed_and_records_get_their_resolved_owner(start):
    stack = await start()
    for user in ("alice", "bob", "carol"):
        await stack.direct(user).write(f"{user} at work", "agent", id=user)
    scopes = ["--scope", "user_id=alice", "--scope", "user_id=bob", "--scope", "agent_id=a1"]
    ran = await operate(stack, "backfill", *scopes, "--vendor-header", HEADER, "--json")
    assert (ran.json["listings"], ran.json["indexed_all_listed"]) == (2, True)
    placements = {key: (entry.placement.level, entry.placement.labels) for key, entry in (await indexed(stack)).items()}
    assert placements == {user: ("agent", {"tenant": "own", **ALICE, "user_id": user}) for user in ("alice", "bob")}


async def test_nothing_that_the_index_knows_is_changed_and_nothing_hidden_is_revived(start):
    stack = await start("stale-search", policy={"forgets": {"reanimation": "reject"}})
    await stack.alice.write("expiring", id="timed", ttl=3600)
    await stack.alice.write("secret", id="marked")
    await stack.alice.write("stubborn", id="survivor")
    await stack.alice.forget("marked")
    stack.sim.set_faults(["ignored-delete"])
    await stack.alice.forget("survivor")
    await stack.direct("alice").write("secret", id="copy")
    await stack.direct("alice").write(f"[forgotten {'a' * 23}]", id="stray-marker")
    before = await indexed(stack)
    counts = (await backfill(stack, ALICE))["counts"]
    assert (counts["indexed"], counts["known"], counts["forgotten"]) == (0, 1, 4)
    assert await indexed(stack) == before
    assert await stack.alice.everything() == ["timed"]


async def test_a_neighbour_in_a_shared_account_is_left_out(start):
    stack = await start(policy={"owns": {"user_id": "acme-*"}})
    for user in ("acme-ann", "globex-gus"):
        await stack.direct(user).write(user, "tenant", id=user)
    assert (await backfill(stack))["counts"]["not_owned"] == 1
    assert list(await indexed(stack)) == ["acme-ann"]
    refused = await stack.operate("POST", "backfills", json={"scopes": [{"user_id": "globex-gus"}]})
    assert refused.json["error"]["code"] == "scope_forbidden"


async def test_live_writes_and_forgets_keep_their_own_entries(start):
    stack = await start()
    await seed(stack.direct("alice"), 150)
    stack.sim.set_faults(["slow=0.05"])
    decision = await begin(stack, ALICE)
    for first in range(0, 150, 30):
        await asyncio.gather(
            *(stack.alice.forget(f"n{number}") for number in range(first, first + 30, 3)),
            *(
                stack.alice.write(f"new {number}", id=f"n{number}", ttl=900)
                for number in range(first + 1, first + 30, 3)
            ),
        )
    assert (await outcome(stack, decision))["indexed_all_listed"]
    entries = await indexed(stack)
    states = [(entries[f"n{number}"].gone, entries[f"n{number}"].deadline is not None) for number in range(150)]
    assert states == [(True, False), (False, True), (False, False)] * 50


async def test_a_record_whose_write_is_in_flight_is_left_to_that_write(start):
    stack = await start("widening", "slow=4", policy={"reply_deadline": 0.1})
    writing = asyncio.ensure_future(stack.alice.write("private", "user"))
    await until(stack.sim.truth)
    stack.sim.set_faults(["widening"])
    report = await backfill(stack)
    assert (report["counts"]["busy"], report["indexed_all_listed"]) == (1, False)
    assert await stack.bob.everything() == []
    await writing


@pytest.mark.timeout(300)
@pytest.mark.slow
@pytest.mark.real
async def test_after_a_kill_the_next_gateway_carries_on_from_the_same_page(own_redis, tmp_path):
    (tmp_path / "settings.yaml").write_text("timeouts: {lease: 3s, index: 10s}")
    async with Simulator() as sim, aiohttp.ClientSession() as session:
        await seed(Client(session, sim.url, "alice"), 350)
        flags = ("--upstream", sim.url, "--profile", "reference", "--redis", own_redis.url, "--config", "settings.yaml")
        command = ("backfill", "--scope", "user_id=alice", "--vendor-header", HEADER, "--json", "--admin")
        sim.set_faults(["slow=0.2"])
        async with serving(tmp_path, *flags) as first:
            following = await launch(*command, first.admin_url, cwd=tmp_path)
            await until(lambda: len(lists(sim)) >= 3, 90)
            await first.kill()
        assert ((await finish(following)).code, first.events("backfill_finished")) == (1, [])
        sim.set_faults([])
        async with serving(tmp_path, *flags) as second:
            finished = await second.event("backfill_finished")
            again = await run(*command, second.admin_url, cwd=tmp_path)
        assert (finished["counts"]["listed"], finished["indexed_all_listed"]) == (350, True)
        assert (again.json["counts"]["known"], again.json["counts"]["indexed"]) == (350, 0)
        # Four pages each time, and once more the page that was being read.
        assert len(lists(sim)) <= 9


@pytest.mark.slow
@pytest.mark.real
async def test_a_killed_command_is_rejoined_and_an_outage_is_waited_out(start):
    stack = await start()
    await seed(stack.direct("alice"), 3)
    await stack.sim.stop()
    command = ("backfill", "--scope", "user_id=alice", "--vendor-header", HEADER, "--json")
    killed = await launch_on(stack, *command)
    started = await until(lambda: stack.events("backfill_started"), 60)
    killed.kill()
    await finish(killed)
    again = await launch_on(stack, *command)
    await again.stderr.readuntil(b"Rejoined")
    await stack.sim.start("127.0.0.1", int(stack.vendor_url.rpartition(":")[2]))
    report = json.loads((await finish(again)).out)
    assert (report["decision"], report["counts"]["indexed"]) == (started[0]["decision"], 3)


async def test_a_list_that_cannot_be_read_to_its_end_is_a_failure(start, tmp_path):
    def one_page(kind):
        kind["surfaces"]["list"].update(pager=None, limit=100)

    stack = await start(profile=altered(tmp_path, "reference", one_page))
    await seed(stack.direct("alice"), 101)
    report = await backfill(stack, ALICE)
    assert (report["indexed_all_listed"], report["failures"][0]["reason"]) == (False, "surface_crowded")


@pytest.mark.real
async def test_a_refused_credential_fails_with_advice(start):
    ran = await operate(await start(), "backfill")
    assert ran.code == 1
    assert "it answered 401" in ran.out and "--vendor-header" in ran.out and "do not set" in ran.out


@pytest.mark.parametrize("scope", [{"userId": "alice"}, {"user_id": "*"}, {}])
async def test_a_scope_that_names_nobody_is_refused(start, scope):
    refused = await (await start()).operate("POST", "backfills", json={"scopes": [scope]})
    assert (refused.status, refused.json["error"]["code"]) == (422, "unsafe_selector")
