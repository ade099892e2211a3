"""The exact calls that reach the real servers, and Zep's stand-in. The benchmark runs the same work at larger sizes."""

import contextlib

import pytest

from tests.vendors import costs
from tests.vendors.dialects import Chroma
from tests.vendors.gateways import guard, profile_of, ruling
from tests.vendors.meter import metered

pytestmark = pytest.mark.vendor


@pytest.fixture
def ways(vendor):
    """The meter sees only this test's gateway."""
    with contextlib.ExitStack() as started:

        def ways(name):
            meter = started.enter_context(metered(vendor(name)))
            return meter, started.enter_context(guard(meter.server, profile_of(name), forgets={"rechecks": ["24h"]}))

        yield ways


@pytest.mark.parametrize("name", ["langgraph", "langgraph-postgres"])
def test_a_langgraph_delete_costs_the_same_among_any_number(ways, name):
    meter, gateway = ways(name)
    for items, size, keys, kilobytes in ((20, 200, [0], 2), (1200, 200, range(10), 20), (20, 100_000, [0], 410)):
        owner = costs.fill_langgraph(meter.server, items, size)
        figures = costs.langgraph_deletes(meter, gateway, owner, keys)
        assert (figures["calls"], figures["verdicts"]) == (5 * len(keys), {"verified": len(keys)})
        assert figures["kilobytes"] < kilobytes


@pytest.mark.timeout(300)
@pytest.mark.parametrize(("records", "dimensions", "calls"), [(1, 8, 3), (200, 8, 3), (5461, 384, 13)])
def test_a_chroma_batch_is_one_call_with_reads_of_a_thousand_before_and_after(ways, records, dimensions, calls):
    """The largest is what the server says that it takes, with vectors as long as its client's default."""
    meter, gateway = ways("chroma")
    verdicts = {"add": "verified", "delete": "partial"}
    for verb, figures in costs.chroma_batch(meter, gateway, records, dimensions).items():
        assert (figures["calls"], figures["verdicts"]) == (calls, {verdicts[verb]: 1})


def test_nothing_is_sent_of_a_chroma_batch_that_policy_refuses(vendor, owner):
    with metered(vendor("chroma")) as meter, guard(meter.server, "chroma", owns={"user_id": "ann"}) as gateway:
        app, owners = Chroma(meter.server.http, owner).through(gateway.http), ["ann"] * 99 + ["bob"]
        columns = {"embeddings": [[1.0]] * 100, "metadatas": [{"user_id": user} for user in owners]}
        meter.take()
        reply = app.call("add", ids=[str(number) for number in range(100)], **columns)
        assert (ruling(reply)[1:], meter.take()) == (("violated", "scope_forbidden"), [])


def test_a_mem0_delete_all_is_two_calls_a_record_and_three_embeddings(ways):
    meter, gateway = ways("mem0-oss")
    one = costs.mem0_delete(meter, gateway, 3)
    assert (one["calls"], one["embeddings"]) == (6, 1)
    for memories in (5, 25):
        figures = costs.mem0_delete_all(meter, gateway, memories)
        assert (figures["calls"], figures["embeddings"]) == (2 * memories + 8, 3)


def test_the_polls_of_a_zep_add_back_off(ways):
    assert 1 <= costs.zep_add(*ways("zep"), seconds=2)["polls"] <= 5
