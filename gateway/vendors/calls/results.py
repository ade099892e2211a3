"""What one of the gateway's own reads found."""

from typing import Any

from msgspec import Struct, field

from gateway.rules.match import UNANSWERED, ReadOutcome
from gateway.rules.scope import Labels
from gateway.rules.verdicts import Refusal
from gateway.rules.writes import Resolved
from gateway.vendors.reading.records import Record
from gateway.vendors.transports.wire import Reply, VendorRefused

__all__ = ["ReadOutcome", "ReadResult"]


class ReadResult(Struct):
    outcome: ReadOutcome
    started: float
    position: int | None = None
    """Of a read with several pages, the lowest."""
    records: list[Record] = field(default_factory=list)
    resolved: Resolved | None = None
    reply: Reply | None = None
    error: Refusal | None = None
    following: Any = None
    """Of one page of a surface: where the next page starts."""
    page_size: int | None = None
    """Of one page of a surface: how many records the next should be asked for, if that can be chosen."""
    labels: Labels = {}
    """Of a read by id: the scope in which it looked."""

    @property
    def record(self) -> Record | None:
        return self.records[0] if self.records else None

    @property
    def unanswered(self) -> bool:
        return self.outcome in UNANSWERED

    def relay_if_unanswered(self) -> None:
        """Pass the vendor's refusal or failure on to the caller, whose credential the read used."""
        if self.error is not None:
            raise self.error
        if self.unanswered and self.reply is not None:
            raise VendorRefused(self.reply)
