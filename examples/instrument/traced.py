# pip install openai opentelemetry-sdk opentelemetry-exporter-otlp-proto-http openinference-instrumentation-openai
from openinference.instrumentation.openai import OpenAIInstrumentor
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
OpenAIInstrumentor().instrument(tracer_provider=provider)


def turn(session_id, user_id):
    """Wrap each turn of a conversation in `with turn(...):`."""
    attributes = {"session.id": session_id, "user.id": user_id}
    return provider.get_tracer("agent").start_as_current_span("turn", attributes=attributes)
