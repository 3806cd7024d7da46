id: cut-off-answer
name: An answer is cut off
definition: The model stops because it reached its limit of output tokens, not because it had finished.
owner: agent-team
scope: size(modelCalls) > 0
detector:
  # Providers spell it "length", "max_tokens", "MAX_TOKENS" or "max_output_tokens".
  rule: modelCalls.filter(c, c.finishReason.matches("(?i)^(length|max_(output_)?tokens)$"))
