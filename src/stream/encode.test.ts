import fc from "fast-check";
import { expect, test } from "vitest";
import { type Batch, messageIdsOf, type SpanRecord } from "../schemas/records.js";
import { decodeRecord } from "./decode.js";
import { encodeBatch } from "./encode.js";

const MAX_BYTES = 100_000;

const spanOf = (index: number, fields: Partial<SpanRecord> = {}): SpanRecord => ({
  traceId: "ab".repeat(16),
  spanId: index.toString(16).padStart(16, "0"),
  dialect: "genai",
  name: "chat",
  kind: "model",
  startMs: 1,
  endMs: 2,
  ...fields,
});

function batchOf(spans: SpanRecord[], texts: string[]): Batch {
  const messages = texts.map((text, index) => [`m${index}`, JSON.stringify({ text })] as const);
  return { receivedAtMs: 5, spans, logs: [], messages: new Map(messages), rejected: { "no id": 2 } };
}

test("splits a batch into records under the limit that together hold all of it", () => {
  const text = fc.tuple(fc.constantFrom("a", '"', "😀", "\n"), fc.nat(15_000)).map(([unit, n]) => unit.repeat(n));
  const uses = fc.array(fc.array(fc.nat(19), { maxLength: 20 }), { minLength: 1, maxLength: 10 });
  const property = fc.property(fc.array(text, { minLength: 20, maxLength: 20 }), uses, (texts, inputs) => {
    const spans = inputs.map((ids, index) => spanOf(index, { input: ids.map((id) => `m${id}`) }));
    const batch = batchOf(spans, texts);
    const values = encodeBatch(batch, MAX_BYTES);
    expect(Math.max(...values.map((value) => value.length))).toBeLessThanOrEqual(MAX_BYTES);
    const pieces = values.map(decodeRecord);
    for (const span of spans) {
      const holders = pieces.filter((piece) => piece.spans.some(({ spanId }) => spanId === span.spanId));
      expect(holders[0]?.spans).toContainEqual(span);
      for (const id of messageIdsOf(span)) {
        expect(holders.some((piece) => piece.messages.get(id) === batch.messages.get(id))).toBe(true);
      }
    }
    expect(pieces.flatMap((piece) => Object.entries(piece.rejected))).toEqual([["no id", 2]]);
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test("cuts a message that no record can hold, between characters, and marks its span", () => {
  const batch = batchOf([spanOf(1, { input: ["m0"] }), spanOf(2)], [`a${"😀".repeat(MAX_BYTES)}`]);
  const pieces = encodeBatch(batch, MAX_BYTES).map(decodeRecord);
  expect(pieces.flatMap((piece) => piece.spans).map((span) => span.cut)).toEqual([true, undefined]);
  const { text } = JSON.parse(pieces[0]?.messages.get("m0") ?? "");
  expect(text).toMatch(/^a😀😀.*…$/u);
  expect(text.isWellFormed()).toBe(true);
});

test("counts a span as rejected when even its bare structure is too large", () => {
  const scores = Object.fromEntries(Array.from({ length: 10_000 }, (_, index) => [`score ${index}`, 1]));
  const [piece] = encodeBatch(batchOf([spanOf(1, { scores }), spanOf(2)], []), MAX_BYTES).map(decodeRecord);
  expect(piece?.spans).toEqual([spanOf(2)]);
  expect(piece?.rejected).toEqual({ "no id": 2, "too large for a Kafka record": 1 });
});

test("publishes nothing for an empty request", () => {
  expect(encodeBatch({ ...batchOf([], []), rejected: {} }, MAX_BYTES)).toEqual([]);
});

test.each([
  ["ann@example.com", /^The record is not JSON\.$/],
  ["{}", /names no format/],
  ['{"format":2}', /format 2.*Upgrade/],
  ['{"format":1,"receivedAtMs":1,"rejected":{},"spans":[{}],"logs":[],"messages":[]}', /malformed at spans\.0/],
])("says why %s cannot be read", (value, reason) => {
  expect(() => decodeRecord(Buffer.from(value))).toThrow(reason);
});
