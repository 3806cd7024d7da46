"""The three calls that an application or a deploy script makes to a Signals server."""

from __future__ import annotations

import json
import os
import time
import urllib.error
import urllib.request
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote, urlencode

from llm_signals.errors import ApiError

CANARY_POLL_SECONDS = 30


class Client:
    """The defaults come from SIGNALS_URL, SIGNALS_TOKEN and SIGNALS_ACTOR. Each method gives the API's reply."""

    def __init__(
        self, url: str | None = None, *, token: str | None = None, actor: str | None = None, timeout: float = 30
    ) -> None:
        self._url = (url or os.environ.get("SIGNALS_URL") or "http://127.0.0.1:4318").rstrip("/")
        if not self._url.lower().startswith(("http://", "https://")):
            raise ValueError(f"Give an address such as http://127.0.0.1:4318, and not {self._url}.")
        self._token = (token or os.environ.get("SIGNALS_TOKEN", "")).strip()
        self._actor = actor or os.environ.get("SIGNALS_ACTOR")
        self._timeout = timeout

    def _call(self, method: str, path: str, **given: object) -> dict[str, Any]:
        fields = {name: value for name, value in given.items() if value is not None}
        address, body = self._url + path, None
        if method == "GET":
            address += f"?{urlencode(fields)}"
        else:
            body = json.dumps(fields).encode()
        request = urllib.request.Request(
            address, body, {"Accept": "application/json", "Content-Type": "application/json"}
        )
        if self._token:
            request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        if self._actor:
            request.add_header("X-Signals-Actor", quote(self._actor, safe=""))
        try:
            with urllib.request.urlopen(request, timeout=self._timeout) as response:
                status, text = response.status, response.read()
        except urllib.error.HTTPError as error:
            status, text = error.code, error.read()
        except OSError as error:
            raise ApiError(f"No Signals server answers at {self._url} ({error}). Check SIGNALS_URL.", 0) from error
        try:
            reply: dict[str, Any] = dict(json.loads(text))
        except (ValueError, TypeError):
            raise ApiError(f"{self._url} answered {status}, and not as a Signals API does.", status) from None
        if status >= 400:
            raise ApiError(str(reply.get("error", reply)), status)
        return reply

    def feedback(
        self,
        session_id: str | int,
        scores: Mapping[str, float | bool],
        *,
        comment: str | None = None,
        trace_id: str | int | None = None,
        turn: int | None = None,
    ) -> dict[str, Any]:
        """Scores a session, or one answer in it. `trace_id` may be the number that a span's context holds."""
        trace = f"{trace_id:032x}" if isinstance(trace_id, int) else trace_id
        path = f"/api/sessions/{quote(str(session_id), safe='')}/scores"
        return self._call("POST", path, scores=dict(scores), comment=comment, traceId=trace, turn=turn)

    def resolve(
        self,
        signal_id: str,
        *,
        release: str | None = None,
        service: str | None = None,
        fix: str | None = None,
        note: str | None = None,
    ) -> dict[str, Any]:
        """Marks a signal as fixed, and watches for its return."""
        path = f"/api/signals/{quote(signal_id, safe='')}/resolve"
        return self._call("POST", path, release=release, service=service, fix=fix, note=note)

    def canary(
        self,
        release: str,
        *,
        against: str | None = None,
        signals: Sequence[str] = (),
        margin: float | None = None,
        service: str | None = None,
        environment: str | None = None,
        wait: float = 0,
    ) -> dict[str, Any]:
        """Its `verdict` is "pass", "worse" or "undecided". It asks again for `wait` seconds while that is undecided."""
        deadline = time.monotonic() + wait
        while True:
            reply = self._call(
                "GET",
                "/api/canary",
                release=release,
                against=against,
                signals=(signals if isinstance(signals, str) else ",".join(signals)) or None,
                margin=margin,
                service=service,
                environment=environment,
            )
            left = deadline - time.monotonic()
            if reply["verdict"] != "undecided" or left <= 0:
                return reply
            time.sleep(min(left, CANARY_POLL_SECONDS))
