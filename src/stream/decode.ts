import { z } from "zod";
import { type Batch, type LogRecord, RECORD_FORMAT, type SpanRecord } from "../schemas/records.js";

/** Checks only what rows are keyed on: this is the hot path, and only collectors write to the topic. */
function isRecord(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  const { traceId, spanId, startMs, endMs }: Record<string, unknown> = { ...value };
  return (
    typeof traceId === "string" &&
    /^[\da-f]{32}$/.test(traceId) &&
    typeof spanId === "string" &&
    Number.isFinite(startMs) &&
    Number.isFinite(endMs)
  );
}

/** The warehouse parts rows and fields with these, which JSON never holds. */
const Unbroken = z.string().refine((text) => !["\t", "\n", "\x1f"].some((separator) => text.includes(separator)));
const Versioned = z.object({ format: z.number() });
const Envelope = z.object({
  receivedAtMs: z.number().nonnegative(),
  rejected: z.record(z.string(), z.number()),
  droppedLogs: z.number().optional(),
  spans: z.array(z.custom<SpanRecord>(isRecord)),
  logs: z.array(z.custom<LogRecord>(isRecord)),
  messages: z.array(z.tuple([Unbroken, Unbroken])),
});

function parseJson(value: Buffer | null): unknown {
  try {
    return JSON.parse(value?.toString() ?? "");
  } catch {
    // The parser's own message quotes the text, which no collector has redacted.
    throw new Error("The record is not JSON.");
  }
}

/** Throws an error whose message is the reason to give for the dead letter. */
export function decodeRecord(value: Buffer | null): Batch {
  const json = parseJson(value);
  const format = Versioned.safeParse(json).data?.format;
  if (format === undefined) throw new Error("The record names no format, so no collector wrote it.");
  if (format !== RECORD_FORMAT) {
    throw new Error(`The record has format ${format}, and this version reads ${RECORD_FORMAT}. Upgrade, then redrive.`);
  }
  const { data, error } = Envelope.safeParse(json);
  if (!data) throw new Error(`The record is malformed at ${error.issues[0]?.path.join(".")}.`);
  return { ...data, messages: new Map(data.messages) };
}
