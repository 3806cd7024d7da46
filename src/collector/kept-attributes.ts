/** The attributes that are stored as they are, for cohorts and for rules. */
import type { Json } from "../schemas/records.js";
import type { DialectReader } from "./dialects/reader.js";
import { shorten, textOf, withShortStrings } from "./json.js";
import { MAX_ATTRIBUTE_CHARS, MAX_KEPT_ATTRIBUTES, MAX_NAME_CHARS } from "./limits.js";
import { plain, type Value } from "./otlp/raw.js";
import type { Redactor } from "./redaction/redactor.js";

export function keptAttributes(
  attributes: Iterable<[string, Value]>,
  reader: DialectReader,
  redactor: Redactor,
): Record<string, Json> | undefined {
  const kept: [string, Json][] = [];
  for (const [key, raw] of attributes) {
    if (kept.length === MAX_KEPT_ATTRIBUTES) break;
    const { isContent, fields } = reader.meaningOf(key);
    if (isContent || raw === null) continue;
    const whole = plain(raw);
    const isLong = typeof whole === "object" && textOf(whole).length > MAX_ATTRIBUTE_CHARS;
    const value = withShortStrings(isLong ? textOf(whole) : whole, MAX_ATTRIBUTE_CHARS);
    const name = redactor.text(shorten(key, MAX_NAME_CHARS));
    if (fields.some(({ field }) => field === "userId")) kept.push([name, redactor.userId(textOf(value))]);
    else kept.push([name, redactor.field(key, value)]);
  }
  return kept.length ? Object.fromEntries(kept) : undefined;
}
