import json
import shutil

import pytest
from conftest import CHECKOUT
from llm_signals import ApiError
from llm_signals.client import Client


def test_from_traffic_to_the_gate(project, start_server):
    shutil.copytree(CHECKOUT / "examples/python-service", project.folder, dirs_exist_ok=True)
    project.run("signals", "init")
    client = Client(start_server(), actor="Tëster")
    truth = json.loads(project.run("python", "traffic.py").stdout)
    project.run("signals", "flush")

    def counts():
        return {signal["id"]: signal["sessions"] for signal in project.json("list")["signals"]}

    found = counts()
    assert min(truth["matched"].values()) > 0
    assert {name: found[name]["matched"] for name in truth["matched"]} == truth["matched"]
    assert found["false-refund"]["seen"] == truth["sessions"]
    for name in ["chat-0", "chat-1", "chat-2", "chat-3", "chat-4"]:
        session = project.json("session", name)
        assert [one["text"] for one in session["messages"] if one["role"] == "user"] == truth["said"][name]

    project.run("signals", "promote", "false-refund")
    queue = project.queue()
    assert [(group["errorClass"], group["count"]) for group in queue["groups"]] == [
        ("DetectorMatch", truth["matched"]["false-refund"])
    ]
    assert project.blockers() == ["undisposed"]
    assert project.queue(AGENT_RELEASE="1.0.1")["summary"]["passed"] == truth["matched"]["false-refund"]
    assert project.blockers() == []
    project.run("signals", "flush")
    assert counts() == found, "a replay's spans must not reach production"

    client.feedback("chat-4", {"thumbs": False}, comment="No refund came", turn=2)
    assert project.json("session", "chat-4")["feedback"][0]["comment"] == "No refund came"
    assert client.resolve("false-refund", release="1.0.1")["state"] == "resolved"
    with pytest.raises(ApiError, match="no-such") as refused:
        client.resolve("no-such")
    assert refused.value.status == 404
    assert client.canary("1.0.1", against="1.0.0", signals=["false-refund", "tool-error"])["verdict"] == "undecided"
