"""Finding the records of a sweep: in its scopes, on the storage surfaces, and by what derives from them."""

import asyncio
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Container, Mapping
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from gateway.guards.bulk.batches import BATCH, Batches
from gateway.guards.bulk.held_copies import held_copies
from gateway.guards.bulk.matches import targets_of
from gateway.guards.bulk.receipt import ROWS
from gateway.guards.bulk.selection import (
    Derived,
    Selection,
    derived_from,
    earlier_forgets_succeed,
    present_acknowledgement,
    queued_writes_land,
    without_later_copies,
    without_later_writes,
    without_new_records,
)
from gateway.guards.deletes import authority_without_a_record
from gateway.guards.evidence import has_run
from gateway.guards.forget.job import SweepJob
from gateway.guards.forget.legal_holds import standing_holds
from gateway.guards.forget.receipts import HELD_COPY, HELD_ROWS, RESIDUE
from gateway.guards.forget.storage import purge_scope
from gateway.guards.jobs import Run
from gateway.guards.tasks import pauses
from gateway.index.sweeps import SweepState
from gateway.index.transaction import Transaction
from gateway.rules.authority import Cause
from gateway.rules.barriers import Acknowledgement
from gateway.rules.forget.plans import LISTS_ANOTHERS
from gateway.rules.forget.request import Source, Target
from gateway.rules.forget.selected import Lists, doubt_after, may_list_more
from gateway.rules.scope import Labels
from gateway.rules.selections import Conditions, exact_part, hold_on
from gateway.rules.verdicts import (
    Reason,
    Refusal,
)
from gateway.vendors.profile.kinds import Kind


class _HandedOver(NamedTuple):
    any: bool
    """There was a record to forget."""
    new: bool
    """One of them was new to the sweep."""
    midway: bool
    """Such a one was handed over before the pages had ended."""


class Search:
    def __init__(
        self, run: Run[SweepJob], state: SweepState, batches: Batches, say_pending: Callable[[float], Awaitable[None]]
    ) -> None:
        """`say_pending` lets a waiting client be answered after so many seconds."""
        self._run, self._tenant, self._job, self._state = run, run.tenant, run.job, state
        self._batches, self._say_pending = batches, say_pending
        self._contexts: dict[object, dict[object, Labels]] = {}
        """By scope. One that was listed before the deletes is listed after them, whatever the index says by then."""
        self._lists: dict[object, Lists] = {}
        """By scope."""
        self._undecided: set[str] = set()

    async def fence_the_scope(self) -> None:
        scope = self._job.scope or {}
        landed = await queued_writes_land(self._tenant, scope, self._tenant.policy.reply_deadline)
        selection, targets = await self._select_for_a_client(scope)
        self._job.doubt = selection.doubt if landed else Reason.WRITE_NEVER_SEEN
        # In one order, so that two sweeps cannot wait for each other's locks.
        await self._batches.fence([targets[key] for key in sorted(targets)])

    async def _select_for_a_client(self, scope: Labels) -> tuple[Selection, dict[str, Target]]:
        """Raises the vendor's refusal of the list, or the gateway's of the selector."""
        tenant, acknowledgements, waits = self._tenant, await self._present_acknowledgements(scope), pauses()
        give_up_at = tenant.now() + tenant.policy.reply_deadline
        while True:
            selection = self._selection(scope, acknowledgements, for_a_client=True)
            targets = {each.target.key: each.target async for page in selection.candidates() for each in page}
            if selection.failure is not None:
                selection.failure.relay_if_unanswered()
            if selection.shows_anothers and self._job.can_be_listed:
                raise Refusal(Reason.UNSAFE_SELECTOR, LISTS_ANOTHERS)
            if selection.doubt is not Reason.BARRIER_NOT_PASSED or tenant.now() > give_up_at:
                return selection, targets
            await asyncio.sleep(next(waits))

    async def forget_all(self) -> None:
        job = self._job
        # Batches that are on their way must be hidden before the rest is looked for.
        await self._batches.wait_for("sending")
        if not job.can_be_listed:
            job.doubt = Reason.SELECTION_NOT_LISTED
            return
        await self._batches.forget(job.roots)
        if job.acknowledgement is not None and job.acknowledgement.is_queued:
            await self._say_pending(self._tenant.policy.reply_deadline)
        doubts = []
        for scope in job.scopes:
            if job.criteria is not None:
                job.terms = replace(job.terms, within=exact_part(scope))
            listed = await self._empty_the_scope(scope)
            # To accept the caller's own delete of a scope is to allow it, too.
            allowed = job.acknowledgement is not None or not listed.unallowed
            doubts += [job.doubt, await self._purge_storage(scope) if allowed else None]
        job.doubt = next(filter(None, doubts), None)
        reply_by = self._tenant.now() + self._tenant.policy.reply_deadline
        await self._follow()
        if job.terms.cause is Cause.OPERATOR and await self._leaves_a_held_copy():
            job.doubt = job.doubt or Reason.LEGAL_HOLD
            await self._run.commit(partial(self._count, RESIDUE + HELD_COPY, 1))
        if self._tenant.now() > reply_by:
            # Not before now, since `pending` says that all of it is hidden.
            await self._say_pending(0)
        await self._await_earlier_forgets()

    async def _await_earlier_forgets(self) -> None:
        """Those that were under way for records of its scope. Its verdict speaks for these records too."""
        if keys := await self._state.not_done(sorted(self._undecided)):
            await self._say_pending(self._tenant.policy.reply_deadline)
            if not await earlier_forgets_succeed(self._tenant, keys):
                self._job.doubt = self._job.doubt or Reason.NO_POSITIVE_CONTROL

    async def _leaves_a_held_copy(self) -> bool:
        """The erasure would have been refused, had the copy been there when it began."""
        tenant, job = self._tenant, self._job
        if not (holds := await standing_holds(tenant)):
            return False
        copies = held_copies(tenant, job.criteria, [root.key for root in job.roots])
        return any([hold_on(holds, each.facts) async for each in copies])

    async def _purge_storage(self, scope: Labels) -> Reason | None:
        tenant, terms, doubt = self._tenant, self._job.terms, None
        authority = authority_without_a_record(tenant, terms.cause)
        surfaces = [each for each in tenant.storage if each.serves_clients or terms.cause is Cause.OPERATOR]
        for storage in surfaces if terms.only is None and authority is not None else ():
            until = min((terms.written_by or tenant.now()) + tenant.policy.writes.clock_skew, tenant.now())
            rows, why_left = await purge_scope(tenant, storage, scope, until, authority)
            doubt = doubt or (None if why_left is Reason.LEGAL_HOLD and terms.cause is Cause.REQUEST else why_left)
            if why_left is Reason.LEGAL_HOLD:
                await self._run.commit(partial(self._count, RESIDUE + HELD_ROWS, 1))
            if rows:
                await self._run.commit(partial(self._count, f"{ROWS}{storage.name}", rows))
        return doubt

    def _count(self, name: str, amount: int, txn: Transaction, _job: SweepJob) -> None:
        self._state.count(txn, name, amount)

    def _kinds(self) -> list[Kind]:
        profile = self._tenant.profile
        return list(profile.kinds.values()) if self._job.kind is None else [profile.kind(self._job.kind)]

    def _selection(
        self, scope: Labels, acknowledgements: Mapping[str, Acknowledgement], *, for_a_client: bool = False
    ) -> Selection:
        job = self._job
        caller, operator = job.caller.for_a_client() if for_a_client else job.caller, job.terms.cause is Cause.OPERATOR
        pattern = job.criteria is not None and job.criteria.subject is not None
        selection = Selection(
            self._tenant, caller, scope, job.terms.mode, self._kinds(), operator, acknowledgements, is_a_pattern=pattern
        )
        selection.undecided = self._undecided
        if operator:
            selection.contexts = self._contexts.setdefault(tuple(scope.items()), {})
        return selection

    async def _present_acknowledgements(self, scope: Labels) -> dict[str, Acknowledgement]:
        job, kinds = self._job, (kind for kind in self._kinds() if kind.listing)
        return {kind.name: await present_acknowledgement(self._tenant, kind, job, exact_part(scope)) for kind in kinds}

    async def _empty_the_scope(self, scope: Labels) -> Selection:
        """The vendor's list says what is selected. What only the index knows of the scope is forgotten too."""
        tenant, job = self._tenant, self._job
        if job.acknowledgement is not None:
            # The caller is waiting, and all that its request may have taken must be hidden before any reply.
            acknowledgements = {kind.name: job.acknowledgement for kind in self._kinds()}
            return await self._list_until_empty(scope, acknowledgements, with_the_index=True)
        if not await queued_writes_land(tenant, scope, tenant.policy.proof_deadline):
            job.doubt = Reason.WRITE_NEVER_SEEN
        acknowledgements = await self._present_acknowledgements(scope)
        selection = await self._list_until_empty(scope, acknowledgements, with_the_index=False)
        if job.terms.only is not None:
            return selection
        unlisted = targets_of(self._selection(scope, acknowledgements), Conditions(), listed=False, indexed=True)
        is_crowded = selection.shows_any or selection.doubt is Reason.SURFACE_CROWDED
        new = (await self._forget_pages(scope, _only_if_listed(unlisted) if is_crowded else unlisted)).new
        self._batches.next_wave()
        return await self._list_until_empty(scope, acknowledgements, with_the_index=False) if new else selection

    async def _list_until_empty(
        self, scope: Labels, acknowledgements: Mapping[str, Acknowledgement], *, with_the_index: bool
    ) -> Selection:
        """List, forget, and list again until a whole list, past the barrier, shows nothing that is left."""
        tenant, job, waits = self._tenant, self._job, pauses()
        give_up_at = tenant.now() + tenant.policy.proof_deadline
        while True:
            if job.acknowledgement is not None:
                await has_run(tenant, self._kinds()[0].forget_barrier, job.acknowledgement, job.caller)
            selection = self._selection(scope, acknowledgements)
            was_checking = (await self._state.tally()).get("open", 0) > 0
            new = await self._forget_listed(scope, selection, with_the_index=with_the_index)
            self._batches.next_wave()
            with_the_index = False
            is_blocked = was_checking and selection.shows_any
            if new:
                give_up_at = tenant.now() + tenant.policy.proof_deadline
            elif tenant.now() > give_up_at or not may_list_more(selection.doubt, is_blocked=is_blocked):
                job.doubt = doubt_after(job.doubt, selection.doubt)
                return selection
            elif self._has_hidden_all(selection):
                await self._say_pending(0)
            await asyncio.sleep(0 if new else next(waits))

    async def _forget_listed(self, scope: Labels, selection: Selection, *, with_the_index: bool) -> bool:
        """One pass. False if no record was new to the sweep."""
        job, lists = self._job, self._lists.get(tuple(scope.items()), Lists())
        pages = targets_of(selection, job.terms.only or Conditions(), listed=True, indexed=with_the_index)
        has_replied = job.acknowledgement is not None and self._run.overdue
        if lists.have_shown_all or has_replied:
            since = job.terms.written_by or math.inf
            pages = without_new_records(selection, pages, self._state, since, after_a_whole_list=lists.have_shown_all)
        handed_over = await self._forget_pages(scope, pages)
        selection.shows_any = handed_over.any
        # A delete shifts the pages that follow it.
        is_trusted = selection.doubt is None and not (selection.has_paged and handed_over.midway)
        self._lists[tuple(scope.items())] = lists.with_one(selection.longest, is_trusted=is_trusted)
        return handed_over.new

    def _has_hidden_all(self, selection: Selection) -> bool:
        """Whether a caller whose time is up may be told `pending`."""
        job = self._job
        if job.acknowledgement is None or selection.failure or job.doubt not in (None, Reason.NO_BARRIER):
            return False
        return self._tenant.now() > job.started + self._tenant.policy.reply_deadline

    async def _forget_pages(self, scope: Labels, pages: AsyncIterator[list[Target]]) -> _HandedOver:
        midway, seen, waiting = False, False, list[Target]()
        async for page in pages:
            since = self._job.terms.written_by or math.inf
            meant = await without_later_writes(self._tenant, scope, page, since)
            if len(meant) < len(page):
                # What is left for the sake of a write that never named its record may have been meant.
                self._job.doubt = Reason.WRITE_NEVER_SEEN
            meant = await without_later_copies(self._tenant, meant, since)
            waiting, seen = waiting + meant, seen or bool(page)
            if len(waiting) >= BATCH:
                midway, waiting = await self._batches.forget(waiting) or midway, []
        return _HandedOver(any=seen, new=await self._batches.forget(waiting) or midway, midway=midway)

    async def _follow(self) -> None:
        waits = pauses(longest=0.2)
        while True:
            sending = (await self._state.tally()).get("sending", 0) > 0
            frontier = await self._state.frontier()
            if not frontier and not sending:
                return
            # The second look finds nothing new as a rule, so each link of a chain is left behind as the next is taken.
            if frontier and (await self._forget_derived(frontier) or await self._forget_derived(frontier)):
                await self._run.commit(lambda txn, _job, keys=frontier: self._state.mark_followed(txn, keys))  # type: ignore[misc]
            else:
                await asyncio.sleep(next(waits))

    async def _forget_derived(self, keys: list[str]) -> bool:
        """True if nothing was left that derives from these records, and nothing is about to."""
        settled, waiting = True, list[Target]()
        async for derived in self._derived_from(keys):
            waiting += derived.targets
            settled &= not derived.in_flight
            if len(waiting) >= BATCH:
                settled &= not await self._forget_nominated(waiting)
                waiting = []
        return not await self._forget_nominated(waiting) and settled

    def _derived_from(self, keys: list[str]) -> AsyncIterator[Derived]:
        # Where a request does not say who is asking, a record's own scope only says where to look.
        job = self._job
        speaks_for_all = job.terms.cause is Cause.OPERATOR or not self._tenant.profile.scope.caller
        labels = None if speaks_for_all else job.caller.labels
        return derived_from(self._tenant, keys, job.terms.mode, labels, only_pieces=job.only_pieces)

    async def _forget_nominated(self, targets: list[Target]) -> bool:
        """False if none was new. What derives from them fills up their batch, so that a chain takes few rounds."""
        level = await self._batches.newly_nominated(targets)
        batch = {target.key: target for target in level}
        while level and len(batch) < BATCH:
            level = (await self._next_level(level, batch))[: BATCH - len(batch)]
            batch |= {target.key: target for target in level}
        await self._batches.forget_derived([*batch.values()])
        return bool(batch)

    async def _next_level(self, level: list[Target], taken: Container[str]) -> list[Target]:
        """Each with one source in `level`, on whose first read it then depends."""
        sources, found = {target.key for target in level}, list[Target]()
        async for derived in self._derived_from(sorted(sources)):
            for target in (each for each in derived.targets if each.key not in taken):
                found += [replace(target, derived_from=(key,)) for key in target.derived_from if key in sources][:1]
            if len(found) >= BATCH:
                break
        return await self._batches.newly_nominated(found)


async def _only_if_listed(pages: AsyncIterator[list[Target]]) -> AsyncIterator[list[Target]]:
    """Records that stay can stand in front of these on a capped list, and the vendor has yet to select them."""
    async for page in pages:
        yield [replace(target, source=Source.UNLISTED) for target in page]
