"""The records that a forget has read, with their texts. They stay in this process; its state has only fingerprints."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from gateway.guards.forget.job import ForgetJob, copy_place
from gateway.guards.tenant import Tenant
from gateway.rules.forget.actions import Look
from gateway.rules.forget.phases import CopyTerms
from gateway.rules.forget.request import Target
from gateway.rules.records import Copy
from gateway.rules.writes import Resolved
from gateway.vendors.calls.batches import few_at_a_time
from gateway.vendors.reading.bodies import encode, parse_reply
from gateway.vendors.reading.records import Record


def record_in(tenant: Tenant, kind: str, record_id: str, copy: Copy) -> Record:
    record = tenant.vendor.records.read_as(tenant.profile.kind(kind), parse_reply(copy.document.encode()), record_id)
    return record if copy.text is None else replace(record, content=copy.text, fingerprint=None)


def copy_of(tenant: Tenant, record: Record, terms: CopyTerms, *, read_by_id: bool = False) -> Copy:
    """A hit of a list or a search may not be shaped like a record, and its copy then has the text as well."""
    placement, deadline, vendor_deadline = terms
    document = encode(record.document).decode()
    copy = Copy(document=document, placement=placement, deadline=deadline, vendor_deadline=vendor_deadline)
    if read_by_id or tenant.vendor.records.read_as(record.kind, record.document, record.id).content == record.content:
        return copy
    return replace(copy, text=record.content)


class Documents:
    def __init__(self, tenant: Tenant) -> None:
        self._tenant = tenant
        self._by_text: defaultdict[str, dict[str | None, Record]] = defaultdict(dict)
        """By key, and then by fingerprint."""
        self.latest: dict[str, Record] = {}
        """By key, the records that the latest read by id has shown."""
        self.resolved: dict[str, Resolved] = {}

    def note(self, key: str, fingerprint: str | None, record: Record) -> None:
        """The first to show a text counts, which as a rule is the read by id."""
        self._by_text[key].setdefault(fingerprint, record)

    def note_latest(self, key: str, record: Record | None) -> None:
        if record is not None and record.key == key:
            self.latest[key] = record
        else:
            self.latest.pop(key, None)

    def note_resolved(self, key: str, resolved: Resolved | None) -> None:
        if resolved is None:
            self.resolved.pop(key, None)
        else:
            self.resolved[key] = resolved

    def with_text(self, key: str, fingerprint: str | None) -> Record:
        return self._by_text[key][fingerprint]

    def all_of(self, key: str) -> list[Record]:
        return list(self._by_text[key].values())

    def of(self, look: Look) -> dict[str, Record]:
        """By fingerprint, those that a search is to be asked for, as far as this process has them."""
        found = ((text, self._by_text[look.target.key].get(text)) for text in look.before.queries)
        return {text: record for text, record in found if record is not None and record.content is not None}

    async def open_the_tombstones_copy(self, target: Target) -> str | None:
        """Gives the fingerprint of its text."""
        return self._open(target, await self._tenant.index.sealed_copy(target.key))

    async def open_copies(self, job: ForgetJob, targets: Iterable[Target]) -> None:
        """For a job that another process has begun."""

        async def open_copy(target: Target) -> None:
            if self._open(target, await self._tenant.index.job_copy(job.id, target.key)) is None:
                await self.open_the_tombstones_copy(target)

        await few_at_a_time(open_copy, list(targets))

    def _open(self, target: Target, sealed: str | None) -> str | None:
        if sealed is None:
            return None
        copy = Copy.load(self._tenant.unseal(sealed, copy_place(target.key)))
        record = record_in(self._tenant, target.kind, target.id, copy)
        fingerprint = self._tenant.fingerprint_of(record)
        self.note(target.key, fingerprint, record)
        return fingerprint
