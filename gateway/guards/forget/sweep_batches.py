"""Handing the records of a sweep, a batch at a time, to ordinary forget jobs."""

import asyncio

from msgspec.structs import replace

from gateway.audit.decisions import new_id
from gateway.guards.forget.guard import Wave, run_forget
from gateway.guards.forget.job import ForgetJob, SweepJob
from gateway.guards.forget.surfaces import Scans
from gateway.guards.jobs import Run
from gateway.guards.tasks import pauses
from gateway.index.sweeps import SweepState
from gateway.rules.records import Mode
from gateway.rules.targets import Target

# Keeps a batch's step in the index to a few milliseconds.
BATCH = 20
_WAVE = 100


class Batches:
    def __init__(self, run: Run[SweepJob], state: SweepState) -> None:
        self._run, self._tenant, self._job, self._state = run, run.tenant, run.job, state
        self._wave, self._count = Wave(Scans(run.tenant, whole=True), asyncio.Event()), 0
        self.mildest = run.job.terms.mode
        """Of the modes in which the records that were asked for have been forgotten."""

    async def forget(self, targets: list[Target], *, derived: bool = False) -> bool:
        """Returns once the vendor has taken them all. False if none was new."""
        by_key = {target.key: target for target in targets}
        fresh = [by_key[key] for key in await self._state.not_done(list(by_key))]
        if derived:
            nominated = {target.nomination: target for target in fresh}
            fresh = [nominated[name] for name in await self._state.not_done(list(nominated))]
        await self.hand_over(fresh, derived=derived)
        return bool(fresh)

    async def hand_over(
        self, targets: list[Target], *, derived: bool = False, part_of_bulk_request: bool = False
    ) -> None:
        tenant, job = self._tenant, self._job
        terms = replace(job.terms, doubt=None)
        if derived:
            terms.within, terms.written_by = {}, None
            terms.mode = Mode.ERASE if terms.mode is Mode.ERASE else Mode.TOMBSTONE
        elif terms.mode is Mode.DELETE and not part_of_bulk_request:
            # A refusal would say that nothing was deleted. So from here on, what is referenced gets a tombstone.
            terms.mode = None
        for at in range(0, len(targets), BATCH):
            batch = ForgetJob(
                type="forget", id=new_id(), started=tenant.now(), caller=job.caller, route=job.route, terms=terms,
                targets=targets[at : at + BATCH], sweep=job.id, follow=job.follow,
                part_of_bulk_request=part_of_bulk_request,
            )  # fmt: skip
            await self._run.before_mutation()
            await Run(tenant, batch).start(lambda run, wave=self._wave: run_forget(run, wave=wave)).accepted()  # type: ignore[misc]
            if not derived:
                modes = {self.mildest, *(target.mode for target in batch.targets if target.active)}
                self.mildest = next(filter(modes.__contains__, Mode), None)
            self._count += 1
            if self._count % _WAVE == 0 and not part_of_bulk_request:
                self.next_wave()

    def end_wave(self) -> None:
        self._wave.all_sent.set()

    def next_wave(self) -> None:
        self.end_wave()
        self._wave = Wave(self._wave.scans, asyncio.Event())

    async def wait_for(self, counter: str) -> dict[str, int]:
        waits = pauses(0.005, 0.2)
        while (tally := await self._state.tally()).get(counter, 0) > 0:
            await asyncio.sleep(next(waits))
        return tally
