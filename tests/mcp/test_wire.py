"""Event streams, results and look-ups, as tables."""

import json

import pytest

from gateway.vendors.transports.mcp import rpc
from gateway.vendors.transports.mcp.events import EventReader
from gateway.vendors.transports.mcp.link import CallResult
from gateway.vendors.transports.mcp.results import text_block, to_reply, with_document
from gateway.vendors.transports.mcp.spec import Mcp
from gateway.vendors.transports.mcp.transport import McpTransport
from gateway.vendors.transports.wire import Request

LOOKUP = {
    "records": "body.items",
    "key": ["id"],
    "paging": {"argument": "n", "more": "body.more", "total": "body.total"},
}
SPEC = Mcp.model_validate({"failed": {"test": "starts_with(body, 'Error')"}, "lookups": {"list": LOOKUP}})


def texts(*parts):
    return {"content": [text_block(part) for part in parts]}


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("size", [1, 2, 7, 1000])
def test_events_are_read_however_they_are_cut(end, size):
    stream = end.join([b": ping", b"", b"id: 1", b"data: a", b"data:b", b"", b"event: message", b"data: c", b"", b""])
    reader = EventReader()
    assert [data for at in range(0, len(stream), size) for data in reader.feed(stream[at : at + size])] == [
        b"a\nb",
        b"c",
    ]


@pytest.mark.parametrize(
    ("message", "status", "body"),
    [
        ({"result": {**texts("[1]"), "structuredContent": {"a": 1}}}, 200, {"a": 1}),
        ({"result": texts('{"a": 1}')}, 200, {"a": 1}),
        ({"result": texts("1", "2")}, 200, [1, 2]),
        ({"result": texts("Found:", "2")}, 200, "Found:\n2"),
        ({"result": {"contents": [{"uri": "a:b", "text": "[]"}]}}, 200, []),
        ({"result": texts()}, 200, ""),
        ({"result": {**texts("{}"), "isError": True}}, 422, "{}"),
        ({"result": texts("Error: no")}, 422, "Error: no"),
        ({"result": {"resultType": "input_required"}}, 428, "The server needs more input."),
        ({"error": {"code": -32602, "message": "bad"}}, 400, "bad"),
        ({"error": {"code": -32603, "message": "oops"}}, 500, "oops"),
    ],
)
def test_a_result_as_a_reply(message, status, body):
    reply = to_reply(CallResult(message), SPEC)
    assert (reply.status, reply.view["body"]) == (status, body)


def test_filtering_leaves_no_block_that_could_be_a_copy():
    embedded = {"type": "resource", "resource": {"uri": "a:b", "text": "2"}}
    assert with_document({"content": [text_block("1"), text_block("2"), embedded]}, [1]) == texts("1")


class Pages:
    def __init__(self, pages):
        self.pages = pages

    async def ask(self, _method, params, _headers, *, own):
        number = params["arguments"]["n"]
        ids, total = self.pages[number - 1]
        page = {"items": ids and [{"id": each} for each in ids], "total": total, "more": number < len(self.pages)}
        return CallResult(rpc.response(0, texts(json.dumps(page))))


@pytest.mark.parametrize(
    ("pages", "status"),
    [
        ([("ab", 3), ("x", 3)], 200),
        ([("ab", 3), ("c", 3)], 404),
        ([([], 0)], 404),
        ([("ab", 4), ("d", 3)], 503),
        ([("ab", 3), ("b", 3)], 503),
        ([("ab", None)], 503),
        ([(None, 0)], 400),
    ],
)
async def test_a_lookup_says_absent_only_of_a_whole_list_that_held_still(pages, status):
    reply = await McpTransport(Pages(pages), SPEC).send(Request("FIND", "/list?id=x"), own=True)
    assert reply.status == status
