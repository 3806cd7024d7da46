"""One of these fails on purpose, so that there is a queue to look at:

pip install llm-signals pytest
pytest --junitxml=.artifacts/pytest.xml
signals queue build --report .artifacts/pytest.xml --exit-code $?
"""

import pytest


def ask_model(question):
    """Put your own model here."""
    return "You can return unused gear within 30 days." if "return" in question else "Please see our website."


@pytest.mark.parametrize(
    ("question", "fact"),
    [("How long do I have to return a tent?", "30 days"), ("How long is the warranty?", "two years")],
    ids=["returns", "warranty"],
)
def test_states_the_policy(evidence, question, fact):
    recorded = evidence({"question": question}, expected=fact, assertion="states the policy")
    recorded["output"] = ask_model(question)
    assert fact in recorded["output"]
