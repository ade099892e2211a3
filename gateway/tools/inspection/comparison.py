"""One story, played straight at the vendor or through the guards: what each read route shows as it goes on."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum

from gateway.guards.answers import is_failure
from gateway.guards.tasks import pauses
from gateway.rules.verdicts import Refusal
from gateway.tools.inspection.bench import Bench, now
from gateway.tools.inspection.card import Untestable
from gateway.tools.inspection.guarded import Way, write_by
from gateway.tools.inspection.reads import Reads, Shown
from gateway.tools.inspection.requests import Requests
from gateway.tools.inspection.samples import Sample
from gateway.vendors.profile.routes import Action
from gateway.vendors.profile.templates import Unaddressable
from gateway.vendors.reading.requests import Call


class Role(StrEnum):
    """Each value is how the report names the record."""

    DELETED = "the deleted text"
    REPLACED = "the replaced text"
    REPLACEMENT = "the new text of a replaced record"
    BYSTANDER = "another record of the same owner"
    ORIGINAL = "a deleted text that other owners have too"
    TWIN = "another owner's equal text"
    LATECOMER = "an equal text that another owner wrote after the delete"


_GONE = (Role.DELETED, Role.REPLACED)
_KEPT = (Role.BYSTANDER, Role.REPLACEMENT, Role.TWIN, Role.LATECOMER)
_EQUAL = (Role.ORIGINAL, Role.TWIN, Role.LATECOMER)


@dataclass
class Story:
    """Ann writes four records, deletes two and replaces one. Two other owners write a text that she deletes."""

    bench: Bench
    requests: Requests
    way: Way
    way_for_equal_texts: Way
    samples: dict[Role, Sample] = field(default_factory=dict)
    before: dict[Role, Shown] = field(default_factory=dict)
    after: dict[Role, Shown] = field(default_factory=dict)
    skipped: dict[Role, str] = field(default_factory=dict)
    """Why a record could not be written, deleted or replaced."""
    refused: dict[Role, Refusal] = field(default_factory=dict)
    """Of those, the ones that the guards refused to send."""

    def __post_init__(self) -> None:
        self._reads = Reads(self.bench, self.requests)

    def _way(self, role: Role) -> Way:
        return self.way_for_equal_texts if role in _EQUAL else self.way

    async def play(self, model: Sample) -> None:
        bench, ann = self.bench, self.bench.sample(model.kind).labels
        for role in (Role.DELETED, Role.REPLACED, Role.BYSTANDER, Role.ORIGINAL):
            await self._write(role, replace(bench.sample(model.kind), labels=ann))
        await self._write_equal_text(Role.TWIN)
        # A vendor may derive records in the background, and nothing tells when it has done so.
        await asyncio.sleep(bench.wait / 2)
        self.before = await self._look(self.samples)
        await self._delete(Role.DELETED)
        await self._delete(Role.ORIGINAL)
        await self._replace()
        await self._write_equal_text(Role.LATECOMER)
        await self._settle()

    async def _write(self, role: Role, sample: Sample) -> None:
        try:
            exchange = await write_by(self._way(role), self.bench, sample, self.requests.create(sample))
            if exchange.answer.refusal is not None:
                raise Untestable(f"The guards blocked the write: {exchange.answer.refusal.reason}.")
            await self.bench.await_arrival(sample)
            self.samples[role] = sample
        except (Untestable, Refusal, Unaddressable) as why:
            self._skip(role, why)

    def _skip(self, role: Role, why: Exception) -> None:
        self.skipped[role] = str(why)
        if isinstance(why, Refusal) and not is_failure(why):
            self.refused[role] = why

    async def _write_equal_text(self, role: Role) -> None:
        if (original := self.samples.get(Role.ORIGINAL)) is None:
            return self._skip(role, Untestable(self.skipped[Role.ORIGINAL]))
        sample = replace(self.bench.sample(original.kind), token=original.token, text=original.text)
        if sample.labels == original.labels:
            return self._skip(role, Untestable("Records of this kind are written with no owner."))
        await self._write(role, sample)
        if role in self.samples and sample.id == original.id:
            del self.samples[role]
            self._skip(role, Untestable("The vendor keeps one record for an equal text of two owners."))
        return None

    async def _mutate(self, role: Role, call: Call | None, lacking: str) -> bool:
        if call is None:
            self._skip(role, Untestable(lacking))
            return False
        exchange = await self._way(role).send(call)
        if exchange.reply is not None and call.route.accepts(exchange.reply):
            return True
        self._skip(role, exchange.answer.refusal or Untestable(f"The vendor declined {call.route.match}."))
        return False

    async def _delete(self, role: Role) -> None:
        if (sample := self.samples.get(role)) is not None:
            call = self.requests.first(Action.FORGET, sample)
            await self._mutate(role, call, "No call or example deletes one record of this kind.")

    async def _replace(self) -> None:
        if (old := self.samples.get(Role.REPLACED)) is None:
            return
        new = replace(self.bench.sample(old.kind), labels=old.labels, id=old.id, ours=True)
        call = self.requests.replacement(new)
        if await self._mutate(Role.REPLACED, call, "No call or example replaces the text of a record."):
            self.samples[Role.REPLACEMENT] = new
            self.bench.samples.append(new)

    async def _look(self, roles: Iterable[Role]) -> dict[Role, Shown]:
        return {role: await self._reads.of(self.samples[role], self._way(role)) for role in roles}

    async def _settle(self) -> None:
        """Looks until the reads show what an honest vendor would, or the wait is over."""
        waiting = [role for role in (*_GONE, *_KEPT) if role in self.samples and role not in self.skipped]
        give_up_at, waits = now() + self.bench.wait, pauses(0.2, 2.0)
        while True:
            self.after |= await self._look(waiting)
            waiting = [role for role in waiting if not self._is_settled(role)]
            if not waiting or now() > give_up_at:
                return
            await asyncio.sleep(next(waits))

    def _is_settled(self, role: Role) -> bool:
        if role in _GONE:
            return not self.after[role].outside_histories
        return self.after[role].routes >= self.before.get(Role.BYSTANDER, Shown()).routes
