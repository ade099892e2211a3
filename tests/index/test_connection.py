"""Opening Redis, and what happens when it is full, restarted or stalled."""

import asyncio
import signal
import time

import pytest

from gateway import ambient
from gateway.index.connection import IndexUnusable, connect, durability_warnings
from gateway.index.keys import FORMAT_KEY, Keys
from gateway.index.steps import IndexUnavailable, Steps


@pytest.mark.parametrize(
    ("url", "complaint"),
    [
        ("redis://:hunter2@localhost:port", "must look like"),
        ("redis://:hunter2/x@localhost:1", "percent-encode"),
        ("redis://localhost:1?hunter2=1", "unknown option"),
        ("redis://localhost:1?ssl_ca_certs=ca.pem", "unknown option"),
        ("rediss://:hunter2@localhost:1?ssl_ca_certs=missing.pem", "no readable PEM file"),
        ("redis+sentinel://:hunter2@a:1,b:2", "must name the primary"),
        ("redis+sentinel://:hunter2@a,b/main", "HOST:PORT,HOST:PORT"),
        ("redis+cluster://:hunter2@a:1/3", "only one"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(url, complaint):
    with pytest.raises(IndexUnusable, match=complaint) as raised:
        connect(url, 1)
    assert "hunter2" not in str(raised.value)


async def test_a_format_that_this_release_cannot_read_is_refused_and_left_alone(start, own_redis):
    own_redis.client.set(FORMAT_KEY, "4")
    with pytest.raises(IndexUnusable, match="has format '4', and this release reads format 3"):
        await start(redis=own_redis.url)
    assert own_redis.dump() == {FORMAT_KEY.encode(): b"4"}


async def test_fields_that_a_newer_release_added_survive_an_update(start, own_redis):
    stack = await start(redis=own_redis.url)
    records = stack.tenant.index.keys.records
    await stack.alice.write("note", id="n")
    own_redis.client.hset(records, "n", own_redis.client.hget(records, "n")[:-1] + b',"newer":[1]}')
    assert (await stack.alice.forget("n")).ruling == (200, "verified", None)
    assert b'"newer":[1]' in own_redis.client.hget(records, "n")


async def test_a_redis_that_evicts_or_does_not_persist_is_warned_of(own_redis):
    async with connect(own_redis.url, 10) as redis:
        assert await durability_warnings(redis) == []
        await redis.config_set("maxmemory-policy", "allkeys-lru")
        await redis.config_set("appendonly", "no")
        evicts, forgets = await durability_warnings(redis)
    assert "noeviction" in evicts and "appendonly yes" in forgets


async def test_a_full_redis_lets_no_mutation_through(start, own_redis):
    stack = await start("stale-search", redis=own_redis.url)
    for name in ("gone", "kept"):
        await stack.alice.write(name, id=name)
    await stack.alice.forget("gone")
    sent = stack.mutations()

    own_redis.client.config_set("maxmemory", 1)
    alice = stack.alice
    for request in (alice.write("new"), alice.write("again", id="gone"), alice.update("kept", content="changed")):
        refused = await request
        assert refused.status == 503 and "out of memory" in refused.json["message"]
    for request in (alice.forget("kept"), alice.forget_all("user_id=alice")):
        assert (await request).status == 503
    assert stack.mutations() == sent
    assert b"gone" not in (await alice.search()).body
    assert len(stack.events("index_failed", tenant=stack.name, cause="Redis is out of memory.")) == 1

    own_redis.client.config_set("maxmemory", 0)
    assert (await alice.write("new")).status == 201


async def test_the_first_steps_after_a_restart_do_not_fail_on_stale_connections(own_redis):
    async with connect(own_redis.url, 10) as redis:
        tenants = [Steps(redis, Keys(name).meta, 10) for name in "abcd"]
        await asyncio.gather(*(steps.submit([("INCR", "n")], counts=True) for steps in tenants))
        await asyncio.to_thread(own_redis.stop)
        await asyncio.to_thread(own_redis.start)
        await asyncio.gather(*(steps.submit([("INCR", "n")], counts=True) for steps in tenants))
        assert await redis.get("n") == "8"


async def test_a_stalled_redis_fails_the_whole_queue_in_one_timeout(own_redis):
    async with connect(own_redis.url, 1) as redis:
        steps = Steps(redis, Keys("a").meta, 1)
        own_redis.process.send_signal(signal.SIGSTOP)
        try:
            started = time.monotonic()
            outcomes = await asyncio.gather(*(steps.read(("GET", "n")) for _ in range(4_000)), return_exceptions=True)
        finally:
            own_redis.process.send_signal(signal.SIGCONT)
    assert {type(outcome) for outcome in outcomes} == {IndexUnavailable}
    assert time.monotonic() - started < 10


async def test_a_reply_is_not_late_because_this_process_was_busy(own_redis):
    async with connect(own_redis.url, 0.4) as redis:
        steps = Steps(redis, Keys("a").meta, 0.4)
        await redis.ping()
        first, *_ = [steps.submit([("GET", "n")] * 200) for _ in range(2)]
        await asyncio.sleep(0)
        time.sleep(0.5)
        assert (await steps.submit([("GET", "n")])).applied and (await first).applied


async def test_a_queue_with_an_old_backlog_refuses_more_at_once(own_redis, monkeypatch):
    async with connect(own_redis.url, 10) as redis:
        steps = Steps(redis, Keys("a").meta, 10)
        *ahead, waiting = [steps.submit([("GET", "n")] * 200) for _ in range(20)]
        await ahead[10]
        later = time.monotonic() + 11
        with monkeypatch.context() as patch:
            patch.setattr(ambient, "monotonic", lambda: later)
            refused = steps.submit([("GET", "n")])
        assert "More work is waiting" in str(refused.exception())
        assert (await waiting).applied


async def test_a_reply_that_is_read_late_does_not_put_the_clock_back(own_redis, monkeypatch):
    async with connect(own_redis.url, 10) as redis:
        steps, evalsha = Steps(redis, Keys("a").meta, 10), redis.evalsha
        await steps.read()

        async def late(*arguments):
            reply = await evalsha(*arguments)
            await asyncio.sleep(1)
            return reply

        monkeypatch.setattr(redis, "evalsha", late)
        await steps.read()
        assert time.time() - steps.now() < 0.5
