"""docs/profiles.md: the profile of its tutorial works."""

import re
from pathlib import Path

import pytest

from gateway.policy.problems import ConfigError
from gateway.vendors.lint.review import review_profile
from tests.profiles.notes import Notes
from tests.support.stub import stub
from tests.tools.inspecting import card, inspected, profile_errors

ROOT = Path(__file__).parents[2]
GUIDE = (ROOT / "docs/profiles.md").read_text()


@pytest.fixture
def profile(tmp_path):
    """The tutorial's blocks, one after another."""
    (tmp_path / "notes.yaml").write_text("".join(re.findall(r"```yaml\n(.*?)```", GUIDE, re.DOTALL)))
    return tmp_path / "notes.yaml"


def test_the_example_passes_check_and_its_slip_gets_the_error_shown(profile):
    review = review_profile(str(profile))
    assert (review.errors, review.warnings, review.without_example, review.passed) == ([], [], [], 4)
    profile.write_text(profile.read_text().replace("body.ttl", "bdy.ttl"))
    with pytest.raises(ConfigError) as raised:
        review_profile(str(profile))
    assert f"error: {raised.value}".replace(f"{profile.parent}/", "") in GUIDE


async def test_the_example_passes_inspect(profile):
    async with stub(Notes().handle) as port:
        inspection = await inspected(f"http://127.0.0.1:{port}", profile, {}, 1)
    routes = [row for check, row in card(inspection).items() if check.startswith("route ")]
    assert (profile_errors(inspection), routes) == ([], ["ok verified"] * 2 + ["ok filtered"] * 2)


@pytest.fixture
async def example(start, profile):
    api = Notes()
    async with stub(api.handle) as port:
        stack = await start(upstream=f"http://127.0.0.1:{port}", profile=profile, policy={"reply_deadline": "20s"})
        yield api, stack.http.request


async def test_the_example_verifies_a_write_and_a_forget(example):
    api, request = example
    written = await request("POST", "/notes", json={"text": "tea", "user": "alice", "ttl": 300})
    assert written.ruling == (201, "verified", None)
    assert (await request("DELETE", f"/notes/{written.json['id']}")).ruling == (204, "verified", None)
    assert api.notes == {}


async def test_the_example_blocks_a_dropped_ttl(example):
    api, request = example
    api.drops_ttl = True
    written = await request("POST", "/notes", json={"text": "tea", "user": "alice", "ttl": 300})
    assert (written.ruling, api.notes) == ((422, "violated", "ttl_dropped"), {})


async def test_the_example_hides_a_note_that_survives_its_delete(example):
    api, request = example
    api.ignores_deletes = True
    path = "/notes/" + (await request("POST", "/notes", json={"text": "tea", "user": "alice"})).json["id"]
    assert (await request("DELETE", path)).ruling == (424, "violated", "still_present")
    assert (await request("GET", path)).json == {"error": "no such note"}
    assert (await request("GET", "/notes?user=alice")).json == {"notes": []}
