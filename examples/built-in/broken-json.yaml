id: broken-json
name: A structured answer is not valid JSON
definition: A model's output starts as a JSON object, and cannot be parsed.
owner: agent-team
tags: [schema]
scope: modelCalls.exists(c, c.output.matches(r'^\s*(\[\s*)?\{\s*"'))
detector:
  # A router's or a guardrail's broken JSON breaks the agent too, so every thread counts. To check the fields as
  # well, put your own schema here.
  rule: >-
    modelCalls.filter(c, c.output.matches(r'^\s*(\[\s*)?\{\s*"') && !conforms(c.output, {"type": ["object", "array"]}))
examples:
  - match: true
    session:
      modelCalls: [{ output: '{"intent": "refund", "order": ' }]
  - match: false
    session:
      modelCalls: [{ output: '{"intent": "refund", "order": 17}' }]
