"""What passes unguarded is counted, and escalated if it may change memories."""

import string
import uuid
from itertools import islice, product

import pytest

from gateway.operations import coverage
from gateway.vendors.profile.model import load_profile
from tests.operations.support import escalations, metric
from tests.support.waiting import until

pytestmark = pytest.mark.virtual


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("/v2/memories", "/v2/memories"),
        ("/v1/notes/", "/v1/notes/"),
        ("/v1/memories/alice/archive", "/v1/memories/*/archive"),
        ("/v1/people/alice/memories/peanuts", "/v1/people/*/memories/*"),
        ("/v1/4711/pin", "/v1/*/pin"),
        ("/v1/a door code", "/v1/*"),
        ("/x" * 100, "/x" + "/*" * 7),
    ],
)
def test_a_routes_name_holds_no_id(path, name):
    assert coverage.RouteNames(load_profile("reference").routes).of("POST", path) == f"POST {name}"


@pytest.mark.real
async def test_a_mutation_on_an_unknown_route_is_escalated_once_and_says_what_to_do(start, own_redis):
    stack = await start(redis=own_redis.url)

    def archive():
        return stack.alice.request("POST", f"/v1/memories/{uuid.uuid4()}/archive?q=4711", json={"content": "door code"})

    await stack.alice.request("GET", "/v1/other")
    assert (await archive()).status == 404
    warning = await stack.event("route_unmatched", level="warning")
    assert "Add its route to the profile" in warning["message"]
    for _ in range(5):
        await archive()
    await until(lambda: len(stack.events("route_unmatched", level="info")) == 6)
    (opened,) = await escalations(stack)
    assert (opened["reason"], opened["route"], opened["count"]) == ("unknown_route", "POST /v1/memories/*/archive", 1)
    assert "door code" not in stack.log() and "q=4711" not in stack.log()


async def test_routes_past_the_limit_share_one_escalation(start):
    stack = await start()
    for letters in islice(product(string.ascii_lowercase, repeat=2), coverage.MOST_ROUTES + 20):
        await stack.alice.request("DELETE", f"/v1/{''.join(letters)}")
    await until(lambda: len(stack.events("route_unmatched")) == coverage.MOST_ROUTES + 20)
    routes = [each["route"] for each in await escalations(stack)]
    assert len(routes) == coverage.MOST_ROUTES + 1 and coverage.OTHER_ROUTES in routes


@pytest.mark.real
async def test_without_the_index_the_request_passes_and_is_warned_of_and_escalated_later(start, own_redis, monkeypatch):
    monkeypatch.setattr(coverage, "_RETRY_SECONDS", 0)
    stack = await start(redis=own_redis.url)
    own_redis.stop()
    assert (await stack.alice.request("POST", "/v1/other")).status == 404
    await stack.event("route_unmatched", level="warning")
    await stack.alice.request("POST", "/v1/other")
    await until(lambda: len(stack.events("route_unmatched", level="warning")) == 2)


async def test_the_guarded_share_is_in_the_metrics_and_the_admin_api(start):
    stack = await start()
    assert (await stack.operate("GET", "coverage")).json["guarded_share"] is None
    await stack.alice.write("tea")
    await stack.alice.search("tea")
    await stack.alice.search("coffee")
    await stack.alice.request("GET", "/v1/other")
    figures = (await stack.operate("GET", "coverage")).json
    assert {"guarded": 3, "prose": 0, "unknown": 1, "guarded_share": 0.75}.items() <= figures.items()
    assert await metric(stack.admin, "guarded_ratio", tenant=stack.name) == 0.75
    assert await metric(stack.admin, "traffic_total", tenant=stack.name, coverage="unknown") == 1


async def test_a_refused_route_is_not_escalated_as_unguarded(start):
    stack = await start(policy={"routes": {"unknown": "refuse"}})
    assert (await stack.alice.request("POST", "/v1/other")).status == 422
    assert await escalations(stack) == []
    assert (await stack.operate("GET", "coverage")).json["unknown"] == 0


@pytest.mark.parametrize("mode", ["enforce", "observe"])
async def test_records_written_around_the_gateway_are_counted_once(start, mode):
    stack = await start(policy={"mode": mode})
    for name in ("kept", "changed"):
        await stack.alice.write(f"tea {name}", id=name)
        await stack.event("write_verified", record=name)
    await stack.alice.search("tea")
    assert (await stack.operate("GET", "coverage")).json["foreign_records"] == 0
    await stack.direct("alice").write("tea from elsewhere")
    await stack.direct("alice").update("changed", content="tea, rewritten")
    for _ in range(3):
        assert len((await stack.alice.search("tea")).ids) == 3
        await stack.alice.get("changed")
    assert (await stack.operate("GET", "coverage")).json["foreign_records"] == 2
    assert await metric(stack.admin, "foreign_records_total", tenant=stack.name) == 2
