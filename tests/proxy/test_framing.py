"""The vendor client against h11: both must agree on where a message ends, and on what it holds."""

import asyncio
import random

import h11
from multidict import CIMultiDict

from gateway.vendors.transports.http.connection import Connection
from gateway.vendors.transports.http.messages import head_of
from gateway.vendors.transports.wire import Request

BODIES = [b"", b"{}", b"0\r\n\r\n", b"HTTP/1.1 200 OK\r\n\r\n", bytes(range(256))]
BAD_FRAMING = [
    b"Content-Length: 1\r\nContent-Length: 2", b"Content-Length: -1", b"Content-Length: +2", b"Content-Length: 0x2",
    b"Content-Length: 2 2", b"Content-Length: 2\r\nTransfer-Encoding: chunked", b"Content-Length : 2",
    b"Content-Length:",
]  # fmt: skip


class Wire:
    """Stands in for the socket, so that the test chooses where the bytes are cut."""

    def __init__(self):
        self.sent = b""

    def write(self, data):
        self.sent += data

    def is_closing(self):
        return False

    def abort(self):
        pass


def chunked(chance, body):
    chunks = b""
    while body:
        size = chance.randint(1, len(body))
        chunks += chance.choice([b"%x", b"%X", b"00%x", b"%x;a=b"]) % size + b"\r\n" + body[:size] + b"\r\n"
        body = body[size:]
    return chunks + b"0\r\n" + chance.choice([b"", b"X-Trailer: 1\r\n"]) + b"\r\n"


def valid_reply(chance, method):
    version, status = chance.choice([b"1.1", b"1.1", b"1.0"]), chance.choice([200, 201, 204, 304, 404, 500])
    body = chance.choice(BODIES)
    framings = [(b"", body), (b"content-length:  %d \r\n" % len(body), body)]
    if version == b"1.1":
        framings.append((b"Transfer-Encoding: %b\r\n" % chance.choice([b"chunked", b"Chunked"]), chunked(chance, body)))
    framing, payload = chance.choice(framings)
    interim = chance.choice([b"", b"", b"HTTP/1.1 100 Continue\r\n\r\n", b"HTTP/1.1 103 Hints\r\nLink: </a>\r\n\r\n"])
    other = chance.choice([b"", b"Connection: close\r\n", b"X-Empty:\r\n", b"X-Note: Content-Length: 9\r\n"])
    head = b"%bHTTP/%b %d %b\r\n%b%b\r\n" % (interim, version, status, chance.choice([b"", b"OK"]), other, framing)
    return head if method == "HEAD" or status in (204, 304) else head + payload


def damaged(chance, reply):
    at = chance.randrange(len(reply))
    return chance.choice(
        [
            reply[:at],
            reply[:at] + reply[at + 1 :],
            reply[:at] + chance.choice([b"0", b"f", b"-", b"\r\n", b"\n", b" "]) + reply[at:],
            b"HTTP/1.1 200 OK\r\n%b\r\n\r\n2\r\n{}\r\n0\r\n\r\n" % chance.choice(BAD_FRAMING),
        ]
    )


def read_with_h11(method, reply):
    """The status, the body, and whether the connection could carry more; None if there is no whole reply."""
    client, status, body, closed = h11.Connection(h11.CLIENT), 0, b"", False
    client.send(h11.Request(method=method, target="/", headers=[("Host", "x")]))
    client.send(h11.EndOfMessage())
    client.receive_data(reply)
    try:
        while not isinstance(event := client.next_event(), h11.EndOfMessage):
            if event is h11.NEED_DATA:
                client.receive_data(b"")
                closed = True
            elif isinstance(event, h11.Response):
                status = event.status_code
            elif isinstance(event, h11.Data):
                body += event.data
    except h11.RemoteProtocolError:
        return None
    return status, body, client.their_state is h11.DONE and not closed


async def read_with_ours(chance, method, reply):
    connection = Connection()
    connection.connection_made(Wire())
    connection.ask(b"", 10, 2**20, head_only=method == "HEAD")
    while reply and not connection.closed:
        size = chance.choice([1, 7, len(reply)])
        connection.data_received(reply[:size])
        reply = reply[size:]
    if not connection.complete:
        connection.eof_received()
    found = (connection.status, connection.read_nowait(), connection.rest(1)) if connection.complete else None
    connection.close()
    return found


async def test_a_valid_reply_reads_the_same():
    for seed in range(1500):
        chance = random.Random(seed)
        method = chance.choice(["GET", "POST", "HEAD"])
        reply = valid_reply(chance, method)
        theirs, ours = read_with_h11(method, reply), await read_with_ours(chance, method, reply)
        assert ours and ours[:2] == theirs[:2] and ours[2] <= theirs[2], (seed, reply)


async def test_a_damaged_reply_is_never_given_another_body():
    """Either may be the stricter about a head. A reply that is only cut short is whole for both or for neither."""
    both_read = 0
    for seed in range(4000):
        chance = random.Random(seed)
        whole = valid_reply(chance, "GET")
        reply = damaged(chance, whole)
        theirs, ours = read_with_h11("GET", reply), await read_with_ours(chance, "GET", reply)
        if whole.startswith(reply) or any(framing + b"\r\n" in reply for framing in BAD_FRAMING):
            assert theirs or not ours, (seed, reply)
        if theirs and ours:
            both_read += 1
            assert ours[:2] == theirs[:2], (seed, reply)
    assert both_read > 500


async def test_h11_reads_each_request_as_it_was_meant():
    async def pieces(parts):
        for part in parts:
            yield part

    for seed in range(300):
        chance = random.Random(seed)
        parts = chance.choices(BODIES, k=chance.randrange(4))
        body, streamed = b"".join(parts), chance.random() < 0.5
        length = None if streamed and chance.random() < 0.5 else len(body)
        claimed = chance.choice([{}, {"Content-Length": "3"}, {"transfer-encoding": "chunked"}])
        request = Request(chance.choice(["GET", "POST", "DELETE"]), "/a?b=%20", CIMultiDict(claimed))
        connection, wire, server = Connection(), Wire(), h11.Connection(h11.SERVER)
        connection.connection_made(wire)
        connection.ask(head_of(request, "x", "/v1", length) + (b"" if streamed else body), 10, 0, head_only=False)
        if streamed:
            connection.upload(pieces(parts), length, 10)
            await asyncio.sleep(0)
        connection.close()
        server.receive_data(wire.sent)
        head, received = server.next_event(), b""
        while isinstance(event := server.next_event(), h11.Data):
            received += event.data
        assert (head.method.decode(), head.target, received) == (request.method, b"/v1/a?b=%20", body), seed
        assert isinstance(event, h11.EndOfMessage) and server.trailing_data[0] == b"", seed
