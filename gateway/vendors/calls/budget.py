"""Pacing the gateway's own calls, so that they leave the vendor's rate limit to the clients."""

import asyncio
from collections.abc import Collection
from email.utils import parsedate_to_datetime

from gateway import ambient
from gateway.rules.verdicts import Reason
from gateway.vendors.transports.wire import Reply, Request, VendorError

_LONGEST_PAUSE = 300.0
_BURST_SECONDS = 10.0
_CLIENTS_RESERVE = 0.1
"""The end of each rate limit's window that own calls leave alone."""


def _retry_after(reply: Reply) -> float:
    value = reply.headers.get("Retry-After", "").strip()
    if value.isascii() and value.isdigit():
        return float(value)
    try:
        return parsedate_to_datetime(value).timestamp() - ambient.wall_time()
    except ValueError:
        return 1.0 if reply.status == 429 else 0.0


def _until_reset(reply: Reply) -> float:
    try:
        remaining, reset = float(reply.headers["X-RateLimit-Remaining"]), float(reply.headers["X-RateLimit-Reset"])
        limit = float(reply.headers.get("X-RateLimit-Limit", 0))
    except (KeyError, ValueError):
        return 0.0
    if remaining > limit * _CLIENTS_RESERVE:
        return 0.0
    # Some vendors give a Unix time, and others the seconds that are left.
    return reset - ambient.wall_time() if reset > 1e9 else reset


def pause_asked_by(reply: Reply) -> float:
    asked = _retry_after(reply) if reply.status in (429, 503) else 0.0
    if "X-RateLimit-Remaining" in reply.headers and "Retry-After" not in reply.headers:
        asked = max(asked, _until_reset(reply))
    return min(asked, _LONGEST_PAUSE)


class Budget:
    """`calls_per_minute` is the tenant's. A pause that the vendor asks for binds only the credential that met it."""

    def __init__(self, calls_per_minute: int | None, timeout: float, credential_headers: Collection[str] = ()) -> None:
        self._interval = 60 / calls_per_minute if calls_per_minute else 0.0
        self._timeout, self._credential_headers = timeout, credential_headers
        self._spent_until = 0.0
        self._paused_until: dict[int, float] = {}

    def _credential(self, request: Request) -> int:
        return hash(tuple(request.headers.get(name) for name in self._credential_headers))

    def note(self, request: Request, reply: Reply) -> None:
        if (pause := pause_asked_by(reply)) > 0:
            now = ambient.monotonic()
            self._paused_until = {each: until for each, until in self._paused_until.items() if until > now}
            self._paused_until[self._credential(request)] = max(self._pause_of(request), now + pause)

    def _pause_of(self, request: Request) -> float:
        return self._paused_until.get(self._credential(request), 0.0) if self._paused_until else 0.0

    def spend(self, request: Request, *, urgent: bool) -> float:
        """The seconds to wait first. An urgent call stands in for a client's own, and is never held back."""
        if not self._interval and not self._paused_until:
            return 0.0
        now = ambient.monotonic()
        wait = 0.0 if urgent else max(self._pause_of(request), self._spent_until - _BURST_SECONDS) - now
        self._require_within_timeout(wait)
        self._spent_until = max(self._spent_until, now) + self._interval
        return wait

    async def wait(self, request: Request, seconds: float) -> None:
        """Longer, if the vendor refuses another call meanwhile."""
        began = ambient.monotonic()
        while seconds > 0:
            await asyncio.sleep(seconds)
            if (seconds := self._pause_of(request) - ambient.monotonic()) > 0:
                self._require_within_timeout(self._pause_of(request) - began)

    def _require_within_timeout(self, wait: float) -> None:
        if wait > self._timeout:
            raise VendorError(Reason.VENDOR_TIMEOUT, "The budget of calls is spent.", sent=False)
