"""The gateway's own calls to a vendor, made from the profile's templates."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import lru_cache, partial
from http import HTTPStatus
from typing import Any

from gateway import ambient
from gateway.rules.barriers import Acknowledgement
from gateway.rules.scope import Labels, is_at
from gateway.rules.verdicts import Reason
from gateway.vendors.calls.budget import Budget
from gateway.vendors.calls.caller import Caller
from gateway.vendors.calls.failures import report_failure
from gateway.vendors.calls.lists import Lists
from gateway.vendors.calls.outages import Outage
from gateway.vendors.calls.own_mutations import OwnMutations
from gateway.vendors.calls.pacing import Pacing
from gateway.vendors.calls.purposes import LATE, Purpose, purpose
from gateway.vendors.calls.results import ReadOutcome, ReadResult
from gateway.vendors.profile.kinds import Barrier, Kind, Surface
from gateway.vendors.profile.model import Profile
from gateway.vendors.profile.selectors import as_list, holds, select
from gateway.vendors.profile.templates import RequestTemplate, Unaddressable, filler
from gateway.vendors.reading.large import LARGE, apart_if_large
from gateway.vendors.reading.records import Record, RecordReader
from gateway.vendors.reading.resolved import read_resolved
from gateway.vendors.storage.expiries import Expiries, StoreTtls
from gateway.vendors.transports.wire import Reply, ReplyTooLarge, Request, Transport, VendorError, VendorRefused

# These describe one message, and would be wrong on another.
_NOT_COPIED = (
    "content-",
    "accept",
    "if-",
    "range",
    "expect",
    "idempotency-",
    "x-idempotency-",
    "digest",
    "repr-digest",
)
_PAUSES_AFTER_A_CRASH = (0.01, 0.05, 0.2)


def position_of(barrier: Barrier, reply: Reply) -> int | None:
    if barrier.position is None:
        return None
    view = {"headers": reply.headers} if barrier.position.startswith("headers.") else reply.view
    try:
        return int(select(barrier.position, view))
    except (TypeError, ValueError, OverflowError):
        return None


def _failure_of(reply: Reply, kind: Kind) -> ReadOutcome | None:
    if reply.ok:
        return None
    if reply.is_outage:
        return ReadOutcome.OUTAGE
    if holds(kind.get.denied, reply.view):
        return ReadOutcome.DENIED
    return ReadOutcome.REJECTED if reply.status in (401, 402, 403, 407) else None


class Vendor:
    def __init__(
        self,
        profile: Profile,
        transport: Transport,
        records: RecordReader,
        budget: Budget,
        clock: Callable[[], float],
        ttls: StoreTtls | None = None,
    ) -> None:
        self.ttls = ttls or StoreTtls()
        self.profile = profile
        self.transport = transport
        self.records = records
        self._budget, self._pacing, self._outage = budget, Pacing(), Outage()
        self._clock = clock
        barriers = (kind.write_barrier for kind in profile.kinds.values())
        log = next((barrier for barrier in barriers if barrier.type == "log_position"), None)
        self.own_mutations = None if log is None else OwnMutations(partial(position_of, log))
        self.lists = Lists(profile, self._read, self._records_in)
        self._shared: dict[object, asyncio.Future[Reply]] = {}
        self.next_polls: dict[str, float] = {}
        """For each operation that was still running, when it is worth asking again."""
        self.stated_names: dict[tuple[str, str, int], str] = {}
        """What the vendor has said of synonyms, the least recently used first."""
        self.take_fingerprints: Callable[[Record, bool], None] = lambda _record, _by_id: None
        """Called for each record of a large reply, since the guards would hold up other callers to do it later."""
        self._fill_caller_headers = filler(profile.scope.caller_headers)
        # One request's calls all speak for the same caller.
        self._headers_stating = lru_cache(maxsize=256)(self._render_headers)
        self._label_headers = {name.lower() for name in profile.scope.caller_headers}
        self.credential_headers = {name.lower() for name in profile.credential_headers}

    def caller_of(self, request: Request, labels: Labels) -> Caller:
        """Every other header is kept, since a vendor may route or authorise by any of them."""
        headers = {
            name: value
            for raw_name, value in request.headers.items()
            if not (name := raw_name.lower()).startswith(_NOT_COPIED) and name not in self._label_headers
        }
        return Caller(headers=headers, labels=labels)

    def credential_of(self, caller: Caller) -> dict[str, str]:
        return {name: value for name, value in caller.headers.items() if name in self.credential_headers}

    def with_credential(self, caller: Caller, credential: Mapping[str, str]) -> Caller:
        # A session belongs to the credential that opened it.
        replaced = {*self.credential_headers, "mcp-session-id"}
        headers = {name: value for name, value in caller.headers.items() if name not in replaced}
        return Caller(
            headers=headers | {name.lower(): value for name, value in credential.items()}, labels=caller.labels
        )

    def variables(self, kind: Kind, record_id: str | None, labels: Labels, **more: Any) -> dict[str, Any]:
        address = {} if record_id is None else kind.address_of(record_id)
        return {**address, "scope": self.profile.scope.variables(labels), **more}

    def build(
        self,
        template: RequestTemplate,
        variables: Mapping[str, Any],
        caller: Caller,
        page: Mapping[str, Any] | None = None,
    ) -> Request:
        return template.build(variables, caller.headers | self._headers_stating(*caller.labels.items()), page)

    def build_read(
        self,
        template: RequestTemplate,
        variables: Mapping[str, Any],
        caller: Caller,
        page: Mapping[str, Any] | None = None,
    ) -> Request:
        request = self.build(template, variables, caller, page)
        request.only_reads = True
        return request

    def _render_headers(self, *labels: tuple[str, str]) -> dict[str, str]:
        stated = self._fill_caller_headers({"scope": self.profile.scope.variables(dict(labels))})
        return {**stated, "accept": "application/json"}

    async def forward(self, request: Request) -> Reply:
        is_mutation = purpose.get() in (Purpose.WRITE, Purpose.FORGET)
        reply = await self._transmit(request, own=False, is_mutation=is_mutation)
        if reply.status < 500:
            self._outage.note_answer()
        self._pacing.note_client(mutation=is_mutation)
        self._budget.note(request, reply)
        return reply

    async def send(self, request: Request, caller: Caller) -> Reply:
        budget, late = self._budget, purpose.get() in LATE
        if not caller.urgent:
            self._outage.require_a_turn(request)
        if late:
            await self._pacing.give_way()
        if (wait := budget.spend(request, urgent=caller.urgent)) > 0:
            await budget.wait(request, wait)
        began = ambient.monotonic()
        try:
            reply = await self._transmit(request, own=True, is_mutation=not request.only_reads)
        except VendorError as error:
            self._note_error(request, error)
            raise
        self._note_reply(request, reply)
        if late:
            self._pacing.note_late_call(ambient.monotonic() - began)
        budget.note(request, reply)
        return reply

    def _transmit(self, request: Request, *, own: bool, is_mutation: bool) -> Awaitable[Reply]:
        sending = self.transport.send(request, own=own)
        return self.own_mutations.noting(sending) if is_mutation and self.own_mutations is not None else sending

    def _note_error(self, request: Request, error: VendorError) -> None:
        # A page that is too large is asked for again, shorter.
        if not (request.most_bytes and isinstance(error, ReplyTooLarge)):
            report_failure(error)
        if error.reason in (Reason.VENDOR_UNREACHABLE, Reason.VENDOR_TIMEOUT):
            self._outage.note_failure(request)

    def _note_reply(self, request: Request, reply: Reply) -> None:
        if reply.status >= 500:
            self._outage.note_failure(request)
        else:
            self._outage.note_answer()
        if reply.is_outage:
            report_failure(VendorRefused(reply))

    async def send_shared(self, request: Request, caller: Caller) -> Reply:
        """Joins an equal call that is in flight. Only for a read whose answer, once given, stays true."""
        key = (request.method, request.target, request.body, *request.headers.items())
        if key not in self._shared:
            self._shared[key] = asyncio.ensure_future(self.send(request, caller))
            # Taking the exception keeps asyncio quiet if every waiter has left.
            self._shared[key].add_done_callback(
                lambda done: (self._shared.pop(key), done.cancelled() or done.exception())
            )
        return await asyncio.shield(self._shared[key])

    def acknowledgement(self, barrier: Barrier, reply: Reply | None) -> Acknowledgement:
        """With no reply, nothing is known about when the mutation takes effect."""
        if reply is None:
            return Acknowledgement(type="synchronous" if barrier.type == "synchronous" else "none", at=self._clock())
        if holds(barrier.synchronous_if, reply.view):
            return Acknowledgement(type="synchronous", at=self._clock())
        if barrier.type != "poll":
            return Acknowledgement(type=barrier.type, at=self._clock(), position=position_of(barrier, reply))
        handles = [str(handle) for handle in as_list(select(barrier.handle, reply.view)) if handle]
        if not handles:
            return Acknowledgement(type=barrier.without_handle, at=self._clock())
        return Acknowledgement(type="poll", at=self._clock(), handle="\n".join(handles))

    async def _read(
        self,
        kind: Kind,
        template: RequestTemplate,
        variables: Mapping[str, Any],
        caller: Caller,
        page: Any = None,
        most_bytes: int | None = None,
    ) -> ReadResult:
        """An observation that is UNCLEAR until its caller has made sense of the reply."""
        started = self._clock()
        try:
            request = self.build_read(template, variables, caller, page)
            request.most_bytes = most_bytes
            reply = await self._send_read(request, caller)
        except VendorError as error:
            return ReadResult(ReadOutcome.OUTAGE, started, error=error)
        except Unaddressable:
            return ReadResult(ReadOutcome.UNCLEAR, started)
        position = position_of(kind.read_barrier, reply)
        return ReadResult(_failure_of(reply, kind) or ReadOutcome.UNCLEAR, started, position, reply=reply)

    async def _send_read(self, request: Request, caller: Caller) -> Reply:
        """A store may crash on a read that meets a write. A client's call must not fail for a read that it never made.

        Other work has no client waiting, and comes round again by itself.
        """
        reply = await self.send(request, caller)
        for pause in _PAUSES_AFTER_A_CRASH if caller.urgent else ():
            if reply.status != HTTPStatus.INTERNAL_SERVER_ERROR:
                break
            await asyncio.sleep(pause)
            reply = await self.send(request, caller)
        return reply

    async def _records_in(
        self, reply: Reply, kind: Kind, items: list[Any], known: Labels, surface: Surface | None = None
    ) -> list[Record | None]:
        """With no surface, they were read by id."""
        shape = () if surface is None else (surface.address, surface.content)

        def read() -> list[Record | None]:
            records = self.records.read(kind, items, known, *shape)
            if len(reply.body) > LARGE:
                for record in filter(None, records):
                    self.take_fingerprints(record, surface is None)
            return records

        return await apart_if_large(len(reply.body), read)

    def expiries_of(self, kind: Kind) -> Expiries | None:
        return self.ttls.expiries if kind.renewal_switch is not None else None

    async def read_expiries(self, kind: Kind, records: Sequence[Record]) -> None:
        """Leaves in each record when the store lets it expire, where that can be read."""
        if (expiries := self.expiries_of(kind)) is None:
            return
        seconds_left = await expiries.seconds_left(records)
        for record in records:
            if record.id in seconds_left:
                record.expires_at = self._clock() + seconds_left[record.id]

    async def renew(self, kind: Kind, record_id: str, caller: Caller) -> ReadOutcome:
        """A read by id that renews the record's TTL, which the gateway's other reads never do."""
        switch = {f"{'body' if kind.get.body else 'query'}.{kind.renewal_switch}": True}
        read = await self._read(kind, kind.get, self.variables(kind, record_id, caller.labels), caller, switch)
        return read.outcome if self._answer(kind, read) is None else ReadOutcome.FOUND

    async def get(self, kind: Kind, record_id: str, caller: Caller, *, with_expiry: bool = True) -> ReadResult:
        read = await self._get(kind, record_id, caller)
        if with_expiry:
            await self.read_expiries(kind, read.records)
        return read

    async def _get(self, kind: Kind, record_id: str, caller: Caller) -> ReadResult:
        observation = await self._read(kind, kind.get, self.variables(kind, record_id, caller.labels), caller)
        if observation.reply is not None and holds(kind.get.unaddressable, observation.reply.view):
            return await self._get_from_listing(kind, record_id, caller)
        if (reply := self._answer(kind, observation)) is not None:
            known = observation.labels = caller.labels | self.profile.labels_in(kind, record_id)
            found = await self._records_in(reply, kind, as_list(select(kind.get.record, reply.view)), known)
            observation.records = [record for record in found if record is not None and record.content is not None]
            if kind.get.exact:
                observation.records = [record for record in observation.records if record.key == kind.key_of(record_id)]
            observation.outcome = ReadOutcome.FOUND if observation.records else ReadOutcome.UNCLEAR
        return observation

    async def get_several(self, kind: Kind, ids: Sequence[str], caller: Caller, *, with_expiry: bool) -> ReadResult:
        """One batch read. It is FOUND only if every record in the reply can be read, so that the others are absent."""
        variables, named = self.variables(kind, ids[0], caller.labels), kind.get.naming(map(kind.address_of, ids))
        read = await self._read(kind, kind.get, variables, caller, named)
        if (reply := self._answer(kind, read)) is not None:
            known = caller.labels | self.profile.labels_in(kind, ids[0])
            found = await self._records_in(reply, kind, as_list(select(kind.get.record, reply.view)), known)
            records = [record for record in found if record is not None and record.content is not None]
            if records and len(records) == len(found):
                read.outcome, read.records = ReadOutcome.FOUND, records
        if with_expiry:
            await self.read_expiries(kind, read.records)
        return read

    async def _get_from_listing(self, kind: Kind, record_id: str, caller: Caller) -> ReadResult:
        labels, separator = caller.labels | self.profile.labels_in(kind, record_id), self.profile.scope.separator
        variables = self.variables(kind, record_id, labels)
        read = await self.lists.scan(kind, kind.surfaces[kind.listing or ""], variables, caller, None)
        read.records = [hit for hit in read.records if is_at(hit.id, record_id, separator)][:1]
        read.outcome, read.labels = ReadOutcome.FOUND if read.records else read.outcome, labels
        return read

    def _answer(self, kind: Kind, observation: ReadResult) -> Reply | None:
        """The reply, unless it is a failure or the sentinel."""
        if observation.outcome is not ReadOutcome.UNCLEAR or observation.reply is None:
            return None
        get, view = kind.get, observation.reply.view
        if holds(get.absent, view) or holds(get.soft_deleted, view):
            observation.outcome = ReadOutcome.ABSENT
            return None
        return observation.reply if observation.reply.ok else None

    async def resolve(self, kind: Kind, record_id: str, caller: Caller, *, with_expiry: bool = True) -> ReadResult:
        if kind.resolve.request is None:
            return self.resolved_from(kind, await self.get(kind, record_id, caller, with_expiry=with_expiry))
        observation = await self._read(
            kind, kind.resolve.request, self.variables(kind, record_id, caller.labels), caller
        )
        if (reply := self._answer(kind, observation)) is not None and isinstance(reply.view.get("body"), dict):
            observation.outcome = ReadOutcome.FOUND
            observation.labels = caller.labels | self.profile.labels_in(kind, record_id)
        return self.resolved_from(kind, observation)

    def resolved_from(self, kind: Kind, observation: ReadResult) -> ReadResult:
        if observation.outcome is not ReadOutcome.FOUND or observation.reply is None:
            return observation
        view = {**observation.reply.view, "item": observation.record and observation.record.document}
        try:
            resolved = read_resolved(
                kind.resolve, self.profile.scope, view, self.profile.found_under(kind, observation.labels)
            )
        except (ValueError, OverflowError):
            return ReadResult(
                ReadOutcome.UNCLEAR,
                observation.started,
                observation.position,
                observation.records,
                reply=observation.reply,
            )
        if observation.record is not None and (expires_at := observation.record.expires_at) is not None:
            resolved.shows_expiry = True
            resolved.remaining = None if expires_at == math.inf else expires_at - self._clock()
        return ReadResult(
            ReadOutcome.FOUND,
            observation.started,
            observation.position,
            observation.records,
            resolved,
            observation.reply,
        )
