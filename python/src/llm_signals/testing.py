"""Makes one pytest test of each case of a dataset."""

from __future__ import annotations

import asyncio
import atexit
import functools
import inspect
import os
import traceback
import warnings
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any

import pytest

from llm_signals.capture import capturing
from llm_signals.case import Case
from llm_signals.engine import shared_engine
from llm_signals.errors import SignalsError, ToolError
from llm_signals.pytest_plugin import RECORDED, plain

__all__ = ["Case", "ToolError", "dataset"]

Stub = Callable[[str, Any], object]
Path = str | os.PathLike[str]


@functools.cache
def _shared_loop() -> asyncio.AbstractEventLoop:
    """One for all cases, since a model's client keeps its connections from one to the next."""
    loop = asyncio.new_event_loop()
    atexit.register(loop.close)
    return loop


def _event_loop() -> asyncio.AbstractEventLoop:
    """What an async fixture has made belongs to that fixture's loop, which is then the current one."""
    with warnings.catch_warnings(), suppress(RuntimeError):
        warnings.simplefilter("ignore", DeprecationWarning)
        if not (current := asyncio.get_event_loop()).is_closed():
            return current
    return _shared_loop()


def _awaited(answer: Awaitable[object], timeout: float) -> object:
    return _event_loop().run_until_complete(asyncio.wait_for(answer, timeout))


def _run_once(dataset: int, case_id: str, agent: Callable[[Case], object], stub: Stub | None, timeout: float) -> None:
    engine = shared_engine()
    started = engine.ask("begin", dataset=dataset, caseId=case_id)
    request, run = started["request"], started["run"]
    faults: list[Exception] = []

    def ask_stub(call: dict[str, Any]) -> object:
        try:
            result = stub(call["name"], call.get("arguments")) if stub else None
        except ToolError as error:
            return {"error": str(error), "result": plain(error.result)}
        except Exception as error:
            # The agent might catch it, and the run must still fail.
            faults.append(error)
            return None
        return None if result is None else {"result": plain(result)}

    def exchange(name: str, arguments: object) -> Any:
        return engine.ask("tool", ask_stub, run=run, name=name, arguments=plain(arguments))

    ending: dict[str, object]
    with capturing() as captured:
        try:
            answer = agent(Case(request["id"], request["name"], request["run"], request["input"], exchange))
            if inspect.isawaitable(answer):
                answer = _awaited(answer, timeout)
            if faults:
                raise faults[0]
            if not isinstance(answer, (str, dict, type(None))):
                raise TypeError(f"Return the agent's last text, a dict or None, and not a {type(answer).__name__}.")
            ending = {"answer": plain({"output": answer} if isinstance(answer, str) else answer)}
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            ending = {"crash": {"message": f"{type(error).__name__}: {error}", "detail": traceback.format_exc()}}
    engine.ask("end", ask_stub, run=run, **ending, **captured.exports())


def dataset(
    file: Path,
    *,
    runs: int = 1,
    timeout: float = 60,
    stub: Stub | None = None,
    signals: Sequence[Path] | None = None,
    config: Path | None = None,
) -> Callable[[Callable[..., object]], Callable[..., None]]:
    """Decorates a plain or async test function that takes `case`, and any fixtures, and runs the agent.

    The function returns the agent's last text, an answer as a dict, or None to let the spans speak. `stub` takes the
    name and arguments of a tool call that was not recorded, and gives its result, or None if it has none. `timeout` is
    in seconds, for each run.
    """

    def decorate(agent: Callable[..., object]) -> Callable[..., None]:
        signature = inspect.signature(agent)
        if "case" not in signature.parameters:
            raise SignalsError(f"{agent.__name__} needs a parameter named `case`.")
        opened = shared_engine().ask(
            "open",
            file=os.fspath(file),
            runs=runs,
            timeoutMs=timeout * 1000,
            signals=None if signals is None else [os.fspath(path) for path in signals],
            config=config and os.fspath(config),
        )

        def test(*instance: object, case: str, _signals_node: pytest.Item, **fixtures: object) -> None:
            for _ in range(runs):
                _run_once(opened["dataset"], case, lambda one: agent(*instance, case=one, **fixtures), stub, timeout)
            result = shared_engine().ask("result", dataset=opened["dataset"], caseId=case)
            _signals_node.stash[RECORDED] = result["evidence"]
            if result.get("complaint"):
                pytest.fail(result["complaint"], pytrace=False)

        # pytest finds a test's fixtures by its signature, and must not see that the agent is async.
        functools.update_wrapper(test, agent)
        node = inspect.Parameter("_signals_node", inspect.Parameter.KEYWORD_ONLY)
        named = [one for one in signature.parameters.values() if one.kind is not one.VAR_KEYWORD]
        vars(test)["__signature__"] = inspect.Signature([*named, node])
        cases = [
            pytest.param(
                one["id"], id=one["name"], marks=[pytest.mark.skip(reason=one["skip"])] if "skip" in one else []
            )
            for one in opened["cases"]
        ]
        return pytest.mark.parametrize("case", cases)(test)

    return decorate
