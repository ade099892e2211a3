"""Asking a vendor which of its scopes fit a pattern, so that the others need not be listed."""

from itertools import takewhile

from gateway.rules.scope import Labels
from gateway.rules.selections import ANY, covers, exact_part
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.client import Vendor
from gateway.vendors.profile.kinds import Kind, ScopeList
from gateway.vendors.profile.selectors import select
from gateway.vendors.transports.wire import VendorError

_MOST_PAGES = 1000


async def scopes_to_list(vendor: Vendor, kind: Kind, scope: Labels, caller: Caller) -> list[Labels]:
    """Exact scopes whose listings together show all that is in `scope`, and perhaps more."""
    model = vendor.profile.scope
    path = model.path_of(scope)
    if ANY not in path or model.path is None:
        return [exact_part(scope)]
    rest = {name: value for name, value in exact_part(scope).items() if not name.startswith(f"{model.path}.")}
    prefix = list(takewhile(ANY.__ne__, path))
    # Only an exact label after a `*` can save any reading.
    narrows = set(path[len(prefix) :]) != {ANY}
    paths = await known_paths(vendor, kind, scope, caller) if narrows else None
    return [rest | model.flatten({model.path: prefix})] if paths is None else [rest | each for each in paths]


async def known_paths(vendor: Vendor, kind: Kind, scope: Labels, caller: Caller) -> list[Labels] | None:
    """None if the vendor cannot say, or has not."""
    model, found = vendor.profile.scope, dict[str, Labels]()
    if (call := kind.scope_list) is None or not (depth := len(model.path_of(scope))):
        return None
    try:
        for page in range(_MOST_PAGES):
            # The pages overlap, since a scope may empty meanwhile.
            paths = await _page(vendor, kind, call, scope, caller, page * max(call.limit * 3 // 4, 1))
            found |= {model.joined(path[:depth]): model.flatten({model.path or "": path[:depth]}) for path in paths}
            if len(paths) < call.limit:
                return [
                    labels for labels in found.values() if covers(scope, scope | labels) and _is_whole(labels, depth)
                ]
    except (VendorError, ValueError):
        pass
    return None


def _is_whole(labels: Labels, depth: int) -> bool:
    return any(name.endswith(f".{depth}") for name in labels)


async def _page(
    vendor: Vendor, kind: Kind, call: ScopeList, scope: Labels, caller: Caller, offset: int
) -> list[list[str]]:
    request = vendor.build_read(call, vendor.variables(kind, None, scope), caller, {call.offset_at: offset})
    reply = await vendor.send(request, caller)
    paths = select(call.paths, reply.view) if reply.ok else None
    if not isinstance(paths, list) or not all(isinstance(path, list) for path in paths):
        raise ValueError("no list of paths")
    return paths
