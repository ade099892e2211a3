"""Checks of the TTL: what the read-back says, whether the record really ends, and whether reads move that."""

import asyncio

from gateway.rules.forget.verdicts import BY_ID
from gateway.tools.inspection.bench import Bench, answer, now, tells_of_absence
from gateway.tools.inspection.card import Finding, Grade, Untestable, not_tested, seconds
from gateway.tools.inspection.samples import Sample, as_call, encode_ttl, mentions
from gateway.vendors.profile.kinds import Get
from gateway.vendors.profile.lifetimes import Lifetime
from gateway.vendors.profile.selectors import select
from gateway.vendors.profile.templates import slots

_LONG = 3600.0
_SKEW = 2.0
_USE_THE_HEADER = "The vendor does not store a TTL as asked, so such writes are blocked. Send Memwarden-TTL instead."


def _codec(model: Sample) -> Lifetime:
    spec = model.call.route.ttl if model.call else None
    if spec is None or not mentions(model.kind, "ttl"):
        raise Untestable("The profile's write takes no TTL. The gateway holds one that is given in Memwarden-TTL.")
    return spec


async def stored_ttl(bench: Bench, model: Sample) -> list[Finding]:
    """Reads back a TTL of an hour, or the vendor's next longer one (`kept`, `shortened`, `lengthened`, `dropped`)."""
    value, asked = encode_ttl(_codec(model), _LONG)
    if model.kind.resolve.expiry is None:
        raise Untestable("The profile has no read-back of the expiry, so the gateway holds every TTL.")
    sample = await bench.write(bench.sample(model.kind), value)
    look = await bench.vendor.resolve(sample.kind, sample.id, bench.caller.acting_as(sample.labels))
    if look.resolved is None:
        raise Untestable(f"The read-back gave no expiry that the profile can read: {answer(look)}.")
    left = look.resolved.remaining
    if left is None:
        detail = f"Asked for {seconds(asked)}, stored with no expiry."
        return [Finding("ttl", Grade.FAULT, "dropped", detail, advice=_USE_THE_HEADER)]
    detail = f"Asked for {seconds(asked)}, reads back with {seconds(left)} left."
    if left > asked + _SKEW:
        return [Finding("ttl", Grade.FAULT, "lengthened", detail, advice=_USE_THE_HEADER)]
    if left < asked - (now() - sample.sent_at) - _SKEW:
        return [Finding("ttl", Grade.LIMIT, "shortened", detail)]
    return [Finding("ttl", Grade.OK, "kept", detail)]


async def expiry(bench: Bench, model: Sample) -> list[Finding]:
    """Gives two records a TTL of half of `--wait`, or a minute from `--wait 2m` on. One is left alone (`expires`,
    `outlives`), and the other is read all the time (`fixed`, `renewed`).
    """
    spec = _codec(model)
    # Whole minutes where there is time, since some stores round a renewal down to them.
    value, ttl = encode_ttl(spec, bench.wait / 2 if bench.wait < 120 else 60)
    if ttl > bench.wait + 1:
        raise Untestable(f"The shortest TTL that the vendor takes is {seconds(ttl)}, longer than --wait.")
    left_alone, read = await asyncio.gather(*(bench.write(bench.sample(model.kind), value) for _ in range(2)))
    reading = asyncio.ensure_future(_keep_reading(bench, read))
    try:
        await asyncio.wait([reading], timeout=max(left_alone.sent_at + ttl - now(), 0))
        # Too soon for it to have run out by itself, while the other is still there.
        cut_short = reading.done() and now() < read.sent_at + ttl - 0.5
        cut_short = cut_short and bool((await bench.look(left_alone, BY_ID)).records)
        await asyncio.sleep(max(left_alone.sent_at + ttl - now(), 0))
        ended = await bench.watch(left_alone, BY_ID, None, present=False)
        if ended.after is None and not ended.look.records:
            raise Untestable(f"The read after the TTL failed: {answer(ended.look)}.")
        if ended.after is None:
            return [_outlived(bench, model, ttl), not_tested("ttl_renewal", "Even an unread record did not expire.")]
        lived = ended.look.started - left_alone.sent_at
        await asyncio.wait([reading], timeout=ttl / 2 + 1)
        detail = f"With a TTL of {seconds(ttl)}, gone after {seconds(lived)}."
        return [Finding("expiry", Grade.OK, "expires", detail), _renewal(model, not reading.done(), cut_short)]
    finally:
        reading.cancel()


def _outlived(bench: Bench, model: Sample, ttl: float) -> Finding:
    detail = f"Still served {seconds(bench.wait)} after a TTL of {seconds(ttl)}. The gateway hides and deletes on time."
    grade = Grade.LIMIT if model.kind.resolve.expiry is None else Grade.FAULT
    return Finding("expiry", grade, "outlives", detail)


def _renewal(model: Sample, outlived: bool, cut_short: bool) -> Finding:
    if not outlived and not cut_short:
        return Finding("ttl_renewal", Grade.OK, "fixed", "A record that is read all the time expires too.")
    detail = "A read starts the TTL again" + (", rounded down: the record ended early." if cut_short else ".")
    error = None if model.kind.sliding_ttl else "sliding_ttl must be true, and reads need `renews`"
    return Finding("ttl_renewal", Grade.FAULT if error else Grade.LIMIT, "renewed", detail, error)


async def _keep_reading(bench: Bench, sample: Sample) -> None:
    """Until the record is gone."""
    kind = sample.kind.model_copy(update={"get": _as_clients_read(bench, sample)})
    while True:
        look = await bench.vendor.get(kind, sample.id, bench.caller.acting_as(sample.labels))
        if not look.records and tells_of_absence(BY_ID, look):
            return
        await asyncio.sleep(bench.wait / 20)


def _as_clients_read(bench: Bench, sample: Sample) -> Get:
    """The profile's own read takes care to renew nothing. Without its fixed flags it is the one that clients send."""
    own, vendor = sample.kind.get, bench.vendor
    plain = own.model_copy(update={"query": {name: value for name, value in own.query.items() if any(slots(value))}})
    request = vendor.build(plain, vendor.variables(sample.kind, sample.id, sample.labels), bench.caller)
    call = as_call(vendor.profile, request)
    return plain if call is not None and select(call.route.renews, call.view) else own
