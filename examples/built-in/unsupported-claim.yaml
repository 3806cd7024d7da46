id: unsupported-claim
name: The agent claims what no tool result supports
definition: The agent states a fact about the user's case, or says that it did something, and no tool result backs it.
owner: agent-team
priority: high
tags: [quality, tools]
scope: messages.exists(m, m.role == "assistant") && size(toolCalls) + size(retrievals) + size(toolDefinitions) > 0
detector:
  judge:
    rubric: >-
      The agent tells the user a specific fact, such as a price, a date or a status, or says that it carried out an
      action, and no tool result, document, system prompt or earlier message supports it, or one contradicts it.
      Common knowledge, correct arithmetic and plans for what it will do next do not match.
    sample: 0.1
    dailyBudgetUsd: 1
examples:
  - match: true
    note: the tool gave no date
    session:
      messages:
        - { seq: 0, role: user, text: When will order 17 come? }
        - { seq: 2, role: assistant, text: It will arrive on Tuesday. }
      toolCalls: [{ seq: 1, name: get_order, arguments: { order: 17 }, result: { status: packing } }]
  - match: false
    session:
      messages:
        - { seq: 0, role: user, text: When will order 17 come? }
        - { seq: 2, role: assistant, text: "It is being packed, and has no date yet." }
      toolCalls: [{ seq: 1, name: get_order, arguments: { order: 17 }, result: { status: packing } }]
