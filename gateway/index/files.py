"""Rewriting the embedded Redis's files. They are a log of every change, so they keep what has been deleted since."""

import asyncio
import time
from pathlib import Path

from redis.asyncio import Redis
from redis.exceptions import ResponseError

from gateway.index.connection import REDIS_ERRORS

LOCK_FILE = "gateway.lock"
_POLL = 0.02
_LONGEST_REWRITE = 600.0


def embedded_directory(redis: Redis) -> Path | None:
    """Where the files are, if this is a client of an embedded server. That may be another process's."""
    address = redis.connection_pool.connection_kwargs.get("path") if isinstance(redis, Redis) else None
    return Path(address).parent if address and Path(address).with_name(LOCK_FILE).exists() else None


def is_in_memory(redis: Redis) -> bool:
    return type(redis).__module__.startswith("fakeredis.")


async def rewrite_files(redis: Redis, directory: Path) -> bool:
    """True once the files hold nothing that had been deleted by the time of this call."""
    try:
        async with asyncio.timeout(_LONGEST_REWRITE):
            server = (await redis.info("server"))["run_id"]
            abandoned = await _begin(redis, directory)
            await _until_no_rewrite_runs(redis)
            # A server that has restarted meanwhile reports no failure either.
            report = await redis.info()
        for file in abandoned:
            file.unlink(missing_ok=True)
    except REDIS_ERRORS:
        return False
    return bool(report["run_id"] == server and report["aof_last_bgrewrite_status"] == "ok")


async def _begin(redis: Redis, directory: Path) -> list[Path]:
    """Gives the files of rewrites that were killed. One that is under way began too early to count."""
    while True:
        await _until_no_rewrite_runs(redis)
        abandoned = list(directory.glob("**/temp-rewriteaof-*"))
        try:
            await redis.bgrewriteaof()
        except ResponseError as error:
            if "in progress" not in str(error):
                raise
        else:
            return abandoned


async def _until_no_rewrite_runs(redis: Redis) -> None:
    while True:
        report = await redis.info("persistence")
        if not (report["aof_rewrite_in_progress"] or report["aof_rewrite_scheduled"]):
            return
        await asyncio.sleep(_POLL)


async def rewrite_if_due(redis: Redis, directory: Path, interval: float) -> bool:
    """False if it was due and failed. The lock file's time is that of the last turn, so short runs add up too."""
    turn = directory / LOCK_FILE
    try:
        if 0 <= time.time() - turn.stat().st_mtime < interval:
            return True
        # Redis keeps an expired key until something touches it, and would write it to the new file.
        async for _ in redis.scan_iter(match="mw1:*:copy:*", count=1000):
            pass
        if not await rewrite_files(redis, directory):
            return False
        turn.touch()
    except REDIS_ERRORS:
        return False
    return True
