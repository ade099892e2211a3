"""Hits under other ids that have a forgotten record's text, or a piece of it."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from gateway.guards.evidence import carries_forgotten_text
from gateway.guards.forget.job import ForgetJob
from gateway.guards.forget.surfaces import Scan
from gateway.guards.tenant import Tenant
from gateway.index.store import Question
from gateway.rules.forget.actions import Look
from gateway.rules.forget.controls import MOST_BYSTANDERS
from gateway.rules.forget.phases import Before, Method
from gateway.rules.forget.same_record import own_pieces
from gateway.rules.records import Entry, ForgottenText
from gateway.rules.text import normalise
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.results import ReadOutcome
from gateway.vendors.reading.records import Record


class Listing(NamedTuple):
    scan: Scan
    """It was read side by side with the searches, so it may lack a record that they show."""
    read_again: Callable[[], Awaitable[Scan]]


def forgotten_text_of(tenant: Tenant, job: ForgetJob, entry: Entry, before: Before, method: Method) -> ForgottenText:
    """Text that very many records share is everyday data, and no sign of a copy."""
    is_common = len(before.bystanders) > MOST_BYSTANDERS
    return ForgottenText(
        key=entry.id,
        decision=method.tombstone,
        at=job.started,
        until=job.started + tenant.policy.forgets.retention,
        scopes=() if is_common else (tenant.scope_tag(before.placement or entry.placement),),
        bystanders=() if is_common else before.bystanders,
    )


def with_its_text(tenant: Tenant, scan: Scan, look: Look) -> list[Record]:
    """Where the vendor may copy a text to a new id."""
    target, entry = look.target, look.before.entry
    if not tenant.profile.kind(target.kind).copies:
        return []
    own = {target.key, *map(tenant.profile.key_of, (*entry.addresses, *entry.former_aliases))}
    texts = [text for text in look.before.texts if text != tenant.fingerprints.of_nothing]
    hits = [hit for text in texts for hit in scan.with_text(text)]
    return [hit for hit in hits if hit.key not in own and hit.kind.name == target.kind]


async def copies_in(tenant: Tenant, hits: list[Record], forgotten: ForgottenText, caller: Caller) -> list[Record]:
    """Of the hits with its text, those under unknown ids that did not stand beside it before."""
    unknown = await _unknown(tenant, [hit for hit in hits if hit.key not in forgotten.bystanders])
    return [hit for hit in unknown if await carries_forgotten_text(tenant, hit, forgotten, caller)]


async def chunks_in(
    tenant: Tenant,
    scan: Scan,
    listing: Listing | None,
    look: Look,
    texts: Sequence[str],
    caller: Caller,
    *,
    deleted: bool,
) -> list[Record] | None:
    """Hits with a piece of its text that are no records: no list has them, and as a rule no read by id.

    None if a read that would tell has failed.
    """
    kind = tenant.profile.kind(look.target.kind)
    if (listing is not None and scan is listing.scan) or not texts or not (kind.copies or kind.chunks):
        return []
    others = _other_hits(tenant, scan, look)
    their_texts = {key: normalise(hit.content or "") for key, hit in others.items()}
    pieces = await _no_records(tenant, _pieces_of(texts, others, their_texts), listing, caller)
    if pieces is None:
        return None
    return [others[key] for key in own_pieces(their_texts, {hit.key for hit in pieces}, deleted=deleted)]


def _other_hits(tenant: Tenant, scan: Scan, look: Look) -> dict[str, Record]:
    own = {look.target.key, *map(tenant.profile.key_of, look.before.entry.addresses)}
    return {hit.key: hit for hit in scan.read.records if hit.key not in own and hit.kind.name == look.target.kind}


def _pieces_of(texts: Sequence[str], hits: dict[str, Record], their_texts: dict[str, str]) -> list[Record]:
    wholes = [normalise(text) for text in texts] if hits else []
    return [hits[key] for key, piece in their_texts.items() if piece and any(piece in whole for whole in wholes)]


async def _no_records(
    tenant: Tenant, hits: list[Record], listing: Listing | None, caller: Caller
) -> list[Record] | None:
    """Where the profile declares chunks, a whole list that lacks a hit says so. Otherwise a read by id must."""
    hits = await _unknown(tenant, [hit for hit in hits if listing is None or not listing.scan.named(hit.id)])
    if hits and hits[0].kind.chunks and listing is not None and listing.scan.is_whole:
        later = await listing.read_again()
        return [hit for hit in hits if not later.named(hit.id)] if later.is_whole else None
    outcomes = [(await tenant.vendor.get(hit.kind, hit.id, caller)).outcome for hit in hits]
    if ReadOutcome.OUTAGE in outcomes:
        return None
    return [hit for hit, outcome in zip(hits, outcomes, strict=True) if outcome is ReadOutcome.ABSENT]


async def _unknown(tenant: Tenant, hits: list[Record]) -> list[Record]:
    """Those that the index does not know, and that no write in progress may have made."""
    questions = [Question(hit.key, tenant.fingerprint_of(hit)) for hit in hits]
    found = zip(hits, await tenant.index.look_up(questions), strict=True)
    return [hit for hit, indexed in found if indexed.entry is None and not indexed.intents]
