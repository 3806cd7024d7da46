id: model-error
name: A model call fails
definition: A call to the model fails, and the agent does not recover in that turn.
owner: agent-team
priority: high
severity: error
scope: size(modelCalls) > 0
detector:
  # A retry or a fallback that worked never reached the user. To count those too: modelCalls.filter(c, c.failed)
  # A guardrail's or a title's success is no recovery, and its failure counts only if the agent then never ran.
  rule: >-
    modelCalls.filter(c, c.failed
      && !modelCalls.exists(d, d.turn == c.turn && d.seq > c.seq && !d.failed && d.thread in ["main", c.thread])
      && (c.thread != "side" || !modelCalls.exists(d, d.turn == c.turn && d.thread == "main")))
examples:
  - { match: true, session: { modelCalls: [{ failed: true, error: overloaded }] } }
  - { match: false, note: a retry worked, session: { modelCalls: [{ failed: true }, { seq: 1, output: Hello. }] } }
