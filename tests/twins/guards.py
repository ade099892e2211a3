"""A guard with default settings, in process or as a proxy, and a way to let its late work finish."""

import asyncio
import contextlib
import io
import logging
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from anyio.from_thread import BlockingPortal, start_blocking_portal

from tests.support.redis_server import RedisServer
from tests.support.stack import open_stack
from tests.twins import clock


class Guard:
    def __init__(self, client, run, log):
        """`run` calls an async function with the guard's tenant, on its loop."""
        self.client, self.log, self._run = client, log, run
        self._waiting, self._lines_given = set(), 0

    def new_lines(self):
        lines = self.log().splitlines()[self._lines_given :]
        self._lines_given += len(lines)
        return lines

    def finish_prompt_work(self):
        """A job that takes longer is waiting for time to pass, as one does after a write that raised."""
        self._waiting |= self._run(lambda tenant: _unfinished(tenant, 2, self._waiting))

    def finish_all_work(self):
        return not self._run(lambda tenant: _unfinished(tenant, 30, set()))


async def _unfinished(tenant, patience, ignored):
    give_up_at, quiet = time.monotonic() + patience, 0
    # Several looks, since a job that has just been claimed is neither due nor running.
    while quiet < 3 and time.monotonic() < give_up_at:
        if is_due := (await tenant.queue.backlog()).overdue:
            tenant.tasks.wake.set()
        quiet = 0 if is_due or tenant.tasks.running - ignored else quiet + 1
        if not quiet:
            await asyncio.sleep(0.01)
    return tenant.tasks.running - ignored


def finish_late_work(guards):
    """What a job puts off for a moment is done too. False if the work does not end."""
    for seconds in (0, 3, 3):
        clock.skip(seconds)
        if not all(guard.finish_all_work() for guard in guards):
            return False
    return True


@contextlib.contextmanager
def in_process(guard, wrapped):
    logger, handler = logging.getLogger("memwarden"), logging.StreamHandler(io.StringIO())
    logger.propagate = False
    logger.setLevel(logging.DEBUG)
    logger.addHandler(handler)
    try:
        with guard(wrapped) as guarded:
            yield Guard(guarded, lambda work: guarded._operate(work).result(), handler.stream.getvalue)
    finally:
        logger.removeHandler(handler)


class Proxies(NamedTuple):
    """Runs gateways on a thread of this process, since a new process for each program would cost seconds."""

    portal: BlockingPortal
    redis: RedisServer

    @contextlib.contextmanager
    def serving(self, home, connect, **options):
        """`connect` takes the gateway's URL, and gives a context manager for a client."""
        opening = open_stack(home, redis=self.redis.url, tenant=home.parent.name, may_crash=True, **options)
        with self.portal.wrap_async_context_manager(opening) as stack, connect(stack.gateway.url) as client:
            yield Guard(client, lambda work: self.portal.call(work, stack.tenant), stack.log)


@contextlib.contextmanager
def proxies():
    with tempfile.TemporaryDirectory() as home, RedisServer(Path(home)) as redis, start_blocking_portal() as portal:
        yield Proxies(portal, redis)
