import asyncio
import contextlib
import gzip
import json
import ssl
import zlib

import aiohttp
import brotli
import pytest
import trustme
from aiohttp import web
from multidict import CIMultiDict

from gateway.vendors.calls.caller import Caller
from tests.support.redis_server import free_port
from tests.support.stub import stub
from tests.support.waiting import until

ROUTES = [("GET", "/other"), ("GET", "/v1/memories")]
COMPRESSORS = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress}
PAGE = b'{"results": [ {"id": "n", "content": "note"}, {"id": "m", "content": "kept", "big": 123456789012345678901} ] }'


@pytest.fixture
async def before(start):
    """`before(handler)` starts a gateway in front of that handler, and notes what the handler receives."""
    async with contextlib.AsyncExitStack() as exits:

        async def before(handler, **options):
            received = []

            async def noting(request):
                received.append((request, await request.read()))
                reply = handler(request)
                return await reply if asyncio.iscoroutine(reply) else reply

            # By name, because cookie jars ignore IP addresses.
            stack = await start(upstream=f"http://localhost:{await exits.enter_async_context(stub(noting))}", **options)
            stack.received = received
            return stack

        yield before


def endless(closed):
    async def handler(request):
        if request.path != "/events":
            return web.json_response({"results": []})
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        await response.write(b"data: first\n\n")
        try:
            await asyncio.Future()
        finally:
            closed.append(request)

    return handler


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("encoding", COMPRESSORS)
async def test_compressed_bytes_and_their_headers_arrive_unchanged(before, route, encoding):
    body = COMPRESSORS[encoding](PAGE)
    stack = await before(lambda _: web.Response(body=body, headers={"Content-Encoding": encoding, "ETag": '"1"'}))
    reply = await stack.alice.request(*route)
    assert (reply.body, reply.headers["Content-Encoding"], reply.headers["ETag"]) == (body, encoding, '"1"')


async def test_a_compressed_write_is_inspected_and_forwarded_as_it_came(before):
    stack = await before(lambda _: web.Response(status=400))
    bodies = [gzip.compress(json.dumps({"content": "note", "scope": scope}).encode()) for scope in ("session", "user")]
    replies = [
        await stack.alice.request("POST", "/v1/memories", {"Content-Encoding": "gzip"}, data=body) for body in bodies
    ]
    assert [reply.ruling[2] for reply in replies] == ["ttl_required", None]
    assert [body for _, body in stack.received] == bodies[1:]


async def test_the_length_is_right_after_filtering(before):
    page = PAGE.replace(b"note", b"[forgotten 0123456789abcdef0123456]")
    stack = await before(
        lambda _: web.Response(body=gzip.compress(page), headers={"Content-Encoding": "gzip", "ETag": '"1"'})
    )
    reply = await stack.alice.request("GET", "/v1/memories")
    assert reply.json == {"results": json.loads(PAGE)["results"][1:]}
    assert int(reply.headers["Content-Length"]) == len(reply.body)
    assert "Content-Encoding" not in reply.headers and "ETag" not in reply.headers


@pytest.mark.parametrize(
    "target",
    ["/a%2Fb/c@d//e/../%7e?x=%2f&x=a+b&&y", "/v1/memories/a%2Fb%40c@d?q=%zz;1", "/v1/memories?user_id=a%20b+c"],
)
async def test_the_raw_path_and_query_pass_byte_for_byte(before, target):
    stack = await before(lambda _: web.Response(status=418))
    assert (await stack.alice.request("GET", target)).status == 418
    assert stack.received[0][0].raw_path == target


@pytest.mark.parametrize("route", ROUTES)
async def test_repeated_headers_survive_and_hop_by_hop_ones_do_not(before, route):
    hop = [("Connection", "X-Hop"), ("X-Hop", "1"), ("Keep-Alive", "timeout=5"), ("Proxy-Authorization", "secret")]
    cookies = [("Set-Cookie", f"c{number}=1") for number in range(5)]
    stack = await before(lambda _: web.Response(body=PAGE, headers=CIMultiDict([*cookies, *hop, ("Via", "1.1 edge")])))
    sent = CIMultiDict([("X-Tag", "a"), ("X-Tag", "b"), ("Memwarden-Actor", "me"), *hop])
    skipped = ("User-Agent", "Accept", "Accept-Encoding")
    async with stack.session.request(
        route[0], stack.gateway.url + route[1], headers=sent, skip_auto_headers=skipped
    ) as reply:
        assert reply.headers.getall("Set-Cookie") == [value for _, value in cookies]
        assert reply.headers.getall("Via") == ["1.1 edge", "1.1 memwarden"]
        assert reply.headers["Proxy-Status"] == "memwarden"
        assert not {"X-Hop", "Keep-Alive"} & set(reply.headers)
    received = stack.received[0][0].headers
    assert [pair for pair in received.items() if pair[0] != "Host"] == [
        ("X-Tag", "a"),
        ("X-Tag", "b"),
        ("Via", "1.1 memwarden"),
    ]


async def test_one_callers_cookies_never_go_out_with_anothers_request(before):
    stack = await before(lambda _: web.Response(status=404, headers={"Set-Cookie": "session=alice; Path=/"}))
    for caller in (stack.alice, stack.bob):
        await caller.request("GET", "/other")
        await caller.forget("n")
    assert len(stack.received) > 4 and not any("Cookie" in request.headers for request, _ in stack.received)


@pytest.mark.parametrize("route", ROUTES)
async def test_a_redirect_is_passed_on_and_not_followed(before, route):
    stack = await before(lambda _: web.Response(status=307, headers={"Location": "/elsewhere"}))
    reply = await stack.alice.request(*route)
    assert (reply.status, reply.headers["Location"], len(stack.received)) == (307, "/elsewhere", 1)


async def test_an_event_arrives_while_the_stream_is_open_and_leaving_closes_it(before):
    closed = []
    stack = await before(endless(closed))
    async with stack.session.get(f"{stack.gateway.url}/events") as reply:
        assert await reply.content.readany() == b"data: first\n\n"
        assert not closed
        reply.close()
    await until(lambda: closed)


async def test_an_upload_is_streamed(start):
    got_first = asyncio.Event()

    async def handler(request):
        first = await request.content.readany()
        got_first.set()
        return web.Response(body=first + await request.content.read())

    async def upload():
        yield b"one "
        await got_first.wait()
        yield b"two"

    async with stub(handler) as port:
        stack = await start(upstream=f"http://127.0.0.1:{port}")
        assert (await stack.http.request("PUT", "/files", data=upload(), expect100=True)).body == b"one two"


async def test_abandoned_streams_use_up_neither_pool(before):
    closed = []
    stack = await before(endless(closed), settings={"limits": {"connections": 2}})
    for _ in range(6):
        (await stack.session.get(f"{stack.gateway.url}/events")).close()
    assert (await stack.alice.search()).status == 200
    open_streams = [await stack.session.get(f"{stack.gateway.url}/events") for _ in range(2)]
    look = await stack.tenant.vendor.get(stack.tenant.profile.kind(None), "n", Caller())
    assert look.reply.status == 200
    for stream in open_streams:
        stream.close()


async def test_verification_completes_after_the_client_has_left(start, meddler):
    reading_back, client_left = asyncio.Event(), asyncio.Event()

    async def meddle(request, _forward):
        if request.path.endswith("/meta"):
            reading_back.set()
            await client_left.wait()

    meddler.meddle = meddle
    meddler.simulator.set_faults(["widening"])
    stack = await start(upstream=meddler.url, simulator=meddler.simulator)
    writing = asyncio.create_task(stack.alice.write("note"))
    await reading_back.wait()
    writing.cancel()
    await asyncio.gather(writing, return_exceptions=True)
    await stack.bob.search()
    client_left.set()
    await stack.event("promotion_blocked", action="deleted_and_verified")


async def test_the_first_byte_and_idle_deadlines_each_fire(before):
    silent = await before(lambda _: asyncio.Event().wait(), settings={"timeouts": {"first_byte": 0.2}})
    reply = await silent.alice.request("GET", "/other")
    assert (reply.status, reply.json["error"]["code"]) == (504, "vendor_timeout")
    assert reply.headers["Proxy-Status"] == "memwarden; error=http_response_timeout"
    stalling = await before(endless([]), settings={"timeouts": {"idle": 0.2}})
    with pytest.raises(aiohttp.ClientPayloadError):
        await stalling.alice.request("GET", "/events")


async def test_an_unreachable_vendor_gives_502_and_leaves_no_job(start):
    stack = await start(upstream=f"http://127.0.0.1:{free_port()}")
    for reply in (await stack.alice.write("note", id="n"), await stack.alice.forget("n"), await stack.alice.get("n")):
        assert (reply.status, reply.json["error"]["code"]) == (502, "vendor_unreachable")
    assert (await stack.tenant.queue.backlog()).scheduled == 0


async def test_tls_to_the_vendor_is_verified(start, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("localhost").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    async def handler(request):
        return web.Response(text=request.path)

    async with stub(handler, context) as port:
        private = {"upstream_ca": tmp_path / "ca.pem"}
        trusting = await start(upstream=f"https://localhost:{port}/base/", settings=private)
        assert (await trusting.http.request("GET", "/other")).body == b"/base/other"
        for stack in (
            await start(upstream=f"https://localhost:{port}"),
            await start(upstream=f"https://127.0.0.1:{port}", settings=private),
        ):
            reply = await stack.http.request("GET", "/other")
            assert reply.status == 502 and "certificate" in reply.json["message"]


async def test_a_vendor_cannot_speak_for_the_gateway(before):
    stack = await before(lambda _: web.Response(status=400, headers={"Memwarden-Verdict": "verified"}))
    assert (await stack.alice.write("note")).ruling == (400, None, None)


@pytest.mark.parametrize("body", [b"<html>note</html>", b'{"results": [{"content": "no id"}]}'])
async def test_a_read_that_cannot_be_filtered_is_not_passed_on(before, body):
    stack = await before(lambda _: web.Response(body=body))
    assert (await stack.alice.search()).json["error"]["code"] == "unreadable_reply"


async def test_a_guarded_read_asks_only_for_what_the_gateway_can_filter(before):
    stack = await before(lambda _: web.Response(body=PAGE))
    await stack.alice.request(
        "GET", "/v1/memories", {"If-None-Match": '"1"', "Range": "bytes=5-", "Accept-Encoding": "zstd, gzip"}
    )
    headers = stack.received[0][0].headers
    assert (headers["Accept-Encoding"], "If-None-Match" in headers, "Range" in headers) == ("gzip", False, False)


async def test_an_unknown_route_is_logged_and_strict_refuses_it(before):
    stack = await before(lambda _: web.Response(text="fine"))
    assert (await stack.alice.request("GET", "/other/my%20secret?q=secret")).body == b"fine"
    assert stack.events("route_unmatched", path="/other/*") and "secret" not in stack.log()
    await stack.set_policy(extends="strict")
    assert (await stack.alice.request("GET", "/other")).json["error"]["code"] == "route_forbidden"
