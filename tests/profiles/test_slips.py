"""A slip of one word is named with its file, line and key, and the word that was meant."""

import pytest
import yaml

from gateway.policy.problems import ConfigError
from gateway.vendors.lint.review import review_profile
from gateway.vendors.lint.slips import settings_in
from gateway.vendors.profile.contexts import Sees
from gateway.vendors.profile.model import load_profile, shipped_profiles
from gateway.vendors.profile.selectors import paths_in

NOTES = """\
name: notes
scope:
  dimensions: [team, user]
  levels: {private: [user]}
  ephemeral: [private]
kinds:
  note:
    record:
      address: {id: id}
      content: text
    write_barrier: {type: log_position, position: headers.seq}
    get:
      call: GET /notes/{{ id }}
      absent: {status: 404, body: {error: gone}}
    absent_reply: {status: 404, body: {error: "no {{ path.id }}"}}
    resolve:
      scope: {user: item.user}
    surfaces:
      list: {call: GET /notes, query: {user: "{{ scope.user }}"}, records: body.notes}
    probes: [list]
routes:
  - match: POST /notes
    action: write
    fields: [text, user, ttl]
    scope: {user: body.user}
    ttl: {at: body.ttl}
    extracts: "`true`"
    results:
      address: {id: item.id}
  - match: DELETE /notes/{id}
    action: forget
    address: {id: path.id}
    success: {body: {deleted: "{{ count }}"}}
  - match: GET /notes
    action: read
    scope: {user: query.user}
    collections: [{at: body.notes}]
"""


def edited(tmp_path, old, new):
    """The file, and the line of the edit."""
    assert old in NOTES
    (path := tmp_path / "notes.yaml").write_text(NOTES.replace(old, new, 1))
    return str(path), NOTES[: NOTES.index(old)].count("\n") + 1


@pytest.mark.parametrize(
    ("old", "new", "key", "message"),
    [
        ("body.ttl", "bdy.ttl", "routes[0].ttl.at", "there is no 'bdy' to select; did you mean body?"),
        ("body.user", "lower(boody.user || 'x')", "routes[0].scope.user", "did you mean body?"),
        ("{id: path.id}", "{id: path.idd}", "routes[1].address.id", "has no parameter {idd}; did you mean id?"),
        ("query.user}", "path.id}", "routes[2].scope.user", "the path has no parameter {id}; here there are none"),
        ("query.user}", "item.user}", "routes[2].scope.user", "there is no 'item'"),
        ("{{ id }}", "{{ key }}", "kinds.note.get.call", "there is no 'key' to select; here there are id, scope"),
        ("{{ id }}", "{id}", "kinds.note.get.call", "write {{ id }}"),
        ("/notes/{id}", "/notes/{{id}}", "routes[1].match", "write a parameter as {name}"),
        ("scope.user", "scope.usr", "kinds.note.surfaces.list.query.user", "not a dimension; did you mean user?"),
        ("{{ count }}", "{{ cuont }}", "routes[1].success.body", "did you mean count?"),
        ("no {{ path.id }}", "no {{ id }}", "kinds.note.absent_reply.body", "there is no 'id'"),
        ("headers.seq", "header.seq", "kinds.note.write_barrier.position", "did you mean headers?"),
        ("records: body.notes", "records: notes", "kinds.note.surfaces.list.records", "status, headers, body"),
        ("{user: item.user}", "{usr: item.user}", "kinds.note.resolve.scope.usr", "did you mean user?"),
        ("{id: item.id}", "{uuid: item.id}", "routes[0].results.address.uuid", "not a part of the address"),
        ("ephemeral: [private]", "ephemeral: [privat]", "scope.ephemeral[0]", "did you mean private?"),
        ("probes: [list]", "probes: [byid]", "kinds.note.probes[0]", "did you mean by_id?"),
        ('"`true`"', "true", "routes[0].extracts", 'for the constant write "`true`"'),
        ("scope: {user: query.user}", "ttl: {at: query.ttl}", "routes[2].ttl", "it is for write or update"),
        ("collections: [{at: body.notes}]", "collections: []", "routes[2].collections", "nothing to filter"),
    ],
)
def test_a_slip_is_named(tmp_path, old, new, key, message):
    path, line = edited(tmp_path, old, new)
    with pytest.raises(ConfigError) as raised:
        load_profile(path)
    (problem,) = raised.value.problems
    assert (str(problem.file), problem.line, problem.key) == (path, line, key)
    assert message in problem.message


@pytest.mark.parametrize(
    ("old", "new", "key", "message"),
    [
        ("404, body: {error: gone}}", "404}", "kinds.note.get.absent", "by status alone"),
        ("body.ttl", "body.tll", "routes[0].ttl.at", "did you mean ttl?"),
        ("scope: {user: item.user}", "scope: {team: item.team}", "routes[0].scope.user", "deleted as widened"),
        ("content: text", "content: item.text", "kinds.note.record.content", "write text"),
        ("    fields: [text, user, ttl]\n", "", "routes[0].fields", "a misspelt scope"),
        ("action: read", "action: read\n    when: query.user", "routes[2].when", "passes unguarded"),
    ],
)
def test_a_doubtful_point_gets_a_warning(tmp_path, old, new, key, message):
    (doubt,) = review_profile(edited(tmp_path, old, new)[0]).warnings
    assert (doubt.key, message in doubt.message) == (key, True)


@pytest.mark.parametrize(
    ("selector", "paths"),
    [
        ("a.b || c", ["a", "a.b", "c"]),
        ("a[?b == 'c'].d", ["a"]),
        ("a[].b | [0].c", ["a"]),
        ("a[0].b", ["a"]),
        ("{x: a.b, y: [c]}.x", ["a", "a.b", "c"]),
        ("a.{x: b}", ["a", "a.b"]),
        ("sort_by(a, &b)", ["a"]),
        ("!(a) && `true`", ["a"]),
    ],
)
def test_only_names_that_start_from_the_top_are_judged(selector, paths):
    assert [".".join(path) for path in paths_in(selector)] == paths


@pytest.mark.parametrize("name", ["reference", "mem0", "mcp-memory-service-tools"])
def test_every_selector_is_judged_in_a_context(name):
    settings = [setting for setting in settings_in(load_profile(name)) if setting.selectors]
    assert len(settings) > 20
    assert [setting.at for setting in settings if not isinstance(setting.context.sees, Sees)] == []


def test_a_key_that_is_left_at_its_default_is_no_slip(tmp_path):
    document = yaml.safe_load(NOTES)
    document["routes"][2] |= {"ttl": None, "replaces": False}
    (tmp_path / "notes.yaml").write_text(yaml.safe_dump(document))
    assert load_profile(str(tmp_path / "notes.yaml")).routes[2].ttl is None


@pytest.mark.parametrize("name", shipped_profiles())
def test_no_shipped_profile_is_in_doubt(name):
    assert review_profile(name).warnings == []
