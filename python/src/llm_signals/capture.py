"""Takes the spans and log records of one run, and keeps them from the application's own exporters."""

from __future__ import annotations

import base64
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any
from unittest.mock import patch

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import (
    ConcurrentMultiSpanProcessor,
    ReadableSpan,
    SynchronousMultiSpanProcessor,
    TracerProvider,
    sampling,
)
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SimpleSpanProcessor

try:
    from opentelemetry.exporter.otlp.proto.common.log_encoder import encode_logs
    from opentelemetry.sdk.logs.export import BatchLogRecordProcessor, SimpleLogRecordProcessor
except ImportError:  # Before 1.46, these had private names.
    from opentelemetry.exporter.otlp.proto.common._log_encoder import encode_logs
    from opentelemetry.sdk._logs.export import BatchLogRecordProcessor, SimpleLogRecordProcessor


@dataclass
class Captured:
    spans: list[ReadableSpan] = field(default_factory=list)
    logs: list[Any] = field(default_factory=list)

    def exports(self) -> dict[str, str]:
        """OTLP requests, as protobuf in base64."""
        requests: dict[str, Any] = {"traces": encode_spans(self.spans), "logs": encode_logs(self.logs)}
        return {kind: base64.b64encode(request.SerializeToString()).decode() for kind, request in requests.items()}


@contextmanager
def capturing() -> Iterator[Captured]:
    """It works on the SDK's classes, because an instrumentation may have been given any provider."""
    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        trace.set_tracer_provider(TracerProvider())
    captured = Captured()

    def then_keep(on_end: Callable[[Any, ReadableSpan], None]) -> Callable[[Any, ReadableSpan], None]:
        def keep(processor: object, span: ReadableSpan) -> None:
            on_end(processor, span)
            captured.spans.append(span)

        return keep

    with ExitStack() as stack:
        for group in (SynchronousMultiSpanProcessor, ConcurrentMultiSpanProcessor):
            stack.enter_context(patch.object(group, "on_end", then_keep(group.on_end)))
        # A replayed failure must not count in production's rates.
        for exporting in (SimpleSpanProcessor, BatchSpanProcessor):
            stack.enter_context(patch.object(exporting, "on_end", lambda *_: None))
        for emitting in (SimpleLogRecordProcessor, BatchLogRecordProcessor):
            stack.enter_context(patch.object(emitting, "on_emit", lambda _, record: captured.logs.append(record)))
        stack.enter_context(patch.object(sampling.TraceIdRatioBased, "should_sample", sampling.ALWAYS_ON.should_sample))
        yield captured
