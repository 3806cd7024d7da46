"""Recorded tools for LangGraph and LangChain."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any
from unittest.mock import patch

from langchain_core.tools import BaseTool, ToolException

from llm_signals.case import Case
from llm_signals.errors import ToolError

# A recording has the arguments as the model gave them, before any default is filled in.
_given: ContextVar[object] = ContextVar("arguments")


def _replacements(case: Case, tool: BaseTool) -> dict[str, object]:
    run, arun = tool.run, tool.arun

    def note(given: object) -> None:
        # The graph adds its own state to what the model gave.
        _given.set({key: given[key] for key in given if key in tool.args} if isinstance(given, dict) else given)

    def noting_run(tool_input: Any, *more: Any, **options: Any) -> object:
        note(tool_input)
        return run(tool_input, *more, **options)

    async def noting_arun(tool_input: Any, *more: Any, **options: Any) -> object:
        note(tool_input)
        return await arun(tool_input, *more, **options)

    def answer(*_: object, **__: object) -> object:
        try:
            result = case.call_tool(tool.name, _given.get())
        except ToolError as error:
            if error.result is None:
                raise ToolException(str(error)) from None
            result = error.result
        return (result, None) if tool.response_format == "content_and_artifact" else result

    async def answer_later(*_: object, **__: object) -> object:
        return answer()

    return {"run": noting_run, "arun": noting_arun, "_run": answer, "_arun": answer_later}


@contextmanager
def recorded_tools(case: Case, tools: Iterable[BaseTool]) -> Iterator[None]:
    """While it is open, these tools answer from the case, also inside a graph that is already compiled.

    Leave out a tool that only runs a sub-agent, and name that sub-agent's own tools.
    """
    with ExitStack() as stack:
        for tool in tools:
            stack.enter_context(patch.dict(vars(tool), _replacements(case, tool)))
        yield
