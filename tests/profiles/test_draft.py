"""`memwarden draft`: an OpenAPI file becomes a profile that loads, and that claims nothing."""

import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from gateway.cli.main import app
from gateway.vendors.lint.review import review_profile
from gateway.vendors.profile.model import load_profile


def json_of(schema):
    return {"content": {"application/json": {"schema": schema}}}


def replying(schema, status=200, **more):
    return {"responses": {status: json_of(schema)}, **more}


NOTE = {"$ref": "#/components/schemas/Note"}
NEW_NOTE = {"properties": {"text": {}, "user_id": {}, "ttl": {}}}
PAGE = {"properties": {"notes": {"anyOf": [{"items": NOTE}, {"type": "null"}]}}}
API = {
    "openapi": "3.1.0",
    "info": {"title": "Notes"},
    "paths": {
        "/notes/{note-id}": {"get": replying(NOTE), "delete": replying({}, 204)},
        "/notes": {
            "post": replying(NOTE, 201, requestBody=json_of(NEW_NOTE)),
            "get": replying(PAGE, parameters=[{"name": "user_id", "in": "query"}]),
        },
        "/notes/digest": {"get": replying({}, summary="All notes\n    action: pass\u2028x")},
        "/users/{id}": {"get": replying({}), "delete": replying({})},
        "/health": {"get": replying({})},
    },
    "components": {"schemas": {"Note": {"properties": {"id": {}, "text": {}, "user_id": {}, "parent": NOTE}}}},
}


def drafted(directory, text, *flags):
    (directory / "openapi").write_bytes(text if isinstance(text, bytes) else text.encode())
    result = CliRunner().invoke(app, ["draft", str(directory / "openapi"), *flags], catch_exceptions=False)
    (directory / "draft.yaml").write_text(result.stdout)
    return result, str(directory / "draft.yaml")


@pytest.mark.parametrize(
    "text", [json.dumps(API), yaml.safe_dump(API, sort_keys=False), json.dumps(API).encode("utf-16")]
)
def test_routes_are_drafted_and_what_is_unknown_is_prose(tmp_path, text):
    profile = load_profile(drafted(tmp_path, text)[1])
    assert [(route.match, route.action) for route in profile.routes] == [
        ("GET /health", "pass"),
        ("GET /notes", "read"),
        ("POST /notes", "write"),
        ("GET /notes/digest", "prose"),
        ("GET /notes/{note_id}", "read"),
        ("DELETE /notes/{note_id}", "forget"),
        ("GET /users/{id}", "prose"),
        ("DELETE /users/{id}", "prose"),
    ]
    write = profile.routes[2]
    assert (write.scope, write.ttl.at, profile.routes[1].collections[0].at) == (
        {"user_id": "body.user_id"},
        "body.ttl",
        "body.notes",
    )


def test_a_draft_cannot_give_a_verified_and_check_lists_what_to_decide(tmp_path):
    _, path = drafted(tmp_path, json.dumps(API))
    kind = load_profile(path).kind(None)
    assert (kind.get.absent, kind.resolve.scope, kind.probes, kind.forget_barrier.type) == (None, {}, [], "none")
    assert len(review_profile(path).warnings) == (tmp_path / "draft.yaml").read_text().count("# DECIDE:") > 8


def test_other_records_can_be_chosen(tmp_path):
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
    st.sampled_from(["text", "user_id", "ttl", "notes", "note-id", "Notes", "id"]),
    st.text("a é'\"{}#:.\n1", max_size=6),
)
def test_no_name_breaks_a_draft(tmp_path_factory, old, new):
    text = json.dumps(API).replace(old, json.dumps(old + new)[1:-1])
    result, path = drafted(tmp_path_factory.getbasetemp(), text)
    assert result.exit_code == 1 or load_profile(path).routes
