"""Names the session, the user and the thread on spans."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Literal, cast
from weakref import WeakSet

from opentelemetry import context, trace
from opentelemetry.sdk.trace import Span, SpanProcessor, TracerProvider

_NAMES = context.create_key("llm-signals")
_served: WeakSet[TracerProvider] = WeakSet()


def _current_names() -> Mapping[str, str]:
    return cast(Mapping[str, str], context.get_value(_NAMES) or {})


class _Namer(SpanProcessor):
    def on_start(self, span: Span, parent_context: context.Context | None = None) -> None:
        span.set_attributes(_current_names())


@contextmanager
def session(
    id: str | int | None = None,
    *,
    user: str | int | None = None,
    thread: Literal["main", "agent", "side"] | None = None,
    provider: TracerProvider | None = None,
) -> Iterator[None]:
    """Every span that starts inside gets these names. An inner block keeps what it does not name itself.

    Give `provider` if your instrumentation does not use the global one.
    """
    if thread not in (None, "main", "agent", "side"):
        raise ValueError(f'thread is "main", "agent" or "side", and not {thread!r}.')
    chosen = provider or trace.get_tracer_provider()
    if isinstance(chosen, TracerProvider) and chosen not in _served:
        _served.add(chosen)
        chosen.add_span_processor(_Namer())
    given = {"session.id": id, "user.id": user, "signals.thread": thread}
    names = {name: str(value) for name, value in given.items() if value is not None}
    token = context.attach(context.set_value(_NAMES, {**_current_names(), **names}))
    try:
        yield
    finally:
        context.detach(token)
