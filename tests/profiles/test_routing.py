"""However a guarded path is spelt, it is guarded or refused."""

import functools
import re
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.rules.verdicts import Refusal
from gateway.vendors.profile.model import load_profile, shipped_profiles
from gateway.vendors.profile.routes import GUARDED, Route
from gateway.vendors.reading.routing import Router

SEEDED = settings(derandomize=True, max_examples=60, deadline=None, database=None)
PARAMETER = re.compile(r"\{(\w+)\*?\}")
EVERY_PROFILE = pytest.mark.parametrize("name", [name for name in shipped_profiles() if not load_profile(name).mcp])
RESPELLINGS = [
    lambda path, at: f"{path}/",
    lambda path, at: path.rstrip("/"),
    lambda path, at: f"{path};v=1",
    lambda path, at: path[:at] + path[at:].replace("/", "//", 1),
    lambda path, at: path[:at] + path[at:].replace("/", "/./", 1),
    lambda path, at: path[:at] + path[at:].replace("/", "/x/../", 1),
    lambda path, at: path[:at] + path[at:].upper(),
    lambda path, at: path[:at] + re.sub("[a-z]", lambda letter: f"%{ord(letter[0]):x}", path[at:], count=1),
]


@functools.cache
def guarded_routes(name):
    routes = load_profile(name).routes
    return Router(routes), st.sampled_from([route.match for route in routes if route.action in GUARDED])


@EVERY_PROFILE
@SEEDED
@given(data=st.data(), respell=st.sampled_from(RESPELLINGS), at=st.integers(0, 40))
def test_another_spelling_never_passes_unchecked(name, data, respell, at):
    router, matches = guarded_routes(name)
    method, path = PARAMETER.sub("id7", data.draw(matches)).split()
    try:
        found = router.match(method, respell(path, at % len(path)), {})
    except Refusal:
        return
    assert any(match.route.action in GUARDED for match in found)


@EVERY_PROFILE
@SEEDED
@given(data=st.data(), value=st.text(min_size=1).filter(lambda text: "." not in text).map("id{}".format))
def test_a_parameter_arrives_as_it_was_meant(name, data, value):
    router, matches = guarded_routes(name)
    match = data.draw(matches)
    method, path = PARAMETER.sub(quote(value, safe=""), match).split()
    (*_, found) = router.match(method, path, {})
    assert (found.route.match, found.parameters) == (match, dict.fromkeys(PARAMETER.findall(match), value))


@SEEDED
@given(st.text("/%.;\\#?=_aF2e0 é", max_size=20))
def test_any_target_is_matched_or_refused(rest):
    try:
        found = guarded_routes("reference")[0].match("DELETE", f"/v1/memories{rest}", {})
    except Refusal as refusal:
        assert refusal.reason == "malformed_request"
    else:
        assert all(match.parameters.get("id") not in ("", ".", "..") for match in found)


def test_a_catch_all_does_not_take_a_guarded_path_with_a_trailing_slash():
    routes = [Route(match="POST /api/reset", action="refuse"), Route(match="* /api/{rest*}", action="pass")]
    with pytest.raises(Refusal, match="another spelling"):
        Router(routes).match("POST", "/api/reset/", {})
