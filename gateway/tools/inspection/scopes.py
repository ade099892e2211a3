"""Checks of the scope: what the read-back says, and what an outsider can really see."""

import asyncio

from gateway.rules.scope import Labels, keeps
from gateway.tools.inspection.bench import Bench, answer
from gateway.tools.inspection.card import Finding, Grade, Untestable, not_tested
from gateway.tools.inspection.misreadings import UNREADABLE, complaint, place_of
from gateway.tools.inspection.samples import Sample, private_levels
from gateway.vendors.calls.results import ReadOutcome
from gateway.vendors.profile.selectors import as_list, select
from gateway.vendors.transports.wire import Reply

_BLOCKED = "The vendor widens scopes. The gateway blocks such writes; to see how many first, start with mode: observe."


async def scope(bench: Bench, model: Sample) -> list[Finding]:
    """Writes at each private level and reads the scope back (`strict`, `narrowing`, `widening`, `unreadable`). Then
    runs the profile's probes as the owner and as the nearest outsider (`holds`, `leaks`).
    """
    kind, profile = model.kind, bench.vendor.profile
    if not set(profile.scope.place(model.labels, model.level).scope) - set(profile.scope.fixed):
        raise Untestable("Records of this kind are written with no scope.")
    samples = await asyncio.gather(*(bench.write(bench.sample(kind, level)) for level in private_levels(profile, kind)))
    resolver = await _resolver(bench, samples)
    try:
        return [resolver, await _isolation(bench, samples, resolver)]
    except Untestable as why:
        return [resolver, not_tested("isolation", why)]


async def _resolver(bench: Bench, samples: list[Sample]) -> Finding:
    if not samples[0].kind.resolve.scope:
        return not_tested("scope", "The profile has no read-back of the resolved scope.")
    scope, wider, narrower = bench.vendor.profile.scope, [], []
    for sample in samples:
        look = await bench.vendor.resolve(sample.kind, sample.id, bench.caller.acting_as(sample.labels))
        answered = look.outcome in (ReadOutcome.FOUND, ReadOutcome.UNCLEAR)
        if answered and look.reply and not (look.resolved and look.resolved.placement):
            return _unreadable(sample, look.reply, bench.run)
        if look.resolved is None or (got := look.resolved.placement) is None:
            return not_tested("scope", f"The read-back failed: {answer(look)}.")
        asked = scope.place(scope.without_filters(sample.labels), sample.level)
        excused = as_list(select(sample.call.route.may_drop, sample.call.items()[0])) if sample.call else []
        kept = {name: value for name, value in asked.scope.items() if name not in excused}
        if not keeps(kept, got.scope):
            unread = [name for name in kept if name not in got.scope and name not in got.shared]
            if look.reply and (value := _left_unread(look.reply, got.labels, [kept[name] for name in unread])):
                return _unreadable(sample, look.reply, value)
            lost = ", ".join(name for name in kept if got.scope.get(name) != kept[name])
            wider.append(f"{sample.level} became {got.level}" if sample.level else f"it lost {lost}")
        elif gained := [name for name in got.scope if name not in asked.scope]:
            narrower.append(f"{sample.level} became {got.level}" if sample.level else f"it gained {', '.join(gained)}")
    if wider:
        return Finding("scope", Grade.FAULT, "widening", f"Stored wider: {'; '.join(wider)}.", advice=_BLOCKED)
    if narrower:
        return Finding("scope", Grade.LIMIT, "narrowing", f"Stored narrower: {'; '.join(narrower)}.")
    levels = ", ".join(sample.level for sample in samples if sample.level)
    return Finding("scope", Grade.OK, "strict", "Reads back as asked" + (f", for {levels}." if levels else "."))


def _left_unread(reply: Reply, read: Labels, lost: list[str]) -> str | None:
    """A value of the scope that the reply does hold, and that no selector has read."""
    return next((value for value in lost if value and value not in read.values() and place_of(value, reply)), None)


def _unreadable(sample: Sample, reply: Reply, value: str) -> Finding:
    spec = sample.kind.resolve
    selectors = {**spec.scope, "level": spec.level, "expiry": spec.expiry and spec.expiry.at, "now": spec.now}
    error = complaint("resolve", selectors, reply, "the scope", value)
    return Finding("scope", Grade.FAULT, "unreadable", UNREADABLE, error)


async def _isolation(bench: Bench, samples: list[Sample], resolver: Finding) -> Finding:
    probes = samples[0].kind.probes
    if not probes:
        raise Untestable("The profile names no probes.")
    seen = await asyncio.gather(*(_outsider_sees(bench, sample, name) for name in probes for sample in samples))
    leaks = [name for at, name in enumerate(probes) if any(seen[at * len(samples) : (at + 1) * len(samples)])]
    if not leaks and None in seen:
        raise Untestable("A probe did not show the record to its owner, or gave an outsider no clear answer.")
    if not leaks:
        return Finding("isolation", Grade.OK, "holds", f"The nearest outsider does not get it on {', '.join(probes)}.")
    detail = f"The nearest outsider gets the record on {', '.join(leaks)}."
    if resolver.result == "widening":
        return Finding("isolation", Grade.FAULT, "leaks", detail)
    error = (
        "resolve.scope is no evidence: it says private, and is not" if resolver.grade is not Grade.NOT_TESTED else None
    )
    advice = "Only a probe shows that this vendor widens a scope, so every write is probed."
    return Finding("isolation", Grade.FAULT, "leaks", detail, error, {"writes.probe": "always"}, advice)


async def _outsider_sees(bench: Bench, sample: Sample, where: str) -> bool | None:
    """None if nothing follows. Silence counts only from a query that gives the record to its owner."""
    scope, kind = bench.vendor.profile.scope, sample.kind
    outsider = scope.sibling(scope.place(scope.without_filters(sample.labels), sample.level))
    if outsider is None or (await bench.watch(sample, where, sample.acknowledgement, present=True)).after is None:
        return None
    # Where the scope is part of the address, the outsider asks for the same id under its own.
    name = kind.id_of([outsider.get(part, value) for part, value in kind.address_of(sample.id).items()])
    look = await bench.look(sample, where, name=name, labels=outsider)
    return True if look.records else False if look.outcome in (ReadOutcome.ABSENT, ReadOutcome.DENIED) else None
