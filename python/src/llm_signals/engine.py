"""The TypeScript engine that the wheel carries. `regression/replay/engine.ts` describes what the two say."""

from __future__ import annotations

import atexit
import functools
import json
import shutil
import subprocess
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from llm_signals.errors import SignalsError

MAIN = Path(__file__).parent / "node" / "dist" / "cli" / "main.js"
OLDEST_NODE = (20, 19)
GET_NODE = "Install Node.js 20.19 or later from https://nodejs.org, and put `node` on the PATH."


def command_line() -> list[str]:
    node = shutil.which("node")
    if not node:
        raise SignalsError(f"llm-signals scores cases with Node.js, and found none. {GET_NODE}")
    version = subprocess.run([node, "--version"], capture_output=True, text=True, check=False).stdout.strip()
    numbers = [int(part) for part in version.removeprefix("v").split(".")[:2] if part.isdigit()]
    if tuple(numbers) < OLDEST_NODE:
        raise SignalsError(f"{node} is {version or 'not working'}. {GET_NODE}")
    return [node, str(MAIN)]


class Engine:
    """One request at a time, from any thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process = subprocess.Popen(
            [*command_line(), "engine"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )
        self._sent = 0
        atexit.register(self._process.communicate)

    def _send(self, message: object) -> None:
        assert self._process.stdin
        print(json.dumps(message), file=self._process.stdin, flush=True)

    def _receive(self) -> Any:
        assert self._process.stdout
        line = self._process.stdout.readline()
        if not line:
            raise SignalsError(f"The engine ended with exit code {self._process.wait()}. See its standard error.")
        return json.loads(line)

    def ask(self, action: str, stub: Callable[[Any], object] | None = None, **fields: object) -> Any:
        """`stub` answers the engine's question about a tool call that was not recorded."""
        with self._lock:
            self._sent += 1
            self._send({"id": self._sent, "action": action, **fields})
            while True:
                reply = self._receive()
                # A test that ran out of time may have left before its reply came.
                if reply["id"] != self._sent:
                    continue
                if "unrecorded" not in reply:
                    break
                self._send({"id": self._sent, "action": "stub", "reply": stub and stub(reply["unrecorded"])})
        if "error" in reply:
            raise SignalsError(reply["error"])
        return reply["result"]


@functools.cache
def shared_engine() -> Engine:
    return Engine()
