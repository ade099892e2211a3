"""The reads by which the gateway checks a record: by id, for its resolved scope, and on lists and searches."""

import re
from collections.abc import Iterable, Mapping
from copy import deepcopy
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from gateway.policy.values import Model
from gateway.vendors.profile.contexts import NamesOf, Sees
from gateway.vendors.profile.lifetimes import Lifetime
from gateway.vendors.profile.selectors import Place, Predicate, Selector
from gateway.vendors.profile.templates import RequestTemplate, Template, put

_FIRST_HITS = 25
OnReply = Annotated[Predicate | None, Sees.REPLY]


class Pager(Model):
    """How a list goes on."""

    type: Literal["cursor", "offset", "page"]
    """What the request takes."""
    at: Place
    """Where the request takes the cursor, the offset, or the page number (from 1)."""
    next: Annotated[Selector | None, Sees.REPLY] = None
    """cursor: the next one in the reply. Otherwise optional: whether there is another page."""
    size_at: Place | None = None
    """Where the request takes the page size. On a route that pages by offset, it lets the gateway refill a page. On a
    surface with a `limit` that pages by offset or cursor, it lets the gateway ask for fewer of large records."""
    default_size: int | None = None
    """The page size of a request that gives none."""

    @model_validator(mode="after")
    def _has_its_parts(self) -> Self:
        if self.type == "cursor" and self.next is None:
            raise ValueError("a cursor pager needs next")
        return self


class Batch(Model):
    """How one call names several records."""

    at: Place
    """Where the request takes the list of their addresses' last parts, like `body.ids`."""
    size: Annotated[int, Field(ge=2)]
    """How many one call may name."""
    whole_addresses: bool = False
    """The list has an object with all the parts of each address, so that they may differ in more than the last."""


class Batchable(RequestTemplate):
    batch: Batch | None = None
    """Left out, each record takes a call of its own. A read must give every record that it names and the vendor has,
    since one that is missing from a successful reply counts as absent."""

    def naming(self, addresses: Iterable[dict[str, Any]]) -> dict[str, Any]:
        """The parts of the request for a batch."""
        if self.batch is None:
            return {}
        whole = self.batch.whole_addresses
        return {self.batch.at: [address if whole else [*address.values()][-1] for address in addresses]}


class Get(Batchable):
    """The read by id."""

    record: Annotated[Selector, Sees.REPLY] = "body"
    """The record in the reply."""
    absent: OnReply = None
    """The exact sentinel, status and body. Without one no forget is ever verified."""
    denied: OnReply = None
    """The record exists, and this caller may not see it."""
    absence_may_be_denial: bool = False
    """A caller without rights gets the sentinel too."""
    soft_deleted: OnReply = None
    """The vendor still gives the record, marked as deleted. Checks take that for absence, so it needs `residue`."""
    unaddressable: OnReply = None
    """The vendor stores ids that this call cannot name, like an empty one. The listing is read for such an id."""
    exact: bool = False
    """The vendor may answer with a record of a similar address. That is no alias, and no evidence."""


class Resolve(Model):
    """What the store made of a write: the resolved scope and lifetime."""

    request: Annotated[RequestTemplate | None, Sees.ADDRESS] = None
    """Left out, the read by id serves. Never use one that only echoes the write."""
    scope: Annotated[dict[str, Selector], NamesOf.DIMENSIONS] = {}
    """The stored value of each dimension. It adds to those in the record's address or in the read-back's path, which
    hold because the record is found there."""
    level: Selector | None = None
    """The stored level."""
    expiry: Lifetime | None = None
    """Left out where the vendor cannot hold or show a TTL. Its field must be in the reply unless `omits_nulls`."""
    omits_nulls: bool = False
    """Unset fields are missing from the reply."""
    written_at: Selector | None = None
    """The record's time, which tells a new record from an older one."""
    now: Selector | None = None
    """The store's clock; by default the Date header."""


class Surface(RequestTemplate):
    """A list, search or history on which a record can show."""

    records: Annotated[Selector, Sees.REPLY]
    """The list of hits."""
    kind: Annotated[str | None, NamesOf.KINDS] = None
    """The kind of its hits, where they are derived from this kind's records. Those that the forgotten record alone
    gave rise to must be gone too."""
    when: Annotated[Selector | None, Sees.RECORD] = None
    """True for the hits that belong to a record. The others only count toward the length of the page."""
    address: Annotated[dict[str, Selector] | None, NamesOf.ADDRESS, Sees.RECORD] = None
    """Where hits are not shaped like the record."""
    content: Annotated[Selector | None, Sees.RECORD] = None
    """Where hits are not shaped like the record."""
    limit: int | None = None
    """The page size that the request asks for. A page as long as this may have more behind it."""
    is_whole: Annotated[Selector | None, Sees.REPLY] = None
    """True for a reply that says that nothing is behind it, however long it is."""
    pager: Pager | None = None
    """How to go on. A list that is not read to its end proves nothing."""
    max_pages: int = 100
    """When to stop."""
    max_bytes: int = 32 * 2**20
    """When to stop, counted over the replies of one reading."""
    absent: OnReply = None
    """A reply that means "no records" without holding an empty list."""
    archive: bool = False
    """The vendor documents that it outlives a delete."""
    narrow: dict[Place, Template] = {}
    """Parts set in the request to check one record, like `body.filter`. It must still show the record's copies."""
    same_as_get: bool = False
    """It can show a record only from the very row that the read by id gives. A forget then makes that read alone."""
    numbers: Annotated[list[str], NamesOf.DIMENSIONS] = []
    """Dimensions that an application may store as a number, which the vendor tells from the text. For a value such as
    `42` the surface is read both ways."""
    sampled: bool = False
    """It is costly, and holds what the listing does. It is asked only after a forget, for three records at most, and
    can only show that one is left. It needs `residue`, and a configured storage surface switches it off. A
    `verified` rests on a sample only where it upgrades an earlier `partial`, and its receipt says so."""

    def with_numbers(self, variables: Mapping[str, Any]) -> dict[str, Any] | None:
        """None if no label of the scope could be a number."""
        labels = ((name, variables["scope"].get(name)) for name in self.numbers)
        numbers = {name: int(label) for name, label in labels if re.fullmatch("0|-?[1-9][0-9]{0,18}", str(label))}
        return {**variables, "scope": variables["scope"] | numbers} if numbers else None

    @cached_property
    def narrowed(self) -> Self:
        return self._with(self.narrow)

    @cached_property
    def first_hits(self) -> Self:
        """One short page."""
        if self.pager is None or self.pager.size_at is None:
            return self._with({}, max_pages=1)
        return self._with({self.pager.size_at: _FIRST_HITS}, max_pages=1, limit=_FIRST_HITS)

    def _with(self, parts: dict[str, Any], **changes: Any) -> Self:
        fields = deepcopy({"query": self.query, "body": self.body})
        for place, template in parts.items():
            put(fields, place, template)
        return self.model_copy(update=fields | changes)

    @model_validator(mode="after")
    def _can_tell_the_last_page(self) -> Self:
        if self.pager is not None and self.pager.type != "cursor" and self.limit is None:
            raise ValueError(f"paging by {self.pager.type} needs limit")
        return self


class OwnerList(Surface):
    """All the records of a kind, whoever owns them. A hit need only have its address and its scope."""

    earlier_owners: Annotated[Selector | None, Sees.RECORD] = None
    """The people who had the record before its owner."""
