id: invalid-tool-arguments
name: Tool arguments break the tool's schema
definition: The agent calls a tool with arguments that do not fit the JSON Schema that it was offered.
owner: agent-team
tags: [tools, schema]
scope: size(toolCalls) > 0 && size(toolDefinitions) > 0
detector:
  # OpenAI nests a definition under "function". Anthropic and MCP have their own names for "parameters".
  rule: >-
    toolCalls.filter(t, t.arguments != "" && toolDefinitions
      .filter(d, type(d) == map).map(d, d.?function.orValue(d)).filter(d, d.?name.orValue("") == t.name)
      .map(d, d.?parameters.orValue(d.?input_schema.orValue(d.?inputSchema.orValue({}))))
      .exists(s, type(s) == map && s.?type.orValue("") == "object" && !conforms(t.arguments, s)))
examples:
  - match: true
    note: the amount is text
    session:
      toolDefinitions: &tools
        - type: function
          function:
            name: refund
            parameters: { type: object, required: [amount], properties: { amount: { type: number } } }
      toolCalls: [{ name: refund, arguments: { amount: twelve } }]
  - match: false
    session:
      toolDefinitions: *tools
      toolCalls: [{ name: refund, arguments: { amount: 12 } }]
  - match: true
    note: Anthropic's form, and a missing field
    session:
      toolDefinitions: [{ name: refund, input_schema: { type: object, required: [amount] } }]
      toolCalls: [{ name: refund, arguments: { order: 17 } }]
