import asyncio
import signal

import aiohttp
import pytest
import yaml

from gateway.simulator import Simulator
from tests.operations.support import metric
from tests.support.clients import Client
from tests.support.processes import serving
from tests.support.waiting import until

NO_USER_SCOPE = {"scopes": {"user": {"allowed": False}}}


async def test_saving_adding_and_removing_files_changes_the_tenants(fleet):
    both = await fleet()
    both.acme.edit(writes=NO_USER_SCOPE)
    moved = both.globex.file.read_text().replace("globex", "initech")
    both.globex.file.unlink()
    (both.directory / "initech.yml").write_text(moved)
    await both.stack.event("policy_reloaded")
    callers = (both.acme.alice, both.globex.alice, both.stack.client("alice", key="initech-key"))
    assert [(await caller.write("note")).status for caller in callers] == [422, 401, 201]


async def test_a_swap_of_symlinks_as_kubernetes_makes_it_is_noticed(start, tmp_path):
    mount = tmp_path / "mount"
    for version, writes in (("..v1", {}), ("..v2", NO_USER_SCOPE)):
        (mount / version).mkdir(parents=True)
        (mount / version / "acme.yaml").write_text(yaml.safe_dump({"tenant": "swapped", "writes": writes}))
    (mount / "..data").symlink_to("..v1")
    (mount / "acme.yaml").symlink_to("..data/acme.yaml")
    stack = await start(settings={"policy": str(mount)})
    assert (await stack.alice.write("note")).status == 201
    (mount / "..data_tmp").symlink_to("..v2")
    (mount / "..data_tmp").rename(mount / "..data")
    await stack.event("policy_reloaded")
    assert (await stack.alice.write("note")).status == 422


async def test_a_bad_reload_keeps_every_policy_and_says_why(fleet):
    both = await fleet()
    failures, sound = (
        await metric(both.stack.admin, "errors_total", event="reload_failed"),
        both.globex.file.read_text(),
    )
    both.acme.edit(writes=NO_USER_SCOPE)
    both.globex.edit(mod="observe")
    failed = await both.stack.event("reload_failed")
    assert "globex.yaml" in failed["problems"][0] and "did you mean mode?" in failed["problems"][0]
    kept = await both.acme.alice.write("note")
    assert (await both.stack.event("write_verified", decision=kept.decision))["policy_revision"] == failed["kept"][
        both.acme.name
    ]
    assert await metric(both.stack.admin, "errors_total", event="reload_failed") == failures + 1
    both.globex.file.write_text(sound)
    await both.stack.event("policy_reloaded")
    assert (await both.acme.alice.write("note")).status == 422


async def test_a_request_keeps_the_revision_that_it_began_with(start, meddler):
    meddler.simulator.set_faults(["widening"])
    stack = await start(upstream=meddler.url, simulator=meddler.simulator)
    arrived, may_go_on, began_with = asyncio.Event(), asyncio.Event(), stack.tenant.revision

    async def hold(_request, _forward):
        arrived.set()
        await may_go_on.wait()

    meddler.meddle = hold
    writing = asyncio.ensure_future(stack.alice.write("note", "session", ttl=300))
    await arrived.wait()
    await stack.set_policy(mode="observe")
    may_go_on.set()
    assert (await writing).status == 422 and stack.sim.truth() == {}
    assert (await stack.event("promotion_blocked"))["policy_revision"] == began_with != stack.tenant.revision


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.slow
async def test_sighup_under_load_drops_no_request(tmp_path, own_redis, workers):
    policy = tmp_path / "acme.yaml"
    policy.write_text("{tenant: acme, match: {api_keys: [key]}}")
    async with Simulator() as sim, aiohttp.ClientSession() as session:
        flags = ("--upstream", sim.url, "--profile", "reference", "--redis", own_redis.url, "--workers", workers)
        async with serving(tmp_path, *flags, "--policy", policy, env={"MEMWARDEN_TIMEOUTS_INDEX": "30"}) as served:
            rounds, reloading = [], True

            async def keep_busy(user):
                caller = Client(session, served.url, user, key="key")
                while reloading:
                    name = f"{user}-{len(rounds)}"
                    results = [await caller.write(name, id=name), await caller.get(name), await caller.forget(name)]
                    rounds.append([result.status for result in results])

            async def reload():
                reloads, done = len(served.events("policy_reloaded")), len(rounds)
                served.process.send_signal(signal.SIGHUP)
                await until(
                    lambda: len(served.events("policy_reloaded")) >= reloads + workers and len(rounds) > done + 4, 60
                )

            load = asyncio.gather(*(keep_busy(f"user{number}") for number in range(6)))
            # No file has changed yet, so only the signal can cause this one.
            await reload()
            for number in range(6):
                mode = "observe" if number % 3 == 1 else "enforce"
                # In one step, since the gateway also watches the file and would find it empty.
                draft = tmp_path / "draft"
                draft.write_text(
                    f"{{tenant: acme, match: {{api_keys: [key]}}, mode: {mode}, reply_deadline: {number + 9}}}"
                )
                draft.replace(policy)
                await reload()
            reloading = False
            await load
            assert {tuple(statuses) for statuses in rounds} == {(201, 200, 200)}
            assert len({line["policy_revision"] for line in served.events("write_verified")}) >= 6
            assert served.events(level="error") == []
