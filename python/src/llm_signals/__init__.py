"""Signals for Python: `testing` replays datasets in pytest, `tracing` names sessions, and `client` calls the server."""

from llm_signals.errors import ApiError, SignalsError, ToolError

__all__ = ["ApiError", "SignalsError", "ToolError"]
