"""Example exchanges: `check` runs them, and they catch the slips that no model can."""

import pytest

from gateway.cli.check import examine
from gateway.vendors.lint.review import examples_path, review_profile
from gateway.vendors.profile.model import profile_path, shipped_profiles


@pytest.mark.parametrize("name", shipped_profiles())
def test_every_shipped_route_has_an_example_and_they_pass(name):
    review = review_profile(name)
    assert [str(error) for error in review.errors] == []
    assert [route.match for route in review.without_example] == []


def reference_with(tmp_path, old, new):
    text = profile_path("reference").read_text()
    assert old in text
    (tmp_path / "mine.yaml").write_text(text.replace(old, new))
    (tmp_path / "mine.examples.yaml").write_text(examples_path("reference").read_text())
    return str(tmp_path / "mine.yaml")


@pytest.mark.parametrize(
    ("old", "new", "key", "message"),
    [
        (
            "ttl: {at: body.ttl}",
            "ttl: {at: body.ttl, codec: minutes}",
            "asks[0].ttl",
            "expected 300.0, but the profile reads 18000.0",
        ),
        ('headers."x-user-id"', 'headers."x-user"', "asks[0].scope", 'expected {"user_id": "alice"}'),
        ("      content: content\n", "      content: text\n", "asks[0].content", "reads null"),
        ("created: {status: 201}", "created: {status: 200}", "records[0].created", "reads false"),
        ("{at: body.results}", "{at: body.result}", "", "It has nothing at body.result"),
        ("{error: not_found}", "{error: notfound}", "absent", "expected true"),
        ("at: body.expires_at", "at: body.expires", "", "resolve cannot read the reply"),
        ("POST /v1/search\n    action", "POST /v1/serach\n    action", "", "fits no route"),
        ("{user_id: query.user_id}", "{agent_id: query.user_id}", "asks[0].scope", '"agent_id": "alice"'),
    ],
)
def test_a_slip_that_is_legal_fails_an_example(tmp_path, old, new, key, message):
    first = examine(None, None, reference_with(tmp_path, old, new)).errors[0]
    assert (first.file.name, first.key.endswith(key), message in first.message) == ("mine.examples.yaml", True, True)


def test_examples_may_be_in_the_profile_and_routes_without_one_are_named(tmp_path):
    example = "{request: DELETE /v1/memories/m1, expect: {action: forget, asks: [{id: m1}]}}"
    (tmp_path / "mine.yaml").write_text(f"{profile_path('reference').read_text()}examples: [{example}]\n")
    report = examine(None, None, str(tmp_path / "mine.yaml"))
    assert (report.errors, sum(report.examples.values())) == ([], 1)
    assert "POST /v1/search" in report.without_example
    assert "DELETE /v1/memories/{id}" not in report.without_example
