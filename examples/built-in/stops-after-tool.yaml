id: stops-after-tool
name: The agent stops in the middle of a task
definition: The conversation ends on a tool call, and the agent never comes back to the user.
owner: agent-team
priority: high
tags: [quality]
scope: '!partial && messages.exists(m, m.role == "user") && toolCalls.exists(t, t.thread == "main")'
detector:
  # Some tools are meant to end a conversation. Add yours to the pattern.
  rule: >-
    toolCalls.filter(t, t.thread == "main"
      && !messages.exists(m, m.seq > t.seq) && !modelCalls.exists(c, c.thread == "main" && c.seq > t.seq)
      && !toolCalls.exists(u, u.thread == "main" && u.seq > t.seq)
      && !t.name.matches("(?i)transfer|hand_?off|escalat|final|finish|answer|respon|reply|send_?message|^end|done|submit|complet"))
examples:
  - match: true
    session:
      messages: [{ seq: 0, role: user, text: Move my flight to Friday. }]
      toolCalls: [{ seq: 2, name: search_flights }]
  - match: false
    session:
      messages:
        - { seq: 0, role: user, text: Move my flight to Friday. }
        - { seq: 4, role: assistant, text: There is one at noon. }
      toolCalls: [{ seq: 2, name: search_flights }]
  - match: false
    note: handing over is a way to finish
    session:
      messages: [{ seq: 0, role: user, text: I want to complain. }]
      toolCalls: [{ seq: 2, name: transfer_to_human }]
