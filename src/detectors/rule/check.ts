import type { ASTNode } from "@marcbachmann/cel-js";
import { InputError, messageOf } from "../../schemas/errors.js";
import { validatorOf } from "./conforms.js";
import { environment, patternOf } from "./environment.js";
import { forRunning, printTree, type Rewrite } from "./rewrite.js";
import { SESSION_FIELDS, STEP_FIELDS } from "./variables.js";

/** The library's message without the excerpt that it draws below. */
export function summaryOf(error: unknown): string {
  const summary = error instanceof Error && "summary" in error ? String(error.summary) : messageOf(error);
  // A method that standard.ts replaces is named as the user wrote it.
  return summary.replace(/\._(?=[a-zA-Z]+\()/, ".");
}

/** The known name that shares the most letters, if it shares most of them. */
function nearest(name: string, known: string[]): string | undefined {
  const distance = (candidate: string): number => {
    const letters = [...candidate.toLowerCase()];
    let extra = 0;
    for (const letter of name.toLowerCase().replaceAll("_", "")) {
      if (letters.includes(letter)) letters.splice(letters.indexOf(letter), 1);
      else extra++;
    }
    return extra + letters.length;
  };
  const [best] = known.filter((other) => other !== name).sort((a, b) => distance(a) - distance(b));
  return best !== undefined && distance(best) <= 2 ? best : undefined;
}

function explain(error: unknown): string {
  const summary = summaryOf(error);
  const [, kind, name = ""] = /^(Unknown variable|No such key): (.*)$/.exec(summary) ?? [];
  if (kind) {
    const guess = nearest(name, kind === "No such key" ? STEP_FIELDS : SESSION_FIELDS);
    const fields = kind === "No such key" ? "" : ` A session has ${SESSION_FIELDS.join(", ")}.`;
    return `unknown field "${name}".${guess ? ` Did you mean "${guess}"?` : fields}`;
  }
  if (/^Cannot index type 'list|^List index must be int, got 'string'/.test(summary)) {
    return "a list has no fields. Use size(list), list[0].name or list.exists(x, ...).";
  }
  if (summary.startsWith("Invalid escape sequence")) return `${summary}. Write a pattern as a raw string: r"\\d+".`;
  if (summary.startsWith("Unexpected character")) {
    return `${summary}. CEL writes ==, &&, || and !, and a loop as list.exists(x, ...).`;
  }
  if (summary.startsWith("found no matching overload for 'string.")) {
    return `${summary}. Text has contains, startsWith, endsWith, matches, lowerAscii, trim, split and size.`;
  }
  return summary;
}

const isSize = (node: ASTNode): boolean => (node.op === "call" || node.op === "rcall") && node.args[0] === "size";

/** Finds now the mistakes that would otherwise show only as an error, or a wrong answer, on every session. */
const forChecking: Rewrite = (node, print) => {
  if (node.op === "/" && node.args.every(isSize)) {
    throw new Error("size(a) / size(b) drops the fraction, as both are ints. Write double(size(a)) / size(b).");
  }
  if (node.op === "call" || node.op === "rcall") {
    const last = (node.op === "call" ? node.args[1] : node.args[2]).at(-1);
    const literal = last?.op === "value" && typeof last.args === "string" ? last.args : undefined;
    if (node.args[0] === "matches" && literal !== undefined) checkPattern(literal);
    if (node.args[0] === "conforms" && last) checkSchema(print(last));
    // The library does not look at the field names inside has().
    if (node.op === "call" && node.args[0] === "has" && last?.op === ".") return `(dyn(${print(last)}) == null)`;
  }
  return forRunning(node, print);
};

function checkPattern(pattern: string): void {
  try {
    patternOf(pattern);
  } catch (error) {
    throw new Error(`${messageOf(error)}. Patterns have RE2 syntax, with no look-around or back-references.`);
  }
}

function checkSchema(expression: string): void {
  let schema: unknown;
  try {
    schema = environment.evaluate(expression);
  } catch {
    // It reads the session, so it is known only when the rule runs.
    return;
  }
  try {
    validatorOf(schema);
  } catch (error) {
    throw new Error(`the schema of conforms: ${messageOf(error)}`);
  }
}

function parse(expression: string): ASTNode {
  try {
    return environment.parse(expression).ast;
  } catch (error) {
    const excerpt = messageOf(error).slice(summaryOf(error).length).replace("\n\n", "\n");
    throw new InputError(`${explain(error)}${excerpt}`);
  }
}

/** Checks an expression against the fields of a session. Gives its CEL type, and a function that evaluates it. */
export function checkExpression(expression: string): { type: string; evaluate: (variables: object) => unknown } {
  const tree = parse(expression);
  try {
    const evaluate = environment.parse(printTree(tree, forRunning));
    const { type = "dyn", error } = evaluate.check();
    const problem = error ?? environment.check(printTree(tree, forChecking)).error;
    if (problem) throw problem;
    return { type, evaluate };
  } catch (error) {
    throw new InputError(explain(error));
  }
}
