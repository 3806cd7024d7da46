import { hash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { packHistory, reachFrom, unpackHistories } from "./history.js";

const idOf = (seed) => hash("sha256", String(seed), "base64url").slice(0, 16);
const call = (input, startMs = 0) => ({ input, startMs, endMs: startMs, spanId: "" });

test("a list comes back as it was, however much it repeats itself", () => {
  const lists = fc.integer({ min: 1, max: 50 }).chain((max) => fc.array(fc.nat(max), { maxLength: 3000, size: "max" }));
  fc.assert(
    fc.property(lists, (seeds) => {
      const [ids, blocks, found] = [seeds.map(idOf), new Map(), new Set()];
      const record = call(packHistory(ids, blocks));
      reachFrom(record.input, blocks, found);
      unpackHistories([record], blocks);
      expect(record.input).toEqual(ids);
      expect(found).toEqual(new Set([...ids, ...blocks.keys()]));
    }),
    { seed: 1, numRuns: 30 },
  );
});

test("a system prompt that changes with each call does not stop the sharing, and no message is left out", () => {
  const blocks = new Map();
  const all = Array.from({ length: 1000 }, (_, index) => idOf(index));
  const calls = all.map((_, index) =>
    call(packHistory([idOf(`prompt ${index}`), ...all.slice(0, index + 1)], blocks), index),
  );
  expect(blocks.size).toBeLessThan(5 * all.length);
  unpackHistories(calls, blocks);
  expect(calls.at(-1).input.length).toBeLessThan(200);
  for (const [index, { input }] of calls.entries()) {
    expect([input[0], input.at(-1)]).toEqual([idOf(`prompt ${index}`), all[index]]);
  }
});
