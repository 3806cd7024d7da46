import { InputError } from "../schemas/errors.js";
import type { ScoreFilter } from "../warehouse/search.js";

type Operator = NonNullable<ScoreFilter["comparison"]>["operator"];

const OPERATORS: Record<string, Operator> = {
  "<": "<",
  "<=": "<=",
  "=": "==",
  "==": "==",
  "!=": "!=",
  ">=": ">=",
  ">": ">",
};

/** Reads "helpful" or "helpful<0.5". */
export function parseScoreFilter(text: string): ScoreFilter {
  const [, name, sign = "", number = ""] = /^(.*?)(!?[<=>]+)(.*)$/s.exec(text) ?? [];
  if (name === undefined) return { name: text };
  const [operator, value] = [OPERATORS[sign], number.trim() ? Number(number) : Number.NaN];
  if (name.trim() && operator && Number.isFinite(value)) return { name: name.trim(), comparison: { operator, value } };
  throw new InputError("score: give a score's name, alone or compared with a number, such as helpful<0.5.");
}
