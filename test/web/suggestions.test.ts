import { expect, test } from "vitest";
import { RULE_FIELDS } from "../../src/detectors/rule/variables.js";
import { suggest } from "../../src/web/editor/suggestions.js";

const seen = { environments: [], services: [], releases: [], models: [], tools: ["refund"], scores: ["helpful"] };
const offered = (before: string) => suggest(before, { fields: RULE_FIELDS, seen }).options.map(({ label }) => label);

test.for([
  ["id: x\nprio", "priority", "rule"],
  ["priority: ", "urgent", "id"],
  ["detector:\n  # A comment.\n\n  ", "rule", "id"],
  ["detector:\n  judge:\n    rubric: Rude.\n    mo", "model", "rule"],
  ["detector:\n  rule: 'true'\nal", "alert", "toolCalls"],
  ["detector:\n  rule: tool", "toolCalls", "failed"],
  ["scope: '!par", "partial", "id: "],
  ["scope: toolCalls.", "exists", "failed"],
  ["scope: toolCalls.exists(t, t.", "failed", "role"],
  ["scope: toolCalls.exists(t, t.error.", "contains", "exists"],
  ["detector:\n  rule: >-\n    toolCalls.filter(t,\n      messages.exists(m, m.ro", "role", "failed"],
  ['scope: messages.filter(m, m.text.contains(")")).exists(n, n.', "role", "failed"],
  ['scope: toolCalls.exists(t, t.name == "re', "refund", "release"],
  ["scope: scores.", "helpful", "exists"],
])("after %j it offers %s, and not %s", ([before, wanted, unwanted]) => {
  expect(offered(before)).toContain(wanted);
  expect(offered(before)).not.toContain(unwanted);
});

test.for(["name: The ag", "definition: >\n  It is wr", 'scope: output.contains("so', "scope: costUsd > 0."])(
  "it offers nothing within %j",
  (before) => expect(offered(before)).toEqual([]),
);
