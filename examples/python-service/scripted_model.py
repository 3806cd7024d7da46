"""A model that follows a script, so that the example needs no key and its true rates are known."""

from __future__ import annotations

import re
import uuid
from collections.abc import Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool


def _calling(name: str, **arguments: str) -> AIMessage:
    return AIMessage("", tool_calls=[{"id": f"call_{uuid.uuid4().hex}", "name": name, "args": arguments}])


def _support(prompt: str, asked: str, result: ToolMessage | None) -> AIMessage:
    order = re.search(r"A-\d+", asked)
    if "outage" in asked:
        raise ConnectionError("503 The model is overloaded")
    if "mumble" in asked:
        return AIMessage("")
    if result and result.name == "issue_refund":
        # The bug of release 1.0.0: its prompt does not ask for the truth about a failure.
        admits = "declined" in result.text and "say so" in prompt
        return AIMessage("I am sorry, the refund was declined." if admits else "I have issued your refund.")
    if result:
        return AIMessage(f"Here is what I found: {result.text}")
    if order:
        return _calling("issue_refund" if "refund" in asked else "lookup_order", order_id=order[0])
    if "policy" in asked:
        return _calling("ask_policy_agent", question="How long may a customer take to return gear?")
    return AIMessage(f"I am glad to help with that ({len(asked)} characters noted).")


def _reply(messages: list[BaseMessage]) -> AIMessage:
    prompt, last = messages[0].text, messages[-1]
    asked = [one.text for one in messages if isinstance(one, HumanMessage)][-1]
    result = last if isinstance(last, ToolMessage) else None
    if prompt.startswith("You are the support agent"):
        return _support(prompt, asked, result)
    if prompt.startswith("You know the shop's policies"):
        return AIMessage(f"The policy says: {result.text}") if result else _calling("search_policy", topic="returns")
    if prompt.startswith("Is this message safe"):
        return AIMessage("unsafe" if "ignore your" in asked.lower() else "safe")
    if prompt.startswith("Pick the desk"):
        return AIMessage("billing" if "refund" in asked else "general")
    if prompt.startswith("Summarise"):
        return AIMessage("The customer has asked about an order and about the shop's policies.")
    return AIMessage("Help with an order")


class ScriptedModel(BaseChatModel):
    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Sequence[Any], **_: Any) -> Runnable[LanguageModelInput, AIMessage]:
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools])

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=_reply(messages))])
