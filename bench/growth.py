"""What happens as the index grows: the cost of a request, the size of a record, and the longest run of the script."""

import asyncio
import json
import statistics
import time
import uuid

import aiohttp
import jwt
from redis import Redis

from bench.load import cpu_in_turns
from bench.rig import CALLER, Rig, Server, client, index_the_search_results
from bench.steal import seconds_with_steal
from bench.stub import TEXT
from gateway.index.keys import Keys

KEYS = Keys("bench")
MANY = 100_000
_LONGEST_WAIT = 1800


def _fill(redis: Redis, gateway: Server, count: int) -> float:
    """Copies of a real session record's entry under fresh UUIDs. Returns Redis's bytes for each."""
    headers = {"X-User-Id": str(uuid.uuid4()), "X-Agent-Id": "assistant", "X-Session-Id": str(uuid.uuid4())}
    with client(gateway) as http:
        written = http.post("/v1/memories", headers=headers, json={"content": "x", "scope": "user", "type": "episodic"})
    model, before = json.loads(redis.hget(KEYS.records, written.json()["id"])), redis.info("memory")["used_memory"]
    for _ in range(count // 1000):
        names = [str(uuid.uuid4()) for _ in range(1000)]
        redis.hset(
            KEYS.records, mapping={name: json.dumps(model | {"id": name}, separators=(",", ":")) for name in names}
        )
    return round((redis.info("memory")["used_memory"] - before) / count)


def size(rounds: int = 3) -> dict:
    """Two gateways, each on an index of its own size, take turns."""
    with Rig() as rig:
        vendor, pairs, figures = rig.vendor(), {}, {}
        for records in (MANY, 10 * MANY):
            index, redis = rig.redis()
            redis.config_set("auto-aof-rewrite-percentage", 0)
            pairs[records] = gateway, _ = rig.gateway(vendor, index, forgets={"rechecks": ["24h"]}), index
            index_the_search_results(gateway)
            figures[records] = {"bytes_per_record": _fill(redis, gateway, records)}
        for work in ("search", "write", "forget"):
            runs = [cpu_in_turns(pairs, work, 3) for _ in range(rounds)]
            for records in pairs:
                figures[records][f"{work}_cpu_us"] = round(
                    statistics.median(sum(run[records]["cpu_us"]) for run in runs)
                )
        return figures


async def _write_many(gateway: Server, count: int, fields) -> None:
    numbers = iter(range(count))

    async def writer(session: aiohttp.ClientSession) -> None:
        for number in numbers:
            body = {"content": f"{TEXT}t{number}", "scope": "user", **fields(number)}
            async with session.post("/v1/memories", json=body, raise_for_status=True) as reply:
                await reply.read()

    async with aiohttp.ClientSession(gateway.url, headers=CALLER) as session:
        await asyncio.gather(*(writer(session) for _ in range(32)))


def _wait(condition, what: str):
    give_up_at = time.monotonic() + _LONGEST_WAIT
    while not (value := condition()):
        if time.monotonic() > give_up_at:
            raise SystemExit(f"{what} did not finish")
        time.sleep(5)
    return value


def _referenced(redis: Redis, gateway: Server) -> None:
    for first in range(0, MANY, 1000):
        redis.sadd(KEYS.referrers("fhub"), *(f"w{number}" for number in range(first, first + 1000)))
    with client(gateway) as http:
        http.post("/v1/memories", json={"content": "x", "scope": "user", "supports": ["fhub"]}).raise_for_status()
        gateway.admin.get("lineage", params={"id": "fhub"}).raise_for_status()
        if http.delete("/v1/memories/fhub", headers={"X-User-Id": "fhub"}).headers["Memwarden-Forget"] != "tombstone":
            raise SystemExit("the referenced record was not tombstoned")
        # An erasure walks every reference.
        decision = http.delete("/v1/memories/fhub", headers={"X-User-Id": "fhub", "Memwarden-Forget": "erase"})
    _wait(lambda: gateway.admin.get(f"receipts/{decision.headers['Memwarden-Decision']}").is_success, "the walk")


def _expiring(_redis: Redis, gateway: Server) -> None:
    started = time.time()
    asyncio.run(_write_many(gateway, 3000, lambda number: {"id": f"trial{number}", "ttl": 86400}))
    # They all fall due at one moment, soon after the last can have been written.
    moment = time.time() + 1.4 * MANY * (time.time() - started) / 3000
    asyncio.run(_write_many(gateway, MANY, lambda number: {"id": f"t{number}", "ttl": max(moment - time.time(), 1)}))
    if time.time() > moment - 1:
        raise SystemExit("the writes took too long to all fall due at once; run it on a quieter machine")
    _wait(lambda: time.time() > moment and gateway.count_logged("record_expired") >= MANY, "the expiry")


def _erasing(_redis: Redis, gateway: Server) -> None:
    decision = gateway.admin.post("erasures", json={"scope": {"user_id": "subject"}}).json()["decision"]
    receipt = _wait(lambda: gateway.admin.get(f"erasures/{decision}").json()["receipt"], "the erasure")
    if (counts := jwt.decode(receipt, options={"verify_signature": False})["counts"]) != {"verified": MANY}:
        raise SystemExit(f"the erasure ended with {counts}")


def _slowest(slow_log: list[dict]) -> dict:
    durations = [entry["duration"] / 1000 for entry in slow_log]
    return {"over_10_ms": sum(ms > 10 for ms in durations), "longest_ms": max(durations, default="under 2")}


def _percentile(slow_log: list[dict], runs: int, share: float) -> float | str:
    durations = sorted((entry["duration"] / 1000 for entry in slow_log), reverse=True)
    rank = int(runs * (1 - share))
    return durations[rank] if rank < len(durations) else "under 2"


def scripts() -> dict:
    """By Redis's slow log. That counts wall time, so Redis has a core to itself."""
    figures = {}
    for name, work in (("inbound references", _referenced), ("expiries", _expiring), ("erasure", _erasing)):
        with Rig() as rig:
            index, redis = rig.redis()
            rig.reserve_a_core(index)
            gateway = rig.gateway(
                rig.vendor(subject=MANY),
                index,
                forgets={"rechecks": ["24h"]},
                references={"audit": False, "lazy": False, "index_complete": True},
            )
            redis.config_set(
                "slowlog-log-slower-than", 2000, "slowlog-max-len", 1_000_000, "auto-aof-rewrite-percentage", 0
            )
            started = time.monotonic()
            with seconds_with_steal(index.process.pid) as disturbed:
                work(redis, gateway)
            slow = [entry for entry in redis.slowlog_get(1_000_000) if entry["command"].upper().startswith(b"EVAL")]
            runs = redis.info("commandstats")["cmdstat_evalsha"]["calls"]
            figures[name] = {
                "script_runs": runs,
                "p99_ms": _percentile(slow, runs, 0.99),
                "all": _slowest(slow),
                "without_steal": _slowest([entry for entry in slow if entry["start_time"] not in disturbed]),
                "seconds": round(time.monotonic() - started),
                "seconds_with_steal": len(disturbed),
                "worker_megabytes": gateway.megabytes("VmHWM"),
            }
    return figures
