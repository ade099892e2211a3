"""Checks of forgetting: each surface, other spellings, aliases, the tombstone call, and records that return."""

import asyncio
import uuid

from gateway.audit.decisions import new_id
from gateway.rules.barriers import Acknowledgement
from gateway.rules.forget.verdicts import BY_ID
from gateway.rules.text import marker_for
from gateway.tools.inspection.basics import judge_barrier
from gateway.tools.inspection.bench import Bench, Watched, answer, now
from gateway.tools.inspection.card import Finding, Grade, Untestable, not_tested, seconds
from gateway.tools.inspection.misreadings import UNREADABLE, missed_by
from gateway.tools.inspection.samples import Sample, mentions
from gateway.vendors.calls.results import ReadOutcome
from gateway.vendors.profile.selectors import includes

_FAIL_LOUDLY = "Deletes can be ignored, so a forget that is not proved fails instead of looking like a success."


async def _with_controls(bench: Bench, sample: Sample) -> dict[str, Watched]:
    """Writes the sample, and waits for it on each surface."""
    await bench.write(sample)
    return await _watch(bench, sample, [BY_ID, *sample.kind.surfaces], sample.acknowledgement, present=True)


async def _watch(
    bench: Bench, sample: Sample, places: list[str], mark: Acknowledgement | None, *, present: bool
) -> dict[str, Watched]:
    watched = await asyncio.gather(*(bench.watch(sample, where, mark, present=present) for where in places))
    return dict(zip(places, watched, strict=True))


async def delete(bench: Bench, model: Sample) -> list[Finding]:
    """Times a delete by id, and on each list or search that showed the record (`immediate`, `delayed`, `survives`).
    Looks for a read that the barrier vouches for and that missed the change (`holds`, `none`, `broken`, `no_position`,
    `never_done`). Then watches the deleted record (`none`, `returns`).
    """
    sample = bench.sample(model.kind)
    before = await _with_controls(bench, sample)
    mark = await bench.mutate(sample, sample.kind.delete, sample.id)
    after, returned = await asyncio.gather(
        _watch(bench, sample, [where for where in before if before[where].after is not None], mark, present=False),
        _resurrection(bench, sample, mark),
    )
    findings = [_on_surface(bench, sample, where, before[where], after.get(where)) for where in before]
    ended = [watched for watched in after.values() if watched.after is not None]
    slowest = max(ended, key=lambda watched: (watched.early, watched.after), default=None)
    barrier = judge_barrier("forget", mark, slowest) if slowest else not_tested("forget_barrier", "No delete showed.")
    return [*findings, barrier, returned]


def _on_surface(bench: Bench, sample: Sample, where: str, before: Watched, after: Watched | None) -> Finding:
    check, surface = f"delete.{where}", sample.kind.surfaces.get(where)
    if after is None:
        finding = not_tested(
            check, f"It never showed the record, so its silence proves nothing: {answer(before.look)}."
        )
        if surface and (misreading := missed_by(sample, where, before.look.reply)):
            return Finding(check, Grade.FAULT, "unreadable", UNREADABLE, misreading)
        if before.look.outcome in (ReadOutcome.ABSENT, ReadOutcome.UNCLEAR) and not (surface and surface.archive):
            finding.profile_error = f"surfaces.{where} does not find a new record within {seconds(bench.wait)}"
        return finding
    if after.after is not None:
        if after.after:
            return Finding(check, Grade.LIMIT, "delayed", f"Gone after {seconds(after.after)}.")
        return Finding(check, Grade.OK, "immediate", "Gone at the first read.")
    if not after.look.records:
        return not_tested(check, f"No read after the delete settled it: {answer(after.look)}.")
    detail = f"The text is still there {seconds(bench.wait)} after the delete."
    if surface is None:
        return Finding(check, Grade.FAULT, "survives", detail, None, {"forgets.on_unverified": "fail"}, _FAIL_LOUDLY)
    if surface.archive:
        return Finding(check, Grade.LIMIT, "survives", f"{detail} The profile expects that: forgets are partial.")
    return Finding(check, Grade.FAULT, "survives", detail)


async def _resurrection(bench: Bench, sample: Sample, mark: Acknowledgement) -> Finding:
    if (await bench.watch(sample, BY_ID, mark, present=False)).after is None:
        return not_tested("resurrection", "The record never went away.")
    back = await bench.watch(sample, BY_ID, mark, present=True)
    if back.after is None:
        if back.look.unanswered:
            return not_tested("resurrection", f"The last read failed: {answer(back.look)}.")
        return Finding("resurrection", Grade.OK, "none", f"Still gone after {seconds(now() - mark.at)}.")
    bench.returns_after = delay = back.look.started - mark.at
    policy = {"forgets.rechecks": [f"{wait}s" for wait in sorted({round(delay * 2) + 1, 30, 600, 86400})]}
    advice = "A deleted record came back, so forgets are rechecked soon after that delay too."
    detail = f"The record came back {seconds(delay)} after its delete."
    return Finding("resurrection", Grade.FAULT, "returns", detail, None, policy, advice)


async def folding(bench: Bench, model: Sample) -> list[Finding]:
    """Reads and deletes by the id in the other letter case (`exact`, `folds`, `folds_on_reads`)."""
    kind, declared = model.kind, "id" in model.kind.folds
    sample = await bench.write(bench.sample(kind))
    *leading, last = kind.address_of(sample.id).values()
    if last.swapcase() == last:
        raise Untestable("The id has no letters.")
    other = kind.id_of([*leading, last.swapcase()])
    look = await bench.look(sample, BY_ID, name=other)
    if look.unanswered:
        raise Untestable(f"The read by another spelling failed: {answer(look)}.")
    if not look.records:
        error = "folds must not have id: two records that differ in case would be taken for one" if declared else None
        return [Finding("id_case", Grade.FAULT if error else Grade.OK, "exact", "Letter case matters.", error)]
    error = None if declared else "folds must have id: another spelling would get past a tombstone"
    mark = await bench.mutate(sample, kind.delete, other)
    if (await bench.watch(sample, BY_ID, mark, present=False)).after is not None:
        return [
            Finding("id_case", Grade.FAULT if error else Grade.OK, "folds", "Reads and deletes ignore case.", error)
        ]
    detail = "Reads ignore letter case, but a delete by another spelling leaves the record."
    return [Finding("id_case", Grade.FAULT, "folds_on_reads", detail, error)]


async def aliases(bench: Bench, model: Sample) -> list[Finding]:
    """Deletes by id, and reads by alias (`deleted`, `survives`)."""
    kind, sample = model.kind, bench.sample(model.kind)
    if kind.record.aliases is None or not mentions(kind, "aliases"):
        raise Untestable("The profile knows of no aliases, or its create call gives none.")
    sample.aliases = [str(uuid.uuid4())]
    await bench.write(sample)
    (alias,) = sample.other_names
    if (await bench.watch(sample, BY_ID, sample.acknowledgement, present=True, name=alias)).after is None:
        raise Untestable("The alias never gave the record.")
    mark = await bench.mutate(sample, kind.delete, sample.id)
    watched = await bench.watch(sample, BY_ID, mark, present=False, name=alias)
    if watched.after is not None:
        return [Finding("aliases", Grade.OK, "deleted", "A delete by id takes the alias too.")]
    if not watched.look.records:
        raise Untestable(f"No read after the delete settled it: {answer(watched.look)}.")
    return [Finding("aliases", Grade.FAULT, "survives", "The alias still gives the text after a delete by id.")]


async def tombstone(bench: Bench, model: Sample) -> list[Finding]:
    """Sends the tombstone call, and looks for the text (`overwrites`, `keeps_text`, `not_shown`)."""
    kind, call, sample = model.kind, model.kind.tombstone, bench.sample(model.kind)
    if call is None:
        raise Untestable("The profile has no tombstone call: the gateway deletes the vendor's record.")
    before, decision = await _with_controls(bench, sample), new_id()
    marker = {"marker": marker_for(decision), "decision": decision}
    mark = await bench.mutate(sample, call, sample.id, **marker)
    archives = [name for name, surface in kind.surfaces.items() if surface.archive]
    places = [where for where in before if before[where].after is not None and where not in archives]
    after = await _watch(bench, sample, places, mark, present=False)
    look = await bench.vendor.get(kind, sample.id, bench.caller.acting_as(sample.labels))
    if look.unanswered:
        raise Untestable(f"The read after the tombstone call failed: {answer(look)}.")
    survives = [where for where, watched in after.items() if watched.look.records]
    policy, advice = {"forgets.at_vendor": "delete"}, "The tombstone call does not do its job, so records are deleted."
    if look.record is None or not includes(look.record.document, call.shown(marker)):
        detail = "After the call, the record does not read as tombstone.shows says."
        return [Finding("tombstone", Grade.FAULT, "not_shown", detail, None, policy, advice)]
    if not survives:
        return [Finding("tombstone", Grade.OK, "overwrites", "The marker replaces the text.")]
    detail = f"The record is marked, and its text stays on {', '.join(survives)}."
    return [Finding("tombstone", Grade.LIMIT if call.keeps_text else Grade.FAULT, "keeps_text", detail)]
