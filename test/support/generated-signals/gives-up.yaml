id: gives-up
name: Gives up
definition: The agent used a tool, and its last answer is an apology.
scope: size(toolCalls) > 0
detector:
  rule: output.startsWith("Sorry")
