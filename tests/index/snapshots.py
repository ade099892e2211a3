"""A small index, saved as JSON, that every later release must open.

Make one for a new format, and never replace an old one:  python -m tests.index.snapshots tests/index/formats/4.json
"""

import asyncio
import json
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from gateway.index.steps import Steps
from gateway.simulator import Simulator
from tests.support.redis_server import RedisServer
from tests.support.stack import open_stack

TENANT = "snapshot"
# Whenever it is opened, its windows are still open and its deadlines have passed.
POLICY = {"forgets": {"restore_window": "90y", "retention": "90y", "rechecks": []}}
_MADE_AT = 1_700_000_000


def save(server):
    def plain(key, value):
        kind = server.client.type(key).decode()
        if kind == "zset":
            value = dict(server.client.zrange(key, 0, -1, withscores=True))
        return {kind: _decoded(value)}

    return {key.decode(): plain(key, value) for key, value in sorted(server.dump().items())}


def _decoded(value):
    if isinstance(value, dict):
        return {name.decode(): _decoded(item) for name, item in value.items()}
    if isinstance(value, list | tuple | set):
        return [_decoded(item) for item in value]
    return value.decode() if isinstance(value, bytes) else value


def load(client, snapshot):
    writers = {
        "string": client.set,
        "hash": lambda key, fields: client.hset(key, mapping=fields),
        "set": lambda key, members: client.sadd(key, *members),
        "list": lambda key, items: client.rpush(key, *items),
        "zset": client.zadd,
        "stream": lambda key, entries: [client.xadd(key, fields, id=at) for at, fields in entries],
    }
    for key, typed in snapshot.items():
        ((kind, value),) = typed.items()
        writers[kind](key, value)


async def live_a_little(stack):
    alice = stack.alice
    await alice.write("the door code", id="forgotten", aliases=["door"])
    await alice.write("what follows from it", id="derived", derived_from=["forgotten"])
    await alice.write("a brief note", id="expiring", ttl=3600)
    await alice.write("half forgotten", id="being-forgotten")
    assert (await alice.forget("forgotten")).ruling == (200, "verified", None)
    stack.sim.set_faults(["replica-lag=3600"])
    await stack.set_policy(**POLICY, reply_deadline=0.2)
    assert (await alice.forget("being-forgotten")).ruling[1] == "pending"
    assert (await alice.write("half written", id="being-written")).ruling[1] == "pending"


async def make(path):
    shift = time.monotonic() - _MADE_AT
    with (
        tempfile.TemporaryDirectory() as directory,
        RedisServer(directory) as server,
        mock.patch.object(Steps, "now", lambda _steps: round(time.monotonic() - shift, 3)),
    ):
        async with Simulator() as simulator:
            options = {"redis": server.url, "simulator": simulator, "tenant": TENANT, "policy": POLICY}
            async with open_stack(Path(directory), **options) as stack:
                await live_a_little(stack)
        with path.open("x") as file:
            file.write(json.dumps(save(server), indent=1) + "\n")


if __name__ == "__main__":
    asyncio.run(make(Path(sys.argv[1])))
