import { InputError } from "../schemas/errors.js";
import type { Session } from "../schemas/session.js";
import type { Outcome } from "../schemas/verdict.js";
import { checkExpression } from "./rule/check.js";
import { run } from "./rule/rule.js";

const NUMBER_TYPES = ["double", "int", "dyn"];

/** Throws `InputError` for a bad expression. The function that it returns throws if evaluation fails. */
export function compileMetric(expression: string): (session: Session) => Outcome {
  const { type, evaluate } = checkExpression(expression);
  if (!NUMBER_TYPES.includes(type)) {
    const help = type === "bool" ? " A condition belongs under rule." : "";
    throw new InputError(
      `a metric must give a number, such as costUsd or size(toolCalls), and this gives ${type}.${help}`,
    );
  }
  return (session) => {
    const result = run(evaluate, session);
    if (typeof result !== "number" && typeof result !== "bigint") throw new Error("it gave no number");
    const value = Number(result);
    if (!Number.isFinite(value))
      throw new Error(`it gave ${value}. Leave out sessions that divide by zero with scope.`);
    return { status: "no_match", reason: "", score: null, occurrences: [], value };
  };
}
