id: cut-off-answer
name: An answer is cut off
definition: The model stops because it reached its limit of output tokens, not because it had finished.
owner: agent-team
scope: modelCalls.exists(c, c.thread == "main")
detector:
  # Providers spell it "length", "max_tokens", "MAX_TOKENS" or "max_output_tokens".
  # A guardrail or a title is often given only a few tokens, so only the conversation's own calls count.
  rule: modelCalls.filter(c, c.thread == "main" && c.finishReason.matches("(?i)^(length|max_(output_)?tokens)$"))
examples:
  - { match: true, session: { modelCalls: [{ output: "Your options are to", finishReason: MAX_TOKENS }] } }
  - { match: false, session: { modelCalls: [{ output: It ships today., finishReason: stop }] } }
