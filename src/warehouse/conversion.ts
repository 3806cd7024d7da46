/**
 * Converts the tables of release 0.1, `verdicts` and `sessions`, into `facts`, `evidence` and `places`. Verdicts outlive
 * the content that they came from, so nothing is evaluated again.
 *
 * Each step converts one range of session keys, and then records in `conversion` where it ended and what the old tables
 * counted there. Every statement gives the same rows when it is repeated, so a step that was cut off is simply run again.
 * After the last range, each detector version's all-time totals are read as a screen would read them. Only if they equal
 * the old ones is the conversion marked done, and are the old tables dropped. Until then nothing else may touch the new
 * tables, which `holdUntil` sees to.
 *
 * The steps belong to a *round*, named by the highest revision in the old tables. If a worker of the old release is
 * still writing, that changes, and the conversion starts over.
 */
import { isDeepStrictEqual } from "node:util";
import { HOUR_MS } from "../schemas/time.js";
import { rebuildRollups } from "./rollups/rebuild.js";
import { cellsOf } from "./rollups/rollup.js";
import { TOTALS } from "./rollups/shapes.js";
import { IS_EVALUATED, keyList, PLACE } from "./selection.js";
import type { Params, Warehouse } from "./warehouse.js";

/** A step takes a few seconds and some hundred megabytes. */
const VERDICTS_PER_STEP = 2_000_000;
const MAX_SESSIONS_PER_STEP = 200_000;

interface Step {
  round: number;
  step: number;
  /** The last key of its range, or null if the range runs to the end. */
  cursor: string | null;
  sessions: number;
  /** By detector version and figure. */
  totals: Record<string, number>;
}

export async function isConverted(warehouse: Warehouse): Promise<boolean> {
  return (await warehouse.select("SELECT 1 FROM conversion WHERE isDone LIMIT 1")).length > 0;
}

async function dropOldTables(warehouse: Warehouse): Promise<void> {
  for (const table of ["verdicts", "sessions"]) {
    await warehouse.command(`DROP TABLE IF EXISTS ${table} SYNC SETTINGS max_table_size_to_drop = 0`);
  }
}

async function finish(warehouse: Warehouse): Promise<void> {
  await warehouse.insert("conversion", [{ isDone: true }]);
  await dropOldTables(warehouse);
}

interface OldTables {
  round: number;
  verdicts: number;
  sessions: number;
}

/** Undefined once they are converted. */
async function readOldTables(warehouse: Warehouse): Promise<OldTables | undefined> {
  if (await isConverted(warehouse)) return undefined;
  try {
    const [row] = await warehouse.select<OldTables>(
      `SELECT greatest((SELECT max(rev) FROM verdicts), (SELECT max(rev) FROM sessions)) AS round,
         (SELECT count() FROM verdicts) AS verdicts, (SELECT count() FROM sessions) AS sessions`,
    );
    return row;
  } catch (error) {
    // Another process may have finished since the first look.
    if (await isConverted(warehouse)) return undefined;
    throw error;
  }
}

/** A new installation has nothing to convert. This also drops what a crash just after the finish left. */
export async function finishIfEmpty(warehouse: Warehouse): Promise<void> {
  const old = await readOldTables(warehouse);
  if (!old) await dropOldTables(warehouse);
  else if (!old.verdicts && !old.sessions) await finish(warehouse);
}

const DETECTOR = "concat(signal, '@', toString(version))";
const HAS_EVIDENCE = "(notEmpty(occurrences) OR reason != '' OR score IS NOT NULL)";
const SHARED = `environment service startedMs endedMs sessionId userId release promptVersion models providers tools
  cohorts traces costUsd`.split(/\s+/);
const SUMMARY = ["named", "hasContent", "partial", "failures", "scores"];
const NESTED = ["detector", "status", "live", "occurrences", "traces", "firstMs", "lastMs", "hasEvidence"];

const oldVerdicts = (range: string): string => `verdicts FINAL WHERE ${range} AND status != 'withdrawn'`;

/** A session's labels are those of its newest row. So a verdict on a session that later resumed moves with it. */
async function convertRange(warehouse: Warehouse, range: string): Promise<void> {
  const newest = SHARED.map((name) => `argMax(old.${name}, old.rev) AS ${name}`);
  const insert = (sql: string): Promise<void> =>
    warehouse.command(`INSERT INTO ${sql} SETTINGS max_partitions_per_insert_block = 0`);
  await insert(
    `facts (session, rev, settledRev, hourMs, durationMs, ${SHARED}, ${SUMMARY}, ${NESTED.map((name) => `verdicts.${name}`)})
     SELECT session, lastRev, if(summaryRev > 0, summaryRev, lastRev), endedMs - endedMs % ${HOUR_MS}, endedMs - startedMs,
       ${SHARED}, ${SUMMARY}, ${NESTED.map((_, index) => `entries.${index + 1}`)}
     FROM (
       SELECT session, max(old.rev) AS lastRev, ${newest}, arraySort(arrayFlatten(groupArray(old.entries))) AS entries
       FROM (
         SELECT session, max(one.rev) AS rev, ${SHARED.map((name) => `argMax(one.${name}, one.rev) AS ${name}`)},
           groupArray((${DETECTOR}, toString(status), live, occurrenceCount, affectedTraces, firstMs, lastMs, ${HAS_EVIDENCE})) AS entries
         FROM (SELECT * FROM ${oldVerdicts(range)}) AS one GROUP BY session
         UNION ALL
         SELECT session, rev, ${SHARED}, [] FROM sessions FINAL WHERE ${range} AND NOT withdrawn) AS old
       GROUP BY session) AS merged
     LEFT JOIN (SELECT session, rev AS summaryRev, ${SUMMARY} FROM sessions FINAL WHERE ${range}) AS summary USING (session)`,
  );
  await insert(`places (session, ${PLACE}, rev) SELECT session, ${PLACE}, rev FROM facts WHERE ${range}`);
  await insert(
    `evidence (detector, session, rev, reason, score, occurrences)
     SELECT ${DETECTOR}, session, rev, reason, score, occurrences FROM ${oldVerdicts(range)} AND ${HAS_EVIDENCE}`,
  );
}

/** The totals that must agree: each one's name in the rollup, and how the old table counts it. */
const FIGURES: Record<string, string> = {
  seen: "count()",
  eligible: "countIf(status != 'out_of_scope')",
  notSampled: "countIf(status = 'not_sampled')",
  pending: "countIf(status = 'pending')",
  errors: "countIf(status = 'error')",
  evaluated: `countIf(status ${IS_EVALUATED})`,
  matches: "countIf(status = 'match')",
  occurrences: "sum(occurrenceCount)",
  affectedTraces: "sum(affectedTraces)",
};

async function readFigures(warehouse: Warehouse, sql: string): Promise<Step["totals"]> {
  const rows = await warehouse.select<{ name: string; figures: number[] }>(sql);
  const names = Object.keys(FIGURES);
  return Object.fromEntries(rows.flatMap((row) => row.figures.map((n, index) => [`${row.name} ${names[index]}`, n])));
}

async function convertNextRange(
  warehouse: Warehouse,
  old: OldTables,
  last: Step | undefined,
  size: number,
): Promise<void> {
  const after = last?.cursor ? `session > ${keyList([last.cursor])}` : "true";
  const [end] = await warehouse.select<{ session: string }>(
    `SELECT session FROM sessions WHERE ${after} ORDER BY session LIMIT 1 OFFSET ${size - 1}`,
  );
  const range = end ? `${after} AND session <= ${keyList([end.session])}` : after;
  await convertRange(warehouse, range);
  const totals = await readFigures(
    warehouse,
    `SELECT ${DETECTOR} AS name, [${Object.values(FIGURES)}] AS figures FROM ${oldVerdicts(range)} GROUP BY signal, version`,
  );
  for (const [name, before] of Object.entries(last?.totals ?? {})) totals[name] = (totals[name] ?? 0) + before;
  const sessions = end ? (last?.sessions ?? 0) + size : old.sessions;
  const step: Step = { round: old.round, step: (last?.step ?? 0) + 1, cursor: end?.session ?? null, sessions, totals };
  await warehouse.insert("conversion", [step]);
}

async function checkTotals(warehouse: Warehouse, { totals }: Step): Promise<void> {
  const converted = await readFigures(
    warehouse,
    `SELECT detector AS name, [${Object.keys(FIGURES).map((name) => `sum(${name})`)}] AS figures
     FROM ${cellsOf(TOTALS, { window: { fromMs: 0, toMs: Infinity } })} GROUP BY detector`,
  );
  if (isDeepStrictEqual(converted, totals)) return;
  const name = Object.keys({ ...totals, ...converted }).find((one) => totals[one] !== converted[one]) ?? "";
  throw new Error(
    `The converted verdicts do not add up (${name}: ${totals[name] ?? 0} before, ${converted[name] ?? 0} after). ` +
      "The old tables are kept as they were.",
  );
}

async function readLastStep(warehouse: Warehouse, round: number): Promise<Step | undefined> {
  const [step] = await warehouse.select<Step>(
    `SELECT round, step, cursor, sessions, totals FROM conversion WHERE round = ${round} ORDER BY step DESC LIMIT 1`,
  );
  return step;
}

/** Takes one step, and says whether the conversion is done. Only one process at a time may call it. */
export async function advanceConversion(warehouse: Warehouse, verdictsPerStep = VERDICTS_PER_STEP): Promise<boolean> {
  const old = await readOldTables(warehouse);
  if (!old) return true;
  const last = await readLastStep(warehouse, old.round);
  if (!last) {
    for (const table of ["facts", "evidence", "places"]) await warehouse.command(`TRUNCATE TABLE ${table}`);
  }
  if (last?.cursor !== null) {
    const size = Math.ceil((verdictsPerStep * Math.max(1, old.sessions)) / Math.max(1, old.verdicts));
    await convertNextRange(warehouse, old, last, Math.min(size, MAX_SESSIONS_PER_STEP));
    return false;
  }
  if (await rebuildRollups(warehouse, [TOTALS])) return false;
  await checkTotals(warehouse, last);
  if ((await readOldTables(warehouse))?.round !== old.round) return false;
  await finish(warehouse);
  return true;
}

/** The share that is converted, from 0 to 1, or undefined once all is done. */
export async function readConversionProgress(warehouse: Warehouse): Promise<number | undefined> {
  const old = await readOldTables(warehouse);
  const last = old && (await readLastStep(warehouse, old.round));
  return old && Math.min(1, (last?.sessions ?? 0) / Math.max(1, old.sessions));
}

const NEW_TABLES = /\b(facts|evidence|places)\b/;

/** The same warehouse, but each statement on the new tables first waits for `converted`. Records are stored meanwhile. */
export function holdUntil(warehouse: Warehouse, converted: () => Promise<void> | undefined): Warehouse {
  const wait = async (text: string): Promise<void> => (NEW_TABLES.test(text) ? converted() : undefined);
  return {
    ...warehouse,
    select: <Row>(sql: string, params?: Params) => wait(sql).then(() => warehouse.select<Row>(sql, params)),
    selectRaw: (sql) => wait(sql).then(() => warehouse.selectRaw(sql)),
    command: (sql, params) => wait(sql).then(() => warehouse.command(sql, params)),
    insert: (table, rows) => wait(table).then(() => warehouse.insert(table, rows)),
  };
}
