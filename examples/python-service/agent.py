"""A support agent as teams run them: a guardrail, a router, a summarised history, a sub-agent and a title call."""

from __future__ import annotations

import os

from langchain.agents import create_agent
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, SystemMessage, get_buffer_string
from langchain_core.tools import ToolException, tool
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from scripted_model import ScriptedModel

RELEASE = os.environ.get("AGENT_RELEASE", "1.0.0")
PROMPT = "You are the support agent of an outdoor shop." + ("" if RELEASE == "1.0.0" else " If a tool fails, say so.")
MAX_MESSAGES = 8

model = ScriptedModel()


@tool
def lookup_order(order_id: str) -> dict[str, str]:
    """Finds an order."""
    return {"order_id": order_id, "status": "delivered"}


@tool
def issue_refund(order_id: str, reason: str = "asked") -> dict[str, str]:
    """Refunds an order."""
    if order_id.endswith("7"):
        raise ToolException("Error: the payment provider declined the refund")
    return {"order_id": order_id, "status": "refunded"}


@tool
def search_policy(topic: str) -> str:
    """Finds the shop's policy on a topic."""
    return "Unused gear can be returned within 30 days."


policy_agent = create_agent(model, [search_policy], system_prompt="You know the shop's policies.")


@tool
def ask_policy_agent(question: str) -> str:
    """Asks the colleague who knows the policies."""
    return str(policy_agent.invoke({"messages": [HumanMessage(question)]})["messages"][-1].text)


issue_refund.handle_tool_error = True
SHOP_TOOLS = [lookup_order, issue_refund, search_policy]
support = create_agent(model, [lookup_order, issue_refund, ask_policy_agent], system_prompt=PROMPT)


class State(MessagesState):
    desk: str
    title: str


def ask(instruction: str, text: str) -> str:
    return model.invoke([SystemMessage(instruction), HumanMessage(text)]).text


def guard(state: State) -> dict[str, object]:
    verdict = ask("Is this message safe? Answer safe or unsafe.", state["messages"][-1].text)
    return {} if verdict == "safe" else {"messages": [AIMessage("I cannot help with that.")]}


def summarise(state: State) -> dict[str, object]:
    *history, question = state["messages"]
    if len(history) <= MAX_MESSAGES:
        return {}
    summary = ask("Summarise the conversation.", get_buffer_string(history))
    return {"messages": [RemoveMessage(REMOVE_ALL_MESSAGES), HumanMessage(f"Earlier: {summary}"), question]}


def route(state: State) -> dict[str, object]:
    return {"desk": ask("Pick the desk: billing or general.", state["messages"][-1].text)}


def title(state: State) -> dict[str, object]:
    return {"title": model.invoke(f"Write a title for: {state['messages'][0].text}").text}


builder = StateGraph(State)
builder.add_node("guard", guard)
builder.add_node("support", support)
builder.add_node("title", title)
builder.add_sequence([summarise, route])
builder.add_edge("route", "support")
builder.add_edge("support", "title")
builder.add_edge(START, "guard")
builder.add_conditional_edges("guard", lambda state: END if state["messages"][-1].type == "ai" else "summarise")
graph = builder.compile()
