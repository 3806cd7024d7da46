/** Converts the release's verdicts on any engine, in a process that dies again and again. */
import { expect } from "vitest";
import { DAY_MS, HOUR_MS } from "../../src/schemas/time.js";
import { advanceConversion, readConversionProgress } from "../../src/warehouse/conversion.js";
import { readOccurrences } from "../../src/warehouse/evidence.js";
import { migrateWarehouse } from "../../src/warehouse/migrations.js";
import { readTotals } from "../../src/warehouse/totals.js";
import type { Warehouse } from "../../src/warehouse/warehouse.js";
import { released } from "./versions.js";

const START_MS = Date.UTC(2025, 0, 1);
const SESSIONS = Array.from({ length: 60 }, (_, n) => n);
const DETECTORS = [1, 2, 3].map((every) => ({ signalKey: "every", version: every }));
const isWithdrawn = (n: number) => n % 11 === 0;

/** Version N matches every Nth session. A stale revision of each, from a day earlier, matches them all. */
async function storeAsReleased(warehouse: Warehouse, sessions: number[]) {
  const rows = sessions.flatMap((n) =>
    [true, false].map((isStale) => {
      const endedMs = START_MS + n * HOUR_MS - (isStale ? DAY_MS : 0);
      const session = `${n.toString(16).padStart(8, "0")}-0000-0000-0000-${String(n * 7919).padStart(12, "0")}`;
      const withdrawn = !isStale && isWithdrawn(n);
      return { n, isStale, withdrawn, session, rev: endedMs * 1000, startedMs: endedMs, endedMs, sessionId: `s${n}` };
    }),
  );
  const verdicts = rows.flatMap(({ n, isStale, withdrawn, ...row }) =>
    DETECTORS.map(({ signalKey: signal, version }) => {
      const isMatch = !withdrawn && (isStale || n % version === 0);
      const occurrences = isMatch ? [{ atMs: row.endedMs, summary: `failure ${n}` }] : [];
      const status = withdrawn ? "withdrawn" : isMatch ? "match" : "no_match";
      const times = isMatch && { firstMs: row.endedMs, lastMs: row.endedMs };
      return { ...row, ...times, signal, version, status, occurrences, occurrenceCount: occurrences.length };
    }),
  );
  await warehouse.insert("verdicts", verdicts);
  await warehouse.insert(
    "sessions",
    rows.map(({ n: _n, isStale: _stale, ...row }) => row),
  );
}

/** Each kind of statement that writes is the last of a process once: it lands, and nothing after it runs. */
function dying(warehouse: Warehouse, fatal: Set<string>): Warehouse {
  function dieAfter(statement: string) {
    const kind = /^[A-Z ]+[a-z_]+/.exec(statement)?.[0] ?? statement;
    if (fatal.has(kind)) return;
    fatal.add(kind);
    throw new Error("killed");
  }
  return {
    ...warehouse,
    command: (sql, params) => warehouse.command(sql, params).then(() => dieAfter(sql)),
    insert: (table, rows) => warehouse.insert(table, rows).then(() => dieAfter(`${table} ${Object.keys(rows[0]!)}`)),
  };
}

export async function expectConversionToSurviveKills(warehouse: Warehouse) {
  await (await released.load("dist/warehouse/migrations.js")).migrateWarehouse(warehouse);
  await storeAsReleased(warehouse, SESSIONS.slice(0, 50));
  const fatal = new Set<string>();
  const progress: number[] = [];
  for (let isDone = false; !isDone; ) {
    try {
      const process = dying(warehouse, fatal);
      await migrateWarehouse(process);
      while (!(await advanceConversion(process, 120))) {
        progress.push((await readConversionProgress(warehouse))!);
        // A worker of the old release, which was stopped late.
        if (progress.length === 2) await storeAsReleased(warehouse, SESSIONS.slice(50));
      }
      isDone = true;
    } catch (error) {
      if ((error as Error).message !== "killed") throw error;
    }
  }
  expect(fatal).toContain("INSERT INTO facts");
  expect(fatal).toContain("DROP TABLE IF EXISTS verdicts");
  expect(progress.some((share) => share > 0 && share < 1)).toBe(true);

  const window = { fromMs: 0, toMs: Infinity };
  const kept = SESSIONS.filter((n) => !isWithdrawn(n));
  for (const totals of await readTotals(warehouse, DETECTORS, { window, stepMs: DAY_MS })) {
    const matched = kept.filter((n) => n % totals.version === 0);
    expect(totals.sessions).toMatchObject({ seen: kept.length, matched: matched.length });
    const occurrences = await readOccurrences(warehouse, totals, { window, limit: 100 });
    expect(occurrences.map(({ summary }) => summary)).toEqual(matched.map((n) => `failure ${n}`).reverse());
  }
  expect(await warehouse.select("EXISTS TABLE verdicts")).toEqual([{ result: 0 }]);
}
