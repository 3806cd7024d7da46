import { stripVTControlCharacters } from "node:util";
import { sha256 } from "../../schemas/case-id.js";
import type { RunFailure } from "../../schemas/evidence.js";

const ERROR_CLASS = /^((?:[\w$]+\.)*(?:[A-Z][\w$]*|error))(?: \[\w+\])?(?::\s|:?$)/;
const CLASS_ENDING = /Error$|Exception$|Failure$|Timeout$|^Failed$|\./;
/** Jest's first line names only the matcher. What the test looked for is on a later one. */
const JEST_MATCHER = /^expect\(.*?\)\.([\w.]+)\(.*\n\s*(Expected (?:substring|pattern|path):.*)?/;
const JEST_LIMIT = /^Expected: [<>]=? .*/m;
/** Frames of the runner and of Node say nothing about the user's code. */
const FOREIGN_FRAME = /\n[ \t]+at [^\n]*(?:node_modules|node:|<anonymous>\)?(?=\n|$))[^\n]*/g;

/** Splits an error as a runner prints it. `errorClass` is for a runner that reports it apart. */
export function failureFromText(printed: string, errorClass?: string): RunFailure {
  const text = stripVTControlCharacters(printed).replaceAll("\r\n", "\n").trim();
  const [prefix = "", named = ""] = ERROR_CLASS.exec(text) ?? [];
  const isClass = errorClass ? named === errorClass : CLASS_ENDING.test(named);
  const message = text.slice(isClass ? prefix.length : 0).replace(FOREIGN_FRAME, "");
  const [, matcher, sought] = JEST_MATCHER.exec(message) ?? [];
  if (matcher) {
    const headline = sought?.replace("Expected path", "Expected property") ?? message;
    const check = JEST_LIMIT.exec(message)?.[0];
    return { assertion: matcher, errorClass: "AssertionError", message: headline, detail: sought && message, check };
  }
  // pytest leaves the class out when it could rewrite the whole assertion.
  const implied = text.startsWith("assert ") ? "AssertionError" : "Error";
  return { assertion: "", errorClass: errorClass || (isClass ? named : implied), message };
}

/** Ties an evidence file to the failure that it was written for, and is too short to give away what that said. */
export function startHash(message: string): string {
  return sha256(stripVTControlCharacters(message).trim().split(/\r?\n/, 1)[0]?.trim() ?? "").slice(0, 5);
}
