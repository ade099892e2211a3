"""Every route that a vendor's client can call has a place in its profile."""

import pytest

from gateway.vendors.profile.model import load_profile
from gateway.vendors.profile.routes import Action
from gateway.vendors.reading.routing import Router
from tests.vendors.gateways import profile_of
from tests.vendors.routes import Route, sdk_routes, served_routes
from tests.vendors.sdks import SDKS

NAMES = [
    "chroma",
    "hindsight",
    "langgraph",
    "mcp-memory-service",
    "mem0-oss",
    "mem0",
    "zep",
    "supermemory",
    "redis-agent-memory",
]
GENERATIONS = ["mem0-0", "mem0-1", "zep-2", "zep-3", "supermemory-3", "redis-agent-memory-cloud"]


def unclassified(profile, routes):
    """A route counts only if something takes it whatever the request holds."""
    router = Router(profile.routes)
    return [
        route
        for route in routes
        if not any(match.route.when is None for match in router.match(route.method, route.example(), {}))
    ]


@pytest.mark.vendor
@pytest.mark.parametrize("name", NAMES + GENERATIONS)
def test_the_profile_has_every_route(vendor, name):
    routes = sdk_routes(name) if name in SDKS and name not in ("chroma", "hindsight") else served_routes(vendor(name))
    assert routes
    assert unclassified(load_profile(profile_of(name)), routes) == []


def test_a_missing_route_is_noticed():
    routes = [Route("GET", "/v1/memories/{id}"), Route("GET", "/v1/exports")]
    assert unclassified(load_profile("reference"), routes) == routes[1:]


@pytest.mark.parametrize(
    ("name", "side_door", "action"),
    [
        ("hindsight", "GET /v1/default/banks/b/llm-requests", Action.PROSE),
        ("hindsight", "GET /v1/default/chunks/b_d_0", Action.READ),
        ("langgraph", "GET /threads/t/state", Action.PROSE),
        ("mcp-memory-service", "GET /api/sync/baseline", Action.PROSE),
        ("mcp-memory-service", "GET /api/sync/events", Action.PROSE),
        ("mcp-memory-service", "GET /api/search/similar/h", Action.READ),
        ("mcp-memory-service", "POST /mcp", Action.PROSE),
        ("mem0-oss", "GET /memories/m/history", Action.READ),
        ("mem0-oss", "POST /reset", Action.REFUSE),
        ("mem0", "GET /v1/memories/m/history/", Action.READ),
        ("mem0", "GET /v1/event/e/", Action.PROSE),
        ("mem0", "POST /v1/exports/get/", Action.PROSE),
        ("mem0", "DELETE /v1/batch/", Action.FORGET),
        ("zep", "GET /api/v4/threads/t/context", Action.PROSE),
        ("zep", "POST /api/v4/graphs/query", Action.PROSE),
        ("zep", "GET /api/v4/batches/b/items", Action.PROSE),
        ("zep", "DELETE /api/v4/users/u", Action.CONTAINER_FORGET),
        ("supermemory", "POST /ns/n/profile", Action.READ),
        ("supermemory", "POST /ns/n/document/file", Action.PROSE),
        ("redis-agent-memory", "POST /v1/memory/prompt", Action.PROSE),
        ("redis-agent-memory", "GET /v1/summary-views/v/partitions", Action.PROSE),
    ],
)
def test_no_side_door_is_taken_for_harmless(name, side_door, action):
    assert Router(load_profile(name).routes).match(*side_door.split(), {})[-1].route.action is action
