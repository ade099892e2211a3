"""What a step asks the driver to do: changes to the index, and one call whose outcome is the next event."""

from collections.abc import Sequence
from typing import NamedTuple

from gateway.rules.authority import Authority
from gateway.rules.forget.phases import Accepted, Before, CopyTerms, Fenced, Left, Method, Phase, Planned, Result
from gateway.rules.forget.request import Target
from gateway.rules.match import Observation
from gateway.rules.records import AtVendor, Entry, Mode

# Calls


class ReadById(NamedTuple):
    """Look the records up in the index, and read them with the caller's credential."""

    targets: Sequence[Target]


class Look(NamedTuple):
    """Where one record is to be looked for."""

    target: Target
    before: Before
    addresses: Sequence[str]
    surfaces: Sequence[str]


class ReadSurfaces(NamedTuple):
    looks: Sequence[Look]
    again: bool = False


class TakeLocks(NamedTuple):
    """In the transaction that stores the next step."""

    targets: Sequence[Target]
    planned: Sequence[Planned]


class Mutation(NamedTuple):
    """A delete or an overwrite of the gateway's own. Its authority is one that `may_delete` has given."""

    target: Target
    address: str
    at_vendor: AtVendor
    tombstone: str
    authority: Authority


class Mutate(NamedTuple):
    mutations: Sequence[Mutation]


class Forward(NamedTuple):
    """Send the caller's own request."""

    kind: str
    is_retry: bool


class AwaitBulkRequest(NamedTuple):
    """Wait for the vendor's answer to the request that covers this batch."""


class ReadAgain(NamedTuple):
    """By id, since the address may have been written meanwhile."""

    records: Sequence[Fenced]
    after_a_pause: bool = False


class Check(NamedTuple):
    """Make the reads after the forget."""

    records: Sequence[tuple[Accepted, Look]]
    after_a_pause: bool = False


class PurgeStorage(NamedTuple):
    records: Sequence[Accepted]


Call = ReadById | ReadSurfaces | TakeLocks | Mutate | Forward | AwaitBulkRequest | ReadAgain | Check | PurgeStorage

# Changes to the index


class Fence(NamedTuple):
    """Lock the record, and hold off new references to it."""

    key: str
    mode: Mode


class KeepCopy(NamedTuple):
    """Seal the record that was read, for the job's own use. A tombstone may take the copy over."""

    key: str
    text: str
    """Its fingerprint."""
    terms: CopyTerms


class KeepHeldCopy(NamedTuple):
    """Seal the record that was just read, for as long as a legal hold stands."""

    target: Target
    id: str
    terms: CopyTerms
    text: str | None
    """Its fingerprint."""
    is_first: bool = False
    """It is what the first read showed, and so what `restore` would write back."""


class PutOff(NamedTuple):
    """A legal hold keeps the record. Its forget starts again when the hold is released."""

    target: Target
    entry: Entry
    texts: tuple[str, ...]
    legal_hold: str | None = None
    """None where the record itself is gone, and only its rows in storage are kept."""


class Hide(NamedTuple):
    """Store the entry with its condemned versions and its tombstone."""

    target: Target
    entry: Entry
    is_new: bool
    """The tombstone has yet to be signed, and has the job's copy if it says that it has one."""
    drops_copy: bool


class NoteForgottenText(NamedTuple):
    entry: Entry
    before: Before
    method: Method
    texts: tuple[str, ...]


class StoreEntry(NamedTuple):
    target: Target
    entry: Entry
    reschedule: bool = False
    """Its late work has changed too."""
    drops_copy: bool = False


class Adopt(NamedTuple):
    """Take what was written around the gateway as the record."""

    target: Target
    seen: Observation


class NoteUnanswered(NamedTuple):
    """The next write of the id is read again, once a delete that was never answered can no longer land."""

    key: str


class Acknowledge(NamedTuple):
    """Once this is stored, every record that will be hidden is, and the caller may be answered."""

    accepted: Sequence[Accepted]
    left: Sequence[Left]


class Report(NamedTuple):
    """Issue the receipt, and log each verdict."""

    results: Sequence[Result]
    skipped: int


Change = (
    Fence
    | KeepCopy
    | KeepHeldCopy
    | PutOff
    | Hide
    | NoteForgottenText
    | StoreEntry
    | Adopt
    | NoteUnanswered
    | Acknowledge
    | Report
)


class Step(NamedTuple):
    state: Phase
    call: Call | None = None
    """None once the forget has ended."""
    changes: Sequence[Change] = ()
    """They are stored together with the state, in one transaction."""
    relay: bool = False
    """The caller gets the vendor's refusal or failure as it is."""
