id: model-error
name: A model call fails
definition: A call to the model fails, and no later call in that turn succeeds.
owner: agent-team
priority: high
severity: error
scope: size(modelCalls) > 0
detector:
  # A retry or a fallback that worked never reached the user. To count those too: modelCalls.filter(c, c.failed)
  rule: modelCalls.filter(c, c.failed && !modelCalls.exists(d, d.turn == c.turn && d.seq > c.seq && !d.failed))
