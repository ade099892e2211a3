"""One gateway process: the real tenants, guards and worker, with its ways to Redis and the vendor. It can be killed."""

import asyncio
import contextvars

from multidict import CIMultiDict
from redis.exceptions import ConnectionError as RedisDown

from gateway.audit.keys import Keyring
from gateway.audit.logs import crash, log
from gateway.guards.dispatch import guard, refuse
from gateway.proxy.replies import to_response
from gateway.rules.verdicts import Reason, Refusal
from gateway.runtime.tenants import Tenants
from gateway.vendors.reading.requests import read_call
from tests.simulation.configuration import SETTINGS, TENANT, tenant_plan
from tests.simulation.loop import CURRENT

_REDIS_LATENCIES = (0, 0, 0, 0.0003, 0.001, 0.004)
_KEYRING = Keyring([b"s" * 32])


class Process:
    def __init__(self, world, number, skew):
        self.world, self.number, self.skew = world, number, skew
        self.alive, self.tasks = True, []
        self._fuse, self._blast = 0, None
        self._context = contextvars.Context()
        self._context.run(CURRENT.set, self)
        self.tenant = self._context.run(self._start)
        self._standing_tasks = {*self.tasks}

    @property
    def is_idle(self):
        self.tasks = [task for task in self.tasks if not task.done()]
        return self._standing_tasks.issuperset(self.tasks)

    def _start(self):
        tenants = Tenants(SETTINGS, self, _KEYRING, {TENANT: self})
        tenants.apply([self.configured(type(self.world.shape), self.world.history.plan.options)])
        return tenants.active[TENANT]

    def configured(self, shape, options):
        return tenant_plan(shape, options)

    def spawn(self, work):
        return self._context.run(asyncio.create_task, work)

    def kill(self):
        """Its tasks are cancelled, and nothing that they do on their way out has any effect."""
        self.alive = False
        for task in self.tasks:
            task.cancel()

    def arm(self, fuse, blast):
        self._fuse, self._blast = fuse, blast

    def _crossing(self):
        """Before every send, and after every receive."""
        self._fuse -= 1
        if self._fuse == 0 and self.alive:
            self._blast()
        if not self.alive:
            raise asyncio.CancelledError

    async def send(self, request, *, own):
        self._crossing()
        reply = await self.world.network.send(request, own=own)
        self._crossing()
        return reply

    async def evalsha(self, _sha, count, *arguments):
        world = self.world
        self._crossing()
        await asyncio.sleep(world.jitter.choice(_REDIS_LATENCIES))
        if world.loop.now < world.redis_down_until:
            raise RedisDown
        world.sent_to_redis.append(arguments[count])
        try:
            reply = world.redis.run_script(arguments[0], *arguments[count : count + 2])
        except Exception as error:
            # Such as a command that the model lacks, which the gateway would log and outlive.
            world.errors.append(error)
            raise
        self._crossing()
        if world.loop.now < world.redis_down_until:
            raise RedisDown
        return reply

    async def handle(self, request, directives):
        """What the proxy does with a request on a guarded route."""
        tenant, route = self.tenant, None
        try:
            matches = tenant.router.match(request.method, request.target, request.headers)
            call = read_call(request, tenant.profile, matches, tenant.limits)
            route = call.route
            answer = await guard(tenant, call, CIMultiDict(directives))
        except Refusal as refusal:
            answer = refuse(tenant, route, refusal)
        except Exception as error:
            log.error("request_crashed", **crash(error))
            answer = refuse(tenant, route, Refusal(Reason.INTERNAL_ERROR))
        return to_response(answer)
