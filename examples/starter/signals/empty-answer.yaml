id: empty-answer
name: The agent says nothing
definition: The model ends a turn without an error, and the user gets no text in reply.
owner: agent-team
priority: high
severity: error
# Without the whole conversation, a missing answer may only be one that was not recorded.
scope: '!partial && messages.exists(m, m.role == "user")'
detector:
  # Only the conversation's last model call of a turn counts: one that asks for a tool has no text either.
  rule: >-
    modelCalls.filter(c, c.thread == "main" && !c.failed && c.output.trim() == ""
      && !c.finishReason.matches("(?i)tool|function")
      && !modelCalls.exists(d, d.thread == "main" && d.turn == c.turn && d.seq > c.seq)
      && !toolCalls.exists(t, t.thread == "main" && t.turn == c.turn && t.seq > c.seq)
      && !messages.exists(m, m.turn == c.turn && m.role == "assistant" && m.text.trim() != ""))
examples:
  - match: true
    session:
      messages: [{ role: user, text: Where is my order? }]
      modelCalls: [{ seq: 1, finishReason: stop }]
  - match: false
    note: it asks for a tool
    session:
      messages: [{ role: user, text: Where is my order? }]
      modelCalls: [{ seq: 1, finishReason: tool_calls }]
