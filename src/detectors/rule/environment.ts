import { Environment } from "@marcbachmann/cel-js";
import { LRUCache } from "lru-cache";
import { RE2JS } from "re2js";
import { conforms } from "./conforms.js";
import { mentioning } from "./mentioning.js";
import { charge } from "./meter.js";
import { declareStandardFunctions } from "./standard.js";
import { declareSession } from "./variables.js";

const patterns = new LRUCache<string, RE2JS>({ max: 500, memoMethod: (pattern) => RE2JS.compile(pattern) });

export const patternOf = (pattern: string): RE2JS => patterns.memo(pattern);

function sum(values: unknown[]): number {
  let total = 0;
  for (const value of charge(values)) {
    if (typeof value !== "number" && typeof value !== "bigint") throw new Error("sum needs a list of numbers");
    total += Number(value);
  }
  return total;
}

const ARITHMETIC: Record<string, (left: number, right: number) => number> = {
  "+": (left, right) => left + right,
  "-": (left, right) => left - right,
  "*": (left, right) => left * right,
  "/": (left, right) => left / right,
  "%": (left, right) => left % right,
};

/** Plain CEL refuses `durationMs / 1000` and `turn == 1`, because one side is a double and the other an int. */
function mixNumbers(environment: Environment): void {
  for (const [operator, apply] of Object.entries(ARITHMETIC)) {
    const mixed = (left: number | bigint, right: number | bigint): number => apply(Number(left), Number(right));
    environment.registerOperator(`double ${operator} int: double`, mixed);
    environment.registerOperator(`int ${operator} double: double`, mixed);
  }
  environment.registerOperator("double % double: double", (left, right) => left % right);
  environment.registerOperator("double == int", (left, right) => left === Number(right));
}

function createEnvironment(): Environment {
  const environment = new Environment({
    homogeneousAggregateLiterals: false,
    enableOptionalTypes: true,
    // Rewriting puts every operator in brackets, so a long chain of `||` nests deeply.
    limits: { maxDepth: 500 },
  });
  declareSession(environment);
  mixNumbers(environment);
  declareStandardFunctions(environment);
  return environment
    .registerFunction("matches(string, string): bool", (text, pattern) => patternOf(pattern).test(charge(text)))
    .registerFunction("conforms(dyn, dyn): bool", (value, schema) => conforms(charge(value), schema))
    .registerFunction("mentioning(string, list): list", mentioning)
    .registerFunction("sum(list): double", sum)
    .registerFunction("list.sum(): double", sum)
    .registerFunction("_charge(T): T", charge);
}

export const environment = createEnvironment();
