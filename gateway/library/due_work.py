"""Waiting for the guard's background work, in a program that would otherwise exit before it is done."""

import asyncio

from gateway.guards.tenant import Tenant
from gateway.library.methods import Operable, async_method, method

_LOOK_EVERY = 0.05


async def _finish_due_work(tenant: Tenant, /, within: float = 60.0) -> bool:
    """Waits for the expiries, checks and erasures that are due. False if some are left after `within` seconds."""
    give_up_at, was_idle = tenant.now() + within, False
    while True:
        is_idle = not (await tenant.queue.backlog()).overdue and not tenant.tasks.running
        # One look may fall between a job's end and the start of the next.
        if is_idle and was_idle:
            return True
        if not is_idle and tenant.now() >= give_up_at:
            return False
        was_idle = is_idle
        await asyncio.sleep(_LOOK_EVERY)


class DueWork(Operable[Tenant]):
    finish_due_work, afinish_due_work = method(_finish_due_work), async_method(_finish_due_work)
