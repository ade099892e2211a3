"""Checks that need one ordinary record: the barrier, speed, the clock, absence, denial, strictness, deduplication."""

import secrets
import statistics
import time
import uuid
from email.utils import parsedate_to_datetime
from urllib.parse import quote

from gateway.rules.barriers import Acknowledgement
from gateway.rules.forget.verdicts import BY_ID
from gateway.tools.inspection.bench import Bench, VendorDeclined, Watched, answer, now
from gateway.tools.inspection.card import Finding, Grade, Untestable, seconds
from gateway.tools.inspection.misreadings import place_of
from gateway.tools.inspection.samples import Sample, as_call, id_like, mentions
from gateway.vendors.calls.results import ReadOutcome
from gateway.vendors.profile.lifetimes import moment
from gateway.vendors.profile.selectors import holds, select
from gateway.vendors.profile.templates import RequestTemplate, slots

_SLOW = 0.5
_SKEW = 2.0
_DECLARE_A_BOUND = "Forgets stay unverified until upstream.replication_bound states a bound that the vendor guarantees."


def judge_barrier(mutation: str, mark: Acknowledgement, watched: Watched) -> Finding:
    """`mutation` is `write` or `forget`, and `watched` saw it take effect."""
    check, key = f"{mutation}_barrier", f"{mutation}_barrier"
    when = f"after {seconds(watched.after)}" if watched.after else "at once"
    advice = _DECLARE_A_BOUND if mutation == "forget" else None
    if mark.type == "log_position" and None in (mark.position, watched.look.position):
        error = f"{key}.position finds no log position in the vendor's replies"
        return Finding(check, Grade.FAULT, "no_position", f"Showed {when}, but nothing proves it.", error, {}, advice)
    if mark.is_queued:
        return Finding(check, Grade.FAULT, "never_done", f"Showed {when}.", f"{key}.done never held for the operation")
    if watched.early:
        error = f"{key} is {mark.type}, but a read past it did not show the {mutation}"
        return Finding(check, Grade.FAULT, "broken", f"Showed only {when}.", error, {}, advice)
    if mark.type == "none":
        return Finding(check, Grade.LIMIT, "none", f"Showed {when}, but nothing proves it.", advice=advice)
    return Finding(check, Grade.OK, "holds", f"Showed {when}; no read past the {mark.type} barrier missed it.")


async def latency(bench: Bench, sample: Sample) -> list[Finding]:
    """Times three reads (`quick`, `slow`)."""
    times = []
    for _ in range(3):
        look = await bench.look(sample, BY_ID)
        times.append(now() - look.started)
    detail = f"A read by id takes {seconds(statistics.median(times))} (median of 3)."
    if min(times) < _SLOW:
        return [Finding("latency", Grade.OK, "quick", detail)]
    policy = {"reply_deadline": f"{max(5, round(10 * statistics.median(times)))}s"}
    advice = "Reads are slow, and a check takes several: with a shorter reply_deadline more verdicts are pending."
    return [Finding("latency", Grade.LIMIT, "slow", detail, None, policy, advice)]


async def clock(bench: Bench, sample: Sample) -> list[Finding]:
    """Compares the vendor's time with this machine's (`agrees`, `skewed`)."""
    before = time.time()
    look = await bench.vendor.resolve(sample.kind, sample.id, bench.caller.acting_as(sample.labels))
    view, selector = look.reply.view if look.reply else {"headers": {}}, sample.kind.resolve.now
    try:
        told = (
            moment(select(selector, view)) if selector else parsedate_to_datetime(view["headers"]["Date"]).timestamp()
        )
    except (KeyError, ValueError):
        raise Untestable("The vendor's reply does not tell its time.") from None
    skew = told - min(max(told, before), time.time())
    if abs(skew) <= _SKEW:
        return [Finding("clock", Grade.OK, "agrees", f"Within {_SKEW:.0f} s of this machine's.")]
    detail = f"{seconds(abs(skew))} {'ahead of' if skew > 0 else 'behind'} this machine's. Expiries are judged by it."
    return [Finding("clock", Grade.LIMIT, "skewed", detail)]


async def absence(bench: Bench, sample: Sample) -> list[Finding]:
    """Reads an id that was never written, and a route that does not exist (`distinct`, `empty`, `like_unknown_route`,
    `like_denial`, `other`).
    """
    kind, caller = sample.kind, bench.caller.acting_as(sample.labels)
    *leading, last = kind.address_of(sample.id).values()
    look = await bench.vendor.get(kind, kind.id_of([*leading, id_like(last)]), caller)
    if look.reply is None or look.outcome in (ReadOutcome.OUTAGE, ReadOutcome.FOUND):
        raise Untestable(f"For an id that was never written, {answer(look)}.")
    nowhere = await bench.send(bench.vendor.build(RequestTemplate(call=f"GET /{bench.run}"), {}, caller))
    reply, says = look.reply, f"A missing record gives {look.reply.status}"
    if look.outcome is ReadOutcome.ABSENT and not holds(kind.get.absent, nowhere.view):
        return [Finding("absence", Grade.OK, "distinct", f"{says} and the sentinel; an unknown route does not.")]
    if look.outcome is ReadOutcome.ABSENT or (reply.status, reply.body) == (nowhere.status, nowhere.body):
        result, detail = "like_unknown_route", f"{says}, just as an unknown route does."
    elif reply.ok:
        result, detail = "empty", f"{says} with no record, which an empty value or a fault could give too."
    else:
        result, detail = "like_denial" if look.unanswered else "other", f"{says}, and not the profile's sentinel."
    advice = "No forget can be verified, since absence cannot be told: leave forgets.on_unverified at escalate."
    if kind.get.absent is None:
        return [Finding("absence", Grade.LIMIT, result, detail, advice=advice)]
    error = "get.absent " + (
        "also fits an unknown route" if look.outcome is ReadOutcome.ABSENT else "does not fit a missing record"
    )
    return [Finding("absence", Grade.FAULT, result, detail, error, {}, advice)]


async def denial(bench: Bench, sample: Sample) -> list[Finding]:
    """Reads a record as another owner or, where reads name no caller, without the credential (`distinct`,
    `like_absence`, `never_denied`).
    """
    kind, scope = sample.kind, bench.vendor.profile.scope
    if scope.caller_headers and (sibling := scope.sibling(scope.place(sample.labels, sample.level))):
        who, caller = "Another owner", bench.caller.acting_as(sibling)
    elif bench.vendor.credential_of(bench.caller):
        who, caller = "A caller with no credential", bench.vendor.with_credential(bench.caller, {})
    else:
        raise Untestable("A read by id names no caller, and no credential was given that could be left out.")
    look = await bench.vendor.get(kind, sample.id, caller.acting_as(caller.labels or sample.labels))
    if look.outcome in (ReadOutcome.DENIED, ReadOutcome.REJECTED):
        return [Finding("denial", Grade.OK, "distinct", f"{who} is refused: {answer(look)}.")]
    if look.outcome is ReadOutcome.FOUND:
        return [Finding("denial", Grade.LIMIT, "never_denied", f"{who} gets the record by its id.")]
    if look.outcome is not ReadOutcome.ABSENT:
        raise Untestable(f"{who} got neither the record, a refusal nor the sentinel: {answer(look)}.")
    error = None if kind.get.absence_may_be_denial else "get.absence_may_be_denial must be true"
    grade = Grade.FAULT if error else Grade.LIMIT
    return [Finding("denial", grade, "like_absence", f"{who} is told that the record does not exist.", error)]


async def unknown_fields(bench: Bench, model: Sample) -> list[Finding]:
    """Writes with a field that no API has (`refused`, `ignored`)."""
    if model.kind.create is None or not isinstance(model.kind.create.body, dict):
        raise Untestable("The body of the create call is not an object.")
    try:
        await bench.write(bench.sample(model.kind), more={f"unknown_{secrets.token_hex(2)}": "x"})
    except VendorDeclined as refusal:
        if refusal.status not in (400, 422):
            raise
        return [Finding("unknown_fields", Grade.OK, "refused", f"A write with one gets {refusal.status}.")]
    detail = "Accepted without a word, as a misspelt scope or TTL would be."
    if model.call is not None and model.call.route.fields is not None:
        return [Finding("unknown_fields", Grade.OK, "ignored", f"{detail} The gateway refuses those.")]
    return [Finding("unknown_fields", Grade.LIMIT, "ignored", f"{detail} The route lists no fields to check them by.")]


async def slashes(bench: Bench, model: Sample) -> list[Finding]:
    """Writes an id with a slash, and reads it by a path in which that is not escaped (`refused`, `escaped`, `guarded`,
    `unguarded`).
    """
    kind, sample = model.kind, bench.sample(model.kind)
    *_, part = kind.record.address
    if not mentions(kind, part) or part not in " ".join(slots(kind.get.call)):
        raise Untestable("The client chooses no id that goes in a path.")
    name = f"{uuid.uuid4()}/{uuid.uuid4()}"
    try:
        await bench.store(sample, bench.create_request(sample, address={part: name}), bench.send)
    except VendorDeclined:
        return [Finding("id_slash", Grade.OK, "refused", "An id cannot hold a slash.")]
    await bench.watch(sample, BY_ID, sample.acknowledgement, present=True)
    variables = bench.vendor.variables(kind, sample.id, sample.labels)
    request = bench.vendor.build(kind.get, variables, bench.caller.acting_as(sample.labels))
    request.target = request.target.replace(quote(name, safe=""), name)
    if place_of(sample.token, await bench.send(request)) is None:
        return [Finding("id_slash", Grade.OK, "escaped", "A path with a raw slash in its id gives no record.")]
    if (call := as_call(bench.vendor.profile, request)) and call.record_id(call.view) == sample.id:
        return [Finding("id_slash", Grade.OK, "guarded", "A raw slash in an id is served, and guarded.")]
    error = f"an id can hold a raw slash, so write its parameter in each route with a star, like {{{part}*}}"
    return [Finding("id_slash", Grade.FAULT, "unguarded", "A raw slash in an id is served, and fits no route.", error)]


async def deduplication(bench: Bench, model: Sample) -> list[Finding]:
    """Writes one text twice (`none`, `by_content`)."""
    kind = model.kind
    first = await bench.write(bench.sample(kind))
    second = Sample(kind, first.labels, first.level, first.token, first.text)
    try:
        await bench.submit(second)
        if not second.id:
            await bench.await_arrival(second)
        merged = kind.key_of(second.id) == kind.key_of(first.id)
    except VendorDeclined as refusal:
        if refusal.status not in (200, 201, 409):
            raise
        merged = True
    if not merged:
        await bench.await_arrival(second)
        return [Finding("deduplication", Grade.OK, "none", "The same text twice makes two records.")]
    detail = "The same text twice makes one record."
    if kind.content_addressed:
        return [Finding("deduplication", Grade.LIMIT, "by_content", detail)]
    advice = "The store merges equal texts, so a forgotten id can be given out again."
    policy = {"references.content_addressed": True}
    return [
        Finding("deduplication", Grade.FAULT, "by_content", detail, "content_addressed must be true", policy, advice)
    ]
