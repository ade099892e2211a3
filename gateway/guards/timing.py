"""Where a request's time goes: to the vendor, to waiting for a barrier, or to the gateway itself."""

import asyncio
from collections.abc import Awaitable, Mapping
from contextvars import ContextVar
from time import perf_counter
from typing import Protocol, TypeVar

from gateway.audit import metrics, tracing
from gateway.vendors.calls.purposes import purpose
from gateway.vendors.profile.routes import GUARDED, Route
from gateway.vendors.transports.wire import Reply, Request, Transport


class _Routed(Protocol):
    route: Route | None


class _Response(Protocol):
    @property
    def status(self) -> int: ...
    @property
    def headers(self) -> Mapping[str, str]: ...


R = TypeVar("R", bound=_Response)


class _Stopwatch:
    """Waits may overlap, so it runs while at least one is open."""

    __slots__ = ("_open", "_since", "_total", "paused")

    def __init__(self) -> None:
        self._open, self._since, self._total, self.paused = 0, 0.0, 0.0, 0.0

    def __enter__(self) -> None:
        if not self._open:
            self._since = perf_counter()
        self._open += 1

    def __exit__(self, *_: object) -> None:
        self._open -= 1
        if not self._open:
            self._total += perf_counter() - self._since

    def waited(self, now: float) -> float:
        return self._total + (now - self._since if self._open else 0.0)


# The tasks of a request inherit its stopwatch. Late work runs on this one, which nobody reads.
_STOPWATCH = ContextVar("stopwatch", default=_Stopwatch())  # noqa: B039


async def measured(tenant: str, exchange: _Routed, headers: Mapping[str, str], serving: Awaitable[R]) -> R:
    """Count and time one request. `exchange` knows its route by the time that `serving` is done."""
    stopwatch, started, spans = _Stopwatch(), perf_counter(), tracing.spans
    _STOPWATCH.set(stopwatch)
    response = await (serving if spans is None else _traced(spans, tenant, exchange, headers, serving))
    action, now = exchange.route.action if exchange.route else "unmatched", perf_counter()
    metrics.requests(tenant, action, response.status).inc()
    if action in GUARDED:
        waited, paused = stopwatch.waited(now), stopwatch.paused
        metrics.overhead(tenant, action).observe(now - started - waited)
        metrics.vendor_time(tenant, action).observe(max(waited - paused, 0.0))
        if paused:
            metrics.barrier_wait(tenant, action).observe(min(paused, waited))
    return response


async def _traced(
    spans: tracing.Spans, tenant: str, exchange: _Routed, headers: Mapping[str, str], serving: Awaitable[R]
) -> R:
    with spans.of_request(headers) as span:
        response = await serving
        span.update_name(exchange.route.match if exchange.route else "unmatched route")
        span.set_attributes({"memwarden.tenant": tenant, "http.response.status_code": response.status})
        for name in ("verdict", "reason", "decision"):
            if value := response.headers.get(f"Memwarden-{name}"):
                span.set_attribute(f"memwarden.{name}", value)
        return response


async def wait_for_barrier(seconds: float) -> None:
    """The pause between two rounds of checks."""
    stopwatch = _STOPWATCH.get()
    stopwatch.paused += seconds
    with stopwatch:
        await asyncio.sleep(seconds)


class MeasuredTransport:
    def __init__(self, tenant: str, transport: Transport) -> None:
        self._tenant, self._transport = tenant, transport

    async def send(self, request: Request, *, own: bool) -> Reply:
        label = purpose.get().value if own else "client"
        metrics.vendor_calls(self._tenant, label).inc()
        reply = await self._timed(request, own=own)
        metrics.vendor_bytes(self._tenant, label).inc(len(request.body) + len(reply.body))
        return reply

    async def _timed(self, request: Request, *, own: bool) -> Reply:
        with _STOPWATCH.get():
            if tracing.spans is None:
                return await self._transport.send(request, own=own)
            with tracing.spans.of_call(request.headers, own=own) as span:
                reply = await self._transport.send(request, own=own)
                span.set_attributes({"http.request.method": request.method, "http.response.status_code": reply.status})
                return reply

    async def close(self) -> None:
        await self._transport.close()
