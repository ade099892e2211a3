"""A model for each action, with the keys that mean something on its routes."""

from enum import StrEnum
from typing import Annotated, Any, ClassVar, get_args

from pydantic import AfterValidator

from gateway.policy.problems import nearest
from gateway.policy.values import Model, shaped_like
from gateway.rules.writes import IfExists
from gateway.vendors.profile.contexts import IsTemplate, NamesOf, Sees
from gateway.vendors.profile.kinds import Pager, Results
from gateway.vendors.profile.lifetimes import Lifetime
from gateway.vendors.profile.selectors import Place, Predicate, Selector, check_selector
from gateway.vendors.profile.templates import ReplyTemplate, RequestTemplate, slots


class Action(StrEnum):
    WRITE = "write"
    UPDATE = "update"
    FORGET = "forget"
    BULK_FORGET = "bulk_forget"
    CONTAINER_FORGET = "container_forget"
    READ = "read"
    PROSE = "prose"
    """Returns text made from memories, which cannot be filtered."""
    PASS = "pass"
    REFUSE = "refuse"


ReplyPath = Annotated[
    str, shaped_like(r"body(\[\])?(\.(\w+|\*)(\[\])?)*", "write a plain path, like body.results or body.a[].b")
]


class Collection(Model):
    """Records in a read's reply."""

    at: ReplyPath
    """A plain path to a list of hits, or to a single one; with `[]` at the end, only a list. `*` is every field."""
    columns: dict[str, str] = {}
    """For an object of parallel lists: each field of a hit, and the list that holds it. Name every list, the ids first.
    Lists of lists are several tables."""
    when: Selector | None = None
    """True for the hits that this is about. One that no collection is about belongs to no record, and is served."""
    kind: Annotated[str | None, NamesOf.KINDS] = None
    """By default the route's."""
    record: Selector | None = None
    """The record within a hit."""
    address: Annotated[dict[str, Selector] | None, NamesOf.ADDRESS] = None
    """Where hits are not shaped like the record."""
    content: Selector | None = None
    """Where hits are not shaped like the record."""
    versions: bool = False
    """Hits are earlier versions of a record, so they are hidden by id alone."""
    counts: list[Place] = []
    """Totals to lower by the number of hits removed."""


class ContainerLookup(RequestTemplate):
    """A read that tells in which scope a container keeps its records."""

    scope: Annotated[dict[str, Selector], NamesOf.DIMENSIONS, Sees.REPLY]
    """Where the records are."""


def _check_if_exists(template: str | None) -> str | None:
    choices = get_args(IfExists)
    if template is not None and template not in choices and not [*map(check_selector, slots(template))]:
        raise ValueError(
            f"must be a slot or one of {', '.join(choices)}; did you mean {nearest(template, choices, 0)}?"
        )
    return template


class AnyRoute(Model):
    needs: ClassVar[tuple[str, ...]] = ()
    """The keys that a route with this action cannot do without."""

    match: Annotated[str, shaped_like(r"([A-Z]+|\*) /\S*", "write a method and a path, like GET /v1/notes/{id}")]
    """A method or `*`, and a path. `{name}` is one segment of it, and `{name*}` one or more."""
    when: Annotated[Selector | None, Sees.REQUEST] = None
    """Must be true. Follow such a route with one that has no condition."""
    action: Action
    """What the gateway does. `write` (a create or replacement) and `update` (a partial one) are read back. `forget`
    names records, `bulk_forget` selects all of a scope, and `container_forget` deletes a user or a thread; each record
    is checked. `read` is filtered. `prose` quotes or changes memories in ways that cannot be followed, and passes
    unchecked unless policy refuses it. `pass` touches no memory text, and `refuse` gets 422.
    """


class RefuseRoute(AnyRoute):
    because: str | None = None
    """What the caller is told."""


class Scoped(AnyRoute):
    address: Annotated[dict[str, Selector], NamesOf.ADDRESS] = {}
    """The parts of the record's id."""
    scope: Annotated[dict[str, Selector], NamesOf.DIMENSIONS] = {}
    """The dimensions that the request states."""


class UnguardedRoute(Scoped):
    safe: bool = False
    """It changes nothing, although its method is not `GET`. So it is sent again if a kept connection drops, and
    `memwarden inspect` may send its example."""


class Guarded(Scoped):
    kind: Annotated[str | None, NamesOf.KINDS] = None
    """By default the first. A container forget without one takes every kind."""
    fields: list[str] | None = None
    """The fields and query parameters that the vendor reads. Another that looks like a scope or a TTL is refused; in a
    bulk or container forget, any other."""
    with_prose: Annotated[Selector | None, Sees.REQUEST] = None
    """True if the reply also holds text that cannot be filtered, so that it is refused where prose is."""


class Mutation(Guarded):
    accepted: Annotated[Predicate | None, Sees.REPLY] = None
    """Beyond a 2xx status, for vendors that report failure inside one. It may name other statuses too."""


class OfItems(Guarded):
    items: Annotated[Selector, Sees.REQUEST] = "body"
    """The records of a batch, each seen as `item`. Write `body` for a body that is a list of them."""


class Stores(OfItems, Mutation):
    record: Selector = "item"
    """The item, shaped like a record."""
    level: Selector | None = None
    """The requested level."""
    ttl: Lifetime | None = None
    """The requested lifetime."""
    ttl_only_hides: bool = False
    """The vendor keeps the record after that, so it is no promise to delete. It counts as a TTL only in a scope for
    which policy requires or sets one."""
    promote: Selector | None = None
    """True if the caller wishes for a wider scope."""
    may_drop: Selector | None = None
    """Gives the dimensions that the vendor is documented to leave off this write's records, or that an update
    removes."""
    extracts: Selector | None = None
    """True if the vendor stores something else than the text that it is sent."""
    results: Annotated[Results | None, Sees.RESULT] = None
    """The records that the reply names."""


class SuppliedId(Model):
    """An id for each item that has none, where the vendor takes one and would not tell the one that it makes."""

    field: str
    """The item's field, which `address` must read. It gets a new UUID."""
    shared: Selector | None = None
    """True if the vendor would make one record of all those items."""
    unless: Selector | None = None
    """True for a request that must stay as it is."""


class WriteRoute(Stores):
    supplies_id: Annotated[SuppliedId | None, Sees.REQUEST] = None
    """It lets the gateway read such a write back, and hold its TTL. In observe mode no request is changed."""
    if_exists: Annotated[str | None, AfterValidator(_check_if_exists), IsTemplate] = None
    """What the vendor does with an id that is taken: `replace` the record, `update` the fields given, `append` to it,
    or `ignore` the write. A slot may choose for each item. For all but `replace` the gateway reads the record first."""
    joins: bool = False
    """The vendor makes one record of the items of a batch that share an id, with at least the scope of the first."""
    replaces: bool = False
    """The same as `if_exists: replace`."""
    created_status: int | None = None
    """The status of a create, shown instead of the vendor's when a write replaces only a tombstone marker."""


class MayMiss(Guarded):
    missing: Annotated[ReplyTemplate | None, Sees.REQUEST] = None
    """The vendor's reply for a missing record, if it is not the kind's `absent_reply`."""


class UpdateRoute(Stores, MayMiss):
    needs: ClassVar[tuple[str, ...]] = ("address",)

    edits_a_part: bool = False
    """It adds a part to the record or removes one. `Memwarden-TTL` on it is refused unless the record ends in time."""
    adds_references: bool = False
    """The references given are added to the record's, and replace none."""


class AnyForgetRoute(Mutation):
    success: Annotated[ReplyTemplate | None, Sees.SUCCESS] = None
    """The reply to a forget that is rewritten or repeated."""


class ForgetRoute(OfItems, AnyForgetRoute):
    needs: ClassVar[tuple[str, ...]] = ("address", "success")

    rewrite: bool = True
    """False for a request that is a soft delete already. It is forwarded, and not rewritten into the tombstone call."""


class BulkForgetRoute(AnyForgetRoute):
    needs: ClassVar[tuple[str, ...]] = ("scope", "fields", "success")


class ContainerForgetRoute(AnyForgetRoute):
    needs: ClassVar[tuple[str, ...]] = ("scope",)

    lookup: Annotated[ContainerLookup | None, Sees.SCOPE] = None
    """Where the records are, if the request does not say."""


class AlsoAsks(Model):
    """For what the gateway must see of a hit, and the vendor shows only on request."""

    parts: dict[Place, Any]
    """What is set in the request, like `body.include.sources: true`."""
    unless: Selector
    """True if the caller has asked for that itself."""
    clears: list[ReplyPath]
    """What this adds to the reply. It is set to null before the caller gets it."""


class ReadRoute(OfItems, MayMiss):
    needs: ClassVar[tuple[str, ...]] = ("collections",)

    collections: Annotated[list[Collection], Sees.RECORD] = []
    """The hits. A successful reply that holds text and has none of these is refused."""
    pager: Pager | None = None
    """Lets the gateway refill a page that it has thinned."""
    also_asks: Annotated[AlsoAsks | None, Sees.REQUEST] = None
    """It lets the gateway see a hit's sources. In observe mode no request is changed."""
    renews: Annotated[Selector | None, Sees.REQUEST] = None
    """True if this read renews a sliding TTL."""


MODELS: dict[Action, type[AnyRoute]] = {
    Action.WRITE: WriteRoute,
    Action.UPDATE: UpdateRoute,
    Action.FORGET: ForgetRoute,
    Action.BULK_FORGET: BulkForgetRoute,
    Action.CONTAINER_FORGET: ContainerForgetRoute,
    Action.READ: ReadRoute,
    Action.PROSE: UnguardedRoute,
    Action.PASS: UnguardedRoute,
    Action.REFUSE: RefuseRoute,
}


def actions_with(key: str) -> list[Action]:
    return [action for action, model in MODELS.items() if key in model.model_fields]
