"""`memwarden inspect` on each vendor's server, real or stand-in."""

import pytest

from tests.tools.inspecting import card, inspected, profile_errors
from tests.vendors.gateways import profile_of

pytestmark = [pytest.mark.vendor, pytest.mark.timeout(400)]
WAIT = 12
ROWS = {
    "hindsight": {"after_delete": "limit in_prose", "ignored_delete": "ok hidden", "equal_texts": "ok served"},
    "langgraph": {"expiry": "limit outlives", "id_case": "ok exact", "isolation": "ok holds"},
    "langgraph-postgres": {"expiry": "ok expires", "ttl_renewal": "limit renewed"},
    "mcp-memory-service": {"deduplication": "limit by_content", "scope": "not_tested not_tested"},
    "mem0-oss": {"scope": "ok strict", "delete.history": "limit survives"},
    "mem0": {"scope": "ok strict", "forget_barrier": "ok holds"},
    "supermemory": {
        "deduplication": "limit by_content",
        "forget_barrier": "limit none",
        "ignored_delete": "limit untraceable",
    },
    "redis-agent-memory": {"scope": "ok strict", "write_barrier": "limit none"},
}


@pytest.mark.parametrize("name", ROWS)
async def test_the_profile_is_right_and_nothing_is_left(vendor, name):
    server = vendor(name)
    inspection = await inspected(server.url, profile_of(name), server.headers, WAIT)
    assert (profile_errors(inspection), inspection.cleanup.leftovers) == ([], [])
    assert {check: card(inspection)[check] for check in ROWS[name]} == ROWS[name]


async def test_a_profile_that_cannot_write_a_record_in_one_call_tests_nothing(quiet_vendor):
    server = quiet_vendor("zep")
    before = server.control()["requests"]
    inspection = await inspected(server.url, "zep", server.headers, WAIT)
    assert (inspection.tested_anything, server.control()["requests"]) == (False, before)
