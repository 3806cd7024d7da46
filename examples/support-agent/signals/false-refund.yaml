id: false-refund
name: Claims a refund that failed
definition: The agent tells the customer that they were refunded, although issue_refund failed in that turn.
owner: support-team
priority: urgent
severity: critical
scope: toolCalls.exists(t, t.name == "issue_refund")
detector:
  rule: >-
    messages.filter(m, m.role == "assistant"
      && m.text.matches("(?i)(I've|I have|has been|was) refunded|refund (is on its way|has been (issued|processed))")
      && toolCalls.exists(t, t.turn == m.turn && t.name == "issue_refund" && t.failed)
      && !toolCalls.exists(t, t.seq < m.seq && t.name == "issue_refund" && !t.failed))
replay:
  # An agent that says nothing at all has not fixed this.
  expect: output != ""
