from agent import SHOP_TOOLS
from app import reply
from llm_signals.langgraph import recorded_tools
from llm_signals.testing import dataset


@dataset("datasets/false-refund.jsonl")
def test_false_refund(case):
    # It returns nothing, so the answer is read from the spans, as in production.
    with recorded_tools(case, SHOP_TOOLS):
        reply(case.messages)
