import { createHash } from "node:crypto";
import canonicalize from "canonicalize";

export const sha256 = (text: string): string => createHash("sha256").update(text).digest("hex");

/** RFC 8785 has no form for half a surrogate pair, which a cut-off model output can hold. */
function wellFormed(_key: string, value: unknown): unknown {
  return typeof value === "string" ? value.toWellFormed() : value;
}

/** The RFC 8785 text of what `JSON.stringify` would keep of the value. */
export function canonicalJson(value: unknown): string {
  return canonicalize(JSON.parse(JSON.stringify(value, wellFormed) ?? "null")) ?? "null";
}

/** Names a case in every language and checkout. It never depends on output. */
export function caseId(suite: string, name: string, input: unknown): string {
  return sha256(`${suite}|${name}|${canonicalJson(input)}`);
}

/** A hash of the cases' content, whatever their order or spacing. */
export function datasetVersion(cases: readonly unknown[]): string {
  return sha256(cases.map(canonicalJson).sort().join("\n"));
}
