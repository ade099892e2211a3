"""Running a plan: gateways, Redis and a vendor in one thread, on one virtual clock."""

import asyncio
import random
from dataclasses import replace
from functools import partial
from math import inf
from unittest import mock

from msgspec import json

from gateway import ambient
from gateway.audit.escalations import open_escalations
from gateway.audit.logs import configure_logs
from tests.simulation import clients
from tests.simulation.chance import Chance
from tests.simulation.history import COMMANDS, RECHECKS, History, Line
from tests.simulation.loop import CURRENT, VirtualLoop
from tests.simulation.network import Network
from tests.simulation.process import Process
from tests.simulation.redis_model import RedisModel
from tests.simulation.shapes import SHAPES
from tests.simulation.shapes.base import EPOCH
from tests.simulation.store import Store

_LONGEST_OPERATION, _LONGEST_SETTLING = 120, 600
# No fault of the vendor's is delayed by more.
_LAST_SURPRISE = 13


def run(plan, process_type=Process, chance=None):
    loop = VirtualLoop()
    world = World(plan, loop, process_type, chance or Chance(plan))
    ambient.random.seed(plan.seed)
    random.seed(plan.seed)
    configure_logs(world)
    try:
        with mock.patch.multiple(ambient, monotonic=loop.time, wall_time=world.wall_time):
            loop.run_until_complete(world.play())
    finally:
        loop.run_until_complete(world.stop())
        loop.close()
        configure_logs()
        ambient.random.seed()
    if world.errors:
        raise world.errors[0]
    return world.history


class World:
    def __init__(self, plan, loop, process_type, chance):
        self._process_type, self.chance = process_type, chance
        self.loop, self.history, self.jitter = loop, History(plan, None, chance.lag), chance.jitter
        shape = SHAPES[plan.shape]
        self.store = Store(self.history, loop, chance, folds=shape.folds)
        self.shape = self.history.shape = shape(self.store, loop, chance.skews[2])
        self.network, self.redis = Network(self.history, loop, chance), RedisModel(lambda: EPOCH + loop.now)
        self.redis_down_until, self.sent_to_redis, self.written, self.errors = 0.0, [], [], []
        self._processes, self._running = [], []
        loop.idle_until = self._idle_until
        loop.set_task_factory(self._make_task)
        # A task that is abandoned with an error is no error of the simulation's.
        loop.set_exception_handler(lambda _loop, _context: None)

    def wall_time(self):
        return EPOCH + self.loop.now + getattr(CURRENT.get(), "skew", 0)

    def _make_task(self, loop, work, **options):
        task = asyncio.Task(work, loop=loop, **options)
        if (process := CURRENT.get()) is not None:
            process.tasks.append(task)
            if not process.alive:
                loop.call_soon(task.cancel)
        return task

    # It is the stream of the gateways' log.

    def isatty(self):
        return False

    def flush(self):
        pass

    def write(self, text):
        if getattr(CURRENT.get(), "alive", False):
            self.written.append(text)
            for line in text.splitlines():
                self.note_line(json.decode(line))

    def note_line(self, fields):
        if "observe" in self.history.plan.options and (op := clients.SERVING.get()):
            # No reply names its decision there.
            op.decision = op.decision or fields.get("decision")
        retrievable = self.store.retrievable() if fields.get("verdict") == "verified" else frozenset()
        self.history.lines.append(Line(self.loop.now, fields, retrievable))

    async def play(self):
        history = self.history
        for number in range(2 if "two_gateways" in history.plan.options else 1):
            self._processes.append(self._process_type(self, number, self.chance.skews[number]))
        for planned in history.plan.ops:
            await self._begin(replace(planned, served=[], calls=[], asked=[], replies=[]))
            if self.errors:
                return
        await self._heal()
        process = self._processes[0]
        history.escalations = await process.spawn(open_escalations(process.tenant.audit.escalations))
        history.left, history.end = self.store.primary(), self.loop.now
        history.in_the_clear = "\n".join([*self.written, b"\n".join(self.sent_to_redis).decode()])

    async def stop(self):
        for process in self._processes:
            process.kill()
        while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _begin(self, op):
        await self.chance.wait_for_cue(op)
        process = self._processes[op.gateway % len(self._processes)]
        if op.name and op.kind != "search" and not self.shape.names and not self.store.versions_of(op.name):
            return  # No client can know an id that the server has not made.
        op.start = self.loop.now
        self.history.ops.append(op)
        self.network.expect(op)
        match op.kind:
            case "pause":
                await asyncio.sleep(op.seconds)
            case "heal":
                await self._heal()
            case "crash" | "redis_outage":
                blast = self.crash if op.kind == "crash" else self.cut_redis
                process.arm(op.fuse * (op.kind in self.history.plan.faults), partial(blast, process, op))
            case _:
                await self._perform(process, op)

    async def _perform(self, process, op):
        if op.around:
            task = asyncio.create_task(clients.go_around(self, op))
        else:
            task = process.spawn((clients.command if op.kind in COMMANDS else clients.request)(self, process, op))
        task.add_done_callback(partial(self._end, op))
        self._running.append(task)
        if op.overlap is None:
            await asyncio.wait([task], timeout=_LONGEST_OPERATION)
        await asyncio.sleep(op.overlap or 0.0001)

    def _end(self, op, task):
        op.end = self.loop.now
        self._running.remove(task)
        if not task.cancelled() and task.exception():
            self.errors.append(task.exception())

    def crash(self, process, _op):
        self.history.crashes.append(self.loop.now)
        self.history.notes.append((self.loop.now, f"gateway {process.number} is killed, and starts again"))
        process.kill()
        self._processes[process.number] = self._process_type(self, process.number, process.skew)

    def cut_redis(self, _process, op):
        self.redis_down_until = self.loop.now + op.seconds
        self.history.notes.append((self.loop.now, f"Redis is down for {op.seconds} s"))

    async def _heal(self):
        """Faults stop, and time passes until no job is left but those that are days away."""
        loop, began = self.loop, self.loop.now
        if self.store.healed:
            return
        self.store.healed = True
        for process in self._processes:
            process.arm(0, None)
        quiet_at = began + _LAST_SURPRISE * bool(self.history.plan.faults & {"resurrection", "applied_late"})
        await asyncio.sleep(max(quiet_at, self.redis_down_until, began + self.history.lag + 2) - began)
        while loop.now < began + _LONGEST_SETTLING:
            await asyncio.sleep(5)
            if not self._running and self._next_job(but="retention") > loop.now + 2 * RECHECKS[-1]:
                return
        self.history.settled = False

    def _idle_until(self):
        if not all(process.is_idle for process in self._processes):
            return 0.0
        # A worker takes a job at its next poll.
        return max(self._next_job(), self.redis_down_until) + self.jitter.uniform(0, 0.2)

    def _next_job(self, but=None):
        queues = [jobs for key, jobs in self.redis.data.items() if key.endswith(":due")]
        return min((due for jobs in queues for job, due in jobs.items() if job != but), default=inf) / 1000 - EPOCH
