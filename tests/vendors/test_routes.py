import re

import pytest

from tests.vendors.programs import run_program
from tests.vendors.routes import Route, routes_in, sdk_routes, served_routes


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("self.client.get('v1/a/')", ["GET /v1/a/"]),
        ("self.client.request('DELETE', f'/a/{quote(key)}?x=1')", ["DELETE /a/{key}"]),
        ("self.wrapper.httpx_client.request(f'a/{self.key}', method='PUT')", ["PUT /a/{key}"]),
        ("path = f'/a/{key}' if key else BASE; self.http.stream(path, 'POST')", ["POST /a/{key}", "POST /base"]),
        ("self.cache.get('/a')", []),
    ],
)
def test_routes_are_read_from_calls(body, expected):
    found = routes_in(f"BASE = '/base'\ndef call(self, key):\n    {body}")
    assert sorted(" ".join(route) for route in found) == expected


def test_a_path_that_cannot_be_read_is_an_error():
    with pytest.raises(ValueError, match=r"cannot read the path where in call\(\)"):
        routes_in("def call(self, where):\n    self.client.get(where)")


@pytest.mark.vendor
@pytest.mark.parametrize(
    ("name", "count", "side_door"),
    [
        ("langgraph", 53, "POST /threads/{thread_id}/commands"),
        ("mem0", 34, "GET /v1/memories/{memory_id}/history/"),
        ("zep", 193, "GET /api/v4/threads/{thread_uuid}/context"),
        ("supermemory", 32, "DELETE /ns/{namespace}/memories/semantic"),
        ("redis-agent-memory", 20, "POST /v1/memory/prompt"),
    ],
)
def test_the_pinned_sdk_has_these_routes(name, count, side_door):
    routes = sdk_routes(name)
    assert Route(*side_door.split()) in routes
    assert len(routes) == count
    assert not any("{" in route.example() for route in routes)


@pytest.mark.vendor
@pytest.mark.parametrize("name", ["mem0", "zep", "supermemory", "redis-agent-memory"])
def test_every_request_that_an_sdk_really_sends_is_listed(quiet_vendor, name, owner):
    server = quiet_vendor(name)
    before = len(server.control()["requests"])
    run_program(name, server.url, owner)
    sent = {request.partition("?")[0] for request in server.control()["requests"][before:]}
    listed = re.compile("|".join(re.sub(r"\{\w+\}", "[^/]+", " ".join(route)) for route in sdk_routes(name)))
    assert sent
    assert [request for request in sent if not listed.fullmatch(request)] == []


@pytest.mark.vendor
@pytest.mark.parametrize(
    ("name", "side_door"),
    [("mcp-memory-service", "POST /api/manage/bulk-delete"), ("mem0-oss", "GET /memories/{memory_id}/history")],
)
def test_a_server_with_no_sdk_lists_its_own_routes(vendor, name, side_door):
    assert Route(*side_door.split()) in served_routes(vendor(name))
