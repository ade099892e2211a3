"""What is legal in a profile, and yet more often a mistake than not."""

from collections.abc import Iterator

from gateway.policy.problems import nearest
from gateway.policy.reader import Location
from gateway.vendors.lint.slips import Setting, Slip, settings_in
from gateway.vendors.profile.contexts import Sees
from gateway.vendors.profile.kinds import Get, Surface
from gateway.vendors.profile.model import Profile
from gateway.vendors.profile.routes import GUARDED, Action, Route
from gateway.vendors.profile.selectors import paths_in
from gateway.vendors.reading.selections import reaches_the_lists

UNDECIDED = "DECIDE:"
"""Starts a comment in a draft, at a point that a person must decide."""
_BY_STATUS = "goes by status alone, which a router or a proxy gives too; add the vendor's own body, or a test of it"


def doubts_in(profile: Profile) -> Iterator[Slip]:
    for setting in settings_in(profile):
        at, value = setting.at, setting.value
        if isinstance(value, Get | Surface) and value.absent and value.absent.model_fields_set == {"status"}:
            yield Slip((*at, "absent"), _BY_STATUS)
        if isinstance(value, Route):
            yield from _about_route(profile, at, value)
        for selector in setting.selectors:
            yield from (Slip(at, message) for path in paths_in(selector) if (message := _about_path(setting, path)))


def _about_route(profile: Profile, at: Location, route: Route) -> Iterator[Slip]:
    unconditional = [each for each in profile.routes if each.match == route.match and each.when is None]
    if route.action in GUARDED and route.when and not unconditional and profile.mcp is None:
        yield Slip((*at, "when"), "where this is false the request passes unguarded; add a route with no condition")
    kind = profile.kind(route.kind)
    if route.action is Action.WRITE and kind.resolve.scope and route.may_drop is None:
        read = {*kind.resolve.scope, *kind.found_under, *profile.scope.fixed}
        for name in route.scope.keys() - read:
            yield Slip((*at, "scope", name), "is not in resolve.scope, so a write with it would be deleted as widened")
    if route.action is Action.BULK_FORGET:
        yield from _about_selection(profile, at, route)
    if route.action is Action.WRITE and route.fields is None and (route.scope or route.ttl):
        yield Slip((*at, "fields"), "is not set, so a misspelt scope or TTL would be stored without one")


def _about_selection(profile: Profile, at: Location, route: Route) -> Iterator[Slip]:
    """Only the vendor's own list, asked with the caller's whole selector, says which records a bulk forget means."""
    advice = "so such a request is forwarded and stays unverified"
    read = {step for selector in route.scope.values() for path in paths_in(selector) for step in path}
    for name in (name for name in route.fields or () if name not in read):
        yield Slip((*at, "fields"), f"{name} becomes no dimension, {advice}; name it under scope.filters")
    for name in route.scope:
        if not reaches_the_lists(profile, [profile.kind(route.kind)], {name: "value"}):
            yield Slip((*at, "scope", name), f"is not passed on to the kind's listing, {advice}")


def _about_path(setting: Setting, path: tuple[str, ...]) -> str | None:
    context = setting.context
    if len(path) != 2:
        return None
    if context.sees is Sees.RECORD and path[0] in ("item", "body"):
        return f"selectors here start inside the record; unless it has a field {path[0]}, write {path[1]}"
    route = context.route if context.sees is Sees.ITEM else None
    if route and route.fields and path[0] in route.parts_with_fields and path[1] not in route.fields:
        similar = nearest(path[1], route.fields, 0.65)
        return similar and f"reads {path[1]}, which is not among fields; did you mean {similar}?"
    return None
