import asyncio
import inspect
import time


async def until(condition, timeout=20.0):
    """Returns the condition's first true value."""
    give_up_at = time.monotonic() + timeout
    while True:
        value = condition()
        value = await value if inspect.isawaitable(value) else value
        if value:
            return value
        assert time.monotonic() < give_up_at, f"still {value!r} after {timeout} s"
        await asyncio.sleep(0.02)
