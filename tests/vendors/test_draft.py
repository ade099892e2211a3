"""`memwarden draft` on real servers' own OpenAPI files, held against the profiles that ship for them."""

import pytest

from gateway.vendors.profile.model import load_profile
from gateway.vendors.profile.routes import GUARDED
from gateway.vendors.reading.routing import Router
from tests.profiles.test_draft import drafted

pytestmark = pytest.mark.vendor


@pytest.mark.parametrize(("name", "guarded"), [("langgraph", 4), ("mcp-memory-service", 9)])
def test_a_draft_agrees_with_the_shipped_profile(vendor, tmp_path, name, guarded):
    draft = load_profile(drafted(tmp_path, vendor(name).http.get("/openapi.json").text)[1])
    shipped = Router(load_profile(name).routes)
    routes = [route for route in draft.routes if route.action in GUARDED]
    assert len(routes) == guarded
    for route in routes:
        (same,) = [each.route for each in shipped.match(*route.match.split(), {}) if each.route.action == route.action]
        assert [(each.at, each.record) for each in route.collections] == [
            (each.at, each.record) for each in same.collections
        ]
