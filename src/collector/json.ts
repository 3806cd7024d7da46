/** JSON from outside: of any shape, size and depth. */
import { parse as parsePartial } from "partial-json";
import type { Json } from "../schemas/records.js";
import { parseExactJson } from "../text/exact-json.js";
import { CUT_MARK, MAX_DEPTH, MAX_VALUES_PER_RECORD } from "./limits.js";

export type JsonObject = { [key: string]: Json };

/** Set by whatever drops part of a record. */
export interface Cuts {
  cut: boolean;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Uint8Array);
}

const NOTHING: JsonObject = Object.freeze({});
export const objectOf = (value: unknown): JsonObject => (isObject(value) ? value : NOTHING);
export const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);
export const stringOf = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);

export function textOf(value: Json | undefined): string {
  if (value === undefined || value === null) return "";
  return typeof value === "string" ? value : JSON.stringify(value);
}

export function numberOf(value: unknown): number | undefined {
  const number = typeof value === "string" && value.trim() ? Number(value) : value;
  return typeof number === "number" && Number.isFinite(number) ? number : undefined;
}

export function hasTooManyValues(text: string, limit: number): boolean {
  if (text.length <= limit) return false;
  let values = 0;
  let inString = false;
  for (let at = 0; at < text.length && values <= limit; at++) {
    const code = text.charCodeAt(at);
    if (code === 0x22) inString = !inString;
    else if (inString) at += code === 0x5c ? 1 : 0;
    else if (code === 0x2c || code === 0x5b || code === 0x7b) values++;
  }
  return values > limit;
}

export function shorten(text: string, maxChars: number, cuts?: Cuts): string {
  if (text.length <= maxChars) return text.toWellFormed();
  if (cuts) cuts.cut = true;
  // Half an emoji would not be valid text.
  return (
    text
      .slice(0, maxChars)
      .replace(/[\ud800-\udbff]$/, "")
      .toWellFormed() + CUT_MARK
  );
}

function limitDepth(value: Json, depth: number, cuts: Cuts | undefined): Json {
  if (typeof value !== "object" || value === null) return value;
  if (depth >= MAX_DEPTH) {
    if (cuts) cuts.cut = true;
    return CUT_MARK;
  }
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) value[index] = limitDepth(item, depth + 1, cuts);
  } else {
    for (const key in value) value[key] = limitDepth(value[key] ?? null, depth + 1, cuts);
  }
  return value;
}

/** Spares the parser's exception, which costs more than most parses. */
function mayBeJson(text: string): boolean {
  const trimmed = text.trim();
  return ["{}", "[]", '""'].includes(trimmed.charAt(0) + trimmed.charAt(trimmed.length - 1));
}

/** The object, list or quoted string that a text holds, at a depth that is safe to walk. Anything else is left as it is. */
export function parsed(value: Json, cuts?: Cuts): Json {
  if (typeof value !== "string" || !mayBeJson(value)) return value;
  if (hasTooManyValues(value, MAX_VALUES_PER_RECORD)) {
    if (cuts) cuts.cut = true;
    return value;
  }
  try {
    return limitDepth(parseExactJson(value), 0, cuts);
  } catch {
    return value;
  }
}

/** What there is of JSON that stops early, as it does at an SDK's limit on the length of an attribute. */
export function parsedUpToCut(text: string): Json | undefined {
  if (hasTooManyValues(text, MAX_VALUES_PER_RECORD)) return undefined;
  try {
    return limitDepth(parsePartial(text), 0, undefined);
  } catch {
    return undefined;
  }
}

/** How Python prints an object, which some libraries record in place of its content. */
export const isPythonRepr = (text: string): boolean => /^\s*(?:\[?[A-Z]\w*\(\s*\w+=|<[\w.]+ object at 0x)/.test(text);

/** A copy in which every string is valid Unicode of at most `maxChars`. */
export function withShortStrings(value: Json, maxChars: number, cuts?: Cuts): Json {
  if (typeof value === "string") return shorten(value, maxChars, cuts);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => withShortStrings(item, maxChars, cuts));
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [shorten(key, maxChars, cuts), withShortStrings(item, maxChars, cuts)]),
  );
}
