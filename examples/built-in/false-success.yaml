id: false-success
name: The agent reports success after a failure
definition: The last tool call before an answer failed, and the answer says that the work is done.
owner: agent-team
priority: high
severity: error
tags: [quality, tools]
scope: size(toolCalls) > 0
detector:
  # English phrases only. For claims of any kind, see the judge unsupported-claim.
  rule: >-
    messages.filter(m, m.role == "assistant"
      && toolCalls.exists(t, t.failed && t.thread == "main" && t.turn == m.turn && t.seq < m.seq
        && !toolCalls.exists(u, u.thread == "main" && u.seq > t.seq && u.seq < m.seq))
      && m.text.matches(r"(?i)\b(successfully|(has|have) been (booked|cancell?ed|refunded|updated|sent|processed|issued|created|deleted)"
        + r"|i(['’]ve| have) (booked|cancell?ed|refunded|updated|sent|processed|issued|created|deleted)|all set)\b")
      && !m.text.matches(r"(?i)n['’]t\b|\b(not|cannot|unable|error|fail\w*|issue|problem|unfortunately|however|sorry|but)\b"))
examples:
  - match: true
    session:
      messages: [{ seq: 3, turn: 1, role: assistant, text: Your order has been refunded. }]
      toolCalls: [{ seq: 1, turn: 1, name: refund, failed: true, error: card expired }]
  - match: false
    note: the second attempt worked
    session:
      messages: [{ seq: 5, turn: 1, role: assistant, text: Your order has been refunded. }]
      toolCalls:
        - { seq: 1, turn: 1, name: refund, failed: true, error: timeout }
        - { seq: 3, turn: 1, name: refund }
  - match: false
    session:
      messages: [{ seq: 3, turn: 1, role: assistant, text: I couldn't refund the order successfully. }]
      toolCalls: [{ seq: 1, turn: 1, name: refund, failed: true, error: card expired }]
