id: tool-error
name: A tool call fails
definition: The agent calls a tool and the tool answers with an error.
owner: agent-team
# Sessions that call no tool cannot fail this way, so they stay out of the rate.
scope: size(toolCalls) > 0
detector:
  rule: toolCalls.filter(t, t.failed)
examples:
  - { match: true, session: { toolCalls: [{ name: refund, failed: true, error: no such order }] } }
  - { match: false, session: { toolCalls: [{ name: refund, result: done }] } }
