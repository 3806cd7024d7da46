/** The fields of exported rows. One export writes `traceId` and an object, and the next `trace_id` and JSON text. */
import { z } from "zod";
import { type JsonObject, numberOf, objectOf, parsed, textOf } from "../collector/json.js";
import { InputError } from "../schemas/errors.js";
import type { Json } from "../schemas/records.js";
import { writtenTimeMs } from "../text/written-time.js";

export const folded = (key: string): string => key.toLowerCase().replace(/[_\s-]/g, "");

/** With its keys folded, and without the cells that are empty. */
export function foldedRow(row: JsonObject): JsonObject {
  const filled = Object.entries(row).filter(([, value]) => value !== null && value !== "" && value !== "\\N");
  return Object.fromEntries(filled.map(([key, value]) => [folded(key), value]));
}

/** `path` may have dots, and leads through JSON text too. */
export function valueAt(row: JsonObject, path: string): Json | undefined {
  const whole = foldedRow(row)[folded(path)];
  const dot = path.indexOf(".");
  if (whole !== undefined || dot < 0) return whole;
  const inner = parsed(valueAt(row, path.slice(0, dot)) ?? null);
  return valueAt(Array.isArray(inner) ? Object.fromEntries(inner.entries()) : objectOf(inner), path.slice(dot + 1));
}

const present = z.custom<Json>((value) => value !== undefined, "is missing");
export const anything = present.optional();
export const id = present.transform(textOf);
export const text = id.optional();
export const amount = present.transform(numberOf).optional();
export const data = present.transform((value) => parsed(value)).optional();
export const map = present.transform((value) => objectOf(parsed(value))).default({});

export const time = present.transform((value, context) => {
  try {
    return writtenTimeMs(textOf(value));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    context.addIssue(error.message);
    return z.NEVER;
  }
});

/** `schema` has its keys as the format's documentation spells them. */
export function readRow<Shape extends z.ZodRawShape>(
  schema: z.ZodObject<Shape>,
  row: JsonObject,
): z.output<z.ZodObject<Shape>> {
  const given = foldedRow(row);
  const result = schema.safeParse(
    Object.fromEntries(Object.keys(schema.shape).map((key) => [key, given[folded(key)]])),
  );
  if (result.success) return result.data;
  throw new InputError(result.error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("; "));
}

export const withPrefix = (prefix: string, values: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [prefix + key, value]));
