"""The agent behind FastAPI. Start it with `uvicorn app:app`. Nothing here says which calls are side calls."""

from __future__ import annotations

from typing import Any

from agent import RELEASE, graph
from fastapi import FastAPI
from llm_signals.tracing import session
from openinference.instrumentation.langchain import LangChainInstrumentor
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.instrumentation.fastapi import FastAPIInstrumentor
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic import BaseModel

provider = TracerProvider(resource=Resource.create({"service.name": "shop-support", "service.version": RELEASE}))
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(), max_queue_size=20_000))
trace.set_tracer_provider(provider)
LangChainInstrumentor().instrument()

app = FastAPI()
FastAPIInstrumentor.instrument_app(app)
histories: dict[str, list[Any]] = {}


class Chat(BaseModel):
    conversation: str
    user: str
    text: str


def reply(messages: list[Any]) -> list[Any]:
    """Gives the history with the agent's answer at its end."""
    state: Any = {"messages": messages}
    return list(graph.invoke(state)["messages"])


@app.post("/chat")
def chat(body: Chat) -> dict[str, str]:
    with session(body.conversation, user=body.user):
        history = reply([*histories.get(body.conversation, []), {"role": "user", "content": body.text}])
    histories[body.conversation] = history
    return {"text": history[-1].text}


@app.get("/health")
def health() -> dict[str, bool]:
    return {"ok": True}
