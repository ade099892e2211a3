"""The life of a guarded read."""

import asyncio
from collections.abc import Awaitable
from functools import partial

from msgspec.structs import replace

from gateway.audit.decisions import Decision, new_id
from gateway.guards.answers import Answer
from gateway.guards.entries import locate
from gateway.guards.read.filter import Filter, Judged
from gateway.guards.read.paging import page_of, repage
from gateway.guards.read.renewals import may_meet_expired_rows, renew_the_served, without_renewal
from gateway.guards.tenant import Tenant
from gateway.index.steps import IndexUnavailable
from gateway.rules.admission import refuse_dropped_fields
from gateway.rules.records import Entry, State
from gateway.rules.scope import Labels
from gateway.rules.verdicts import Reason, unverified
from gateway.threads import on_the_loop
from gateway.vendors.calls.client import position_of
from gateway.vendors.profile.selectors import holds, select
from gateway.vendors.reading.collections import find_hits, remove, without_parts
from gateway.vendors.reading.large import apart_if_large
from gateway.vendors.reading.requests import Call
from gateway.vendors.transports.wire import Reply, VendorError, VendorRefused, View, without_byte_headers

# With these the vendor could answer "what you have is current", or with a part that cannot be parsed.
_CONDITIONS = ("If-None-Match", "If-Modified-Since", "If-Range", "Range")
_IDS_LOGGED = 20
_FAILING_INDEX_TIMEOUT = 0.25


async def guard_read(tenant: Tenant, call: Call) -> Answer:
    request, query = call.request, _query_scope(call, call.view)
    reading = Filter(tenant, call, call.caller_labels() | query, query, tenant.now())
    asked, request.only_reads = call.record_id(call.view), True
    if not tenant.observing:
        admit_read(tenant, call)
        for name in _CONDITIONS:
            request.headers.popall(name, None)
    if request.method == "HEAD":
        request.method = "GET"
    reading.may_meet_expired_rows = await may_meet_expired_rows(tenant, call, query)
    if reading.may_meet_expired_rows and select(call.route.renews, call.view):
        await on_the_loop()
        call = without_renewal(call)
    return await _ask(tenant, call, reading, asked)


async def _ask(tenant: Tenant, call: Call, reading: Filter, asked: str | None) -> Answer:
    more = call.route.also_asks
    if more is None or tenant.observing or select(more.unless, call.view):
        return await _answer(tenant, call, reading, await tenant.vendor.forward(call.request), asked)
    reply = await tenant.vendor.forward(call.amended(more.parts).request)
    answer = await _answer(tenant, call, reading, reply, asked)
    if answer.reply is not None and answer.reply.ok and answer.reply.body:
        answer.reply = without_parts(answer.reply, more.clears)
    return answer


async def _answer(tenant: Tenant, call: Call, reading: Filter, reply: Reply, asked: str | None) -> Answer:
    filtering = _filter(tenant, call, reading, reply, asked)
    try:
        return await (_if_possible(tenant, filtering, reply) if tenant.observing else filtering)
    except (VendorError, VendorRefused) as error:
        if isinstance(error, VendorError) and error.reason is Reason.UNREADABLE_REPLY:
            return await _unreadable(tenant, call, reply, error)
        if tenant.observing:
            return Answer(reply)
        raise


async def _unreadable(tenant: Tenant, call: Call, reply: Reply, error: VendorError) -> Answer:
    """It could hold anything, so it is not served. Only an operator can make the profile and the vendor agree."""
    await on_the_loop()
    details = {"message": str(error)}
    decision = Decision(
        "request_failed", new_id(), unverified(error.reason), None, call.route.match, details, warning=True
    )
    if tenant.observing:
        tenant.audit.log(decision)
        return Answer(reply)
    decision.escalate = True
    await tenant.audit.record(decision)
    return Answer(decision=decision.id, refusal=error)


async def _if_possible(tenant: Tenant, filtering: Awaitable[Answer], reply: Reply) -> Answer:
    """Observing fails open, and once the index has failed it is not waited for until it answers again."""
    try:
        async with asyncio.timeout(_FAILING_INDEX_TIMEOUT if tenant.tasks.index_failing else None):
            answer = await filtering
    except (IndexUnavailable, TimeoutError):
        tenant.tasks.index_failing = True
        return Answer(reply)
    tenant.tasks.index_failing = False
    return answer


def _query_scope(call: Call, view: View) -> Labels:
    return {name: value for name, value in call.stated(view).items() if value != "*"}


def admit_read(tenant: Tenant, call: Call) -> None:
    if call.route.fields is not None:
        refuse_dropped_fields(call.field_names(call.view), call.route.fields, call.route.limiting_fields)
    for view in call.items() if tenant.owns else ():
        reader = call.caller_labels() | _query_scope(call, view)
        states_scope = bool(set(reader) - set(tenant.profile.scope.fixed))
        # A read by id alone is judged by the record's own scope fields.
        if states_scope or call.record_id(view) is None or not call.kind.record.scope:
            tenant.require_owned(reader)


async def _filter(tenant: Tenant, call: Call, reading: Filter, reply: Reply, asked: str | None) -> Answer:
    """`call` is what the vendor was sent, and `reading` has the client's own."""
    if asked is not None and _says_absent(call, reply):
        key, caller = call.kind.key_of(asked), tenant.vendor.caller_of(call.request, reading.reader)
        entry = await tenant.index.transact(lambda txn: txn.entry(locate(txn, tenant, key, caller)))
        return Answer(reply, tombstone=_tombstone(tenant, reading, entry))
    if not reply.ok or not reply.body:
        return Answer(reply)
    judged = await _judge(tenant, call, reading, reply, asked)
    _log_the_hidden(tenant, call, judged)
    if whole := next((each for each in judged if each.hidden and each.hit.is_whole_reply), None):
        return Answer(_as_absent(call, reply), tombstone=_tombstone(tenant, reading, whole.indexed.entry))
    reply, served = await _without_the_hidden(tenant, call, reading, reply, judged)
    if call is not reading.call:
        await renew_the_served(reading, served, asked)
    return Answer(reply)


def _says_absent(call: Call, reply: Reply) -> bool:
    return (reply.ok or reply.status == 404) and holds(call.kind.get.absent, reply.view)


def _as_absent(call: Call, reply: Reply) -> Reply:
    absent = (call.route.missing or call.kind.absent_reply).build(call.view)
    absent.headers = without_byte_headers(reply.headers).copy()
    absent.headers.popall("Last-Modified", None)
    return absent


async def _without_the_hidden(
    tenant: Tenant, call: Call, reading: Filter, reply: Reply, judged: list[Judged]
) -> tuple[Reply, list[Judged]]:
    """The reply to serve, and the hits that are in it."""
    hidden = [each.hit for each in judged if each.hidden is not None]
    if hidden:
        remove(reply.view, hidden)
    if judged and (page := page_of(call)) is not None:
        judge = partial(_judge, tenant, call, replace(reading, renews=False), asked=None)
        if (served := await repage(tenant, call, page, judged, judge)) is not None:
            await reading.learn(served, tenant.now())
            return reply.with_document(reply.view["body"]), served
    served = [each for each in judged if each.hidden is None]
    return reply.with_document(reply.view["body"]) if hidden else reply, served


async def _judge(tenant: Tenant, call: Call, reading: Filter, reply: Reply, asked: str | None) -> list[Judged]:
    if "body" not in reply.view:
        raise VendorError(
            Reason.UNREADABLE_REPLY, "It is not JSON, or is too large, so it cannot be filtered.", sent=True
        )
    reading.position = position_of(call.kind.read_barrier, reply)

    def observe() -> list[Judged]:
        hits = find_hits(tenant.profile, tenant.vendor.records, call.route, reply.view, reading.reader, asked)
        return [reading.observe(hit, asked) for hit in hits]

    return await reading.judge(await apart_if_large(len(reply.body), observe), asked)


def _tombstone(tenant: Tenant, reading: Filter, entry: Entry | None) -> str | None:
    """Told only to a reader who could have seen the record."""
    stone = entry.standing if entry else None
    if stone is None or stone.state not in (State.TOMBSTONED, State.ERASED) or tenant.observing:
        return None
    return stone.decision if tenant.may_see(reading.reader, stone.placement.scope) else None


def _log_the_hidden(tenant: Tenant, call: Call, judged: list[Judged]) -> None:
    if not (hidden := [each for each in judged if each.hidden is not None]):
        return
    ids = [each.hit.record.id for each in hidden[:_IDS_LOGGED]]
    reasons = [str(each.hidden) for each in hidden]
    details = {"removed": {reason: reasons.count(reason) for reason in dict.fromkeys(reasons)}, "records": ids}
    tenant.audit.log(Decision("read_filtered", new_id(), None, ids[0], call.route.match, details))
