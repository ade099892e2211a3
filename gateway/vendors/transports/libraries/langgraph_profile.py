"""What a LangGraph store can do in process and its server cannot: take many operations in one call."""

from langgraph.store.base import BaseStore

from gateway.vendors.profile.checking_reads import Batch
from gateway.vendors.profile.model import Profile
from gateway.vendors.profile.routes import Route

_BATCH = Batch(at="body.items", size=1000, whole_addresses=True)
_ADDRESS = {"namespace": "item.namespace", "key": "item.key"}
_ROUTES: list[dict[str, object]] = [
    {
        "match": "PUT /store/items",
        "action": "write",
        "address": _ADDRESS,
        "ttl": {"at": "item.ttl", "codec": "minutes"},
        "replaces": True,
    },
    {"match": "DELETE /store/items", "action": "forget", "address": _ADDRESS, "success": {"status": 204}},
    {
        "match": "GET /store/items",
        "action": "read",
        "scope": {"namespace": "item.namespace"},
        "collections": [{"at": "body"}],
        "renews": "body.refresh_ttl",
    },
]
# Their search with no query reads the very table, or dictionary, that their get does. A subclass's may not.
_WITH_ONE_TABLE = {
    "langgraph.store.memory",
    "langgraph.store.postgres.aio",
    "langgraph.store.postgres.base",
    "langgraph.store.sqlite.aio",
    "langgraph.store.sqlite.base",
}


def in_process(profile: Profile, store: BaseStore) -> Profile:
    """Each route for one item gains a form that has a list of them as `items`."""
    item = profile.kind(None)
    calls = {"get": item.get, "delete": item.delete}
    changes: dict[str, object] = {
        name: call.model_copy(update={"batch": _BATCH}) for name, call in calls.items() if call is not None
    }
    if type(store).__module__ in _WITH_ONE_TABLE and item.listing is not None:
        listing = item.surfaces[item.listing].model_copy(update={"same_as_get": True})
        changes["surfaces"] = item.surfaces | {item.listing: listing}
    kinds = profile.kinds | {item.name: item.model_copy(update=changes)}
    routes = [Route.model_validate({**route, "when": "body.items", "items": "body.items"}) for route in _ROUTES]
    return profile.model_copy(update={"kinds": kinds, "routes": [*routes, *profile.routes]})
