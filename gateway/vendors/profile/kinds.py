"""A kind of record: its address and shape, and the calls by which the gateway checks it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import model_validator

from gateway.policy.values import Model
from gateway.rules.barriers import BarrierType
from gateway.rules.costs import SAMPLE
from gateway.rules.records import Identity
from gateway.vendors.profile.checking_reads import Batchable, OwnerList
from gateway.vendors.profile.checking_reads import Get as Get
from gateway.vendors.profile.checking_reads import Pager as Pager
from gateway.vendors.profile.checking_reads import Resolve as Resolve
from gateway.vendors.profile.checking_reads import Surface as Surface
from gateway.vendors.profile.contexts import NamesOf, Sees
from gateway.vendors.profile.selectors import Place, Predicate, Selector, paths_in, select
from gateway.vendors.profile.templates import Filler, ReplyTemplate, RequestTemplate, Template, filler, slots


def only_sampled(surface: str) -> str:
    """As a receipt says it, under what was not checked."""
    return f"{surface}, but for a sample of up to {SAMPLE} records, after the forget only"


class Reference(Model):
    """A reference that gives only the last part of an address. The rest is the referring record's, or its scope's."""

    at: Selector
    """One id, or a list."""
    kind: Annotated[str, NamesOf.KINDS]
    """What it refers to. Its prefix is added."""


class Shape(Model):
    """Selectors on one record, as the vendor returns it."""

    address: dict[str, Selector]
    """The parts of its id. One that is a scope dimension may be missing from a record, and comes from the request."""
    content: Selector
    """Its text, or the JSON that stands for it."""
    stamp: Selector | None = None
    """A value that only a write sets, and that grows with each: RFC 3339 or a number."""
    whole: Selector | None = None
    """All that a write sets, and nothing that the vendor changes by itself. Left out, it is the content, scope, type,
    aliases and references, and each field that `restore` writes back."""
    time: Selector | None = None
    """When it was last written, for retention and `--older-than`. Left out, `resolve.written_at` serves."""
    type: Selector | None = None
    """Its type, which policies can name."""
    aliases: Selector | None = None
    """Its other ids."""
    piece_of: Selector | None = None
    """For a piece of a text that the vendor has split: the id under which the whole was sent. See `results.split`."""
    references: dict[str, Selector | Reference] = {}
    """What it refers to, by the name of the reference. A plain selector must give whole ids."""
    derived_from: list[Reference] = []
    """The records that the vendor made it from. Once they have all been forgotten, it is hidden with them."""
    scope: Annotated[dict[str, Selector], NamesOf.DIMENSIONS] = {}
    """The dimensions that it states. Those in its address need no selector."""


class Results(Model):
    """The records that a write made. Only a created or replaced record is ever deleted for a violation."""

    items: Annotated[Selector, Sees.RESULTS] = "body"
    """The results, each seen as `item`."""
    address: Annotated[dict[str, Selector], NamesOf.ADDRESS]
    """The parts of the record's id."""
    content: Selector | None = None
    """The text as it was stored."""
    created: Predicate | None = None
    """If given, a result that is neither created nor a replacement was merged into an older record."""
    failed: Predicate | None = None
    """This item was not stored."""
    split: Predicate | None = None
    """The vendor has stored the text as several records, and does not name them all. They are found by `piece_of` and
    `time` in the listing, which must have the newest first."""
    ordered: bool = False
    """A batch's results keep the order of its items."""


class Barrier(Model):
    """When a mutation has taken effect."""

    type: BarrierType = "none"
    """With `none`, only a policy's `upstream.replication_bound` proves a forget."""
    synchronous_if: Predicate | None = None
    """A mutation with such a reply has taken effect, whatever the type."""
    position: Selector | None = None
    """log_position: on a mutation's reply its place in the log, and on a read the place that it reflects."""
    handle: Selector | None = None
    """poll: the operation's id in the mutation's reply, or a list of them."""
    without_handle: Literal["synchronous", "none"] = "none"
    """poll: the type to assume for a reply with no handle."""
    poll: Annotated[RequestTemplate | None, Sees.POLL] = None
    """poll: the call that asks about the operation."""
    done: Predicate | None = None
    """poll: it has finished."""
    failed: Predicate | None = None
    """poll: it has failed."""
    results: Annotated[Results | None, Sees.RESULT] = None
    """Where a finished write names its records, if its first reply does not."""

    @model_validator(mode="after")
    def _has_its_parts(self) -> Self:
        needed = {"log_position": ["position"], "poll": ["handle", "poll", "done"]}.get(self.type, [])
        if missing := [name for name in needed if getattr(self, name) is None]:
            raise ValueError(f"a {self.type} barrier needs {' and '.join(missing)}")
        return self


class DeleteCall(Batchable):
    """The call that deletes a record."""

    only_if: Annotated[dict[Place, Template], Sees.CONDITION] = {}
    """Parts set in the request, like `body.where`, by which the vendor deletes the record only if it still is as
    `record` shows it. They are used where nobody has just asked for the delete, as at a deadline."""

    @cached_property
    def _fill_conditions(self) -> Filler:
        return filler(self.only_if)

    def conditions(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        filled: dict[str, Any] = self._fill_conditions(variables)
        return filled


class TombstoneCall(RequestTemplate):
    """A call that overwrites a record with the marker, or soft-deletes it."""

    shows: Annotated[Template, Sees.MARKER]
    """What the record must include once the call has worked."""
    keeps_text: bool = False
    """It is a soft delete."""

    @cached_property
    def shown(self) -> Filler:
        return filler(self.shows)


class ScopeList(RequestTemplate):
    """The call that gives the paths which fit a scope with `*` labels."""

    paths: Annotated[Selector, Sees.REPLY]
    """The list of paths, each a list of labels."""
    limit: int
    """The page size that the request asks for."""
    offset_at: Place
    """Where the request takes the offset."""


def _escape(part: str) -> str:
    return part.replace("%", "%25").replace("/", "%2F")


def _unescape(part: str) -> str:
    return part.replace("%2F", "/").replace("%25", "%")


class Kind(Model):
    """One kind of record, and the calls by which the gateway checks it."""

    name: str = ""
    """Set from its key under `kinds`."""
    prefix: str = ""
    """Put before its ids in the index, in logs and in commands. Each kind needs another."""
    escaped: bool = False
    """A `/` in the last part of its address is written `%2F` too. Then its ids differ from those of a kind with more
    parts, even where one of them begins like this prefix.
    """
    record: Annotated[Shape, Sees.RECORD]
    """How to read one."""
    identity: Identity | None = None
    """What tells one write from another: an `id` that the vendor makes and never uses again, the `stamp`, or the whole
    `record`. Left out, it is `id` if writes are never sent with one, else `stamp` if there is one, else `record`."""
    folds: Annotated[list[str], NamesOf.FOLDS] = []
    """Where ids ignore letter case: `id` for every operation, or the names of surfaces."""
    content_addressed: bool = False
    """The store deduplicates by content, so a forget is never a plain delete."""
    drops_duplicates: bool = False
    """A text that its scope already has is not stored, and the reply does not say so. A write that states such a text
    again then extends or lifts its deadline."""
    copies: bool = True
    """The vendor may copy a record's text to a new id. If so, forgotten text under an unknown id is flagged, or under
    `reanimation: reject` hidden."""
    chunks: bool = False
    """The vendor may index pieces of a record under ids of their own, which can outlive it."""
    sliding_ttl: bool = False
    """A read can renew a TTL; see a read's `renews`."""
    renewal_switch: str | None = None
    """The query parameter or body field, true or false, by which a read says whether it renews a TTL."""
    write_barrier: Annotated[Barrier, Sees.REPLY] = Barrier()
    """When a write has taken effect."""
    forget_barrier: Annotated[Barrier, Sees.REPLY] = Barrier()
    """When a delete has taken effect."""
    get: Annotated[Get, Sees.ADDRESS]
    """The read by id."""
    absent_reply: Annotated[ReplyTemplate, Sees.REQUEST]
    """What a client gets for a hidden record."""
    resolve: Annotated[Resolve, Sees.READ_BACK] = Resolve()
    """The read-back of a write."""
    surfaces: Annotated[dict[str, Surface], Sees.SURFACE] = {}
    """Where else a record can show, by name."""
    listing: Annotated[str | None, NamesOf.SURFACES] = None
    """The surface that lists all the records of a scope."""
    lies_in: Annotated[list[str], NamesOf.DIMENSIONS] = []
    """If given, it is listed only for a scope that has one of these dimensions."""
    scope_list: Annotated[ScopeList | None, Sees.SCOPE] = None
    """Without it, a scope with `*` labels is listed from the labels before the first `*`."""
    subject_key: str | None = None
    """For a kind that is part of every subject: the field, in its selectors and calls, that names its person. A
    policy's `subject_key` replaces that word. The first of `lies_in` is the dimension."""
    owner_list: Annotated[OwnerList | None, Sees.SURFACE] = None
    """For a kind with a `subject_key`. A record on it that has no owner makes erasures `partial`."""
    probes: Annotated[list[str], NamesOf.PROBES] = []
    """Where an outsider looks: `by_id` or surfaces. The first must prove isolation; any can disprove it."""
    create: Annotated[RequestTemplate | None, Sees.CREATE] = None
    """How `memwarden inspect` writes a throwaway record, verbatim. It must fit one of the profile's write routes. The
    address is a fresh UUID, to leave out where the vendor makes ids. `ttl` is in the codec of that route, and `aliases`
    is a list of one; most records have neither.
    """
    delete: Annotated[DeleteCall | None, Sees.TOMBSTONE] = None
    """The call that deletes one record."""
    tombstone: Annotated[TombstoneCall | None, Sees.TOMBSTONE] = None
    """What a forget is rewritten into when the record must stay resolvable."""
    restore: Annotated[RequestTemplate | None, Sees.RESTORE] = None
    """The call that writes a record back under its id. Without it no copy is kept."""
    residue: list[str] = []
    """What the vendor is known to keep of every record. Any entry makes forgets `partial` at best."""
    not_checked: list[str] = []
    """What receipts say was not looked at."""
    storage: dict[str, list[str]] = {}
    """By type of storage surface, the entries of `residue` and `not_checked` that purging it does away with."""

    @model_validator(mode="after")
    def _a_soft_delete_is_never_verified(self) -> Self:
        if self.get.soft_deleted is not None and not self.residue:
            raise ValueError("a soft delete keeps the text; say so under residue")
        return self

    @model_validator(mode="after")
    def _shortcuts_have_their_grounds(self) -> Self:
        sampled = [name for name, surface in self.surfaces.items() if surface.sampled]
        if sampled and (not self.residue or self.listing in (None, *sampled)):
            raise ValueError("a sampled surface proves nothing; it needs residue, and a listing that is not sampled")
        if self.owner_list is not None and not self.lies_in:
            raise ValueError("an owner_list needs the owner's dimension; name it under lies_in")
        if self.get.unaddressable is not None and self.listing is None:
            raise ValueError("an unaddressable id is looked for in the listing; name one")
        return self

    def without_sampling(self) -> Self:
        """For where its residue can be purged: `verified` is then within reach, and rests on every surface."""
        surfaces = {name: each.model_copy(update={"sampled": False}) for name, each in self.surfaces.items()}
        return self.model_copy(update={"surfaces": surfaces})

    @property
    def proving_surfaces(self) -> list[str]:
        """Those that a verdict rests on. An archive that is known to outlive a delete could not change it."""
        return [
            name
            for name, surface in self.surfaces.items()
            if not surface.sampled and not surface.same_as_get and not (surface.archive and self.residue)
        ]

    @property
    def serves_its_residue(self) -> bool:
        """False if it all lies in the vendor's own storage, where no call of its API reaches it."""
        in_storage = {entry for entries in self.storage.values() for entry in entries}
        return any(surface.archive for surface in self.surfaces.values()) or not in_storage.issuperset(self.residue)

    @cached_property
    def derived_surfaces(self) -> list[str]:
        """Those whose hits are not records of this kind, but derived from them."""
        return [name for name, surface in self.surfaces.items() if surface.kind not in (None, self.name)]

    @cached_property
    def narrow_derived_surfaces(self) -> list[Surface]:
        """As they are asked for what one record has given rise to."""
        return [self.surfaces[name].narrowed for name in self.derived_surfaces if self.surfaces[name].narrow]

    @property
    def unchecked(self) -> list[str]:
        sampled = (name for name, surface in self.surfaces.items() if surface.sampled)
        return [*self.not_checked, *map(only_sampled, sampled)]

    @cached_property
    def parts_of_whole(self) -> list[str]:
        """The selectors that together give the whole record."""
        shape = self.record
        if shape.whole is not None:
            return [shape.content, shape.whole]
        references = [each if isinstance(each, str) else each.at for each in shape.references.values()]
        paths = (path for slot in slots(self.restore.body if self.restore else None) for path in paths_in(slot))
        restored = sorted({f'"{path[1]}"' for path in paths if path[0] == "record" and len(path) > 1})
        return [
            *filter(None, [shape.content, shape.type, shape.aliases]),
            *shape.scope.values(),
            *references,
            *restored,
        ]

    @cached_property
    def read_barrier(self) -> Barrier:
        """The one, if either, that says how fresh a read is."""
        return self.forget_barrier if self.forget_barrier.position else self.write_barrier

    @cached_property
    def found_under(self) -> frozenset[str]:
        """The dimensions that say where the read-back looks, and that `resolve.scope` does not read."""
        in_path = (self.resolve.request or self.get).dimensions_in_path
        return frozenset([*self.record.address, *in_path]) - self.resolve.scope.keys()

    def is_shown_whole(self, document: object) -> bool:
        return all(select(part, document) is not None for part in self.parts_of_whole)

    @property
    def has_one_table(self) -> bool:
        """Its hits come from the very rows that a read by id gives, so none is an earlier version."""
        return self.listing is not None and self.surfaces[self.listing].same_as_get

    @cached_property
    def sole_part(self) -> str | None:
        """The name of its address's part, if there is only one."""
        return next(iter(self.record.address)) if len(self.record.address) == 1 else None

    def lies_outside(self, scope: Mapping[str, str]) -> bool:
        return bool(self.lies_in) and scope.keys().isdisjoint(self.lies_in)

    def id_of(self, parts: list[str]) -> str:
        *leading, last = parts
        return self.prefix + "/".join([*map(_escape, leading), _escape(last) if self.escaped else last])

    def may_have(self, record_id: str) -> bool:
        return record_id.startswith(self.prefix) and not (
            self.escaped and record_id.removeprefix(self.prefix).count("/") >= len(self.record.address)
        )

    def address_of(self, record_id: str) -> dict[str, Any]:
        if self.sole_part is not None and not self.escaped:
            return {self.sole_part: record_id.removeprefix(self.prefix)}
        *leading, last = record_id.removeprefix(self.prefix).split("/", len(self.record.address) - 1)
        parts = [*map(_unescape, leading), _unescape(last) if self.escaped else last]
        return dict(zip(self.record.address, parts, strict=False))

    def last_part(self, record_id: str) -> str:
        return str(list(self.address_of(record_id).values())[-1])

    def key_of(self, record_id: str) -> str:
        """The one name of a record in the index."""
        return record_id.lower() if "id" in self.folds else record_id
