"""Handing the records of a sweep, a batch at a time, to ordinary forget jobs."""

import asyncio
from functools import partial

from msgspec.structs import replace

from gateway.audit.decisions import new_id
from gateway.guards.forget.driver import Wave, run_forget
from gateway.guards.forget.job import SweepJob, new_forget
from gateway.guards.forget.surfaces import Scans
from gateway.guards.jobs import Run
from gateway.guards.tasks import pauses
from gateway.index.sweeps import SweepState
from gateway.rules.forget.request import Sender, Target, Terms
from gateway.rules.records import Mode

# Keeps a batch's step in the index to some tens of milliseconds.
BATCH = 100
_WAVE = 20


class Batches:
    def __init__(self, run: Run[SweepJob], state: SweepState) -> None:
        self._run, self._tenant, self._job, self._state = run, run.tenant, run.job, state
        # Where a whole scope goes, its list is read anyway.
        is_of_a_scope = bool(run.job.scopes)
        self._wave, self._count = Wave(Scans(run.tenant, whole=True, narrows=not is_of_a_scope)), 0
        self.mildest = run.job.terms.mode
        """Of the modes in which the records that were asked for have been forgotten."""

    async def fence(self, targets: list[Target]) -> None:
        """For the caller's own bulk request, which is forwarded afterwards."""
        self._note(await self._hand_over(targets, replace(self._job.terms, sender=Sender.BULK_REQUEST)))

    async def forget(self, targets: list[Target]) -> bool:
        """Returns once the vendor has taken them all. False if none was new."""
        fresh, terms = await self._not_done({target.key: target for target in targets}), self._job.terms
        fresh = await self._not_done({target.approach: target for target in fresh})
        # A refusal would say that nothing was deleted. So from here on, what is referenced gets a tombstone.
        self._note(await self._hand_over(fresh, replace(terms, mode=None) if terms.mode is Mode.DELETE else terms))
        return bool(fresh)

    async def newly_nominated(self, targets: list[Target]) -> list[Target]:
        fresh = await self._not_done({target.key: target for target in targets})
        return await self._not_done({target.nomination: target for target in fresh})

    async def forget_derived(self, targets: list[Target]) -> None:
        """They are meant wherever they lie and whatever they say, unless they were written after the verdict."""
        terms = self._job.terms
        mode = Mode.ERASE if terms.mode is Mode.ERASE else Mode.TOMBSTONE
        written_by = terms.written_by if any(root.put_off for root in self._job.roots) else None
        await self._hand_over(targets, replace(terms, mode=mode, within={}, only=None, written_by=written_by))

    async def _not_done(self, by_name: dict[str, Target]) -> list[Target]:
        return [by_name[name] for name in await self._state.not_done(list(by_name))]

    def _note(self, modes: set[Mode | None]) -> None:
        self.mildest = next((mode for mode in Mode if mode is self.mildest or mode in modes), None)

    async def _hand_over(self, targets: list[Target], terms: Terms) -> set[Mode | None]:
        """Returns once the vendor has taken them all, or they are fenced for a bulk request. Gives their modes."""
        tenant, job, modes = self._tenant, self._job, set()
        for at in range(0, len(targets), BATCH):
            batch = new_forget(tenant, new_id(), terms, targets[at : at + BATCH], job.caller, job.route)
            batch.sweep, batch.follow, batch.keeps_texts = job.id, job.follow, job.awaits_a_scan
            await self._run.before_mutation()
            answer = await Run(tenant, batch).start(partial(run_forget, wave=self._wave)).accepted()
            modes.add(answer.mode)
            self._count += 1
            if self._count % _WAVE == 0 and terms.sender is not Sender.BULK_REQUEST:
                self.next_wave()
        return modes

    def end_wave(self) -> None:
        self._wave.all_sent.set()

    def next_wave(self) -> None:
        self.end_wave()
        self._wave = Wave(self._wave.scans)

    async def wait_for(self, counter: str) -> dict[str, int]:
        waits = pauses(0.005, 0.2)
        while (tally := await self._state.tally()).get(counter, 0) > 0:
            await asyncio.sleep(next(waits))
        return tally
