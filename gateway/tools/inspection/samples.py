"""Throwaway records: their owners, their text, and the request that writes one."""

import math
import re
import secrets
import time
import uuid
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from gateway.policy.settings import Limits
from gateway.rules.barriers import Acknowledgement
from gateway.rules.scope import Labels
from gateway.rules.verdicts import Refusal
from gateway.tools.inspection.card import Untestable
from gateway.vendors.profile.kinds import Kind
from gateway.vendors.profile.lifetimes import Lifetime
from gateway.vendors.profile.model import Profile
from gateway.vendors.profile.templates import slots
from gateway.vendors.reading.records import Record
from gateway.vendors.reading.requests import Call, read_call
from gateway.vendors.reading.routing import Router
from gateway.vendors.transports.wire import Request

# Stores that merge similar texts must not take two samples for one.
_WORDS = """anchor bakery cactus dentist eclipse ferry glacier hammock igloo jigsaw kettle lantern mango nickel opera
pelican quilt rugby saddle tractor umbrella violin walrus xenon yogurt zipper algebra bonfire canyon dynamo espresso
fossil granite harbour ivory jungle kayak lobster magnet nebula orchard parliament quartz radar saffron tundra
uniform vaccine windmill yacht zebra attic bison chimney dune engine falcon geyser helmet insulin""".split()  # noqa: SIM905
_DAY = 86400


@dataclass(eq=False)
class Sample:
    kind: Kind
    labels: Labels
    level: str | None
    token: str
    """A word of its text that no other record has."""
    text: str
    aliases: list[str] = field(default_factory=list)
    id: str = ""
    """Empty until the request or the vendor has named it."""
    ours: bool = False
    """Proved to have been made by this inspection. Nothing else is ever deleted."""
    created: bool = False
    """The vendor's reply says that the write made it."""
    merged: bool = False
    """Into a record that is not this inspection's."""
    sent_at: float = 0.0
    acknowledgement: Acknowledgement | None = None
    """None if the write was not acknowledged."""
    call: Call | None = None
    first_read: Record | None = None

    @property
    def last_part(self) -> str:
        return self.kind.last_part(self.id)

    @property
    def other_names(self) -> list[str]:
        """An alias stands in for the last part of the address."""
        leading = list(self.kind.address_of(self.id).values())[:-1]
        return [self.kind.id_of([*leading, alias]) for alias in self.aliases]

    def without_token(self) -> "Sample":
        """To search by: a reply may repeat its query, and that must not pass for the record."""
        return replace(self, text=self.text.removesuffix(self.token).strip())

    def is_in(self, hit: Record) -> bool:
        """Whether the hit gives this sample's text, under whatever id."""
        if hit.content is not None and self.token in hit.content.lower():
            return True
        stored = self.first_read and self.first_read.content
        return hit.key == self.kind.key_of(self.id) and hit.content in (None, stored)


def text_with(token: str) -> str:
    return f"{' '.join(secrets.SystemRandom().sample(_WORDS, 8))} {token}"


def mentions(kind: Kind, variable: str) -> bool:
    template = kind.create
    parts = [] if template is None else [template.call, template.query, template.headers, template.body]
    return any(re.search(rf"(?<![\w.]){re.escape(variable)}\b", slot) for slot in slots(parts))


def throwaway_owner(profile: Profile, kind: Kind, run: str, pinned: Labels) -> Labels:
    """A value for every dimension that the write can state: the pinned one, or else a new name."""
    scope = profile.scope
    stated = [
        dimension
        for dimension in scope.dimensions
        if dimension in (*scope.caller, *kind.record.address) or mentions(kind, f"scope.{dimension}")
    ]
    # Each its own, so that a selector which reads the wrong one is found out.
    names = {each: f"{run}-{secrets.token_hex(3)}" for each in stated if each not in scope.fixed}
    values: dict[str, Any] = {each: [name, "own"] if each == scope.path else name for each, name in names.items()}
    return scope.complete(scope.flatten(values | pinned))


def private_levels(profile: Profile, kind: Kind) -> list[str | None]:
    """Narrowest first. A level that everyone shares is left out, since real users would see the sample."""
    scope = profile.scope
    levels: list[str | None] = [name for name, needed in scope.levels.items() if set(needed) - set(scope.fixed)]
    return levels if levels and mentions(kind, "level") else [None]


def proposed_address(profile: Profile, kind: Kind, labels: Labels) -> dict[str, str]:
    scope = profile.scope
    given = {**labels, **({scope.path: scope.joined(scope.path_of(labels))} if scope.path else {})}
    return {part: given.get(part) or str(uuid.uuid4()) for part in kind.record.address}


def id_like(record_id: str) -> str:
    """An id that was never written, in the same shape, since a vendor may refuse any other."""
    places = [at for at, char in enumerate(record_id) if char in "0123456789abcdef"][-8:]
    changed = "".join(secrets.choice("123456789") if at in places else char for at, char in enumerate(record_id))
    return changed if changed != record_id else f"{record_id}0"


def as_call(profile: Profile, request: Request) -> Call | None:
    """The request as the gateway would read it from a client."""
    try:
        return read_call(request, profile, Router(profile.routes).match(request.method, request.target, {}), Limits())
    except Refusal as refusal:
        raise Untestable(f"The gateway would refuse the profile's own call: {refusal}") from None


def encode_ttl(spec: Lifetime, ttl: float) -> tuple[Any, float]:
    """The shortest lifetime that the codec can write and that is at least `ttl`: its value, and its seconds."""
    now = time.time()
    moment = datetime.fromtimestamp(math.ceil(now + ttl), UTC)
    minutes = math.ceil(ttl / 0.6) / 100
    value = {
        "seconds": math.ceil(ttl),
        "minutes": int(minutes) if minutes.is_integer() else minutes,
        "days": math.ceil(ttl / _DAY),
        "moment": moment.isoformat().replace("+00:00", "Z"),
        "last_day": moment.date().isoformat(),
    }[spec.codec]
    return value, spec.requested(value, now)
