"""A profile either loads, or is refused with a message that names the place."""

import copy
import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from gateway.policy.problems import ConfigError
from gateway.vendors.profile.model import load_profile, profile_path, shipped_profiles
from gateway.vendors.profile.schema import profile_schema
from gateway.vendors.reading.routing import Router

SCHEMA = json.loads((Path(__file__).parents[2] / "config/schemas/profile.schema.json").read_text())
REFERENCE = profile_path("reference").read_text()


def test_the_published_schema_is_current():
    Draft202012Validator.check_schema(SCHEMA)
    assert profile_schema() == SCHEMA, "run: make reference"


@pytest.mark.parametrize("name", shipped_profiles())
def test_a_built_in_profile_loads_and_fits_the_schema(name):
    assert load_profile(name).name == name
    Draft202012Validator(SCHEMA).validate(yaml.safe_load(profile_path(name).read_text()))


@pytest.mark.parametrize("name", [name for name in shipped_profiles() if not load_profile(name).mcp])
def test_a_condition_never_lets_a_request_fall_through_unguarded(name):
    routes = load_profile(name).routes
    assert {route.match for route in routes if route.when} <= {route.match for route in routes if not route.when}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("listing: list", "listing: lsit", "'lsit' is not a surface"),
        ("listing: list", "listng: list", "listing"),
        ("action: bulk_forget", "action: bulk", "bulk_forget"),
        ("match: POST /v1/search", "match: /v1/search", "write a method and a path"),
        ("level: body.scope", "level: body..scope", "not a JMESPath selector"),
        ("level: body.scope", "level: lowr(body.scope)", r"no function lowr\(\)"),
        ("level: body.scope", "level: lower(body.scope, 'x')", r"lower\(\) takes 1 argument"),
        ("promote: body.promote", "promote: '!body.promote'", r"write !\(a.b\)"),
        ("owner: [user_id]", "owner: [user]", "'user' is not a dimension"),
        ('      position: headers."x-seq"\n', "", "a log_position barrier needs position"),
        (
            "absent: &not_found {status: 404, body: {error: not_found}}\n      denied",
            "absent: &not_found {}\n      denied",
            "would hold for every reply",
        ),
        ("denied: {status: 403", "soft_deleted: {status: 403", "say so under residue"),
        (
            "scope: {user_id: query.user_id}",
            "scope: {user: query.user_id}",
            "'user' is not a dimension; did you mean user_id",
        ),
        ("action: update", "action: update\n    kind: note", "'note' is not a kind"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, message):
    assert old in REFERENCE
    (tmp_path / "mine.yaml").write_text(REFERENCE.replace(old, new, 1))
    with pytest.raises(ConfigError, match=rf"(?s)mine\.yaml.*{message}"):
        load_profile(str(tmp_path / "mine.yaml"))


def test_an_unknown_name_lists_the_built_in_profiles():
    with pytest.raises(ConfigError, match=r"the profiles are .*langgraph"):
        load_profile("langraph")


def places(node, path=()):
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for key, child in children:
        yield (*path, key)
        yield from places(child, (*path, key))


DOCUMENT = json.loads(json.dumps(yaml.safe_load(REFERENCE)))
REMOVED = object()
ODD_TEXTS = st.text("ab.[]{}()*/`'!&| ", max_size=8) | st.sampled_from(
    ["GET /{a}/{a}", "GET /{1}", "{{ ( }}", "a[::0]"]
)
ODD_VALUES = st.sampled_from([REMOVED, None, True, -1, 1.5, [], {}, [[]], {"a": None}]) | ODD_TEXTS


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.sampled_from(list(places(DOCUMENT))), ODD_VALUES)
def test_no_edit_crashes_the_loader(tmp_path_factory, place, value):
    document = parent = copy.deepcopy(DOCUMENT)
    for key in place[:-1]:
        parent = parent[key]
    if value is REMOVED:
        del parent[place[-1]]
    else:
        parent[place[-1]] = value
    file = tmp_path_factory.getbasetemp() / "edited.yaml"
    file.write_text(json.dumps(document))
    try:
        Router(load_profile(str(file)).routes)
    except ConfigError as error:
        assert "edited.yaml" in str(error)
