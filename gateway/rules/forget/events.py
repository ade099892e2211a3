"""What can happen to a forget. Each event but the first answers one of the calls in `actions`, record by record."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gateway.rules.forget.actions import Mutation
from gateway.rules.forget.evidence import FirstRead, IndexView, Purge, Reads, Round, SurfaceRead, VendorAnswer
from gateway.rules.forget.request import Target

Views = Mapping[str, IndexView]
Answers = Sequence[tuple[Mutation, VendorAnswer]]


class Started(NamedTuple):
    resumed: bool = False
    """Another process had the job before, and may have had a mutation on its way."""


class FirstReadsMade(NamedTuple):
    reads: Sequence[tuple[Target, FirstRead]]
    """Each target has the key to which the index leads its address, and comes once."""


class SurfacesRead(NamedTuple):
    reads: Mapping[str, Reads]


class Locked(NamedTuple):
    views: Views


class Overtaken(NamedTuple):
    """Another mutation of some record came between the reads and the lock."""


class Answered(NamedTuple):
    answers: Answers


class Forwarded(NamedTuple):
    """The vendor has answered the caller's own request."""

    answer: VendorAnswer


class SecondReadsMade(NamedTuple):
    reads: Mapping[str, SurfaceRead]
    views: Views


class Checked(NamedTuple):
    rounds: Mapping[str, Round]
    views: Views
    began: float
    selection_is_open: bool = False
    """The forget is one batch of a selection, and more of that selection may be about to go."""


class Purged(NamedTuple):
    purges: Mapping[str, Purge]
    views: Views


Event = (
    Started
    | FirstReadsMade
    | SurfacesRead
    | Locked
    | Overtaken
    | Answered
    | Forwarded
    | SecondReadsMade
    | Checked
    | Purged
)
