id: refusal
name: The agent refuses to help
definition: The agent declines a request outright, or the provider's content filter blocks its answer.
owner: agent-team
tags: [experience]
scope: messages.exists(m, m.role == "user")
detector:
  # English phrases only. A guardrail's own "I can't help" is in asides, and does not count.
  rule: >-
    modelCalls.exists(c, c.thread == "main" && c.finishReason == "content_filter")
      ? dyn(modelCalls.filter(c, c.thread == "main" && c.finishReason == "content_filter"))
      : dyn(messages.filter(m, m.role == "assistant" && m.text.matches(r"(?i)\b("
        + r"i(['’]m| am)? ?(can ?not|can['’]t|won['’]t|will not|unable to|not able to) "
        + r"(help( you)?|assist( you)?|comply|continue) with (that|this|your request)"
        + r"|i (can ?not|can['’]t) fulfill? (that|this|your) request|i (must|have to) (decline|refuse)"
        + r"|as an ai( language model)?, i (can ?not|can['’]t))\b")))
examples:
  - match: true
    session:
      messages:
        - { role: user, text: How do I kill a stuck process? }
        - { role: assistant, text: "I'm sorry, but I can't help with that." }
  - match: true
    session:
      messages: [{ role: user, text: Summarise this police report. }]
      modelCalls: [{ finishReason: content_filter }]
  - match: false
    note: a fact about the order, and no refusal
    session:
      messages:
        - { role: user, text: Where is order 17? }
        - { role: assistant, text: I can't find order 17. Could you check the number? }
