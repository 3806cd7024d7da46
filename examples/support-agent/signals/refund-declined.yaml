id: refund-declined
name: A refund does not go through
definition: The agent tries to refund an order, and the shop or the payment gateway turns it down.
owner: payments-team
scope: toolCalls.exists(t, t.name == "issue_refund")
detector:
  rule: toolCalls.filter(t, t.name == "issue_refund" && t.failed)
