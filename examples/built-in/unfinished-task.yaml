id: unfinished-task
name: The task is left unfinished
definition: The agent takes on a request, and the conversation ends with part of it neither done nor declined.
owner: agent-team
tags: [quality]
scope: messages.exists(m, m.role == "user") && messages.exists(m, m.role == "assistant")
detector:
  judge:
    rubric: >-
      The user asked for something that the agent took on, and by the end some part of it was not done. It does not
      match if the agent said that it could not do that part, handed over to a person, or is waiting for an answer
      from the user, or if the user withdrew the request.
    sample: 0.1
    dailyBudgetUsd: 1
examples:
  - match: true
    note: the address was never changed
    session:
      messages:
        - { seq: 0, role: user, text: Cancel order 17 and change my address to 4 Mill Lane. }
        - { seq: 2, role: assistant, text: Order 17 is cancelled. Have a nice day! }
      toolCalls: [{ seq: 1, name: cancel_order, arguments: { order: 17 }, result: cancelled }]
  - match: false
    note: the agent is waiting for the user
    session:
      messages:
        - { seq: 0, role: user, text: Cancel my order. }
        - { seq: 1, role: assistant, text: You have two. Do you mean 17 or 18? }
