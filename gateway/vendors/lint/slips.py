"""Names in a profile that mean nothing where they stand. Left alone, each would read as null and check nothing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import BaseModel

from gateway.policy.problems import nearest
from gateway.policy.reader import Location
from gateway.policy.shapes import AnnotationShape
from gateway.rules.forget.verdicts import BY_ID
from gateway.vendors.profile.actions import MODELS, Action, Collection, actions_with
from gateway.vendors.profile.contexts import IsSelector, IsTemplate, NamesOf, Sees
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.profile.routes import Route
from gateway.vendors.profile.selectors import paths_in
from gateway.vendors.profile.templates import slots

if TYPE_CHECKING:
    from gateway.vendors.profile.model import Profile

Names = dict[str, "Names | None"]
"""What a selector can name at one depth, each with what lies below it, or None if anything may."""

_REPLY: Names = dict.fromkeys(["status", "headers", "body"])
_LACKING = {"collections": "or it has nothing to filter; a route that returns no records is a pass"}


class Slip(NamedTuple):
    at: Location
    message: str


@dataclass(frozen=True)
class Context:
    """What surrounds a key."""

    profile: "Profile"
    kind: Kind
    route: Route | None = None
    sees: Sees | None = None

    def visible(self) -> Names | None:
        route, scope = self.route, self.profile.scope
        paths = [f"{scope.path}.{depth}" for depth in range(1, 10)] if scope.path else []
        scoped: Names = {"scope": dict.fromkeys([*scope.dimensions, *paths])}
        addressed = {**dict.fromkeys(self.kind.record.address), **scoped}
        parameters = route.parameters if route else [name for each in self.profile.routes for name in each.parameters]
        request: Names = {"path": dict.fromkeys(parameters), "query": None, "headers": None, "body": None}
        has_items = route is not None and route.action in actions_with("items")
        if route is not None and route.action is Action.READ:
            # Most reads have no body, which would be the one item.
            has_items = route.takes_batches

        def beside(names: Names, *more: str) -> Names:
            return {**names, **dict.fromkeys(more)}

        return {
            Sees.REQUEST: request,
            Sees.ITEM: beside(request, "item") if has_items else request,
            Sees.REPLY: _REPLY,
            Sees.RESULTS: {**_REPLY, "request": request},
            Sees.RESULT: {**_REPLY, "request": request, "item": None},
            Sees.READ_BACK: beside(_REPLY, "item"),
            Sees.RECORD: None,
            Sees.SUCCESS: beside(request, "count", "addresses"),
            Sees.SCOPE: scoped,
            Sees.POLL: beside(scoped, "handle"),
            Sees.ADDRESS: addressed,
            Sees.SURFACE: beside(addressed, "content", "record"),
            Sees.CREATE: beside(addressed, "content", "level", "ttl", "aliases"),
            Sees.TOMBSTONE: beside(addressed, "marker", "decision"),
            Sees.CONDITION: beside(addressed, "record"),
            Sees.MARKER: beside({}, "marker", "decision"),
            Sees.RESTORE: beside(addressed, "record", "level", "ttl_seconds", "ttl"),
        }[self.sees or Sees.RECORD]

    def names(self, keys: NamesOf) -> Iterable[str]:
        return {
            NamesOf.DIMENSIONS: self.profile.scope.dimensions,
            NamesOf.LEVELS: self.profile.scope.levels,
            NamesOf.ADDRESS: self.kind.record.address,
            NamesOf.KINDS: self.profile.kinds,
            NamesOf.SURFACES: self.kind.surfaces,
            NamesOf.PROBES: [BY_ID, *self.kind.surfaces],
            NamesOf.FOLDS: ["id", *self.kind.surfaces],
        }[keys]


class Setting(NamedTuple):
    """One value that a profile gives."""

    at: Location
    value: Any
    shape: AnnotationShape
    context: Context

    @property
    def selectors(self) -> list[str]:
        if self.shape.takes(IsTemplate):
            return list(slots(self.value))
        return [self.value] if self.shape.takes(IsSelector) and isinstance(self.value, str) else []


def settings_in(profile: "Profile") -> Iterator[Setting]:
    return _walk(Setting((), profile, AnnotationShape(type(profile)), Context(profile, profile.kind(None))))


def _walk(setting: Setting) -> Iterator[Setting]:
    at, value, shape, context = setting
    context = _entering(context, value, shape)
    yield Setting(at, value, shape, context)
    if isinstance(value, BaseModel):
        for name in sorted(value.model_fields_set - {"examples"}):
            field = type(value).model_fields[name]
            inner = AnnotationShape(field.annotation, *field.metadata)
            yield from _walk(Setting((*at, name), getattr(value, name), inner, context))
    elif isinstance(value, dict) and not shape.takes(Any):
        for name, part in value.items():
            yield from _walk(Setting((*at, name), part, shape.value(name), context))
    elif isinstance(value, list) and not shape.takes(Any):
        for number, part in enumerate(value):
            yield from _walk(Setting((*at, number), part, shape.item(), context))


def _entering(context: Context, value: Any, shape: AnnotationShape) -> Context:
    if sees := shape.marker(Sees):
        context = replace(context, sees=sees)
    if isinstance(value, Kind):
        return replace(context, kind=value)
    if isinstance(value, Route | Collection):
        kind = context.profile.kinds.get(value.kind or "", context.kind)
        return replace(context, kind=kind, route=value if isinstance(value, Route) else context.route)
    return context


def slips_in(profile: "Profile") -> Iterator[Slip]:
    for setting in settings_in(profile):
        if isinstance(setting.value, Route):
            yield from _in_route(setting.at, setting.value, setting.context.kind)
        if isinstance(setting.value, Kind):
            yield from _in_kind(setting.at, setting.value, profile)
        if keys := setting.shape.marker(NamesOf):
            yield from _in_names(setting, keys)
        for selector in setting.selectors:
            yield from (Slip(setting.at, message) for message in _in_selector(selector, setting.context))


def suggestion(word: str, choices: Iterable[str]) -> str:
    choices = [choice for choice in choices if "." not in choice]
    if similar := nearest(word, choices, 0.6):
        return f"did you mean {similar}?"
    return f"here there {'is only' if len(choices) == 1 else 'are'} {', '.join(choices) or 'none'}"


def _in_kind(at: Location, kind: Kind, profile: "Profile") -> Iterator[Slip]:
    for name in kind.derived_surfaces:
        theirs = profile.kinds.get(kind.surfaces[name].kind or "")
        if theirs is not None and not theirs.record.derived_from:
            yield Slip((*at, "surfaces", name, "kind"), f"needs {theirs.name} to have record.derived_from")
        if name in (kind.listing, *kind.probes):
            yield Slip((*at, "surfaces", name, "kind"), "cannot be another on the listing, or on a probe")


def _in_route(at: Location, route: Route, kind: Kind) -> Iterator[Slip]:
    model = MODELS[route.action]
    for key in route.model_fields_set - model.model_fields.keys():
        if getattr(route, key) != Route.model_fields[key].default:
            others = " or ".join(actions_with(key))
            yield Slip((*at, key), f"means nothing when the action is {route.action}; it is for {others}")
    for key in model.needs:
        # A route may well take no fields.
        if not getattr(route, key) and (key != "fields" or route.fields is None):
            yield Slip(
                (*at, key), f"a route whose action is {route.action} needs {key}, {_LACKING.get(key, 'so add it')}"
            )
    if route.if_exists not in (None, "replace") and (kind.get.absent is None or kind.tombstone or not route.address):
        yield Slip((*at, "if_exists"), "needs an address here, and a kind that has get.absent and no tombstone call")
    for number, collection in enumerate(route.collections):
        if collection.when and route.pager:
            yield Slip((*at, "pager"), "cannot refill a page that also has hits of no record; remove it")
        if collection.columns and [each.at for each in route.collections].count(collection.at) > 1:
            yield Slip((*at, "collections", number), "columns can be read by only one collection")
    if route.supplies_id and not any(route.supplies_id.field in path for path in _paths_of(route.address)):
        yield Slip((*at, "supplies_id", "field"), "is not read by the route's address, so it would name nothing")
    if route.also_asks and route.pager:
        yield Slip((*at, "pager"), "cannot refill a page of a route that has also_asks; remove it")
    if route.supplies_id and route.builds_items:
        yield Slip((*at, "supplies_id"), "needs items that are objects of the request itself")
    if route.action is Action.BULK_FORGET and (kind.listing is None or kind.delete is None):
        yield Slip((*at, "action"), "a bulk forget needs its kind's listing and delete")


def _paths_of(selectors: dict[str, str]) -> list[tuple[str, ...]]:
    return [path for selector in selectors.values() for path in paths_in(selector)]


def _in_names(setting: Setting, keys: NamesOf) -> Iterator[Slip]:
    at, value, known = setting.at, setting.value, list(setting.context.names(keys))
    if isinstance(value, list):
        named = [((*at, number), name) for number, name in enumerate(value)]
    else:
        named = [(at, value)] if isinstance(value, str) else [((*at, name), name) for name in value or ()]
    for place, name in named:
        if name not in known:
            yield Slip(place, f"{name!r} is not {keys.value}; {suggestion(name, known)}")


def _in_selector(selector: str, context: Context) -> Iterator[str]:
    visible = context.visible()
    for *leading, name in paths_in(selector):
        names = visible
        for step in leading:
            names = None if names is None else names.get(step)
        if names is None or name in names:
            continue
        if leading[-1:] == ["path"]:
            yield f"the path has no parameter {{{name}}}; {suggestion(name, names)}"
        elif leading == ["scope"]:
            yield f"{name!r} is not a dimension; {suggestion(name, names)}"
        elif name in ("true", "false", "null"):
            yield f'{name} names a field here; for the constant write "`{name}`"'
        else:
            yield f"there is no {'.'.join([*leading, name])!r} to select; {suggestion(name, names)}"
