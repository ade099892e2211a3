"""What a write's read-back has shown, and when."""

from typing import Protocol

from msgspec import Struct

from gateway.rules.barriers import Acknowledgement, BarrierStatus, Lag, Read, barrier_status
from gateway.rules.items import Write
from gateway.rules.match import Observation, ReadOutcome
from gateway.rules.scope import Placement
from gateway.rules.writes import Probe, Resolved

# In seconds. Only spans are compared, each on one clock, and the gateway's counts in milliseconds.
_ROUNDING = 0.003


class Answered(Read, Protocol):
    @property
    def outcome(self) -> ReadOutcome: ...


class ReadBack(Struct, kw_only=True):
    scope: Answered
    text: Answered | None = None
    """The read by id, where it is needed."""
    seen: Observation | None = None
    in_order: bool = False
    """The text was read no earlier than the scope."""
    resolved: Resolved | None = None
    renews_to: float | None = None
    """The most that a read makes of the TTL that the vendor was told, where reads renew it."""
    may_be_contested: bool = False
    """Its id is one that a writer around the gateway can choose too."""
    others_have_written: bool = False
    """Between the write and this read, the vendor's log has an entry that this process has not made."""
    has_another_owner: bool = False
    """It states another owner than the write did."""
    permitted: Placement | None = None
    """The resolved placement, if it is wider than asked in a way that is documented or allowed."""
    probe: Probe | None = Probe.NOT_NEEDED
    """None if it is too early to tell."""


class Timing(Struct, frozen=True):
    now: float
    lag: Lag
    skew: float

    def barrier_status(self, acknowledgement: Acknowledgement | None, read: Read) -> BarrierStatus:
        return (
            BarrierStatus.UNKNOWABLE
            if acknowledgement is None
            else barrier_status(acknowledgement, read.started, read.position, self.lag.bound)
        )


def written_after(resolved: Resolved, read: Read) -> float | None:
    """A moment on the gateway's clock that surely came before the record was last written."""
    return None if (age := exact_age(resolved)) is None else read.started - age - rounding_of(age)


def exact_age(resolved: Resolved | None) -> float | None:
    return resolved.age if resolved is not None and resolved.age_is_exact else None


def rounding_of(age: float) -> float:
    """A store may keep its times in whole seconds."""
    return _ROUNDING if age % 1 else 1.0


def is_older_than(write: Write, resolved: Resolved | None, now: float) -> bool:
    return (age := exact_age(resolved)) is not None and age > now - write.started + rounding_of(age)
