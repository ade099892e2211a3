"""`memwarden draft`: an OpenAPI file becomes a profile that loads, and that claims nothing."""

import json
import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from gateway.cli.main import app
from gateway.vendors.lint.review import review_profile
from gateway.vendors.profile.model import load_profile

API = {
    "openapi": "3.1.0",
    "info": {"title": "Notes"},
    "paths": {
        "/notes/{note-id}": {"get": {}, "delete": {}, "parameters": []},
        "/notes": {"post": {"summary": "Add a note"}, "get": {}},
        "/notes/digest": {"get": {"summary": "All notes\n    action: pass\u2028x"}},
        "/users/{id}": {"get": {}},
    },
}


def drafted(directory, text, *flags):
    (directory / "openapi").write_bytes(text if isinstance(text, bytes) else text.encode())
    result = CliRunner().invoke(app, ["draft", str(directory / "openapi"), *flags], catch_exceptions=False)
    (directory / "draft.yaml").write_text(result.stdout)
    return result, str(directory / "draft.yaml")


@pytest.mark.parametrize(
    "text", [json.dumps(API), yaml.safe_dump(API, sort_keys=False), json.dumps(API).encode("utf-16")]
)
def test_each_operation_is_a_route_that_claims_nothing(tmp_path, text):
    routes = load_profile(drafted(tmp_path, text)[1]).routes
    assert {route.action for route in routes} == {"prose"}
    assert [route.match for route in routes] == [
        "POST /notes",
        "GET /notes",
        "GET /notes/digest",
        "GET /notes/{note_id}",
        "DELETE /notes/{note_id}",
        "GET /users/{id}",
    ]


def test_a_draft_cannot_give_a_verified_and_check_lists_what_to_decide(tmp_path):
    _, path = drafted(tmp_path, json.dumps(API))
    kind = load_profile(path).kind(None)
    assert (kind.get.absent, kind.resolve.scope, kind.probes, kind.forget_barrier.type) == (None, {}, [], "none")
    assert len(review_profile(path).warnings) == (tmp_path / "draft.yaml").read_text().count("# DECIDE:") == 6


def test_what_the_comments_propose_loads(tmp_path):
    text = drafted(tmp_path, json.dumps(API))[0].stdout
    proposed = "".join(f"  - {line}\n" for line in re.findall(r"^#   (.*)", text, re.MULTILINE))
    text = re.sub(r"(?m)^( +)# (?=[a-z]+:)", r"\1", text).replace("routes:\n", f"routes:\n{proposed}")
    (tmp_path / "filled.yaml").write_text(text)
    profile = load_profile(str(tmp_path / "filled.yaml"))
    assert [route.action for route in profile.routes[:4]] == ["write", "forget", "read", "read"]
    assert (profile.kind(None).listing, profile.kind(None).get.absent.status) == ("list", [404])


def test_the_read_by_id_can_be_named(tmp_path):
    _, path = drafted(tmp_path, json.dumps(API), "--records", "/users/{id}")
    assert load_profile(path).kind(None).get.call == "GET /users/{{ id }}"
    result, _ = drafted(tmp_path, json.dumps(API), "--records", "/user/{id}")
    assert (result.exit_code, "did you mean /users/{id}?" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        ("a: [", "neither"),
        ('{"swagger": "2.0"}', "is not 3.x"),
        ("openapi: 3.0.0", "no operations"),
    ],
)
def test_a_file_that_is_no_openapi_is_named(tmp_path, text, message):
    result, _ = drafted(tmp_path, text)
    assert (result.exit_code, message in result.stderr) == (1, True)


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(
    st.sampled_from(["Add", "notes", "note-id", "Notes", "id"]),
    st.text("a é'\"{}#:.\n1", max_size=6),
)
def test_no_name_breaks_a_draft(tmp_path_factory, old, new):
    text = json.dumps(API).replace(old, json.dumps(old + new)[1:-1])
    result, path = drafted(tmp_path_factory.getbasetemp(), text)
    assert result.exit_code == 1 or load_profile(path).routes
