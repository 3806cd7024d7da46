id: tool-error
name: Tool error
definition: A tool call failed.
detector:
  rule: toolCalls.filter(t, t.failed)
