"""What the gateway needs of a connection to an MCP server, be it remote or local."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Protocol

import msgspec
from multidict import CIMultiDict

from gateway.vendors.profile.routes import Route
from gateway.vendors.transports.mcp.rpc import Message
from gateway.vendors.transports.wire import Reply, Request


class CallResult(msgspec.Struct):
    message: Message | None
    """None if the server answered in HTTP alone."""
    http: Reply = msgspec.field(default_factory=lambda: Reply(200))
    streamed: bool = False


@dataclass(slots=True)
class Errand:
    """A client's request on its way through the gateway."""

    message: Message
    carrier: Request
    """The HTTP request that brought it. On stdio it is empty."""
    aside: Callable[[Message], None]
    """Takes what the server says to this client before it answers: progress, logs, questions."""
    route: Route | None = None
    sent: bool = False
    outcome: CallResult | None = None
    reply: Reply | None = None
    """The outcome, as the guard saw it."""


ERRAND: ContextVar[Errand | None] = ContextVar("errand", default=None)
"""Lets the transport send the client's own message when a guard, which knows only its arguments, forwards it."""


class Link(Protocol):
    async def forward(self, errand: Errand) -> CallResult:
        """Raises VendorError."""

    async def ask(self, method: str, params: Message, headers: CIMultiDict[str], *, own: bool) -> CallResult:
        """A request that the gateway words itself, for the caller whose headers these are. Raises VendorError."""
