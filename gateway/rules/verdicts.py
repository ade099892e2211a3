"""Verdicts, and the one stable reason code for each way that a request can end."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple, Self


class Verdict(StrEnum):
    """From best to worst."""

    ABSENT = "absent"
    VERIFIED = "verified"
    ENFORCED = "enforced"
    PARTIAL = "partial"
    PENDING = "pending"
    UNVERIFIED = "unverified"
    VIOLATED = "violated"


class Reason(StrEnum):
    meaning: str

    def __new__(cls, code: str, meaning: str = "") -> Self:
        member = str.__new__(cls, code)
        member._value_ = code
        member.meaning = meaning
        return member

    # A write blocked after the fact.
    SCOPE_WIDENED = "scope_widened", "The vendor stored the record in a wider scope than was asked."
    TTL_DROPPED = "ttl_dropped", "The vendor stored the record with no expiry, although one was asked."
    TTL_LENGTHENED = "ttl_lengthened", "The vendor stored the record with a later expiry than was asked."
    VISIBLE_TO_OUTSIDER = "visible_to_outsider", "A principal outside the requested scope could read the record."
    MERGED_INTO_WIDER_RECORD = (
        "merged_into_wider_record",
        "The vendor merged the write into an older record that is wider or longer-lived than was asked.",
    )

    # Refused before forwarding.
    TTL_REQUIRED = "ttl_required", "This scope needs a TTL."
    TTL_TOO_LONG = "ttl_too_long", "The TTL is longer than policy allows in this scope."
    SCOPE_FORBIDDEN = "scope_forbidden", "Policy does not allow this scope."
    UNKNOWN_FIELD = "unknown_field", "The vendor would silently drop a field that looks like a scope or a TTL."
    REANIMATION = "reanimation", "The same owner has had this text forgotten."
    ID_OF_HIDDEN_RECORD = "id_of_hidden_record", "The vendor would keep or revive a hidden record that has this id."
    DANGLING_REFERENCE = "dangling_reference", "The write refers to a record that was deleted for good."
    UNSAFE_FORGET = "unsafe_forget", "A plain delete could leave references dangling."
    UNSAFE_SELECTOR = "unsafe_selector", "It is not certain which records the selector means."
    ROUTE_FORBIDDEN = "route_forbidden", "The gateway cannot guard this route, and may not pass it unguarded."
    NOT_RESTORABLE = "not_restorable", "There is no sealed copy of this record to restore."
    UNKNOWN_TENANT = "unknown_tenant", "No tenant matches this request."
    MALFORMED_REQUEST = "malformed_request", "The request is invalid or ambiguous."
    TOO_LARGE = "too_large", "The request is over a limit."

    # The gateway or the vendor could not serve.
    INDEX_UNAVAILABLE = "index_unavailable", "The gateway's index cannot be used."
    RECORD_BUSY = "record_busy", "Another mutation of this record has not finished."
    OVERLOADED = "overloaded", "This tenant has too many requests in progress."
    VENDOR_UNREACHABLE = "vendor_unreachable", "The vendor could not be reached, or closed the connection."
    VENDOR_TIMEOUT = "vendor_timeout", "The vendor did not answer in time."
    UNREADABLE_REPLY = "unreadable_reply", "The vendor's reply is not what the profile describes."
    INTERNAL_ERROR = "internal_error", "A check crashed."

    # Enforced.
    TTL_HELD_BY_GATEWAY = (
        "ttl_held_by_gateway",
        "The gateway holds the deadline; the vendor does not, or cannot show it.",
    )
    SCOPE_HELD_BY_GATEWAY = (
        "scope_held_by_gateway",
        "The vendor cannot show the scope; the gateway contains the record.",
    )
    NOTHING_STORED = "nothing_stored", "The vendor made no record from this write."

    # Pending or unverified.
    STILL_CHECKING = "still_checking", "The checks have not finished."
    BARRIER_NOT_PASSED = "barrier_not_passed", "No read was past the durability barrier in time."
    NO_BARRIER = "no_barrier", "Nothing shows that a read came after the mutation took effect."
    CHECK_FAILED = "check_failed", "The vendor did not answer the checking read."
    CHECK_DENIED = "check_denied", "The vendor refused the checking read."
    UNCLEAR_EVIDENCE = "unclear_evidence", "The checking read gave neither the record nor the exact sign of absence."
    WRITE_NOT_FOUND = "write_not_found", "The vendor acknowledged the write, but does not show it."
    WRITE_LOST = "write_lost", "The record vanished after a delete that was sent before it was written."
    OPERATION_FAILED = "operation_failed", "The vendor reports that the queued operation failed."
    OUTCOME_UNKNOWN = "outcome_unknown", "The mutation may have been applied, and no read settles it."
    ADDRESS_REWRITTEN = "address_rewritten", "The vendor stored the record under another address."
    PROBE_INCONCLUSIVE = "probe_inconclusive", "The negative probe proved nothing."
    SUPERSEDED = "superseded", "A later mutation of the record came before the checks had finished."
    NO_POSITIVE_CONTROL = (
        "no_positive_control",
        "A checking read never showed the record, so its silence proves nothing.",
    )
    SURFACE_CROWDED = "surface_crowded", "A list or search had more hits than the gateway can read."
    OTHER_CONTENT = "other_content", "The id holds other content than was written or forgotten. It stays."
    OTHER_SPELLING = "other_spelling", "A record whose id differs only in letter case still answers."
    WRITE_NEVER_SEEN = "write_never_seen", "An earlier write of this record never showed, and may still land."
    UNKNOWN_ROUTE = (
        "unknown_route",
        "A request that may change memories passed unguarded. Add its route to the profile, "
        "use an SDK that the profile covers, or set routes.unknown to refuse.",
    )
    RESURRECTED = "resurrected", "A forgotten record is back at the vendor."
    MAY_BE_ANOTHER_WRITE = (
        "may_be_another_write",
        "Only its id and text tie the record to the write that was blocked or has expired. It is hidden, and stays.",
    )
    EXPIRY_UNREADABLE = (
        "expiry_unreadable",
        "The TTL has run out, unless a read around the gateway has renewed it. The record is hidden, and stays.",
    )
    SELECTION_NOT_LISTED = (
        "selection_not_listed",
        "The vendor's list cannot be asked for this very selector, so the delete was forwarded with no check.",
    )
    NOT_COMMITTED = (
        "not_committed",
        "The call is part of the application's own open transaction, which may be rolled back, so no read proves it.",
    )

    # The other ends of a forget.
    NOTHING_TO_FORGET = "nothing_to_forget", "The vendor did not have this record."
    STILL_PRESENT = "still_present", "The record is still readable by id after its forget."
    ALIAS_REMAINS = "alias_remains", "Another name of the record still gives it."
    COPY_REMAINS = "copy_remains", "A list or search still gives the record."
    RESIDUE_KEPT = "residue_kept", "The vendor is known to keep a copy, such as a history or an embedding."
    SOFT_DELETED = "soft_deleted", "The vendor keeps the text until the restore window ends."
    DERIVED_REMAINS = "derived_remains", "A record that belongs to this forget could not be reached with these rights."

    # Privacy requests.
    LEGAL_HOLD = "legal_hold", "A legal hold keeps the gateway from destroying it."
    NOTHING_SELECTED = "nothing_selected", "Nothing matches this selection."
    NOT_ALL_SEARCHED = "not_all_searched", "A place that may hold some of it could not be searched."
    COPY_IN_TABLE = "copy_in_table", "A scan of the store's database found an erased text in a table."
    SEALED_COPY_REMAINS = "sealed_copy_remains", "The gateway could not remove a sealed copy of its own."
    KEPT_BY_OPERATOR = "kept_by_operator", "An erased record came back, and an operator chose to keep it. It is served."
    STORAGE_UNUSABLE = "storage_unusable", "A storage surface cannot be used."
    INDEX_MISSING = "index_missing", "This store has had another index, whose legal holds and deadlines are not known."


class Judgement(NamedTuple):
    verdict: Verdict
    reason: Reason | None = None


KEEPABLE = (Reason.RESURRECTED, Reason.EXPIRY_UNREADABLE, Reason.MAY_BE_ANOTHER_WRITE)
"""The reasons for which an operator may keep the records, in place of deleting them."""
VERIFIED = Judgement(Verdict.VERIFIED)
PENDING = Judgement(Verdict.PENDING, Reason.STILL_CHECKING)
ABSENT = Judgement(Verdict.ABSENT, Reason.NOTHING_TO_FORGET)
NOTHING_STORED = Judgement(Verdict.ENFORCED, Reason.NOTHING_STORED)
SUPERSEDED = Judgement(Verdict.UNVERIFIED, Reason.SUPERSEDED)
_RANK = {verdict: rank for rank, verdict in enumerate(Verdict)}


def worst(judgements: Iterable[Judgement], default: Judgement = PENDING) -> Judgement:
    return max(judgements, key=lambda judgement: _RANK[judgement.verdict], default=default)


def unverified(reason: Reason) -> Judgement:
    return Judgement(Verdict.UNVERIFIED, reason)


def pending(reason: Reason) -> Judgement:
    """Not proved yet; becomes `unverified` for the same reason when time runs out."""
    return Judgement(Verdict.PENDING, reason)


def give_up(judgement: Judgement) -> Judgement:
    return Judgement(Verdict.UNVERIFIED, judgement.reason) if judgement.verdict is Verdict.PENDING else judgement


def is_clean(judgement: Judgement | None) -> bool:
    """Whether a forget left nothing that is known of, or in doubt."""
    return judgement is not None and judgement.verdict in (Verdict.VERIFIED, Verdict.ABSENT)


def needs_operator(judgement: Judgement) -> bool:
    if judgement.verdict is Verdict.PARTIAL:
        return judgement.reason not in (Reason.RESIDUE_KEPT, Reason.SOFT_DELETED)
    is_the_callers_doing = judgement.reason in (Reason.SUPERSEDED, Reason.NOT_COMMITTED)
    return judgement.verdict in (Verdict.UNVERIFIED, Verdict.VIOLATED) and not is_the_callers_doing


class Refusal(Exception):
    """The gateway's own "no". The detail may name fields and ids, never memory text or a credential."""

    def __init__(self, reason: Reason, detail: str = "", *, record: str | None = None) -> None:
        super().__init__(f"{reason.meaning} {detail}".strip())
        self.reason = reason
        self.record = record
