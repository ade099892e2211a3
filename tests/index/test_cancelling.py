"""Shutdown must not wait for ever on a task that has missed its cancellation."""

import asyncio
import contextlib

from gateway.index import cancelling


async def test_a_task_that_swallows_a_cancellation_is_cancelled_again(monkeypatch):
    monkeypatch.setattr(cancelling, "_GRACE", 0.01)
    started = asyncio.Event()

    async def loop():
        started.set()
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        await asyncio.Event().wait()

    task = asyncio.create_task(loop())
    await started.wait()
    await cancelling.cancel_and_wait(task)
    assert task.cancelled()
