import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { DAY_MS, iso } from "../../src/schemas/time.js";
import { signalOf, startTestServer, type TestServer } from "../support/server.js";
import { otlp, TOOL_ERROR, turn } from "../support/traffic.js";

const signals = [
  signalOf({ id: "tool-error", detector: TOOL_ERROR }),
  signalOf({ id: "sorry", scope: "size(toolCalls) > 0", detector: { rule: 'output.contains("Sorry")' } }),
];

let server: TestServer;
beforeAll(async () => {
  server = await startTestServer({ signals });
});
afterAll(() => server.close());

const turnShape = fc.record({
  session: fc.constantFrom("a", "b", "c", null),
  release: fc.constantFrom("v1", "v2", undefined),
  answer: fc.constantFrom("Done.", "Sorry, no."),
  tools: fc.array(fc.constantFrom("timeout", null), { maxLength: 3 }),
});
type Shape = typeof turnShape extends fc.Arbitrary<infer Value> ? Value : never;

/** Each delivery gets a day and ids of its own, so that one server serves them all. */
let daysUsed = 0;
function newDay(shapes: Shape[]) {
  const fromMs = Date.now() - ++daysUsed * DAY_MS;
  const prefix = `day${daysUsed}-`;
  const spans = shapes.flatMap((shape, index) =>
    turn({
      ...shape,
      session: shape.session && prefix + shape.session,
      trace: `${index}`,
      environment: prefix,
      atMs: fromMs + index * 1000,
    }),
  );
  async function verdicts() {
    await server.api.flush();
    const window = { since: iso(fromMs), until: iso(fromMs + DAY_MS / 2) };
    const found = [];
    for (const { id } of signals) {
      const { sessions, traces, slices, costUsd } = await server.api.getSignal({ id, ...window });
      const { occurrences } = await server.api.listOccurrences({ id, ...window });
      const places = occurrences.map((one) => ({
        session: one.sessionId.startsWith(prefix) ? one.sessionId.slice(prefix.length) : null,
        afterMs: Date.parse(one.at) - fromMs,
        seq: one.seq,
        release: one.release,
      }));
      found.push({ sessions, traces, slices, cost: costUsd.toFixed(9), places });
    }
    return found;
  }
  return { spans, verdicts };
}

test("any order, batching and duplication of the same spans ends in the same verdicts", async () => {
  const delivery = fc.record({ batches: fc.array(fc.nat(4), { minLength: 1, maxLength: 2 }), place: fc.nat(1000) });
  const property = fc.asyncProperty(
    fc.array(turnShape, { minLength: 2, maxLength: 6 }),
    fc.array(delivery, { minLength: 30, maxLength: 30 }),
    fc.subarray([0, 1, 2, 3]),
    async (shapes, deliveries, flushes) => {
      const plain = newDay(shapes);
      await server.send(otlp(plain.spans));
      const expected = await plain.verdicts();
      const sessions = new Set(shapes.map((shape, index) => shape.session ?? index));
      expect(expected[0]?.sessions.seen).toBe(sessions.size);
      expect(expected[0]?.places).toHaveLength(shapes.flatMap((shape) => shape.tools).filter(Boolean).length);

      const mixed = newDay(shapes);
      const copies = mixed.spans
        .flatMap(
          (span, index) =>
            deliveries[index]?.batches.map((batch) => ({ span, batch, place: deliveries[index]?.place ?? 0 })) ?? [],
        )
        .sort((a, b) => a.place - b.place);
      for (const batch of [0, 1, 2, 3, 4]) {
        await server.send(otlp(copies.filter((copy) => copy.batch === batch).map((copy) => copy.span)));
        if (flushes.includes(batch)) await server.api.flush();
      }
      expect(await mixed.verdicts()).toEqual(expected);
    },
  );
  await fc.assert(property, { seed: 20261226, numRuns: 6 });
});
