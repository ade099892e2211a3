"""What the guards ask of the vendor, and that a limit or a crowd binds only whom it should."""

import asyncio
import json
import math

import pytest
from aiohttp import web

from gateway.vendors.profile.model import profile_path
from tests.guards.support import fill
from tests.privacy.requests import hold
from tests.support.stack import QUIESCENT
from tests.support.stub import stub
from tests.support.waiting import until

pytestmark = pytest.mark.virtual


class Store:
    """A stand-in for LangGraph's store, with one namespace."""

    def __init__(self):
        self.items, self.calls = {}, []
        self.takes_deletes = self.takes_offsets = self.takes_filters = True
        self.searches_allowed = math.inf

    async def handle(self, request):
        body = json.loads(await request.read() or "{}")
        self.calls.append(request.method)
        if request.method == "PUT":
            self.items[body["key"]] = {"namespace": ["n"], "key": body["key"], "value": body["value"]}
        elif request.method == "DELETE" and not self.takes_deletes:
            return web.Response(status=503)
        elif request.method == "DELETE":
            self.items.pop(body["key"], None)
        elif request.method == "GET":
            return web.json_response(self.items.get(request.query["key"]))
        elif self.searches_allowed <= 0:
            return web.Response(status=429, headers={"Retry-After": "7"})
        else:
            self.searches_allowed -= 1
            return web.json_response({"items": self._search(body)})
        return web.Response(status=204)

    def _search(self, body):
        wanted = body.get("filter", {}).get("text")
        hits = [item for item in self.items.values() if wanted in (None, {"$eq": item["value"]["text"]})]
        hits = hits if self.takes_filters or wanted is None else []
        return hits[body.get("offset", 0) * self.takes_offsets :][: body.get("limit", 10)]

    def fill(self, count):
        self.items |= {
            f"old{n}": {"namespace": ["n"], "key": f"old{n}", "value": {"text": str(n)}} for n in range(count)
        }


@pytest.fixture
def store():
    return Store()


@pytest.fixture
async def stack(start, store):
    async with stub(store.handle) as port:
        yield await start(upstream=f"http://127.0.0.1:{port}", profile="langgraph", policy={"exclusive": True})


def put(stack, key, seconds=None):
    ttl = {"ttl": seconds / 60} if seconds else {}
    item = {"namespace": ["n"], "key": key, "value": {"text": key}, **ttl}
    return stack.http.request("PUT", "/store/items", json=item)


def delete(stack, key):
    return stack.http.request("DELETE", "/store/items", json={"namespace": ["n"], "key": key})


async def page(stack, offset, limit=10, **more):
    query = {"namespace_prefix": ["n"], "offset": offset, "limit": limit, "refresh_ttl": False, **more}
    return [item["key"] for item in (await stack.http.request("POST", "/store/items/search", json=query)).json["items"]]


async def calls_by_purpose(stack):
    purposes = (await stack.operate("GET", "vendor-calls")).json["purposes"]
    assert all(each["bytes"] > 0 for each in purposes.values())
    return {name: each["calls"] for name, each in purposes.items()}


@pytest.mark.parametrize("neighbours", [0, 3000])
async def test_a_delete_is_five_calls_among_any_number(stack, store, neighbours):
    store.fill(neighbours)
    await put(stack, "k")
    assert (await delete(stack, "k")).ruling == (204, "verified", None)
    assert sorted(store.calls[2:]) == ["DELETE", "GET", "GET", "POST", "POST"]
    assert await calls_by_purpose(stack) == {"client": 2, "write": 1, "forget": 4}


async def test_a_filter_that_misses_the_record_is_no_control_and_the_whole_list_is_read(stack, store):
    store.takes_filters = False
    await put(stack, "k")
    assert (await delete(stack, "k")).ruling == (204, "verified", None)
    assert store.calls.count("POST") == 3


async def test_a_list_past_its_budget_is_unverified(start, store, tmp_path):
    profile = tmp_path / "small.yaml"
    profile.write_text(profile_path("langgraph").read_text().replace("narrow: {", "max_bytes: 1000\n        # {", 1))
    store.fill(1500)
    async with stub(store.handle) as port:
        stack = await start(upstream=f"http://127.0.0.1:{port}", profile=profile)
        assert (await delete(stack, "old0")).ruling == (204, "unverified", "surface_crowded")
    assert store.calls.count("POST") == 2


async def test_expiries_that_are_due_together_share_their_lists_and_so_do_their_rechecks(stack, store):
    await asyncio.gather(*(put(stack, f"k{number}", 5) for number in range(40)))
    await until(lambda: len(stack.events("record_expired", verdict="verified")) == 40)
    await asyncio.sleep(40)
    assert not store.items
    assert await calls_by_purpose(stack) == {"client": 40, "write": 40, "expiry": 3 * 40 + 2, "recheck": 1}


async def test_a_shared_recheck_finds_the_record_that_has_come_back(stack, store):
    await asyncio.gather(*(put(stack, f"k{number}", 5) for number in range(12)))
    saved = store.items["k3"]
    await until(lambda: len(stack.events("record_expired")) == 12)
    store.items["k3"] = saved
    await asyncio.sleep(40)
    assert ([line["record"] for line in stack.events("resurrection_detected")], store.items) == (["n/k3"], {})


async def test_paging_skips_nothing_while_hidden_records_are_deleted(stack, store):
    for number in range(90):
        await put(stack, f"k{number}", 10 if number % 3 == 0 else None)
    store.takes_deletes = False
    await asyncio.sleep(12)
    served = await page(stack, 0)
    store.takes_deletes = True
    while keys := await page(stack, len(served)):
        served += keys
        await asyncio.sleep(1)
    assert served == [f"k{number}" for number in range(90) if number % 3]
    assert len(store.items) < 90


async def test_a_refilled_page_has_nothing_twice_where_the_vendor_ignores_the_offset(stack, store):
    for key in "abc":
        await put(stack, key, 1 if key == "a" else None)
    store.takes_deletes = store.takes_offsets = False
    await asyncio.sleep(2)
    assert await page(stack, 0, 3) == ["b", "c"]


async def test_a_pause_between_pages_repeats_nothing(stack, store):
    for key in "abcde":
        await put(stack, key, 1 if key == "a" else None)
    store.takes_deletes = False
    await asyncio.sleep(2)
    first = await page(stack, 0, 2)
    await asyncio.sleep(301)
    assert first + await page(stack, 2, 2) == list("bcde")


async def test_a_limit_that_a_refill_meets_is_relayed(stack, store):
    for key in "abc":
        await put(stack, key, 1 if key == "a" else None)
    # A hold keeps the expiry from making searches of its own.
    await hold(stack, scope={"namespace": "n"})
    await stack.event("destruction_deferred")
    store.searches_allowed = 1
    reply = await stack.http.request("POST", "/store/items/search", json={"namespace_prefix": ["n"], "limit": 2})
    assert (reply.status, reply.headers["Retry-After"], stack.events("request_failed")) == (429, "7", [])


async def test_a_refill_renews_only_what_it_serves(stack, store):
    for key, seconds in (("a", 1), ("b", 10), ("c", 10), ("d", 10)):
        await put(stack, key, seconds)
    store.takes_deletes = False
    await asyncio.sleep(6)
    assert await page(stack, 0, 2, refresh_ttl=True) == ["b", "c"]
    await asyncio.sleep(6)
    assert await page(stack, 0) == ["b", "c"]


async def test_a_short_text_that_many_others_contain_is_verified(start):
    stack = await start(policy={"references": QUIESCENT})
    await fill(stack.direct("alice"), 120, "ok")
    await stack.alice.write("ok", id="z")
    assert (await stack.alice.forget("z")).ruling == (200, "verified", None)


@pytest.mark.parametrize(
    "headers",
    [{"Retry-After": "60"}, {"X-RateLimit-Limit": "100", "X-RateLimit-Remaining": "5", "X-RateLimit-Reset": "60"}],
)
async def test_a_rate_limit_binds_only_the_credential_that_met_it(behind, meddler, headers):
    stack = await behind(policy={"reply_deadline": 1})
    greedy = stack.client("bob", key="another-key")
    meddler.meddle = lambda *_: web.Response(status=429 if "Retry-After" in headers else 404, headers=headers)
    await greedy.search()
    meddler.meddle = None
    assert (await stack.alice.write("tea")).ruling[1] == "verified"
    assert (await greedy.write("tea")).ruling[1] == "pending"
