import { InputError } from "../../schemas/errors.js";
import type { Session } from "../../schemas/session.js";
import type { Outcome } from "../../schemas/verdict.js";
import { outcomeFrom } from "../occurrences.js";
import { checkExpression, summaryOf } from "./check.js";
import { metered } from "./meter.js";
import { variablesOf } from "./variables.js";

export function run(evaluate: (variables: object) => unknown, session: Session): unknown {
  try {
    return metered(() => evaluate(variablesOf(session)));
  } catch (error) {
    const summary = summaryOf(error);
    const isMissingKey = summary.startsWith("No such key") && !summary.includes("out of bounds");
    throw new Error(isMissingKey ? `${summary}. Test for it first, with has(...) or in.` : summary);
  }
}

/** Throws `InputError` for a bad expression. The function that it returns throws if evaluation fails. */
export function compileCondition(expression: string): (session: Session) => boolean {
  const { type, evaluate } = checkExpression(expression);
  if (type !== "bool" && type !== "dyn") {
    const help = type.startsWith("list") ? " Use exists(...) in place of filter(...)." : "";
    throw new InputError(`a condition must give true or false, and this gives ${type}.${help}`);
  }
  return (session) => {
    const result = run(evaluate, session);
    if (typeof result !== "boolean") throw new Error("it gave neither true nor false");
    return result;
  };
}

export function compileRule(expression: string): (session: Session) => Outcome {
  const { type, evaluate } = checkExpression(expression);
  if (type === "list<bool>") {
    throw new InputError("this gives a list of true and false. Use filter(...), not map(...), to pick the steps.");
  }
  if (type !== "bool" && type !== "dyn" && !type.startsWith("list")) {
    throw new InputError(`a rule must give true, false or a list, and this gives ${type}.`);
  }
  return (session) => {
    const result = run(evaluate, session);
    if (typeof result !== "boolean" && !Array.isArray(result))
      throw new Error("it gave neither true, false nor a list");
    return outcomeFrom(result, session);
  };
}
