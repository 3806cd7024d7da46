import { expect, test } from "vitest";
import { Session } from "../schemas/session.js";
import { SignalDefinition } from "../schemas/signal.js";
import { compileSignal } from "./compile.js";

const compile = (metric: string, more = {}) =>
  compileSignal(SignalDefinition.parse({ id: "m", name: "M", definition: "M", detector: { metric }, ...more }));
const session = Session.parse({ costUsd: 0.25, toolCalls: [{ name: "pay" }, { name: "pay" }], attributes: { a: "x" } });

test.each([
  ["costUsd", 0.25],
  ["size(toolCalls)", 2],
  ["-costUsd", -0.25],
])("%s gives its number", async (metric, value) => {
  expect((await compile(metric)).evaluate(session)).toMatchObject({ status: "no_match", value });
});

test.each(["costUsd / inputTokens", "attributes.a"])("%s is an error, not a number", async (metric) => {
  const outcome = (await compile(metric)).evaluate(session);
  expect([outcome.status, outcome.value]).toEqual(["error", undefined]);
});

test("a condition, a ceiling and examples are refused", async () => {
  await expect(compile("costUsd > 1")).rejects.toThrow("belongs under rule");
  await expect(compile("costUsd", { alert: { above: 0.5 } })).rejects.toThrow("alert.above");
  await expect(compile("costUsd", { examples: [{ session: {}, match: true }] })).rejects.toThrow("examples");
});
