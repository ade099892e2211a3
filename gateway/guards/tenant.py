"""Everything that the guards need of one tenant, at one revision of its policy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from gateway.audit.auditor import Auditor
from gateway.audit.foreign_records import ForeignRecords
from gateway.audit.keys import Fingerprints, Keyring
from gateway.guards.tasks import Tasks
from gateway.index.queue import Queue
from gateway.index.store import Index
from gateway.policy.settings import Limits
from gateway.policy.tenant import Policy
from gateway.rules.authority import StoreFacts
from gateway.rules.barriers import Acknowledgement, BarrierStatus, Lag, Read, barrier_status
from gateway.rules.lifecycle import Schedule
from gateway.rules.records import Identity
from gateway.rules.scope import Labels, Placement, may_see, require_owned
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.client import Vendor
from gateway.vendors.profile.model import Profile
from gateway.vendors.profile.selectors import select
from gateway.vendors.reading.records import Record
from gateway.vendors.reading.routing import Router
from gateway.vendors.storage.index_list import IndexList
from gateway.vendors.storage.surface import Storage
from gateway.vendors.transports.http.transport import HttpTransport
from gateway.vendors.transports.mcp.transport import McpTransport


@dataclass(eq=False)
class Tenant:
    policy: Policy
    revision: str
    limits: Limits
    http: HttpTransport
    vendor: Vendor
    index: Index
    queue: Queue
    tasks: Tasks
    keyring: Keyring
    mcp: McpTransport | None = None
    storage: Sequence[Storage] = ()
    index_list: IndexList | None = None

    def __post_init__(self) -> None:
        self.name = self.policy.tenant
        self.profile: Profile = self.vendor.profile
        self.router = Router(self.profile.routes)
        self.audit = Auditor(self.policy, self.revision, self.index, self.keyring)
        self.foreign_records = ForeignRecords(self.name)
        self.fingerprints = Fingerprints(self.keyring, self.name)
        self.vendor.take_fingerprints = self._take_fingerprints
        self._owner_tag = lru_cache(maxsize=256)(self._hash_owner)
        self.lag = Lag(self.policy.upstream.replication_bound, self.policy.proof_deadline)
        self.now = self.index.now
        self.store_keeps_ttls = self.vendor.ttls.kept is not False
        """False where the store is known to keep none, so that every deadline is the gateway's own."""
        self.observing = self.policy.mode == "observe"
        self.rejects_reanimation = self.policy.forgets.reanimation == "reject"

    @cached_property
    def schedule(self) -> Schedule:
        forgets, references = self.policy.forgets, self.policy.references
        return Schedule(
            forgets.rechecks, forgets.retention, self.policy.proof_deadline, references.lazy or references.audit
        )

    @cached_property
    def owns(self) -> Labels:
        flat = self.profile.scope.flatten(self.policy.owns)
        return {name: pattern for name, pattern in flat.items() if name not in self.profile.scope.fixed}

    def store_facts(self, kind: str) -> StoreFacts:
        renews_ttls = self.profile.kind(kind).sliding_ttl and self.store_keeps_ttls
        return StoreFacts(self.lag, self.profile.identities[kind], self.policy.exclusive, renews_ttls)

    def keeps_condemned(self, kind: str) -> float:
        """How long forgotten text stays hidden under an id that has new content.

        Where equal values are everyday data, it is only for as long as a stale read is feared.
        """
        waits = [*self.schedule.rechecks, self.policy.proof_deadline]
        return max([*waits, self.schedule.retention] if self.profile.kind(kind).copies else waits)

    def require_owned(self, scope: Mapping[str, str]) -> None:
        require_owned(scope, self.owns)

    def may_see(self, reader: Mapping[str, str], scope: Mapping[str, str]) -> bool:
        return may_see(reader, scope, self.profile.scope.isolation)

    def may_lag(self, kind: str) -> bool:
        """Whether a read may miss a write that the vendor has applied."""
        return self.profile.kind(kind).write_barrier.type in ("log_position", "none") or self.lag.bound is not None

    def barrier_status(self, acknowledgement: Acknowledgement, read: Read) -> BarrierStatus:
        return barrier_status(acknowledgement, read.started, read.position, self.lag.bound)

    def late(self, caller: Caller) -> Caller:
        """For late work and operators' commands, the service credential stands in for the caller's."""
        service = self.policy.upstream.service_credential
        if not service:
            return caller
        return self.vendor.with_credential(caller, {name: value.get_secret_value() for name, value in service.items()})

    def fingerprint_of(self, record: Record) -> str | None:
        if record.fingerprint is None:
            record.fingerprint = self.fingerprints.of_text(record.content)
        return record.fingerprint

    def whole_of(self, record: Record) -> str | None:
        """None where the vendor's id identifies a write."""
        kind = record.kind
        if record.whole is None and self.profile.identities[kind.name] is not Identity.VENDOR_ID:
            record.whole = self.fingerprints.of_json([select(part, record.document) for part in kind.parts_of_whole])
        return record.whole

    def _take_fingerprints(self, record: Record, by_id: bool) -> None:
        self.fingerprint_of(record)
        if by_id:
            self.whole_of(record)

    def credential_tag(self, caller: Caller) -> str:
        return self.fingerprints.of_map(self.vendor.credential_of(caller))[:8]

    def scope_tag(self, placement: Placement) -> str:
        labels = self.profile.scope.owner_of(placement.labels) | placement.scope
        return self.fingerprints.of_map({name: value for name, value in labels.items() if value})[:8]

    def owner_tag(self, labels: Mapping[str, str]) -> str:
        return self._owner_tag(*labels.items())

    def _hash_owner(self, *labels: tuple[str, str]) -> str:
        return self.fingerprints.of_map(self.profile.scope.owner_of(dict(labels)))

    def seal(self, plain: str, place: str) -> str:
        return self.keyring.seal(plain, f"{self.name} {place}")

    def unseal(self, sealed: str, place: str) -> bytes:
        return self.keyring.unseal(sealed, f"{self.name} {place}")
