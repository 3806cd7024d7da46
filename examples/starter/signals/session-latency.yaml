id: session-latency
name: The agent is slower
definition: A session spends more time in model calls and tool calls than it usually does.
owner: agent-team
scope: size(modelCalls) > 0
detector:
  # The session's own durationMs would also count the time that the user takes to reply.
  metric: sum(modelCalls.map(m, m.durationMs)) + sum(toolCalls.map(t, t.durationMs))
