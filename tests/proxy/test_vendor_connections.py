"""The HTTP client, against a vendor that speaks raw bytes."""

import asyncio
import contextlib
import gc
import re
import socket
import ssl
from urllib.parse import urlsplit

import aiohttp
import pytest
import trustme
import uvloop
from multidict import CIMultiDict

from gateway.policy.settings import Limits, Timeouts
from gateway.vendors.transports.http.connection import Connection
from gateway.vendors.transports.http.transport import HttpTransport
from gateway.vendors.transports.wire import Request, VendorError
from tests.support.waiting import until

OK = b"HTTP/1.1 200 OK\r\n"
PAGE = b'{"results":[]}'
WHOLE = OK + b"Content-Length: 14\r\n\r\n" + PAGE
CHUNKED = OK + b'Transfer-Encoding: chunked\r\n\r\n4\r\n{"re\r\na;x=1\r\nsults":[]}\r\n'
STRAY = OK + b'Content-Length: 7\r\n\r\n"stray"'
ROUTES = ["/other", "/v1/memories"]


@pytest.fixture
async def raw(start):
    """`raw(answer)` calls `answer(head, reader, writer)` for each request. It returns False to hang up."""
    async with contextlib.AsyncExitStack() as exits:

        async def raw(answer, **options):
            heads, writers = [], []

            async def serve(reader, writer):
                writers.append(writer)
                with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError), contextlib.closing(writer):
                    while True:
                        heads.append(await reader.readuntil(b"\r\n\r\n"))
                        if await answer(heads[-1], reader, writer) is False:
                            return

            server = await asyncio.start_server(serve, "127.0.0.1", 0)
            exits.callback(server.close)
            stack = await start(upstream=f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", **options)
            stack.heads, stack.writers = heads, writers
            return stack

        yield raw


def saying(reply, *, piece=None, hang_up=False):
    async def answer(_head, _reader, writer):
        for at in range(0, len(reply), piece or len(reply)):
            writer.write(reply[at : at + (piece or len(reply))])
            await asyncio.sleep(0)
        return not hang_up

    return answer


@pytest.mark.parametrize("piece", [None, 1])
@pytest.mark.parametrize(
    ("reply", "connections"),
    [
        (WHOLE, 1),
        (CHUNKED + b"0\r\nX-Trailer: dropped\r\n\r\n", 1),
        (b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nX-Trailer: early\r\n\r\n" + WHOLE, 1),
        (WHOLE.replace(b"\r\n", b"\n"), 1),
        (WHOLE.replace(OK, OK + b"X-Folded: a\r\n b\r\n"), 1),
        (WHOLE.replace(OK, OK + b"Connection: close\r\n"), 2),
        (b"HTTP/1.0 200 OK\r\n\r\n" + PAGE, 2),
    ],
)
async def test_every_framing_gives_the_same_body(raw, reply, connections, piece):
    stack = await raw(saying(reply, piece=piece, hang_up=connections > 1))
    for route in ROUTES:
        got = await stack.alice.request("GET", route)
        assert (got.status, got.body, got.headers.get("X-Trailer")) == (200, PAGE, None)
    assert len(stack.writers) == connections


@pytest.mark.parametrize("reply", [WHOLE[:-1], CHUNKED, CHUNKED + b"zz\r\n"])
async def test_a_body_that_is_cut_never_passes_for_a_whole_one(raw, reply):
    stack = await raw(saying(reply, hang_up=True))
    assert (await stack.alice.request("GET", "/v1/memories")).status == 502
    with pytest.raises(aiohttp.ClientPayloadError):
        await stack.alice.request("GET", "/other")


@pytest.mark.parametrize(
    "reply",
    [
        b"SSH-2.0-OpenSSH\r\n",
        OK + b"Content-Length: 14\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        OK + b"Content-Length: 14\r\nContent-Length: 2\r\n\r\n" + PAGE,
        b"HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n",
        OK + b"X-Endless: " + b"x" * 2**21,
    ],
    ids=["not-http", "two-framings", "two-lengths", "upgrade", "endless-head"],
)
async def test_a_reply_that_cannot_be_framed_gives_502(raw, reply):
    stack = await raw(saying(reply))
    assert (await stack.alice.request("GET", "/other")).json["error"]["code"] == "vendor_unreachable"


@pytest.mark.parametrize("when", ["with the reply", "later"])
@pytest.mark.parametrize("stray", [STRAY, STRAY[:5]])
async def test_bytes_that_answer_nothing_never_reach_the_next_caller(raw, when, stray):
    stack = await raw(saying(WHOLE + (stray if when == "with the reply" else b"")))
    assert (await stack.alice.request("GET", "/other")).body == PAGE
    if when == "later":
        stack.writers[0].write(stray)
    await until(stack.writers[0].is_closing)
    assert (await stack.bob.request("GET", "/other")).body == PAGE


async def test_the_reply_to_head_has_a_length_and_no_body(raw):
    async def answer(head, _reader, writer):
        writer.write(WHOLE.removesuffix(PAGE) if head.startswith(b"HEAD") else WHOLE)

    stack = await raw(answer)
    assert (await stack.alice.request("HEAD", "/other")).headers["Content-Length"] == "14"
    assert (await stack.alice.request("GET", "/other")).body == PAGE


@pytest.mark.parametrize(
    ("method", "route", "status", "sent"),
    [("GET", "/v1/memories", 200, 2), ("PUT", "/other", 200, 2), ("POST", "/other", 502, 1)],
)
async def test_what_is_sent_again_when_a_kept_connection_drops(raw, method, route, status, sent):
    async def answer(_head, _reader, writer):
        return len(stack.heads) != 2 and writer.write(WHOLE)

    stack = await raw(answer)
    await stack.alice.request("GET", "/first")
    assert (await stack.alice.request(method, route)).status == status
    assert len(stack.heads) == 1 + sent


@pytest.mark.parametrize("route", ["/store/items/search", "/store/namespaces"])
async def test_a_post_that_only_reads_is_sent_again_too(raw, route):
    async def answer(_head, reader, writer):
        await reader.readexactly(2)
        return len(stack.heads) != 2 and writer.write(OK + b'Content-Length: 12\r\n\r\n{"items":[]}')

    stack = await raw(answer, profile="langgraph")
    assert [(await stack.http.request("POST", route, json={})).status for _ in range(2)] == [200, 200]
    assert len(stack.heads) == 3


@pytest.mark.parametrize("route", ROUTES)
async def test_a_header_keeps_its_bytes_whatever_their_encoding(raw, route):
    lines = [b"HTTP/1.1 200 OK\r\n", b"X-Latin: caf\xe9\r\n", b"X-Utf: caf\xc3\xa9\r\n"]
    stack = await raw(saying(WHOLE.replace(OK, b"".join(lines))))
    reply = await stack.alice.request("GET", route)
    values = [reply.headers[name].encode(errors="surrogateescape") for name in ("X-Latin", "X-Utf")]
    assert (values, reply.body) == ([b"caf\xe9", b"caf\xc3\xa9"], PAGE)


async def sent_raw(stack, line, header, body=b""):
    """Gives the status."""
    address = urlsplit(stack.gateway.url)
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    with contextlib.closing(writer):
        writer.write(b"%b HTTP/1.1\r\nHost: x\r\n%b\r\nContent-Length: %d\r\n\r\n%b" % (line, header, len(body), body))
        return int((await reader.readline()).split()[1])


@pytest.mark.parametrize("line", [b"PUT /store/items", b"DELETE /store/items", b"POST /other"])
async def test_a_requests_header_keeps_its_bytes_in_the_gateways_own_calls_too(raw, line):
    async def answer(head, reader, writer):
        await reader.readexactly(int(length[1]) if (length := re.search(rb"Content-Length: (\d+)", head)) else 0)
        writer.write(OK + b"Content-Length: 4\r\n\r\nnull" if head.startswith(b"GET") else b"HTTP/1.1 204 Done\r\n\r\n")

    stack = await raw(answer, profile="langgraph")
    item = b'{"namespace": ["n"], "key": "k"%b}' % (b', "value": {}' if b"PUT" in line else b"")
    assert await sent_raw(stack, line, b"X-Latin: caf\xe9", item) == 204
    assert len(stack.heads) > (b"/store" in line) and all(b"atin: caf\xe9\r\n" in head for head in stack.heads)


async def test_a_scope_that_is_not_utf8_is_refused_by_name(raw):
    stack = await raw(saying(WHOLE))
    assert await sent_raw(stack, b"GET /v1/memories", b"X-User-Id: caf\xe9") == 400
    assert not stack.heads


async def test_requests_over_the_limit_of_connections_take_turns(raw):
    go = asyncio.Event()

    async def answer(_head, _reader, writer):
        await go.wait()
        writer.write(WHOLE)

    stack = await raw(answer, settings={"limits": {"connections": 1}})
    calls = [asyncio.create_task(stack.tenant.http.send(Request("GET", f"/{n}"), own=False)) for n in range(5)]
    await until(lambda: stack.heads)
    calls[2].cancel()
    calls[0].add_done_callback(lambda _: calls[1].cancel())
    go.set()
    assert [reply.body for reply in await asyncio.gather(*calls[3:])] == [PAGE, PAGE]
    assert [head.split()[1] for head in stack.heads if b"/1" not in head.split()[1]] == [b"/0", b"/3", b"/4"]
    assert (await stack.alice.request("GET", "/other")).status == 200


async def test_a_request_that_gets_no_turn_in_time_was_never_sent(raw):
    settings = {"limits": {"connections": 1}, "timeouts": {"connect": 0.5}}
    stack = await raw(lambda _head, reader, _writer: reader.read(), settings=settings)
    stuck = asyncio.create_task(stack.alice.request("GET", "/other"))
    await until(lambda: stack.heads)
    assert (await stack.alice.write("note")).status == 502
    assert len(stack.heads) == 1 and (await stack.tenant.queue.backlog()).scheduled == 0
    stuck.cancel()


@pytest.mark.parametrize(
    ("target", "value"), [("/a", "x\r\nX-More: y"), ("/a", "x\ny"), ("/a", "x\0"), ("/a", "\ud800"), ("/a b", "x")]
)
async def test_text_that_would_break_out_of_its_line_is_not_sent(raw, target, value):
    stack = await raw(saying(WHOLE))
    with pytest.raises(VendorError, match="cannot carry") as failure:
        await stack.tenant.http.send(Request("GET", target, CIMultiDict({"X-User-Id": value})), own=True)
    assert not failure.value.sent and stack.writers == []


async def test_the_length_that_is_sent_is_that_of_the_body(raw):
    stack = await raw(saying(WHOLE))
    headers = CIMultiDict({"Content-Length": "1", "Transfer-Encoding": "chunked"})
    await stack.tenant.http.send(Request("POST", "/a", headers, b"four"), own=True)
    assert re.findall(rb"(?i)content-length.*\r|transfer-encoding", stack.heads[0]) == [b"Content-Length: 4\r"]


async def test_an_upload_that_breaks_off_is_not_ended_as_if_whole(raw):
    rest, arrived = [], asyncio.Event()

    async def answer(_head, reader, _writer):
        await reader.readuntil(b"half\r\n")
        arrived.set()
        with contextlib.suppress(ConnectionError):
            rest.append(await reader.read())
        rest.append(b"")

    async def upload():
        yield b"half"
        await arrived.wait()
        raise ConnectionResetError

    stack = await raw(answer)
    with pytest.raises(VendorError):
        await stack.tenant.http.open(Request("POST", "/a"), upload())
    assert b"".join(await until(lambda: rest)) == b""


async def test_a_reply_is_read_no_faster_than_it_is_taken(raw):
    size, stalled = 2**26, asyncio.Event()

    async def answer(_head, _reader, writer):
        writer.write(OK + b"Content-Length: %d\r\n\r\n" % size)
        for _ in range(size // 2**20):
            writer.write(bytes(2**20))
            draining = asyncio.ensure_future(writer.drain())
            if not (await asyncio.wait([draining], timeout=0.2))[0]:
                stalled.set()
            await draining

    stack, taken = await raw(answer), 0
    with await stack.tenant.http.open(Request("GET", "/a")) as stream:
        await until(stalled.is_set)
        while chunk := await stream.next_chunk():
            assert len(chunk) < 2**21
            taken += len(chunk)
    assert taken == size


async def test_a_check_that_trickles_ends_at_its_deadline(raw):
    async def answer(_head, _reader, writer):
        writer.write(OK + b"Content-Length: 1000\r\n\r\n")
        while not writer.is_closing():
            writer.write(b" ")
            await asyncio.sleep(0.05)

    stack = await raw(answer, settings={"timeouts": {"check": 0.3}})
    with pytest.raises(VendorError) as failure:
        await stack.tenant.http.send(Request("GET", "/a"), own=True)
    assert failure.value.reason == "vendor_timeout"


@pytest.mark.parametrize(("size", "framed"), [(3 * 2**20, True), (100, False)])
async def test_a_whole_reply_counts_although_tls_ends_without_its_goodbye(tmp_path, size, framed):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    def serve_once():
        with context.wrap_socket(listener.accept()[0], server_side=True) as connection:
            connection.recv(2**16)
            length = b"Content-Length: %d\r\n" % size if framed else b""
            connection.sendall(OK + length + b"Connection: close\r\n\r\n" + bytes(size))

    async def call():
        transport = HttpTransport(f"https://127.0.0.1:{port}", tmp_path / "ca.pem", Timeouts(), Limits())
        return await transport.send(Request("GET", "/"), own=False)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        for _ in range(5):
            # It is uvloop's TLS that is strict about this.
            _, reply = await asyncio.gather(asyncio.to_thread(serve_once), asyncio.to_thread(uvloop.run, call()))
            assert len(reply.body) == size


async def test_a_closed_connection_is_freed_without_the_collector_of_cycles(raw, request):
    stack = await raw(saying(WHOLE.replace(OK, OK + b"Connection: close\r\n"), hang_up=True))

    def connections():
        return sum(type(each) is Connection for each in gc.get_objects())

    gc.collect()
    gc.disable()
    request.addfinalizer(gc.enable)
    before = connections()
    for _ in range(20):
        await stack.alice.request("GET", "/other")
    await until(lambda: connections() <= before + 1, timeout=5)
