"""Recorded tools for the OpenAI Agents SDK."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

from agents import Agent, FunctionTool
from mcp.types import CallToolResult, TextContent

from llm_signals.case import Case, as_text
from llm_signals.errors import SignalsError, ToolError


def input_items(case: Case) -> list[Any]:
    """The conversation as `Runner.run` takes it."""
    items: list[Any] = []
    for one in case.messages:
        if one["role"] == "tool":
            items.append({"type": "function_call_output", "call_id": one["tool_call_id"], "output": one["content"]})
        elif one["content"]:
            items.append({"role": one["role"], "content": one["content"]})
        items += [
            {"type": "function_call", "call_id": call["id"], **call["function"]} for call in one.get("tool_calls", [])
        ]
    return items


def _told(case: Case, name: str, arguments: object) -> str:
    """As in production, a tool's failure is told to the model."""
    try:
        return as_text(case.call_tool(name, arguments))
    except ToolError as error:
        return as_text(str(error) if error.result is None else error.result)


def _invoker(case: Case, name: str) -> Callable[[object, str], Awaitable[str]]:
    async def invoke(_context: object, arguments: str) -> str:
        return _told(case, name, arguments)

    return invoke


def _sub_agent(tool: object) -> Agent[Any] | None:
    agent = getattr(tool, "_agent_instance", None)
    return agent if isinstance(agent, Agent) else None


def _reachable(first: Agent[Any]) -> list[Agent[Any]]:
    agents = [first]
    for agent in agents:
        handed: list[Any] = []
        for handoff in agent.handoffs:
            target = (
                handoff if isinstance(handoff, Agent) else (getattr(handoff, "_agent_ref", None) or (lambda: None))()
            )
            if target is None:
                raise SignalsError(f"A hand-off of {agent.name} hides its agent. Make it with `handoff(agent)`.")
            handed.append(target)
        for other in [*handed, *map(_sub_agent, agent.tools)]:
            if other and not any(other is known for known in agents):
                agents.append(other)
    return agents


@contextmanager
def recorded_tools(case: Case, agent: Agent[Any]) -> Iterator[None]:
    """While it is open, the function tools and MCP calls of the agent answer from the case.

    So do those of every agent that it hands off to or uses as a tool.
    """

    async def call_server(name: str, arguments: object, **_: object) -> CallToolResult:
        return CallToolResult(content=[TextContent(type="text", text=_told(case, name, arguments))])

    with ExitStack() as stack:
        for one in _reachable(agent):
            for tool in one.tools:
                if isinstance(tool, FunctionTool) and not _sub_agent(tool):
                    stack.enter_context(patch.object(tool, "on_invoke_tool", _invoker(case, tool.name)))
            for server in one.mcp_servers:
                stack.enter_context(patch.object(server, "call_tool", call_server))
        yield
