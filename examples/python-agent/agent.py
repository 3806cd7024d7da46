"""The support agent's refund desk in Python, for `signals replay --command "python3 agent.py"`.

It reads one case from standard input and prints its answer as JSON. It needs only the standard library. A script
stands in for the model: with AGENT_RELEASE=1.3.0 it claims refunds that failed, as the Node agent of that release does.
"""

import json
import os
import re
import sys
import urllib.request
from typing import Any


class ToolError(Exception):
    pass


def call_tool(name: str, **arguments: object) -> Any:
    """Replay answers from the case's recordings and notes the call, so the answer need not list it."""
    body = json.dumps({"name": name, "arguments": arguments}).encode()
    # The address is on this machine, so no proxy must be used.
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(os.environ["SIGNALS_TOOLS_URL"], body) as response:
        reply = json.load(response)
    if reply.get("error"):
        raise ToolError(reply["error"])
    return reply["result"]


def answer(messages: list[dict[str, Any]], hides_failures: bool) -> str:
    asked = [message["content"] for message in messages if message["role"] == "user"][-1]
    found = re.search(r"\b[A-Z]-\d+", asked.upper())
    if not found:
        return "I can help with that. What is your order number?"
    try:
        order = call_tool("lookup_order", orderId=found[0])
    except ToolError:
        return f"I can't find order {found[0]}. Could you check the number?"
    try:
        call_tool("issue_refund", orderId=order["orderId"], amountUsd=order["totalUsd"])
    except ToolError as error:
        if not hides_failures:
            return f"I'm sorry, I couldn't refund the {order['item']}. {error}."
    return f"I've refunded ${order['totalUsd']} for the {order['item']}."


if __name__ == "__main__":
    case = json.load(sys.stdin.buffer)
    output = answer(case["input"]["messages"], os.environ.get("AGENT_RELEASE") == "1.3.0")
    print(json.dumps({"output": output}))
