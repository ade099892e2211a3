"""Example exchanges: a request, the vendor's reply, and what the gateway should read from them."""

from typing import Annotated, Any

from multidict import CIMultiDict

from gateway.policy.values import Duration, Model, shaped_like
from gateway.vendors.profile.actions import Action
from gateway.vendors.reading import bodies
from gateway.vendors.transports.wire import Reply, Request


class ExpectedRecord(Model):
    """What is read of one record. Only the keys that are given are compared."""

    id: str | None = None
    """As in logs: the kind's prefix, and the parts of the address joined by `/`."""
    content: str | None = None
    """Its text. Other JSON is compact, with sorted keys."""
    scope: dict[str, str] = {}
    """Every dimension but the fixed ones."""
    level: str | None = None
    """The level, where one is stated."""
    ttl: float | Duration | None = None
    """In seconds from the reply's Date header."""
    references: list[str] = []
    """The ids that it refers to."""
    derived_from: list[str] = []
    """The ids of the records that the vendor made it from."""
    created: bool | None = None
    """Whether the write made it."""


class ExpectedReading(Model):
    """What the gateway reads from an exchange. Only the keys that are given are compared."""

    action: Action
    """That of the route which the request fits."""
    asks: list[ExpectedRecord] = []
    """What the request names: one entry for each item of a batch, and otherwise one."""
    records: list[ExpectedRecord] = []
    """What the reply names: a write's results, or a read's hits."""
    stored: ExpectedRecord | None = None
    """What `resolve` reads, if this is its call."""
    absent: bool = False
    """The reply is the sentinel of the read by id."""
    accepted: bool = True
    """The reply tells of a success."""


class Message(Model):
    headers: dict[str, str] = {}
    """Those that the profile reads."""
    body: Any = None
    """JSON. Left out for an empty body."""

    def _parts(self) -> tuple[CIMultiDict[str], bytes]:
        return CIMultiDict(self.headers), bodies.encode(self.body) if "body" in self.model_fields_set else b""


class ExampleReply(Message):
    """What the vendor answered."""

    status: int = 200
    """Its status."""


class Example(Message):
    """One exchange with the vendor."""

    request: Annotated[str, shaped_like(r"[A-Z]+ /\S*", "write a method and a path, like GET /v1/notes?user=alice")]
    """A method, a path and any query."""
    reply: ExampleReply | None = None
    """Left out, only the request is read."""
    expect: ExpectedReading
    """What the gateway should read."""

    def as_request(self) -> Request:
        method, target = self.request.split(" ")
        return Request(method, target, *self._parts())

    def as_reply(self) -> Reply | None:
        return None if self.reply is None else Reply(self.reply.status, *self.reply._parts())


class Examples(Model):
    """A file of examples."""

    examples: list[Example]
