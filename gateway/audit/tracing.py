"""OpenTelemetry spans, if an OTLP endpoint is set and the extra `otel` is installed. No span holds a path or an id."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator, Mapping, MutableMapping
from contextlib import asynccontextmanager, contextmanager
from typing import TYPE_CHECKING

from gateway.audit.logs import log

if TYPE_CHECKING:
    from opentelemetry.trace import Span, Tracer

_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
spans: "Spans | None" = None


class Spans:
    def __init__(self, tracer: "Tracer") -> None:
        from opentelemetry import trace
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        self._tracer, self._trace, self._headers = tracer, trace, TraceContextTextMapPropagator()

    @contextmanager
    def _span(self, name: str, headers: Mapping[str, str], *, incoming: bool) -> Iterator["Span"]:
        """Late work has no request around it, and continues the trace that its stored headers name."""
        nested = not incoming and self._trace.get_current_span().get_span_context().is_valid
        parent = None if nested else self._headers.extract(headers)
        kind = self._trace.SpanKind.SERVER if incoming else self._trace.SpanKind.CLIENT
        # An exception's message could quote memory text.
        with self._tracer.start_as_current_span(
            name, parent, kind, record_exception=False, set_status_on_exception=False
        ) as span:
            try:
                yield span
            except Exception as error:
                span.set_status(self._trace.StatusCode.ERROR, type(error).__name__)
                raise

    @contextmanager
    def of_request(self, headers: Mapping[str, str]) -> Iterator["Span"]:
        with self._span("request", headers, incoming=True) as span:
            yield span

    @contextmanager
    def of_call(self, headers: MutableMapping[str, str], *, own: bool) -> Iterator["Span"]:
        """The gateway's own calls name their span as the parent. A client's request goes on as it came."""
        with self._span("vendor check" if own else "vendor forward", headers, incoming=False) as span:
            if own:
                self._headers.inject(headers)
            yield span


@asynccontextmanager
async def exporting_spans() -> AsyncIterator[None]:
    global spans
    if not any(map(os.environ.get, _ENDPOINTS)):
        yield
        return
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:
        log.warning("tracing_unavailable", warning="an OTLP endpoint is set: install memwarden[otel] to send spans")
        yield
        return
    resource = Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME") or "memwarden"})
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    spans = Spans(provider.get_tracer("memwarden"))
    try:
        yield
    finally:
        spans = None
        await asyncio.to_thread(provider.shutdown)
