"""The gateway on each engine and topology."""

import signal

import pytest

from gateway.index.connection import IndexUnusable, connect, durability_warnings
from tests.scale.topologies import ENGINES, Topology
from tests.support.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]
WAITING = {"wait_for_replicas": 1, "timeouts": {"index": 4}}
# One for each third of the slots.
TENANTS = ("b", "c", "a")


@pytest.fixture
def topology(tmp_path):
    made = []

    def topology(engine="on-path", *, secure=False):
        made.append(Topology(tmp_path, engine, secure=secure))
        return made[-1]

    yield topology
    for each in made:
        each.close()


async def use_every_part(stack):
    alice = stack.alice
    stack.sim.set_faults(["unenforced-ttl"])
    assert (await alice.write("source", id="source", aliases=["other"])).ruling == (201, "verified", None)
    await alice.write("derived", id="derived", derived_from=["source"])
    await alice.write("brief", id="brief", ttl=1)
    assert (await alice.forget("source")).ruling == (200, "verified", None)
    assert not await alice.sees("source")
    action = {"record": "source", "vendor_headers": {"Authorization": "Bearer any"}}
    assert (await stack.operate("POST", "restores", json=action)).status == 200
    await stack.event("record_expired", tenant=stack.name)
    assert (await alice.forget_all("user_id=alice")).status == 200
    assert await alice.everything() == []
    stack.sim.set_faults(["widening"])
    assert (await alice.write("widened")).status == 422
    for path in ("ledger", "lineage?id=derived"):
        assert (await stack.operate("GET", path)).status == 200
    assert (await stack.admin.request("GET", "/metrics")).status == 200
    assert stack.events("index_failed", tenant=stack.name) == []


async def forget_what_the_vendor_keeps(stack):
    stack.sim.set_faults(["stale-search"])
    await stack.alice.write("the door code", id="gone")
    return await stack.alice.forget("gone")


async def next_answer(stack):
    async def answer():
        found = await stack.alice.search()
        return (found.status == 200 or stack.tenant.index.steps.halted) and found

    return await until(answer, 90)


def caught_up(primary, replica):
    offsets = [node.client.info("replication")["master_repl_offset"] for node in (replica, primary)]
    return offsets[0] == offsets[1]


def refused_by(node):
    """Besides redis-py's announcement of its own name, which it does without. Redis 6.2 logs no subcommand."""
    return [each for each in node.client.acl_log() if each["object"] not in ("client|setinfo", "client")]


@pytest.mark.parametrize("engine", ENGINES)
async def test_each_engine_with_tls_and_the_least_acl(topology, start, engine):
    servers = topology(engine, secure=True)
    await use_every_part(await start(redis=await servers.replicated(), settings=WAITING))
    assert refused_by(servers.primary) == []
    assert list(servers.primary.client.info("keyspace")) == ["db3"]


async def test_a_wrong_password_or_an_untrusted_certificate_is_refused(topology, start):
    servers = topology(secure=True)
    url = servers.url("", [await servers.server()])
    with pytest.raises(IndexUnusable, match="invalid username-password") as raised:
        await start(redis=url.replace("word@", "hunter2@"))
    assert "hunter2" not in str(raised.value)
    with pytest.raises(IndexUnusable, match="certificate verify failed"):
        await start(redis=url.partition("?")[0])


@pytest.mark.parametrize(("engine", "secure"), [("on-path", False), ("valkey", True)])
async def test_an_acknowledged_forget_survives_a_sentinel_failover(topology, start, engine, secure):
    servers = topology(engine, secure=secure)
    stack = await start(redis=await servers.sentinel(), settings=WAITING)
    assert (await forget_what_the_vendor_keeps(stack)).status == 200
    await until(lambda: caught_up(servers.primary, servers.replica))
    servers.primary.kill()
    servers.sentinels[0].kill()
    assert (await stack.alice.search()).status == 503
    assert (await next_answer(stack)).ids == []
    assert (await stack.alice.write("after the failover")).ruling == (201, "verified", None)


async def test_a_forget_is_not_acknowledged_until_a_replica_has_it(topology, start):
    servers = topology()
    stack = await start(redis=await servers.replicated(), settings=WAITING)
    servers.replica.process.send_signal(signal.SIGSTOP)
    refused = await forget_what_the_vendor_keeps(stack)
    assert refused.status == 503 and "replicas" in refused.json["message"]
    assert (await stack.alice.forget("gone")).status == 503
    assert (await stack.alice.search()).ids == []
    servers.replica.process.send_signal(signal.SIGCONT)
    assert (await stack.alice.forget("gone")).status == 200


async def test_a_failover_that_loses_a_forget_halts_the_index(topology, start):
    servers = topology()
    stack = await start(redis=await servers.sentinel())
    # With another password the replica cannot reconnect, and falls behind.
    servers.replica.client.config_set("masterauth", "wrong")
    servers.replica.client.config_set("masteruser", "nobody")
    servers.primary.client.client_kill_filter(_type="replica")
    assert (await forget_what_the_vendor_keeps(stack)).status == 200
    servers.primary.kill()
    assert (await next_answer(stack)).status == 503
    await stack.event("index_halted")


@pytest.mark.parametrize(("engine", "secure"), [("on-path", False), ("redis-8", True)])
async def test_a_cluster_spreads_tenants_and_survives_the_loss_of_a_primary(topology, start, engine, secure):
    servers = topology(engine, secure=secure)
    url = await servers.cluster()
    stacks = [await start(redis=url, tenant=name, settings=WAITING) for name in TENANTS]
    for stack, primary in zip(stacks, servers.primaries, strict=True):
        await use_every_part(stack)
        assert primary.client.exists(stack.tenant.index.keys.records) and refused_by(primary) == []
    async with connect(url, 10) as redis:
        await redis.ping()
        assert await durability_warnings(redis) == []

    assert (await forget_what_the_vendor_keeps(stacks[0])).status == 200
    await until(lambda: caught_up(servers.primaries[0], servers.replicas[0]))
    servers.primaries[0].kill()
    assert (await next_answer(stacks[0])).ids == []
    assert (await stacks[0].alice.write("after the failover")).ruling == (201, "verified", None)
    with pytest.raises(IndexUnusable, match=r"redis\+cluster://"):
        await start(redis=servers.url("", servers.primaries[1:2]))
