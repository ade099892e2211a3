"""Forgets and sweeps of format 2, which kept every stage of a record, and its text, in one type."""

from typing import Any, Literal

import msgspec
from msgspec import field

from gateway.guards.forget.job import ForgetJob, StoredRequest, SweepJob, copy_place
from gateway.guards.jobs import Job
from gateway.guards.tenant import Tenant
from gateway.index.transaction import Transaction
from gateway.migrations.format1_entries import Json
from gateway.rules.authority import Authority, Cause
from gateway.rules.barriers import Acknowledgement
from gateway.rules.forget import phases
from gateway.rules.forget.plans import out_of_reach
from gateway.rules.forget.request import Sender, Target, Terms
from gateway.rules.forget.verdicts import Shown
from gateway.rules.records import AtVendor, Copy, Entry, Mode, unique
from gateway.rules.scope import Placement
from gateway.rules.stored import Frozen, Stored
from gateway.rules.text import is_marker
from gateway.rules.verdicts import PENDING, Judgement, Reason, unverified
from gateway.vendors.reading.bodies import encode

_LATE_AUTHORITIES = {Cause.EXPIRY: Authority.DEADLINE, Cause.BLOCKED: Authority.BLOCKED_WRITE}


class Record(Stored, kw_only=True):
    """One of a forget's `targets`. The fields that say which record it is are today's, and land in `newer`."""

    plan: Literal["forget", "repeat", "pass_on", "skip", "adopt", "renew", "unreachable"] = "forget"
    trouble: Reason | None = None
    entry: Entry = field(default_factory=lambda: Entry(id="", kind=""))
    placement: Placement | None = None
    missed: bool = False
    controls: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    bystanders: tuple[str, ...] = ()
    copy: Copy | None = None
    legal_hold: str | None = None
    narrowed: tuple[str, ...] = ()
    document: Any = None
    mode: Mode = Mode.TOMBSTONE
    at_vendor: AtVendor = "deleted"
    tombstone: str | None = None
    earlier: Judgement | None = None
    earlier_mode: Mode | None = None
    doomed: tuple[str, ...] = ()
    acknowledgement: Acknowledgement | None = None
    sent: int = 0
    unanswered: bool = False
    hidden: bool = False
    shown: dict[str, Shown] = {}
    shown_as: dict[str, Shown] = {}
    stored: dict[str, Shown] = {}
    archived: dict[str, Shown] = {}
    judgement: Judgement = PENDING

    @property
    def is_active(self) -> bool:
        return self.plan in ("forget", "pass_on")

    @property
    def target(self) -> Target:
        return msgspec.convert(_fields_of(Target, self.newer or {}), Target)


class Forget(Job, kw_only=True):
    terms: Json
    targets: list[Record]
    original: StoredRequest | None = None
    sweep: str | None = None
    rides_along: bool = False
    follow: bool = False
    phase: Literal["reading", "resuming", "sending", "checking"] = "reading"


def _fields_of(model: type[Frozen], stored: Json) -> Json:
    return {name: value for name, value in stored.items() if name in model.__struct_encode_fields__}


def sweep_job(old: Json) -> SweepJob:
    roots = [_fields_of(Target, root) for root in old.get("roots", [])]
    moved = {"terms": _fields_of(Terms, old["terms"]), "doubt": old["terms"].get("doubt"), "roots": roots}
    return SweepJob.load(msgspec.json.encode({name: value for name, value in old.items() if name != "format"} | moved))


def forget_job(txn: Transaction, tenant: Tenant, old: Forget) -> ForgetJob:
    sender = Sender.CALLER if old.original else Sender.BULK_REQUEST if old.rides_along else Sender.GATEWAY
    terms = msgspec.convert(_fields_of(Terms, old.terms) | {"sender": sender}, Terms)
    state = _state(txn, tenant, old, terms)
    has_texts = [] if isinstance(state, phases.ReadingById) else [each for each in old.targets if each.texts]
    return ForgetJob(
        type="forget",
        id=old.id,
        started=old.started,
        caller=old.caller,
        route=old.route,
        locked=old.locked,
        crashes=old.crashes,
        terms=terms,
        state=state,
        original=old.original,
        sweep=old.sweep,
        follow=old.follow,
        is_acknowledged=old.phase == "checking",
        copies=tuple(_keep_its_text(txn, tenant, old.id, record) for record in has_texts),
    )


def _state(txn: Transaction, tenant: Tenant, old: Forget, terms: Terms) -> phases.StoredPhase:
    # What format 2 chose to delete unasked is decided anew, by today's rules.
    if old.phase in ("reading", "resuming") or (old.phase == "sending" and terms.cause.is_late):
        return phases.ReadingById(targets=tuple(record.target for record in old.targets))
    active = [record for record in old.targets if record.is_active]
    taken = [(record, record.acknowledgement) for record in active if record.acknowledgement is not None]
    if old.phase == "checking":
        left = [_left(each, terms) for each in old.targets if not each.is_active or each.acknowledgement is None]
        accepted = [_accepted(tenant, record, acknowledgement, terms) for record, acknowledgement in taken]
        return phases.Checking(accepted=tuple(accepted), left=tuple(left))
    return phases.Sending(
        fenced=tuple(_fenced(txn, tenant, each, terms) for each in active if each.acknowledgement is None),
        accepted=tuple((_fenced(txn, tenant, record, terms), acknowledgement) for record, acknowledgement in taken),
        left=tuple(_left(record, terms) for record in old.targets if not record.is_active),
        give_up_at=txn.now,
    )


def _before(tenant: Tenant, record: Record) -> phases.Before:
    fingerprint = tenant.fingerprints.of_text
    return phases.Before(
        entry=record.entry,
        placement=record.placement,
        missed=record.missed,
        controls=record.controls,
        narrowed=record.narrowed,
        texts=unique(fingerprint(text) for text in record.texts if not is_marker(text)),
        marker=next((fingerprint(text) for text in record.texts if is_marker(text)), None),
        bystanders=record.bystanders,
    )


def _method(record: Record, terms: Terms) -> phases.Method:
    return phases.Method(
        tombstone=record.tombstone or terms.decision,
        mode=record.mode,
        at_vendor=record.at_vendor,
        earlier=record.earlier and phases.Earlier(judgement=record.earlier, mode=record.earlier_mode),
        legal_hold=record.legal_hold,
    )


def _fenced(txn: Transaction, tenant: Tenant, record: Record, terms: Terms) -> phases.Fenced:
    copy, copy_until = record.copy, None
    if copy is not None and record.mode is Mode.TOMBSTONE:
        ends = [txn.now + tenant.policy.forgets.restore_window, copy.deadline, copy.vendor_deadline]
        copy_until = min(filter(None, ends))
    return phases.Fenced(
        target=record.target,
        before=_before(tenant, record),
        method=_method(record, terms),
        address=record.target.id,
        authority=Authority.REQUEST,
        passes_on=record.plan == "pass_on",
        copy_until=copy_until,
        unanswered=record.unanswered,
    )


def _accepted(tenant: Tenant, record: Record, acknowledgement: Acknowledgement, terms: Terms) -> phases.Accepted:
    return phases.Accepted(
        target=record.target,
        before=_before(tenant, record),
        method=_method(record, terms),
        authority=_LATE_AUTHORITIES.get(terms.cause, Authority.REQUEST),
        acknowledgement=acknowledgement,
        hidden=record.hidden,
        attempts=record.sent,
        after=phases.After(
            surfaces=record.shown, spellings=record.shown_as, stored=record.stored, archived=record.archived
        ),
        judgement=record.judgement,
    )


def _left(record: Record, terms: Terms) -> phases.Left:
    target = record.target
    if record.plan == "repeat":
        return phases.Repeated(target=target, method=_method(record, terms), judgement=record.judgement)
    if terms.cause.is_late:
        # Its tombstone has no verdict, so the record's own late work takes it up.
        return phases.Skipped(target=target)
    if record.plan != "skip":
        return out_of_reach(target, record.trouble)
    was_overtaken = record.trouble in (Reason.OTHER_CONTENT, Reason.SUPERSEDED)
    return phases.Skipped(
        target=target, judgement=unverified(record.trouble) if record.trouble and was_overtaken else None
    )


def _keep_its_text(txn: Transaction, tenant: Tenant, job: str, record: Record) -> str:
    """As the job's sealed copy, which is where the checks now look for it. Gives the record's key."""
    target, document = record.target, encode(record.document).decode()
    copy = record.copy or Copy(document=document, placement=record.entry.placement, text=record.texts[-1])
    txn.put_job_copy(job, target.key, tenant.seal(copy.dump(), copy_place(target.key)))
    return target.key
