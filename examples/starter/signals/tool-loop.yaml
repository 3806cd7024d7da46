id: tool-loop
name: The agent loops on a tool
definition: In one turn, the agent calls a tool three times or more with the same arguments and gets the same answer.
owner: agent-team
priority: high
scope: size(toolCalls) > 0
detector:
  # The third call is the occurrence. Polling that makes progress is not a loop, and nor are calls
  # whose arguments were not recorded.
  rule: >-
    toolCalls.filter(t, t.arguments != ""
      && size(toolCalls.filter(u, u.seq < t.seq && u.turn == t.turn && u.name == t.name
        && u.thread == t.thread && u.agent == t.agent && u.arguments == t.arguments && u.result == t.result)) == 2)
examples:
  - match: true
    session:
      toolCalls:
        - { seq: 1, name: track, arguments: { order: 7 }, result: unknown }
        - { seq: 2, name: track, arguments: { order: 7 }, result: unknown }
        - { seq: 3, name: track, arguments: { order: 7 }, result: unknown }
  - match: false
    note: polling that makes progress
    session:
      toolCalls:
        - { seq: 1, name: track, arguments: { order: 7 }, result: queued }
        - { seq: 2, name: track, arguments: { order: 7 }, result: running }
        - { seq: 3, name: track, arguments: { order: 7 }, result: done }
