"""Ten minutes of short-lived writes, with retentions shortened so that everything has time to go."""

import asyncio
import time

import aiohttp

from bench.rig import CALLER, Rig
from bench.stub import TEXT

MINUTES = 10
PER_SECOND = 20
POLICY = {
    "forgets": {"rechecks": [2], "retention": 10, "restore_window": 5},
    "proof_deadline": 10,
    "decision_retention": 30,
}


async def _write_for_a_minute(url: str, minute: int) -> None:
    async def write(session: aiohttp.ClientSession, name: str) -> None:
        body = {"id": name, "content": TEXT + name, "scope": "user", "ttl": 5}
        async with session.post("/v1/memories", json=body, headers={"X-User-Id": name}, raise_for_status=True) as reply:
            await reply.read()

    started = time.monotonic()
    async with aiohttp.ClientSession(url, headers=CALLER) as session:
        for second in range(60):
            await asyncio.gather(*(write(session, f"t{minute}-{second}-{number}") for number in range(PER_SECOND)))
            await asyncio.sleep(started + second + 1 - time.monotonic())


def soak() -> dict:
    with Rig() as rig:
        index, redis = rig.redis()
        gateway, minutes = rig.gateway(rig.vendor(), index, **POLICY), []
        for minute in range(MINUTES):
            asyncio.run(_write_for_a_minute(gateway.url, minute))
            used = round(redis.info("memory")["used_memory"] / 1e6, 2)
            minutes.append({"worker_megabytes": gateway.megabytes(), "redis_megabytes": used, "keys": redis.dbsize()})
        return {
            "writes": MINUTES * 60 * PER_SECOND,
            "expired": gateway.count_logged("record_expired"),
            "minutes": minutes,
        }
