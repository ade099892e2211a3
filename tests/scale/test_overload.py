"""Too many requests, bodies that are too large, and clients or vendors that are too slow."""

import asyncio
import contextlib
import gzip
import json
import re
import socket
import sys
from collections import Counter
from pathlib import Path

import aiohttp
import pytest
import yaml
from aiohttp import web
from yarl import URL

from gateway.simulator import Simulator
from tests.support.clients import Client
from tests.support.waiting import until

HEAD = "POST /v1/memories HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer any\r\n"
MIB = 2**20


@contextlib.asynccontextmanager
async def raw(url, sent):
    reader, writer = await asyncio.open_connection(URL(url).host, URL(url).port)
    with contextlib.closing(writer):
        writer.write(sent.encode())
        yield reader


async def test_a_tenant_whose_vendor_hangs_gets_a_quick_503_and_stalls_no_other(serve, sim, tmp_path):
    async with Simulator(["slow=3600"]) as hanging, aiohttp.ClientSession() as session:
        (tmp_path / "tenants").mkdir()
        for name, vendor in (("stuck", hanging), ("well", sim)):
            policy = {"tenant": name, "match": {"api_keys": [name]}, "upstream": {"url": vendor.url}}
            (tmp_path / f"tenants/{name}.yaml").write_text(yaml.safe_dump(policy))
        gateway = await serve(policy=tmp_path / "tenants", limits_in_flight=8, limits_connections=8).ready()
        stuck, well = (Client(session, gateway.url, "alice", key=name) for name in ("stuck", "well"))
        waiting = [asyncio.ensure_future(stuck.write(f"note {number}")) for number in range(8)]
        await until(lambda: len(hanging.truth()) == 8)

        refused = await stuck.write("one more")
        assert (refused.status, refused.json["error"]["code"]) == (503, "overloaded")
        assert refused.headers["Retry-After"] and len(hanging.truth()) == 8
        assert (await well.write("note")).ruling == (201, "verified", None)
        assert not any(write.done() for write in waiting)
        gateway.kill_all()
        await asyncio.gather(*waiting, return_exceptions=True)


@pytest.mark.parametrize("sent", ["", HEAD, "GET /other HTTP/1.1\r\nHost: x\r\n\r\n" + HEAD])
async def test_a_client_that_never_finishes_its_headers_is_dropped(start, sent):
    stack = await start(settings={"timeouts": {"keep_alive": 0.3}})
    for url in (stack.gateway.url, stack.gateway.admin_url):
        async with raw(url, sent) as reader, asyncio.timeout(20):
            await reader.read()


async def test_a_client_that_never_finishes_its_body_is_refused(start):
    stack = await start(settings={"timeouts": {"client": 0.3}})
    async with raw(stack.gateway.url, HEAD + "Content-Length: 100\r\n\r\n{") as reader:
        assert await reader.readline() == b"HTTP/1.1 400 Bad Request\r\n"
    assert stack.mutations() == []


async def test_bodies_in_progress_are_bounded_and_their_room_is_given_back(start):
    stack = await start(settings={"limits": {"buffered_bytes": 10_000}})

    async def gets(status):
        return (await stack.alice.write("x" * 4000)).status == status

    async with raw(stack.gateway.url, HEAD + "Content-Length: 9000\r\n\r\n" + " " * 8000):
        await until(lambda: gets(503))
    await until(lambda: gets(201))
    assert (await stack.alice.write("alone, a body may be larger" * 1000)).status == 201


if sys.platform == "linux":

    async def test_a_client_that_stops_reading_is_dropped(start):
        cut_off = asyncio.Event()

        async def endless(request):
            response = web.StreamResponse()
            await response.prepare(request)
            with contextlib.suppress(ConnectionError):
                while True:
                    await response.write(bytes(MIB))
            cut_off.set()
            return response

        runner = web.ServerRunner(web.Server(endless), shutdown_timeout=0.1)
        await runner.setup()
        listener = socket.create_server(("127.0.0.1", 0))
        await web.SockSite(runner, listener).start()
        vendor = f"http://127.0.0.1:{listener.getsockname()[1]}"
        stack = await start(upstream=vendor, settings={"timeouts": {"client": 1}})
        async with raw(stack.gateway.url, "GET /download HTTP/1.1\r\nHost: x\r\n\r\n"), asyncio.timeout(60):
            await cut_off.wait()
        await runner.cleanup()

    @pytest.mark.slow
    @pytest.mark.timeout(600)
    async def test_the_default_limits_hold_under_a_memory_cap(serve, sim, own_redis):
        capped = ["prlimit", f"--data={1024 * MIB}"]
        gateway = await serve(under=capped, redis=own_redis.url, timeouts_index=20).ready()

        def post(body, **headers):
            return gateway.alice.request("POST", "/v1/memories", headers, data=body)

        def record(**fields):
            return json.dumps({"content": "note", "scope": "user", **fields}).encode()

        over_a_limit = [
            post(record(content="x" * 16 * MIB)),
            post(gzip.compress(bytes(2048 * MIB // 8)) * 8, **{"Content-Encoding": "gzip"}),
            post(record()[:-1] + b',"metadata":' + b"[" * 100_000 + b"]" * 100_000 + b"}"),
            post(record(derived_from=[f"r{number}" for number in range(1001)])),
        ]
        assert {result.status for result in await asyncio.gather(*over_a_limit)} <= {400, 413}
        assert sim.truth() == {}

        large = record(id="large", content="x" * 7 * MIB)
        statuses = Counter(result.status for result in await asyncio.gather(*(post(large) for _ in range(200))))
        # Requests that fail late must give their memory back too.
        own_redis.client.config_set("maxmemory", 1)
        assert {(await post(large)).status for _ in range(30)} == {503}
        own_redis.client.config_set("maxmemory", 0)
        print(statuses, re.findall("VmHWM.*", Path(f"/proc/{gateway.process.pid}/status").read_text()))
        assert statuses.keys() <= {200, 201, 503} and statuses[503]
        assert (await post(large)).ruling[1] in ("verified", "pending")
        assert (await gateway.alice.write("note", derived_from=[f"r{number}" for number in range(1000)])).status == 201
        assert not gateway.events("request_crashed") + gateway.events("job_crashed")
