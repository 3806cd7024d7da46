id: session-cost
name: Sessions cost more
definition: The model cost of a session, in dollars, is higher than it usually is.
owner: agent-team
# A session whose models have no known price would count as free.
scope: costUsd > 0
detector:
  metric: costUsd
