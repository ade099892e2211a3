"""The small generic parts that profiles are built from."""

import asyncio

import pytest
from multidict import CIMultiDict

from gateway.vendors.calls.budget import Budget
from gateway.vendors.profile.lifetimes import Lifetime
from gateway.vendors.profile.model import load_profile
from gateway.vendors.profile.routes import Route
from gateway.vendors.profile.selectors import select
from gateway.vendors.reading.collections import find_hits, remove
from gateway.vendors.reading.records import RecordReader
from gateway.vendors.reading.routing import Router
from gateway.vendors.transports.wire import Reply, Request, VendorError

REQUEST = Request("GET", "/")


@pytest.mark.parametrize(
    ("status", "retry_after", "pauses"),
    [
        (429, "30", True),
        (429, None, True),
        (429, "soon", True),
        (503, "30", True),
        (503, "Fri, 01 Jan 2999 00:00:00 GMT", True),
        (503, "Thu, 01 Jan 1970 00:00:00 GMT", False),
        (503, None, False),
        (200, "30", False),
    ],
)
async def test_retry_after_holds_back_own_calls_and_never_a_clients(status, retry_after, pauses):
    budget = Budget(None, timeout=0)
    budget.note(REQUEST, Reply(status, CIMultiDict({"Retry-After": retry_after} if retry_after else {})))
    budget.spend(REQUEST, urgent=True)
    if pauses:
        with pytest.raises(VendorError, match="budget"):
            budget.spend(REQUEST, urgent=False)
    else:
        budget.spend(REQUEST, urgent=False)


async def test_a_call_that_is_waiting_for_its_turn_heeds_a_refusal_that_comes_meanwhile():
    budget = Budget(None, timeout=10)
    waiting = asyncio.ensure_future(budget.wait(REQUEST, 0.01))
    budget.note(REQUEST, Reply(429, CIMultiDict({"Retry-After": "30"})))
    with pytest.raises(VendorError, match="budget"):
        await waiting


@pytest.mark.parametrize(
    ("codec", "value", "seconds"),
    [
        ("minutes", 0.5, 30),
        ("days", 2, 172800),
        ("moment", "1970-01-01T01:01:00+01:00", 60),
        ("last_day", "1970-01-01", 86400),
        ("last_day", "1969-01-01", 0),
    ],
)
def test_a_lifetime_is_read_by_its_codec(codec, value, seconds):
    assert Lifetime(at="body.ttl", codec=codec).requested(value, now=0) == seconds


def edges(*ids):
    return [{"uuid": key, "fact": "tea"} for key in ids]


def hit(key, document="d", parents=()):
    related = {"parents": [{"id": parent, "memory": "tea"} for parent in parents]}
    return {"id": key, "memory": "tea", "included": {"document": {"id": document}, "related": related}}


@pytest.mark.parametrize(
    ("name", "request_line", "hidden", "before", "after"),
    [
        (
            "zep", "POST /api/v4/graphs/g/nodes/n/neighbors", {"edge:e1", "node:n2"},
            {"items": [{"node": {"uuid": "n1"}, "edges": edges("e1", "e2")}, {"node": {"uuid": "n2"}, "edges": []}]},
            {"items": [{"node": {"uuid": "n1"}, "edges": edges("e2")}]},
        ),
        (
            "zep", "POST /api/v4/graphs/g/subgraph", {"edge:e1"},
            {"nodes": [{"uuid": "e1"}], "edges": edges("e1", "e2")},
            {"nodes": [{"uuid": "e1"}], "edges": edges("e2")},
        ),
        (
            "supermemory", "POST /ns/n/search", {"memory:n/old", "document:n/gone"},
            {"results": [hit("a", parents=["old", "kept"]), hit("b", document="gone")]},
            {"results": [hit("a", parents=["kept"])]},
        ),
        (
            "supermemory", "POST /ns/n/list/chunks", {"document:n/gone"},
            {"chunks": [{"id": "c", "documentId": "gone"}], "pagination": {"totalItems": 5}},
            {"chunks": [], "pagination": {"totalItems": 4}},
        ),
    ],
)  # fmt: skip
def test_records_are_found_and_removed_deep_in_a_reply(name, request_line, hidden, before, after):
    profile, view = load_profile(name), {"body": before}
    (match,) = Router(profile.routes).match(*request_line.split(), {})
    hits = find_hits(profile, RecordReader(profile, []), match.route, view, {"namespace": "n"}, None)
    remove(view, [each for each in hits if each.record.key in hidden])
    assert view["body"] == after


def hits_in(name, request_line, body):
    profile = load_profile(name)
    match = Router(profile.routes).match(*request_line.split(), {})[-1]
    return find_hits(profile, RecordReader(profile, []), match.route, {"body": body}, {"namespace": "n"}, None)


@pytest.mark.parametrize(
    ("name", "request_line", "body"),
    [
        ("reference", "POST /v1/search", {"data": [{"id": "a", "content": "tea"}]}),
        ("reference", "POST /v1/search", {"results": None, "data": [{"id": "a", "content": "tea"}]}),
        ("reference", "POST /v1/search", {"data": {"results": [{"id": "a", "content": "tea"}]}}),
        ("reference", "POST /v1/search", [{"id": "a", "content": "tea"}]),
        ("reference", "POST /v1/search", {"answer": "tea"}),
        ("reference", "POST /v1/search", {"results": ["tea"]}),
        ("reference", "POST /v1/search", "tea"),
        ("mcp-memory-service", "POST /api/search", {"results": [{"hit": {"content_hash": "a", "content": "tea"}}]}),
    ],
)
def test_a_reply_of_another_shape_is_unreadable(name, request_line, body):
    with pytest.raises(VendorError, match="not what the profile describes"):
        hits_in(name, request_line, body)


@pytest.mark.parametrize(
    "body", [None, {}, [], {"results": []}, {"total": 0, "next": ""}, {"results": None, "request_id": "r1"}]
)
def test_an_empty_collection_may_be_null_or_left_out(body):
    assert hits_in("reference", "POST /v1/search", body) == []


@pytest.mark.parametrize("spelling", ["0B9C6A523F1E4D7A9C582E4F6A8B1D30", "{0b9c6a52-3f1e-4d7a-9c58-2e4f6a8b1d30}"])
def test_uuid_gives_the_usual_spelling_or_nothing(spelling):
    assert select("uuid(@)", spelling) == "0b9c6a52-3f1e-4d7a-9c58-2e4f6a8b1d30"
    assert select("uuid(@)", spelling[3:]) is None


@pytest.mark.parametrize(
    ("places", "body"),
    [
        (["body.buckets.*"], {"buckets": {"work": [{"id": "a"}], "home": [{"id": "b"}]}}),
        (["body[]", "body.results"], [{"id": "a"}, {"id": "b"}]),
        (["body[]", "body.results"], {"results": [{"id": "a"}, {"id": "b"}]}),
    ],
)
def test_hits_are_found_under_any_name_and_in_a_list_that_may_be_wrapped(places, body):
    profile = load_profile("reference")
    route = Route(match="GET /x", action="read", collections=[{"at": at} for at in places])
    hits = find_hits(profile, RecordReader(profile, []), route, {"body": body}, {}, None)
    assert [hit.record.id for hit in hits] == ["a", "b"]
