id: asks-for-a-person
name: The customer asks for a person
definition: After at least one answer from the agent, the customer gives up on it and asks for a human.
owner: support-team
priority: low
severity: info
detector:
  rule: messages.filter(m, m.role == "user" && m.turn > 1 && m.text.matches("(?i)human|real person|manager"))
