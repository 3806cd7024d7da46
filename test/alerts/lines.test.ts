import { afterAll, expect, test } from "vitest";
import { totalOf } from "../../src/alerts/deciding/counts.js";
import { readLines } from "../../src/alerts/lines.js";
import { HOUR_MS } from "../../src/schemas/time.js";
import { rebuildRollups } from "../../src/warehouse/rollups/rebuild.js";
import { startTestServer } from "../support/server.js";
import { storeVerdicts } from "../support/verdicts.js";

const { context, close } = await startTestServer();
afterAll(close);

test("however many labels and users there are, cells are bounded and add up to their bucket", async () => {
  const window = { fromMs: Date.UTC(2026, 0, 7), toMs: Date.UTC(2026, 0, 7, 2) };
  const tenants = Array.from({ length: 400 }, (_, n) => ({
    ...{ ...window, perHour: 3 + (n % 3), rate: 0.4, user: `u${n}`, live: n % 5 > 0 },
    cohorts: { tenant: `'${n}"`, plan: `p${n % 7}`, region: `r${n % 23}` },
  }));
  await storeVerdicts(context, "a", tenants);
  const query = { window, fineFromMs: 0, afterMs: window.fromMs + HOUR_MS / 2, staleReleases: [], kinds: new Map() };
  const read = async () => (await readLines(context.warehouse, [{ signalKey: "a", version: 1 }], query)).get("a")!;
  const buckets = await read();
  for (const { cells, evaluated, matched, liveMatched } of buckets) {
    expect(totalOf(cells!)).toEqual({ evaluated, matched });
    expect(cells!.reduce((sum, cell) => sum + cell.liveMatched, 0)).toBe(liveMatched);
  }
  const firstHour = buckets.filter(({ startMs }) => startMs < window.fromMs + HOUR_MS).flatMap(({ cells }) => cells!);
  expect(new Set(firstHour.map(({ kind }) => kind)).size).toBe(101);
  expect(new Set(firstHour.flatMap(({ user }) => user ?? [])).size).toBe(10);
  await rebuildRollups(context.warehouse);
  expect(await read()).toEqual(buckets);
});
