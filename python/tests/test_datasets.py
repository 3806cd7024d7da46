import shutil
import sys
from pathlib import Path

import pytest
from conftest import CHECKOUT

LONG_ID = 1234567890123456789
LOOKUP = {"name": "lookup", "arguments": {"id": LONG_ID}, "result": {"status": "sent"}}


def asking(name, expect, **fields):
    messages = [
        {"role": "system", "content": "The old prompt."},
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": "", "toolCalls": [{"name": "greet", "arguments": {}, "result": "ok"}]},
        {"role": "assistant", "content": "Hello."},
        {"role": "user", "content": name},
    ]
    return {"name": name, "input": {"messages": messages, "toolResults": [LOOKUP]}, "expect": expect, **fields}


def outcomes(queue):
    return {one["name"]: one.get("failure", {}).get("errorClass", one["status"]) for one in queue["cases"]}


AGENT = f"""
import asyncio, pytest
from llm_signals import ToolError
from llm_signals.testing import dataset

tries = []

def stub(name, arguments):
    return {{"weather": lambda: "rain", "broken": lambda: 1 / 0}}.get(name, lambda: None)()

@pytest.fixture
def greeting():
    return "sent"

@dataset("cases.jsonl", stub=stub, timeout=2)
async def test_agent(case, greeting):
    asked = case.question
    if asked == "hangs":
        await asyncio.sleep(60)
    if asked == "crashes":
        raise KeyError("boom")
    if asked == "wobbles":
        tries.append(1)
        return f"try {{len(tries)}}"
    if asked in ("weather", "broken", "unknown"):
        try:
            return case.call_tool(asked)
        except ToolError:
            return greeting
    return case.call_tool("lookup", {{"id": {LONG_ID} + (asked == "next id")}})["status"]
"""
SENT = {"output": "sent"}


@pytest.fixture
def cases(project):
    project.write("test_agent.py", AGENT)
    names = ["rëcorded", "crashes", "next id", "broken", "unknown", "hangs"]
    more = [
        asking("weather", {"output": "rain"}),
        asking("wobbles", {"output": "try 2"}),
        asking("off", SENT, skip="no"),
    ]
    project.write("cases.jsonl", [*(asking(name, SENT) for name in names), *more])


@pytest.mark.parametrize("options", [[], ["-n", "2", "--asyncio-mode=auto"]])
def test_scores_each_case(project, cases, options):
    assert outcomes(project.queue(*options)) == {
        "rëcorded": "passed",
        "weather": "passed",
        "crashes": "AgentCrash",
        "next id": "AgentCrash",
        "broken": "AgentCrash",
        "unknown": "UnansweredToolCall",
        "hangs": "AgentTimeout",
        "wobbles": "OutputMismatch",
    }


def test_keeps_each_rerun_apart(project, cases):
    (case,) = project.queue("-k", "wobbles", "--reruns", "1")["cases"]
    assert (case["status"], case["passes"], case["runs"], case["output"]) == ("flaky", 1, 2, "try 1")


def test_a_run_that_stopped_blocks(project, cases):
    (group,) = project.queue("-x")["groups"]
    project.run("signals", "queue", "dispose", group["signature"], "bad-test", "--reason", "Known.")
    assert project.blockers() == ["run"]


STYLES = """
import asyncio, sys, pytest, pytest_asyncio
from unittest import mock
from llm_signals.testing import dataset

class TestMethods:
    @dataset("method.jsonl")
    @mock.patch("os.getcwd", return_value="sent")
    def test_agent(self, patched, case):
        return patched()

@pytest_asyncio.fixture
async def loop():
    return asyncio.get_running_loop()

@dataset("fixture.jsonl")
async def test_async_fixture(case, loop):
    return "sent" if loop is asyncio.get_running_loop() else "on another loop"

@dataset("exits.jsonl")
def test_exits(case):
    sys.exit(1)

@pytest.mark.parametrize("model", ["sent", "lost"])
@dataset("models.jsonl")
def test_models(case, model):
    return model
"""


def test_takes_methods_patches_async_fixtures_and_parameters(project):
    project.write("test_agent.py", STYLES)
    for name in ("method", "fixture", "exits", "models"):
        project.write(f"{name}.jsonl", [asking(name, SENT, minPassRate=0.5)])
    queue = project.queue()
    assert outcomes(queue) == {
        "method": "passed",
        "fixture": "passed",
        "exits": "AgentCrash",
        "models": "OutputMismatch",
    }
    # The model that passes does not make up for the one that fails.
    assert project.blockers() == ["undisposed", "undisposed"]


def test_runs_scripts_and_commands_from_the_wheel(project):
    project.write("signals/rude.yaml", "id: rude\nname: Rude\ndefinition: It is rude.\ndetector: { script: rude.js }\n")
    project.write("signals/rude.js", "export default (session) => session.output.includes('away');")
    project.write("datasets/rude.jsonl", [asking("polite", {})])
    report = project.json("replay", "datasets", "--command", """echo '{"output": "Go away"}'""")
    assert report["cases"][0]["runs"][0]["failure"]["errorClass"] == "DetectorMatch"
    assert "npm package" in project.run("signals", "serve", "--port", "0").stderr


def test_the_evidence_fixture_needs_no_conftest(project):
    shutil.copy(CHECKOUT / "examples/pytest/test_answers.py", project.folder)
    assert [one["output"] for one in project.queue()["cases"] if "failure" in one] == ["Please see our website."]


def test_says_so_without_node(project, cases):
    only_python = str(Path(sys.executable).parent)
    for command in (["signals", "list"], ["pytest"]):
        done = project.run(*command, PATH=only_python)
        assert done.returncode == 2
        assert "Install Node.js" in done.stdout + done.stderr


AGENTS_SDK = f"""
import json
from agents import Agent, Model, ModelResponse, Runner, Usage, function_tool, handoff, set_trace_processors
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText
from llm_signals.openai_agents import input_items, recorded_tools
from llm_signals.testing import dataset

set_trace_processors([])

class Scripted(Model):
    def __init__(self, tool, **arguments):
        self.call = dict(name=tool, arguments=json.dumps(arguments), call_id=tool, type="function_call")

    async def get_response(self, system_instructions, input, *_, **__):
        output = ResponseFunctionToolCall(**self.call)
        if input[-1].get("call_id") == self.call["call_id"]:
            text = ResponseOutputText(type="output_text", text=input[-1]["output"], annotations=[])
            output = ResponseOutputMessage(id="m", role="assistant", status="completed", type="message", content=[text])
        return ModelResponse([output], Usage(), None)

    def stream_response(self, *_, **__):
        raise NotImplementedError

@function_tool
def lookup(id: int) -> str:
    return "live"

clerk = Agent("clerk", model=Scripted("lookup", id={LONG_ID}), tools=[lookup])
desk = Agent("desk", model=Scripted("ask", input="Look it up"), tools=[clerk.as_tool("ask", "Asks the clerk.")])
front = Agent("front", model=Scripted("transfer_to_desk"), handoffs=[handoff(desk)])

@dataset("cases.jsonl")
async def test_agent(case):
    with recorded_tools(case, front):
        return (await Runner.run(front, input_items(case))).final_output

def test_afterwards():
    assert Runner.run_sync(front, "Hi").final_output == "live"
"""


def test_openai_agents_answer_from_recordings_through_hand_offs_and_sub_agents(project):
    project.write("test_agent.py", AGENTS_SDK)
    project.write("cases.jsonl", [asking("where", {"output": '{"status": "sent"}'})])
    assert outcomes(project.queue()) == {"where": "passed", "test_afterwards": "passed"}


SPANS = """
import json
from opentelemetry.sdk.trace import TracerProvider, sampling
from llm_signals.testing import dataset
from llm_signals.tracing import session

provider = TracerProvider(sampler=sampling.ParentBasedTraceIdRatio(0))

def call(asked, answer):
    attributes = {"openinference.span.kind": "LLM", "input.value": asked, "output.value": answer}
    provider.get_tracer("agent").start_span("chat", attributes=attributes).end()

@dataset("cases.jsonl", runs=2)
def test_agent(case):
    with session("s", user=7, provider=provider):
        call(case.question, "It was sent.")
        with session(thread="side", provider=provider):
            call("Anything else?", "No, that is all.")
"""


def test_reads_the_spans_of_any_provider_with_their_threads(project):
    project.write("test_agent.py", SPANS)
    rule = 'output == "It was sent." && modelCalls.map(c, c.thread) == ["main", "side"]'
    project.write("cases.jsonl", [asking("where", {"rule": rule})])
    assert [(one["passes"], one["runs"]) for one in project.queue()["cases"]] == [(2, 2)]
