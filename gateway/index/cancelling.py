"""Ending tasks that talk to Redis."""

import asyncio

_GRACE = 2.0


async def cancel_and_wait(*tasks: asyncio.Task[None]) -> None:
    """Cancels again what goes on running.

    redis-py sends under `asyncio.wait_for`, which on Python 3.11 swallows a cancellation that comes as the send ends.
    """
    while running := [task for task in tasks if task.cancel()]:
        await asyncio.wait(running, timeout=_GRACE)
    await asyncio.gather(*tasks, return_exceptions=True)
