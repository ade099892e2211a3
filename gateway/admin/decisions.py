"""Stored decisions: a filtered list, counts over time, and one decision explained."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from typing import TypeVar

from aiohttp import web

from gateway.admin.access import AdminError, tenant_of
from gateway.audit import history
from gateway.audit.decisions import timestamp
from gateway.audit.explanations import explain
from gateway.audit.journal import Journal
from gateway.operations.privacy.empty_searches import empty_search_receipt
from gateway.operations.privacy.erasures import erasure_of
from gateway.policy.durations import parse_duration
from gateway.rules.verdicts import Reason, Verdict
from gateway.vendors.reading.requests import check_name

routes = web.RouteTableDef()
T = TypeVar("T")
_MOST_EVENTS = 10_000


def _parameter(request: web.Request, name: str, parse: Callable[[str], T], default: T, shape: str) -> T:
    try:
        return parse(request.query[name]) if name in request.query else default
    except (ValueError, OverflowError):
        raise AdminError(400, Reason.MALFORMED_REQUEST, f"{name} must be {shape}.") from None


def _moment(request: web.Request, name: str, now: float, default: float) -> float:
    def parse(text: str) -> float:
        if not re.match(r"\d{4}-\d\d-\d\d", text):
            return now - parse_duration(text)
        moment = datetime.fromisoformat(text.upper())
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()

    return _parameter(request, name, parse, default, "a time like 2025-01-31T09:00:00Z, or an age like 15m")


def _choices(request: web.Request, name: str, known: list[str] | None = None) -> frozenset[str]:
    given = frozenset(part.strip().lower() for value in request.query.getall(name, ()) for part in value.split(","))
    if known is not None and (unknown := given.difference(known)):
        raise AdminError(400, Reason.MALFORMED_REQUEST, f"The {name} {min(unknown)!r} is none of: {', '.join(known)}.")
    return given


def _filter(request: web.Request, journal: Journal) -> history.EventFilter:
    now = journal.now()
    since = max(_moment(request, "since", now, 0), now - journal.retention)
    # A minute ahead, since other gateways' idea of the time is not quite this one's.
    until = min(_moment(request, "until", now, now + 60), now + 60)
    verdicts, reasons = _choices(request, "verdict", list(Verdict)), _choices(request, "reason", list(Reason))
    primary = "true" in _choices(request, "primary", ["true", "false"])
    return history.EventFilter(since, until, _choices(request, "event"), verdicts, reasons, primary)


async def _journal(request: web.Request) -> Journal:
    """With this worker's latest decisions in it. Other workers' follow within a second."""
    journal = tenant_of(request).audit.journal
    await journal.flush()
    return journal


def _limit(text: str) -> int:
    if not 0 <= int(text) <= _MOST_EVENTS:
        raise ValueError
    return int(text)


def _cursor(text: str) -> str | None:
    if not re.fullmatch("[0-9]{1,15}-[0-9]{1,15}", text):
        raise ValueError
    return text


def _place(text: str) -> history.StreamPlace | None:
    batch, _, line = text.rpartition("-")
    _cursor(batch)
    return history.StreamPlace(batch, int(line))


def _step(text: str) -> int | None:
    if not (seconds := parse_duration(text)) or seconds % 60:
        raise ValueError
    return int(seconds)


@routes.get("/v1/tenants/{tenant}/events")
async def get_events(request: web.Request) -> web.Response:
    """Takes a filter, `record` in any spelling that the vendor takes, and `limit` (100; at most 10,000). Gives the
    latest `events` that match, oldest first, with `cursor` and `older`. `before=OLDER` gives the page before; `older`
    is null on the last. `after=CURSOR` gives the next ones; ask again until the cursor stays.
    """
    journal = await _journal(request)
    wanted = _filter(request, journal)
    limit = _parameter(request, "limit", _limit, 100, f"a whole number from 0 to {_MOST_EVENTS}")
    after = _parameter(request, "after", _cursor, None, "the cursor of an earlier reply")
    before = _parameter(request, "before", _place, None, "the value of older in an earlier reply")
    if after and before:
        raise AdminError(400, Reason.MALFORMED_REQUEST, "Give after or before, not both.")
    if record := request.query.get("record"):
        wanted = replace(wanted, record=check_name("the record", record), key_of=tenant_of(request).profile.key_of)
    search = history.following(journal, wanted, after) if after else history.latest(journal, wanted, limit, before)
    page = await search
    return web.json_response({"events": page.events, "cursor": page.cursor, "older": page.older and str(page.older)})


@routes.get("/v1/tenants/{tenant}/summary")
async def get_summary(request: web.Request) -> web.Response:
    """Takes a filter, and a `step` such as `5m`. Gives the gateway's time as `now`, and `counts`, each with `event`,
    `verdict`, `reason`, `count` and its step's `start`.
    """
    journal = await _journal(request)
    step = _parameter(request, "step", _step, None, "a whole number of minutes, like 5m or 1h")
    if "record" in request.query:
        raise AdminError(400, Reason.MALFORMED_REQUEST, "Decisions are not counted by record; events lists them.")
    counts = await history.tally(journal, _filter(request, journal), step)
    return web.json_response({"counts": counts, "now": timestamp(journal.now())})


@routes.get("/v1/tenants/{tenant}/decisions")
async def get_decision(request: web.Request) -> web.Response:
    """Takes `id`. Gives up to 1,000 `events` that bear it, each with an `explanation`, and the `erasure` if it is one.
    `found_nothing` is true for an export that has a certificate.
    """
    journal = await _journal(request)
    if not (decision := request.query.get("id")):
        raise AdminError(400, Reason.MALFORMED_REQUEST, "Give the decision as ?id=.")
    events = await history.of_decision(journal, check_name("the id", decision))
    explained = [event | {"explanation": explain(event)} for event in events]
    tenant = tenant_of(request)
    return web.json_response(
        {
            "decision": decision,
            "events": explained,
            "erasure": await erasure_of(tenant, decision),
            "found_nothing": await empty_search_receipt(tenant, decision) is not None,
        }
    )
