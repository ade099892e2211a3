"""A proxy's index belongs to its upstream."""

import re
from pathlib import Path

import aiohttp
import pytest

from gateway.index.connection import IndexUnusable
from gateway.index.keys import stores_key
from gateway.runtime.stores import store_at, store_behind
from gateway.simulator import Simulator
from gateway.vendors.profile.model import load_profile
from tests.support.clients import Client
from tests.support.processes import ANY_PORTS, memwarden, serving
from tests.support.waiting import until

FORMAT_2 = [Path(__file__).parents[2] / ".tools/format-2/bin/memwarden"]


@pytest.mark.parametrize(
    ("other", "is_same"),
    [
        ("https://memory.example/v1/", True),
        ("HTTPS://Memory.Example:443/v1", True),
        ("https://memory.example/v2", False),
        ("https://memory.example:8443/v1", False),
        ("https://staging.memory.example/v1", False),
    ],
)
def test_a_url_is_the_same_however_it_is_spelt(other, is_same):
    assert (store_at("https://memory.example/v1", "mem0").name == store_at(other, "mem0").name) is is_same


@pytest.mark.parametrize(("path", "is_same"), [("memory.db", False), ("/data/memory.db", True)])
def test_a_relative_path_of_a_local_server_is_another_store_in_another_directory(path, is_same, tmp_path, monkeypatch):
    def name():
        return store_behind(spec, ["memory", "server"], {"MCP_MEMORY_SQLITE_PATH": path}, "tools").name

    spec = load_profile("mcp-memory-service-tools").mcp
    here = name()
    monkeypatch.chdir(tmp_path)
    assert (name() == here) is is_same


def test_a_commands_arguments_stay_out_of_its_description():
    store = store_behind(load_profile("mcp-server-memory").mcp, ["/bin/server", "--key", "hunter2"], {}, "any")
    assert re.fullmatch("server#[0-9a-f]+", store.description)


async def test_another_upstream_is_refused_until_the_move_is_confirmed(start, meddler):
    first = await start(simulator=meddler.simulator)
    await first.alice.write("note", id="m1")
    await first.alice.forget("m1")
    again = {"tenant": first.name, "upstream": meddler.url, "simulator": meddler.simulator}
    for settings in ({}, {"moved_from": "http://127.0.0.1:1"}):
        with pytest.raises(IndexUnusable, match=f"has changed.* start once with --moved-from {first.vendor_url}\\."):
            await start(**again, settings=settings)
    for settings in ({"moved_from": first.vendor_url}, {}, {"moved_from": first.vendor_url}):
        moved = await start(**again, settings=settings)
        assert "Memwarden-Tombstone" in (await moved.alice.get("m1")).headers
    with pytest.raises(IndexUnusable, match=f"belongs to {meddler.url}"):
        await start(tenant=first.name, simulator=meddler.simulator)


async def test_a_mistyped_upstream_can_be_corrected_while_its_index_is_empty(start):
    mistyped = await start()
    corrected = await start(tenant=mistyped.name)
    await corrected.alice.write("note", id="m1")
    assert await mistyped.tenant.index.entry("m1") is None
    with pytest.raises(IndexUnusable, match=f"belongs to {corrected.vendor_url}"):
        await start(tenant=mistyped.name, simulator=mistyped.sim)


async def test_a_reload_that_changes_the_upstream_is_refused(start):
    stack = await start()
    async with Simulator() as other:
        await stack.set_policy(upstream={"url": other.url})
        (problem,) = (await stack.event("reload_failed"))["problems"]
        assert f"restart with --moved-from {stack.vendor_url}." in problem
        await stack.alice.write("note")
        assert (stack.sim.texts(), other.texts()) == (["note"], [])


async def test_a_running_gateway_puts_the_list_of_stores_back(start, own_redis):
    stack = await start(redis=own_redis.url)
    known = own_redis.client.get(key := stores_key(stack.name))
    # Once it has answered, it has had its first look at the keys.
    await stack.alice.write("note")
    assert own_redis.client.delete(key)
    await until(lambda: own_redis.client.get(key) == known)


@pytest.mark.slow
async def test_the_data_directory_of_format_2_goes_to_the_upstream_that_first_opens_it(tmp_path):
    assert FORMAT_2[0].exists(), "run: make .tools/format-2/.installed"
    async with Simulator() as own, Simulator() as other, aiohttp.ClientSession() as session:
        flags = ("--profile", "reference", "--upstream")
        async with serving(tmp_path, *flags, own.url, command=FORMAT_2, env={"PYTHONPATH": ""}) as released:
            alice = Client(session, released.url, "alice")
            await alice.write("forgotten", id="m1")
            await alice.forget("m1")
            await alice.write("brief", headers={"Memwarden-TTL": "4"})
        async with serving(tmp_path, *flags, own.url) as gateway:
            assert "Memwarden-Tombstone" in (await Client(session, gateway.url, "alice").get("m1")).headers
            await until(lambda: "brief" not in own.texts())
        refused = await memwarden("serve", *ANY_PORTS, *flags, other.url, cwd=tmp_path)
        assert refused.code == 1 and f"--moved-from {own.url}." in refused.err
        async with serving(tmp_path, *flags, other.url, "--moved-from", own.url, "--workers", 2) as gateway:
            assert "Memwarden-Tombstone" in (await Client(session, gateway.url, "alice").get("m1")).headers
