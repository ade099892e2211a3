import asyncio

from gateway.guards.alarms import Alarms
from tests.support.waiting import until


async def test_alarms_ring_once_in_their_order_unless_cancelled_or_moved():
    alarms, rung, now = Alarms(), {}, asyncio.get_running_loop().time
    bells = {name: lambda name=name: rung.setdefault(name, []).append(now()) for name in "abcde"}
    started = now()
    for name, seconds in {"a": 600, "b": 0.2, "c": 0.01, "d": 0.01, "e": -1}.items():
        alarms.set(bells[name], seconds)
    alarms.cancel(bells["c"])
    alarms.set(bells["d"], 0.3)
    await until(lambda: "d" in rung)
    assert [(name, len(times)) for name, times in rung.items()] == [("e", 1), ("b", 1), ("d", 1)]
    assert rung["d"][0] > started + 0.29
