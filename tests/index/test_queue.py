import time

from redis.asyncio import Redis

from gateway import ambient
from gateway.index.queue import Queue
from gateway.index.store import Index
from gateway.policy.settings import Settings


async def test_a_new_process_whose_clock_is_ahead_takes_only_what_is_due(shared_redis, monkeypatch):
    monkeypatch.setattr(ambient, "wall_time", lambda: time.time() + 90)
    async with Redis.from_url(shared_redis.url, decode_responses=True) as redis:
        index = Index(redis, "clock-ahead", Settings(ephemeral=True))
        now = int(time.time() * 1000)
        await redis.zadd(index.keys.due, {"overdue": now - 5000, "leased": now + 60_000})
        assert [claim.job for claim in await Queue(index, 10).claim(10)] == ["overdue"]


async def test_the_first_transaction_of_a_process_is_dated_by_the_clock_of_redis(shared_redis, monkeypatch):
    monkeypatch.setattr(ambient, "wall_time", lambda: time.time() + 900)
    async with Redis.from_url(shared_redis.url, decode_responses=True) as redis:
        index = Index(redis, "first-transaction", Settings(ephemeral=True))
        assert await index.transact(lambda txn: txn.now) <= time.time() + 1
