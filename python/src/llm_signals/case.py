"""What a replayed agent receives. It never sees the baseline or the expectation."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from llm_signals.errors import ToolError


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@dataclass(frozen=True)
class Case:
    id: str
    name: str
    run: int
    """Counts from 1."""
    input: dict[str, Any]
    """As in the dataset: `messages`, `tools`, `toolResults` and `context`."""
    _exchange: Callable[[str, object], dict[str, Any]] = field(repr=False)

    @property
    def question(self) -> str:
        """The user's last message."""
        return next((one["content"] for one in reversed(self.input["messages"]) if one["role"] == "user"), "")

    @property
    def messages(self) -> list[dict[str, Any]]:
        """The conversation in OpenAI's chat format, which LangChain reads too, without production's system prompt."""
        messages: list[dict[str, Any]] = []
        for place, one in enumerate(self.input["messages"]):
            if one["role"] == "system":
                continue
            calls = {f"call_{place}_{index}": call for index, call in enumerate(one.get("toolCalls", []))}
            messages.append({"role": one["role"], "content": one["content"]})
            if calls:
                messages[-1]["tool_calls"] = [
                    {
                        "id": key,
                        "type": "function",
                        "function": {"name": call["name"], "arguments": as_text(call.get("arguments") or {})},
                    }
                    for key, call in calls.items()
                ]
            for key, call in calls.items():
                told = call.get("result", call.get("error") or "")
                messages.append({"role": "tool", "tool_call_id": key, "content": as_text(told)})
        return messages

    def call_tool(self, name: str, arguments: object = None) -> Any:
        """Gives the recorded result, or the stub's. Raises `ToolError` for a recorded error or an unknown call."""
        reply = self._exchange(name, arguments)
        if reply.get("error"):
            raise ToolError(reply["error"], reply.get("result"))
        return reply.get("result")
