"""The faults of a run. Each target has its own seeded loop, so faults on different targets overlap."""

import asyncio
import contextlib
import random
import signal
import time

from tests.torture.cluster import LEASE
from tests.torture.history import Fault

# Not `lying-metadata`: a store that misreports its own expiry leaves no evidence for any client to find.
VENDOR_FAULTS = (
    "replica-lag=0.3", "replica-lag=1.2", "ignored-delete", "resurrection=0.8", "stale-search", "alias-left",
    "case-variant", "widening", "narrowing", "dropped-ttl", "lengthened-ttl", "unenforced-ttl", "empty-miss",
    "router-404", "no-seq", "skewed-clock", "slow=0.1",
)  # fmt: skip
FAULTS = (
    "kill", "pause", "redis-restart", "redis-pause", "refuse", "lose-replies", "delay-requests", *VENDOR_FAULTS,
)  # fmt: skip
_OPS_PER_SECOND = 400


class Nemesis:
    def __init__(self, cluster, seed, faults):
        self._cluster, self._seed, self._faults = cluster, seed, faults
        self._over = asyncio.Event()
        self._redis_is_up = asyncio.Lock()

    async def run(self):
        """Returns after `stop`, with everything healed."""
        cluster = self._cluster
        loops = [
            ("gateways", 0.6, {"kill": self._kill, "pause": self._pause}, [4, 1]),
            ("redis", 6, {"redis-restart": self._restart_redis, "redis-pause": self._pause_redis}, [1, 1]),
            ("redis-link", 4, self._link_faults(cluster.redis_link), [1, 1, 1]),
            *(
                (f"{tenant}-link", 2.5, self._link_faults(link), [1, 2, 2])
                for tenant, link in cluster.vendor_links.items()
            ),
        ]
        async with asyncio.TaskGroup() as group:
            for loop in loops:
                group.create_task(self._repeat(*loop))
            for tenant in cluster.vendors:
                group.create_task(self._vary_vendor(tenant))

    def stop(self):
        self._over.set()

    async def _rest(self, seconds):
        """False once the run is over."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._over.wait(), seconds)
        return not self._over.is_set()

    async def _rest_under_load(self, seconds):
        """Longer on a slow machine, where faults that came by the clock would leave no time for requests."""
        ops = self._cluster.history.ops
        wanted = len(ops) + seconds * _OPS_PER_SECOND
        going = await self._rest(seconds)
        while going and len(ops) < wanted:
            going = await self._rest(0.1)
        return going

    @contextlib.contextmanager
    def _recorded(self, name, target):
        self._cluster.history.faults.append(fault := Fault(name, str(target), time.time()))
        yield
        fault.end = time.time()

    async def _repeat(self, target, mean_rest, faults, weights):
        dice = random.Random(f"{self._seed} {target}")
        while await self._rest_under_load(dice.uniform(0, 2 * mean_rest)):
            (name,) = dice.choices(list(faults), weights)
            if name in self._faults:
                await faults[name](dice, target)

    async def _kill(self, dice, _target):
        gateway = dice.choice(self._cluster.gateways)
        assert not gateway.crashed, "a gateway ended by itself"
        with self._recorded("kill", gateway.pid):
            gateway.kill()
        async with self._redis_is_up:
            await gateway.start()

    async def _pause(self, dice, _target):
        gateway = dice.choice(self._cluster.gateways)
        await self._freeze("pause", gateway, gateway.pid, LEASE * dice.uniform(1.1, 2))

    async def _pause_redis(self, dice, target):
        await self._freeze("redis-pause", self._cluster.redis, target, dice.uniform(0.3, 2))

    async def _freeze(self, name, process, target, seconds):
        with self._recorded(name, target):
            process.signal(signal.SIGSTOP)
            await asyncio.sleep(seconds)
            process.signal(signal.SIGCONT)

    async def _restart_redis(self, dice, target):
        async with self._redis_is_up:
            with self._recorded("redis-restart", target):
                self._cluster.redis.kill()
                await asyncio.sleep(dice.uniform(0, 1))
                await asyncio.to_thread(self._cluster.redis.start)

    def _link_faults(self, link):
        def fault(name, attribute, value):
            async def apply(dice, target):
                with self._recorded(name, target):
                    setattr(link, attribute, value)
                    if link.refusing:
                        link.cut()
                    await self._rest(dice.uniform(0.2, 1))
                    link.heal()

            return name, apply

        return dict(
            [
                fault("refuse", "refusing", True),
                fault("lose-replies", "lose_replies", 0.2),
                fault("delay-requests", "delay_requests", 2 * LEASE),
            ]
        )

    async def _vary_vendor(self, tenant):
        dice, vendor = random.Random(f"{self._seed} {tenant}"), self._cluster.vendors[tenant]
        allowed = [name for name in self._faults if name in VENDOR_FAULTS]
        while not self._over.is_set():
            chosen = dice.sample(allowed, min(dice.randint(0, 3), len(allowed)))
            with contextlib.ExitStack() as records:
                for name in chosen:
                    records.enter_context(self._recorded(name, tenant))
                vendor.set_faults(chosen)
                await self._rest(dice.uniform(0.5, 2.5))
        vendor.set_faults([])
