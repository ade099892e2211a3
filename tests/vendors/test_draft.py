"""`memwarden draft` on real servers' own OpenAPI files."""

import pytest

from gateway.vendors.profile.model import load_profile
from tests.profiles.test_draft import drafted

pytestmark = pytest.mark.vendor


@pytest.mark.parametrize(
    ("name", "route"), [("langgraph", "PUT /store/items"), ("mcp-memory-service", "POST /api/memories")]
)
def test_the_skeleton_loads_and_lists_the_routes(vendor, tmp_path, name, route):
    draft = load_profile(drafted(tmp_path, vendor(name).http.get("/openapi.json").text)[1])
    assert route in [each.match for each in draft.routes]
