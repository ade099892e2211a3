"""No cost grows faster than its job: large records, long chains, long lists and outages."""

import asyncio
import json
import subprocess
import sys
import threading

import pytest
from aiohttp import web

from gateway.audit import keys as audit_keys
from gateway.index.steps import Steps
from gateway.operations.privacy import access
from gateway.rules import costs
from gateway.rules.text import normalised_pieces
from gateway.vendors.calls import lists
from tests.guards.support import erase
from tests.guards.test_costs import Store, delete, page, put
from tests.privacy.requests import hold
from tests.support.stub import stub
from tests.support.waiting import until

pytestmark = pytest.mark.virtual
KIB = 2**10


class MeteredStore(Store):
    def __init__(self):
        super().__init__()
        self.is_down, self.hits_given, self.delay = False, 0, 0
        self.always_fails = set()

    async def handle(self, request):
        if self.is_down or request.query.get("key") in self.always_fails:
            self.calls.append(request.method)
            return web.Response(status=503)
        if request.path == "/threads/search":
            return web.json_response([])
        if request.method == "DELETE":
            await asyncio.sleep(self.delay)
        return await super().handle(request)

    def _search(self, body):
        hits = super()._search(body)
        self.hits_given += len(hits)
        return hits

    def fill_with(self, sizes):
        for number, size in enumerate(sizes):
            self.items[f"k{number}"] = {
                "namespace": ["n"],
                "key": f"k{number}",
                "value": {"text": f"{number:x<{size}}"},
            }


@pytest.fixture
def store():
    return MeteredStore()


@pytest.fixture
async def before_store(start, store):
    async with stub(store.handle) as port:
        options = {"upstream": f"http://127.0.0.1:{port}", "profile": "langgraph", "policy": {"exclusive": True}}
        yield lambda **limits: start(**options, settings={"limits": limits})


@pytest.fixture
def steps(monkeypatch):
    """The commands that are sent to the index."""
    commands, submit = [], Steps.submit

    def note(self, run, *others, **more):
        commands.extend(run)
        return submit(self, run, *others, **more)

    monkeypatch.setattr(Steps, "submit", note)
    return commands


# Large records


async def test_deletes_of_large_records_take_turns_and_small_requests_pass_them(before_store, store):
    stack = await before_store(buffered_bytes=600 * KIB)
    store.fill_with([100 * KIB] * 6)
    store.delay = 1
    deletes = asyncio.gather(*(delete(stack, f"k{number}") for number in range(6)))
    await asyncio.sleep(0.5)
    # Each of the two has made its search, and the others have not got past their first read.
    assert store.calls.count("POST") == 2
    assert (await put(stack, "small")).ruling == (204, "verified", None)
    assert {reply.ruling for reply in await deletes} == {(204, "verified", None)}


async def test_a_delete_that_gets_no_turn_is_refused_whole_and_the_room_is_given_back(before_store, store):
    stack = await before_store(buffered_bytes=KIB)
    store.fill_with([100 * KIB] * 2)
    store.delay = 20
    replies = await asyncio.gather(delete(stack, "k0"), delete(stack, "k1"))
    assert sorted(reply.ruling for reply in replies) == [(204, "verified", None), (503, "unverified", "overloaded")]
    (left,) = await page(stack, 0)
    assert (await delete(stack, left)).ruling == (204, "verified", None)


@pytest.mark.parametrize("sizes", [[KIB] * 70, [10] * 300 + [9 * KIB] * 8 + [10] * 300], ids=["even", "uneven"])
async def test_a_subject_larger_than_any_reply_is_exported_and_erased(before_store, store, monkeypatch, sizes):
    for module in (costs, lists):
        monkeypatch.setattr(module, "PAGE_BYTES", 16 * KIB)
    monkeypatch.setattr(access, "_PART_CHARACTERS", 40 * KIB)
    stack = await before_store(reply_bytes=32 * KIB)
    store.fill_with(sizes)
    export = await stack.operate("POST", "exports", json={"scope": {"namespace": "n"}})
    assert sorted(each["id"] for each in export.json["records"]) == sorted(f"n/{key}" for key in store.items)
    assert export.json["incomplete"] is None and export.headers["Cache-Control"] == "no-store"
    assert len(store.calls) < 50
    given = [line["counts"]["records"] for line in stack.events("records_exported")]
    assert 0 < given[0] < given[-1] == len(sizes)
    if len(sizes) < 100:
        await erase(stack, scope={"namespace": "n"})
        assert (store.items, stack.events("forget_unverified")) == ({}, [])


@pytest.mark.real
async def test_a_large_text_is_fingerprinted_once_for_each_reply_and_never_on_the_event_loop(before_store, monkeypatch):
    stack, threads = await before_store(), []

    def pieces(text):
        if len(text) > 200 * KIB:
            threads.append(threading.current_thread())
        return normalised_pieces(text)

    monkeypatch.setattr(audit_keys, "normalised_pieces", pieces)
    item = {"namespace": ["n"], "key": "k", "value": {"text": "x" * 300 * KIB}}
    assert (await stack.http.request("PUT", "/store/items", json=item)).ruling == (204, "verified", None)
    assert await page(stack, 0) == ["k"]
    assert (await delete(stack, "k")).ruling == (204, "verified", None)
    assert len(threads) == 5 and threading.current_thread() not in threads


# Chains


async def test_each_link_of_a_chain_costs_the_same(start, steps):
    spent = []
    for length in (6, 24):
        stack = await start()
        for number in range(length):
            await stack.alice.write(f"note {number}.", id=f"r{number}", derived_from=[f"r{number - 1}"][:number])
        steps.clear()
        stack.sim.requests.clear()
        assert (await stack.alice.forget("r0", "erase")).ruling == (200, "verified", None)
        assert stack.sim.truth() == {}
        spent.append((len(steps), len(stack.sim.requests)))
    assert all(long < 5 * short for short, long in zip(*spent, strict=True))


async def test_a_chain_goes_in_one_batch_as_far_as_its_links_still_hold(start):
    stack = await start()
    for number in range(8):
        await stack.alice.write(f"note {number}.", id=f"r{number}", derived_from=[f"r{number - 1}"][:number])
    await stack.direct("alice").write("Derived from nothing.", id="r5")
    assert (await stack.alice.forget("r0", "erase")).ruling == (200, "verified", None)
    assert sorted(stack.sim.truth()) == ["r5", "r6", "r7"]
    methods = "".join(request.method[0] for request in stack.sim.requests)
    assert "DDDD" in methods


# Paging


async def with_hidden(stack, store, count, hidden):
    """The keys that are served. The hidden ones stay at the vendor."""
    store.fill_with([10] * count)
    for number in hidden:
        await put(stack, f"k{number}", 1)
    await hold(stack, scope={"namespace": "n"})
    await asyncio.sleep(2)
    return [f"k{number}" for number in range(count) if number not in hidden]


async def test_paging_past_a_hidden_record_reads_each_record_a_few_times(before_store, store):
    stack = await before_store()
    expected, served = await with_hidden(stack, store, 300, [0, 155]), []
    store.hits_given = 0
    while keys := await page(stack, len(served)):
        served += keys
    assert served == expected and store.hits_given < 3 * 300


@pytest.mark.parametrize("gone", [["k0"], ["k5"], ["k20"], [f"k{number}" for number in range(1, 11)]])
async def test_an_offset_means_the_same_after_the_list_has_moved(before_store, store, gone):
    stack = await before_store()
    shown = await with_hidden(stack, store, 60, [0])
    assert await page(stack, 0) + await page(stack, 10) == shown[:20]
    for key in gone:
        del store.items[key]
    assert await page(stack, 20) == [key for key in shown if key not in gone][20:30]


# Renewals


async def test_a_search_that_renews_ttls_writes_little_more_than_their_keys(before_store, store, steps):
    stack = await before_store()
    keys = [f"k{number}" for number in range(20)]
    for key in keys:
        await put(stack, key, 10)
    for _ in range(2):
        await asyncio.sleep(7)
        steps.clear()
        assert await page(stack, 0, 20, refresh_ttl=True) == keys
        assert 0 < len(json.dumps([each for each in steps if each[0] == "HSET"])) < 40 * len(keys)
    await asyncio.sleep(9)
    assert await page(stack, 0, 20) == keys
    await asyncio.sleep(1)
    assert await page(stack, 0, 20) == []
    await until(lambda: len(stack.events("record_expired")) == len(keys))
    assert await stack.tenant.index.steps.read(("HLEN", stack.tenant.index.keys.renewals)) == [0]


# Outages


async def test_late_work_backs_off_from_a_vendor_that_is_down_and_finishes_after(before_store, store):
    stack = await before_store()
    await asyncio.gather(*(put(stack, f"k{number}", 5) for number in range(30)))
    store.is_down = True
    await asyncio.sleep(25)
    store.calls.clear()
    await asyncio.sleep(20)
    assert 0 < len(store.calls) <= 6
    store.is_down = False
    await until(lambda: not store.items, 30)


async def test_records_that_always_fail_hold_up_no_other(before_store, store):
    stack = await before_store()
    await asyncio.gather(*(put(stack, f"k{number}", 5) for number in range(12)), put(stack, "well", 40))
    store.always_fails = set(store.items) - {"well"}
    await until(lambda: "well" not in store.items, 80)


@pytest.mark.real
def test_a_large_body_is_read_while_the_interpreter_exits():
    program = (
        "import asyncio, atexit, concurrent.futures.thread; from gateway.vendors.reading.large import apart_if_large;"
        "atexit.register(lambda: print(asyncio.run(apart_if_large(2**30, lambda: 'read'))))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout == b"read\n"
