"""The calls that checks are made of: write a sample, look for it, watch it come or go, delete it."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gateway import ambient
from gateway.guards.tasks import pauses
from gateway.rules.barriers import Acknowledgement, BarrierStatus, barrier_status
from gateway.rules.forget.verdicts import BY_ID
from gateway.rules.scope import Labels
from gateway.rules.verdicts import Refusal
from gateway.tools.inspection.card import Untestable, seconds
from gateway.tools.inspection.misreadings import Misreading, missed_by
from gateway.tools.inspection.samples import (
    Sample,
    as_call,
    private_levels,
    proposed_address,
    text_with,
    throwaway_owner,
)
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.client import Vendor
from gateway.vendors.calls.polling import OperationFailed, poll_once
from gateway.vendors.calls.results import ReadOutcome, ReadResult
from gateway.vendors.profile.kinds import Barrier, Kind, Results
from gateway.vendors.profile.routes import Action
from gateway.vendors.profile.selectors import as_list, holds, select, select_each
from gateway.vendors.profile.templates import RequestTemplate, Unaddressable
from gateway.vendors.reading.records import Record
from gateway.vendors.transports.wire import Reply, Request, VendorError, View

Send = Callable[[Request], Awaitable[Reply]]
_MOST_PAGES = 5
_TRIES_WHEN_THROTTLED = 4


def now() -> float:
    return ambient.monotonic()


class VendorDeclined(Untestable):
    def __init__(self, what: str, reply: Reply) -> None:
        advice = " Pass a credential with --vendor-header." if reply.status in (401, 403) else ""
        super().__init__(f"The vendor answered {reply.status} to {what}.{advice}")
        self.status = reply.status


@dataclass(slots=True)
class Watched:
    look: ReadResult
    """The last one."""
    after: float | None = None
    """From the acknowledgement until the first read that showed the change. None if none did."""
    early: bool = False
    """A read that the profile's barrier vouches for did not show it yet."""


@dataclass
class Bench:
    vendor: Vendor
    caller: Caller
    wait: float
    """How long anything is waited for."""
    pinned: Labels = field(default_factory=dict)
    """Dimensions whose value must exist at the vendor, such as a collection."""
    run: str = field(default_factory=lambda: f"memwarden-inspect-{secrets.token_hex(4)}")
    samples: list[Sample] = field(default_factory=list)
    writes: list[asyncio.Future[None]] = field(default_factory=list)
    returns_after: float | None = None
    """How long a deleted record took to come back, if one did."""

    @property
    def stamp(self) -> str:
        """Starts the token of every sample. One word, so that no tokeniser splits it."""
        return self.run.replace("-", "")

    def sample(self, kind: Kind, level: str | None = None) -> Sample:
        profile, token = self.vendor.profile, f"{self.stamp}x{secrets.token_hex(4)}"
        level = level or private_levels(profile, kind)[-1]
        return Sample(kind, throwaway_owner(profile, kind, self.run, self.pinned), level, token, text_with(token))

    async def send(self, request: Request) -> Reply:
        """A throttled request was not applied, so it is safe to send again. The budget makes the pause."""
        for _ in range(_TRIES_WHEN_THROTTLED):
            if (reply := await self.vendor.send(request, self.caller)).status != 429:
                break
        return reply

    async def write(self, sample: Sample, ttl: Any = None, more: Mapping[str, Any] | None = None) -> Sample:
        """Returns once the owner can read it by id."""
        await self.submit(sample, ttl, more)
        await self.await_arrival(sample)
        return sample

    async def submit(self, sample: Sample, ttl: Any = None, more: Mapping[str, Any] | None = None) -> None:
        await self.store(sample, self.create_request(sample, ttl, more), self.send)

    def create_request(
        self, sample: Sample, ttl: Any = None, more: Mapping[str, Any] | None = None, address: Labels | None = None
    ) -> Request:
        kind, profile, template = sample.kind, self.vendor.profile, sample.kind.create
        if template is None or kind.delete is None:
            raise Untestable("The profile gives this kind no create call, or no delete call to clean up with.")
        given = {"content": sample.text, "level": sample.level, "ttl": ttl, "aliases": sample.aliases or None}
        variables = self.vendor.variables(kind, None, sample.labels, **given)
        variables |= proposed_address(profile, kind, sample.labels) | (address or {})
        template = template.model_copy(update={"body": {**template.body, **more}}) if more else template
        return self.vendor.build(template, variables, self.caller.acting_as(sample.labels))

    async def store(self, sample: Sample, request: Request, send: Send) -> None:
        """An interruption lets the write finish, or the clean-up would not know what it made."""
        self.writes.append(asyncio.ensure_future(self._store(sample, request, send)))
        await asyncio.shield(self.writes[-1])

    async def _store(self, sample: Sample, request: Request, send: Send) -> None:
        kind, profile = sample.kind, self.vendor.profile
        call = sample.call = as_call(profile, request)
        if call is None or call.route.action is not Action.WRITE:
            raise Untestable("The profile's create call is not one of its write routes.")
        sample.id, sample.sent_at = call.record_id(call.items()[0]) or "", now()
        sample.ours = bool(sample.id)
        self.samples.append(sample)
        try:
            reply = await send(request)
        except Refusal as error:
            if not (isinstance(error, VendorError) and error.sent):
                self.samples.remove(sample)
            raise
        if not call.route.accepts(reply):
            if reply.status < 500:
                self.samples.remove(sample)
            raise VendorDeclined("the write", reply)
        sample.acknowledgement = self.vendor.acknowledgement(kind.write_barrier, reply)
        self._name(sample, call.route.results, {**reply.view, "request": call.view})
        if done := await self._finish(kind.write_barrier, sample.acknowledgement, sample):
            self._name(sample, kind.write_barrier.results, {**done.view, "request": call.view})

    def _name(self, sample: Sample, spec: Results | None, view: View) -> None:
        for item in as_list(select(spec.items, view))[:1] if spec else ():
            shown = {**view, "item": item}
            if spec is None or holds(spec.failed, shown):
                continue
            try:
                named = self.vendor.profile.id_from(sample.kind, select_each(spec.address, shown), sample.labels)
            except ValueError:
                continue
            if named and named != sample.id:
                # It may be an older record that the write was merged into. A read has to show whose it is.
                sample.id, sample.ours = named, any(each.ours and each.id == named for each in self.samples)
                sample.created = holds(spec.created, shown)
                sample.merged = not sample.ours and spec.created is not None and not sample.created

    async def _finish(self, barrier: Barrier, mark: Acknowledgement, sample: Sample) -> Reply | None:
        """Waits for a queued operation."""
        give_up_at, waits = now() + self.wait, pauses(0.05, 1.0)
        while mark.is_queued and now() < give_up_at:
            try:
                done = await poll_once(self.vendor, barrier, mark, self.caller.acting_as(sample.labels))
            except OperationFailed:
                raise Untestable("The vendor reports that the queued operation failed.") from None
            if done is not None:
                mark.done_at = now()
                return done
            await asyncio.sleep(next(waits))
        return None

    async def await_arrival(self, sample: Sample) -> Watched:
        if not sample.id:
            await self.identify(sample)
        watched = await self.watch(sample, BY_ID, sample.acknowledgement, present=True)
        if watched.after is None or watched.look.record is None:
            if misreading := missed_by(sample, BY_ID, watched.look.reply):
                sample.ours |= sample.created
                raise Misreading(misreading)
            within = f"within {seconds(self.wait)}: {answer(watched.look)}"
            raise Untestable(f"The profile's read by id did not give the new record {within}.")
        self._claim(sample, watched.look.record)
        sample.first_read = watched.look.record
        return watched

    async def identify(self, sample: Sample) -> None:
        """Finds the record by its text, wherever it shows."""
        surfaces = [name for name, surface in sample.kind.surfaces.items() if not surface.archive]
        give_up_at, waits = now() + self.wait, pauses(0.02, 0.5)
        while True:
            for where in [BY_ID, *surfaces] if sample.id else surfaces:
                hits = (await self.look(sample, where)).records
                if found := next((hit for hit in hits if self._own_id(sample, hit)), None):
                    sample.id = self._own_id(sample, found)
                    return self._claim(sample, found)
            if now() > give_up_at:
                raise Untestable("No read has shown the new record.")
            await asyncio.sleep(next(waits))

    def _own_id(self, sample: Sample, hit: Record) -> str:
        """A hit may be derived from the record. Empty if it does not name that."""
        if hit.kind is sample.kind:
            return hit.id
        profile = self.vendor.profile
        for source in self.vendor.records.sources_of(hit):
            if profile.kind_of(source) is sample.kind:
                return source
        return ""

    def _claim(self, sample: Sample, record: Record) -> None:
        stated = self.vendor.records.labels_of(record) or sample.labels
        sample.merged |= not sample.ours and self.vendor.profile.scope.contradicts(stated, sample.labels)
        if sample.merged:
            raise Untestable("The vendor merged the write into a record that was there before, which stays as it is.")
        sample.ours = True

    async def look(
        self, sample: Sample, where: str, *, name: str | None = None, labels: Labels | None = None
    ) -> ReadResult:
        """`where` is `by_id` or a surface. The look keeps only the hits that give the sample."""
        kind, caller = sample.kind, self.caller.acting_as(labels or sample.labels)
        if where == BY_ID:
            look = await self.vendor.get(kind, name or sample.id, caller)
        else:
            variables = self.vendor.variables(kind, name or sample.id or None, caller.labels, content=sample.text)
            look = await self.vendor.lists.scan(
                kind, kind.surfaces[where], variables, caller, None,
                enough=lambda hits: any(map(sample.is_in, hits)), max_pages=_MOST_PAGES,
            )  # fmt: skip
        look.records = [hit for hit in look.records if sample.is_in(hit)]
        return look

    async def watch(
        self, sample: Sample, where: str, mark: Acknowledgement | None, *, present: bool, name: str | None = None
    ) -> Watched:
        """Looks until the sample has come, or gone, or the wait is over."""
        mark = mark or Acknowledgement(type="none", at=now())
        give_up_at, early, first = now() + self.wait, False, True
        for pause in pauses(0.02, 0.5):
            look = await self.look(sample, where, name=name)
            passed = barrier_status(mark, look.started, look.position, None)
            telling = bool(look.records) or tells_of_absence(where, look)
            if telling and bool(look.records) is present and (passed is not BarrierStatus.NOT_YET or mark.is_queued):
                return Watched(look, 0.0 if first else look.started - mark.at, early)
            early, first = early or (telling and passed is BarrierStatus.PASSED), first and not telling
            if look.started > give_up_at or look.outcome is ReadOutcome.REJECTED:
                break
            await asyncio.sleep(pause)
        return Watched(look, None, early)

    def request(self, sample: Sample, template: RequestTemplate | None, name: str, **more: Any) -> Request:
        """A delete or a tombstone call, by one of the sample's names."""
        if template is None or not sample.ours:
            raise Untestable("No read showed that the record is this inspection's own, so it was not touched.")
        variables = self.vendor.variables(sample.kind, name, sample.labels, **more)
        try:
            return self.vendor.build(template, variables, self.caller.acting_as(sample.labels))
        except Unaddressable:
            raise Untestable("The profile's call needs a value that the record does not have.") from None

    async def mutate(self, sample: Sample, template: RequestTemplate | None, name: str, **more: Any) -> Acknowledgement:
        reply = await self.send(request := self.request(sample, template, name, **more))
        if not reply.ok and reply.status != 404:
            raise VendorDeclined(request.method, reply)
        mark = self.vendor.acknowledgement(sample.kind.forget_barrier, reply)
        await self._finish(sample.kind.forget_barrier, mark, sample)
        return mark


def tells_of_absence(where: str, look: ReadResult) -> bool:
    """By id any answer without the text will do here; whether it is the sentinel is a check of its own."""
    return look.outcome is ReadOutcome.ABSENT or (where == BY_ID and look.reply is not None and not look.unanswered)


def answer(look: ReadResult) -> str:
    if look.outcome is ReadOutcome.CROWDED:
        return "it has more hits than were read"
    return "there was no answer" if look.reply is None else f"it answered {look.reply.status}"
