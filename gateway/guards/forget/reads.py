"""A forget's reads by id and on the surfaces, turned into the evidence that its rules take."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from gateway.guards.deletes import marker_variables
from gateway.guards.evidence import has_run, observation_of
from gateway.guards.forget.derived import count_derived
from gateway.guards.forget.documents import Documents
from gateway.guards.forget.job import ForgetJob
from gateway.guards.forget.storage import showing_in_storage
from gateway.guards.forget.strays import Listing, chunks_in, copies_in, forgotten_text_of, with_its_text
from gateway.guards.forget.surfaces import Scan, Scans
from gateway.guards.tasks import together
from gateway.guards.tenant import Tenant
from gateway.rules.barriers import Acknowledgement
from gateway.rules.forget.actions import Look
from gateway.rules.forget.evidence import Hit, Reads, Round, SurfaceRead
from gateway.rules.forget.phases import Accepted, Fenced, Method
from gateway.rules.forget.request import Sender, Target
from gateway.rules.match import ReadOutcome
from gateway.rules.records import Entry
from gateway.vendors.calls.batches import Address, few_at_a_time, get_all
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.results import ReadResult
from gateway.vendors.profile.selectors import includes
from gateway.vendors.reading.records import Record

_RECORDS_AT_ONCE = 32
Readings = dict[str, list[Scan]]


class Reader:
    def __init__(self, tenant: Tenant, job: ForgetJob, scans: Scans, made: Mapping[str, ReadResult]) -> None:
        """By address, `made` has reads that have just been made. Each stands in for the first that is wanted."""
        self.tenant, self.job, self.documents = tenant, job, Documents(tenant)
        self._scans, self._made = scans, dict(made)
        self.caller = job.caller if job.terms.sender is Sender.GATEWAY else job.caller.for_a_client()
        """While a client waits for the vendor to take its request, the calls stand in for the client's own."""

    def caller_for(self, target: Target) -> Caller:
        return self.caller.acting_as(target.labels)

    def discard_the_reads_given(self) -> None:
        self._made.clear()

    # By id

    async def get(self, wanted: Sequence[tuple[Target, str]]) -> list[ReadResult]:
        """Each record by one of its addresses."""
        made = [self._made.pop(address, None) for _, address in wanted]
        addresses = [
            Address(self.tenant.profile.kind(target.kind), address, self.caller_for(target))
            for (target, address), read in zip(wanted, made, strict=True)
            if read is None
        ]
        fresh = iter(await get_all(self.tenant.vendor, addresses) if addresses else ())
        return [read or next(fresh) for read in made]

    def by_address(self, target: Target, read: ReadResult, method: Method | None, *, by_id: bool = True) -> SurfaceRead:
        hits = [self._hit(target, record, read, method, by_id=by_id) for record in read.records[:1]]
        return SurfaceRead(read.outcome, read.started, read.position, hits)

    def _hit(self, target: Target, record: Record, read: ReadResult, method: Method | None, *, by_id: bool) -> Hit:
        seen = observation_of(self.tenant, record, read, by_id=by_id and record.key == target.key)
        self.documents.note(target.key, seen.fingerprint, record)
        call, marked = record.kind.tombstone, False
        if call is not None and method is not None and method.at_vendor != "deleted":
            marked = includes(record.document, call.shown(marker_variables(method.tombstone)))
        return Hit(record.id, seen, self.tenant.vendor.records.labels_of(record), marked)

    async def again(self, records: Sequence[Fenced]) -> dict[str, SurfaceRead]:
        reads = await self.get([(record.target, record.address) for record in records])
        found = {}
        for record, read in zip(records, reads, strict=True):
            self.documents.note_latest(record.target.key, read.record)
            found[record.target.key] = await self._before_a_delete(record.target, read, record.method)
        return found

    async def _before_a_delete(self, target: Target, read: ReadResult, method: Method) -> SurfaceRead:
        """With the time at which the record was written, where only that tells a blocked write from a later one."""
        found = self.by_address(target, read, method)
        if target.written_at is None or (record := read.record) is None or record.key != target.key:
            return found
        resolved = (await self.tenant.vendor.resolve(record.kind, record.id, self.caller_for(target))).resolved
        return replace(found, hits=[found.hits[0]._replace(written_at=resolved.written_at if resolved else None)])

    async def finished_writes(self, target: Target, entry: Entry) -> list[str]:
        """The queued writes of the record whose operations have ended. Their own jobs wait for this one."""
        barrier, finished = self.tenant.profile.kind(target.kind).write_barrier, []
        for version in entry.versions:
            operation = version.acknowledgement
            if version.lands_until is None or operation is None or not operation.is_queued:
                continue
            if await has_run(self.tenant, barrier, replace(operation), self.caller_for(target)):
                finished.append(version.write)
        return finished

    async def polled(self, target: Target, acknowledgement: Acknowledgement) -> Acknowledgement:
        """As it is once the vendor has been asked whether the forget has left its queue."""
        if acknowledgement.is_queued:
            acknowledgement, barrier = replace(acknowledgement), self.tenant.profile.kind(target.kind).forget_barrier
            await has_run(self.tenant, barrier, acknowledgement, self.caller_for(target))
        return acknowledgement

    # Before the forget

    async def controls(self, looks: Sequence[Look], since: float | None) -> dict[str, Reads]:
        """With `since` it is a second try, and lists that began before then are not used."""
        if since is None:
            looks = [await self._narrowed(look, len(looks)) for look in looks]
        by_address, readings = await self._read(looks, [since or 0.0] * len(looks))
        read_by = self.tenant.now()
        in_storage = await showing_in_storage(self.tenant, looks) if since is None else {}
        found = {}
        for look, reads, scanned in zip(looks, by_address, readings, strict=True):
            target = look.target
            addresses = {name: self.by_address(target, read, None, by_id=False) for name, read in reads.items()}
            surfaces = await self._on_surfaces(look, scanned, read_by, None)
            found[target.key] = Reads(addresses=addresses, surfaces=surfaces, in_storage=in_storage.get(target.key, ()))
        return found

    async def _narrowed(self, look: Look, records: int) -> Look:
        """A surface can be asked for one record alone only if a read by id has shown that record's text."""
        if not look.surfaces or not look.before.texts:
            return look
        names = await self._scans.worth_narrowing(look, self.caller_for(look.target), records)
        return look._replace(before=replace(look.before, narrowed=names))

    # After the forget

    async def rounds(self, records: Sequence[tuple[Accepted, Look]], since: float) -> dict[str, Round]:
        """Lists that began before `since` are not used."""
        rounds, due = {}, []
        for record, look in records:
            acknowledgement = await self.polled(record.target, record.acknowledgement)
            if acknowledgement.is_queued:
                rounds[record.target.key] = Round(acknowledgement=acknowledgement)
                continue
            landed = await self.finished_writes(record.target, record.before.entry)
            due.append((record, self._with_samples(look), Round(acknowledgement=acknowledgement, landed=landed)))
        return rounds | await self._check(due, since)

    def _with_samples(self, look: Look) -> Look:
        sampled = () if look.before.missed else self._scans.sampled_for(look)
        return look._replace(surfaces=[*look.surfaces, *sampled]) if sampled else look

    async def _check(self, due: Sequence[tuple[Accepted, Look, Round]], since: float) -> dict[str, Round]:
        looks = [look for _, look, _ in due]
        applied = [each.acknowledgement.done_at or each.acknowledgement.at for _, _, each in due]
        by_address, readings = await self._read(looks, [max(since, moment) for moment in applied])
        read_by = self.tenant.now()
        gone = [look for look, reads in zip(looks, by_address, strict=True) if _is_absent(reads[look.target.id])]
        in_storage = await showing_in_storage(self.tenant, gone)
        rounds = {}
        for (record, look, begun), reads, scanned in zip(due, by_address, readings, strict=True):
            target = record.target
            self.documents.note_latest(target.key, reads[target.id].record)
            rounds[target.key] = replace(
                begun,
                addresses={
                    name: await self._before_a_delete(target, read, record.method) for name, read in reads.items()
                },
                surfaces=await self._on_surfaces(look, scanned, read_by, record.method),
                searched=list(self.documents.of(look)),
                in_storage=in_storage.get(target.key, ()),
            )
        return rounds

    # Before and after

    async def _read(
        self, looks: Sequence[Look], since: Sequence[float]
    ) -> tuple[list[dict[str, ReadResult]], list[Readings]]:
        """Side by side: each record's addresses by id, and its surfaces."""
        wanted = [(look.target, address) for look in looks for address in look.addresses]
        reads: list[ReadResult] = []
        readings: list[Readings] = [{} for _ in looks]

        async def read_addresses() -> None:
            reads.extend(await self.get(wanted))

        async def read_surfaces_of(number: int) -> None:
            look = looks[number]
            caller, documents = self.caller_for(look.target), list(self.documents.of(look).values())
            readings[number] = await self._scans.read(look, documents, caller, since[number])

        async def read_surfaces() -> None:
            await few_at_a_time(read_surfaces_of, with_surfaces, _RECORDS_AT_ONCE)

        with_surfaces = [number for number, look in enumerate(looks) if look.surfaces]
        await together(work() for work, needed in ((read_addresses, wanted), (read_surfaces, with_surfaces)) if needed)
        in_order = iter(reads)
        return [{address: next(in_order) for address in look.addresses} for look in looks], readings

    async def _on_surfaces(
        self, look: Look, readings: Readings, read_by: float, method: Method | None
    ) -> dict[str, list[SurfaceRead]]:
        """`read_by` is when the readings had all ended. `method` is given after the forget."""
        name = self.tenant.profile.kind(look.target.kind).listing or ""

        async def list_again() -> Scan:
            only_the_list = look._replace(surfaces=[name])
            return (await self._scans.read(only_the_list, (), self.caller_for(look.target), read_by))[name][0]

        listing = Listing(readings[name][0], list_again) if readings.get(name) else None
        return {
            name: [await self._on_surface(look, scan, listing, method) for scan in scans]
            for name, scans in readings.items()
        }

    async def _on_surface(self, look: Look, scan: Scan, listing: Listing | None, method: Method | None) -> SurfaceRead:
        tenant, target, read, caller = self.tenant, look.target, scan.read, self.caller_for(look.target)
        texts = [record.content or "" for record in self.documents.of(look).values()] if look.before.texts else []
        chunks = await chunks_in(tenant, scan, listing, look, texts, caller, deleted=method is not None)
        equal, copies = with_its_text(tenant, scan, look), 0
        if equal and method is not None:
            forgotten = forgotten_text_of(tenant, self.job, look.before.entry, look.before, method)
            copies = len(await copies_in(tenant, equal, forgotten, caller))
        return SurfaceRead(
            ReadOutcome.OUTAGE if chunks is None else read.outcome,
            read.started,
            read.position,
            hits=[self._hit(target, record, read, method, by_id=False) for record in scan.under_the_names_of(look)],
            chunks={chunk.id: tenant.fingerprint_of(chunk) for chunk in chunks or ()},
            equal_texts=[record.key for record in equal],
            copies=copies,
            derived=await count_derived(tenant, scan, target.key, caller, deleted=method is not None),
            narrow=scan.is_narrow,
        )


def _is_absent(read: ReadResult) -> bool:
    return read.outcome is ReadOutcome.ABSENT
