"""Whether a read came after a mutation took effect."""

from enum import Enum, auto
from typing import Literal, NamedTuple, Protocol

from gateway.rules.stored import Stored

BarrierType = Literal["synchronous", "log_position", "poll", "none"]


class Acknowledgement(Stored, kw_only=True):
    """What the vendor's acknowledgement says about when a mutation takes effect."""

    type: BarrierType
    at: float
    position: int | None = None
    handle: str | None = None
    done_at: float | None = None
    """When a poll of the handle first said done."""

    @property
    def is_ordered(self) -> bool:
        """Whether a later mutation is sure to be applied after this one."""
        return self.type == "synchronous" or self.position is not None

    @property
    def is_queued(self) -> bool:
        return self.type == "poll" and self.done_at is None


class BarrierStatus(Enum):
    PASSED = auto()
    NOT_YET = auto()
    UNKNOWABLE = auto()


class Read(Protocol):
    @property
    def started(self) -> float: ...

    @property
    def position(self) -> int | None: ...


class Lag(NamedTuple):
    """How far reads may be behind mutations, in seconds."""

    bound: float | None
    """The operator's word, which counts as a barrier."""
    longest: float
    """What is assumed without one. It decides what is served, and proves nothing."""


def barrier_status(
    acknowledgement: Acknowledgement, started: float, position: int | None, bound: float | None
) -> BarrierStatus:
    """Judge one read by when it began and the log position that it reported. `bound` is the operator's word."""
    if acknowledgement.type == "log_position" and acknowledgement.position is not None and position is not None:
        return BarrierStatus.PASSED if position >= acknowledgement.position else BarrierStatus.NOT_YET
    if acknowledgement.type in ("log_position", "none") and bound is None:
        return BarrierStatus.UNKNOWABLE
    applied = acknowledgement.done_at if acknowledgement.type == "poll" else acknowledgement.at
    return BarrierStatus.NOT_YET if applied is None or started < applied + (bound or 0) else BarrierStatus.PASSED


def precedes(read: Read, acknowledgement: Acknowledgement | None) -> bool:
    """Whether the replica that answered had provably not applied the mutation."""
    applied = acknowledgement.position if acknowledgement else None
    return applied is not None and read.position is not None and read.position < applied


def reflects(read: Read, acknowledgement: Acknowledgement | None, lag: Lag) -> bool:
    """Whether the read is past the barrier or, where nothing can show that, too late to be behind."""
    if (
        acknowledgement is None
        or barrier_status(acknowledgement, read.started, read.position, lag.bound) is BarrierStatus.PASSED
    ):
        return True
    return not precedes(read, acknowledgement) and read.started > acknowledgement.at + max(lag.longest, lag.bound or 0)


def describe(acknowledgement: Acknowledgement, bound: float | None) -> dict[str, object]:
    """The barrier as a receipt states it."""
    if acknowledgement.type == "log_position" and acknowledgement.position is not None:
        return {"type": "log_position", "position": acknowledgement.position}
    kind = {"poll": "polled_operation", "synchronous": "synchronous"}.get(acknowledgement.type)
    if bound is None:
        return {"type": kind or "none"}
    return {"type": kind or "declared_bound", "bound_seconds": bound}
