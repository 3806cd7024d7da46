/**
 * Runs detector versions over stored sessions, newest first. Each backfill's place is saved after each step, so it
 * resumes. Backfills that have reached the same place share one read of the sessions.
 */
import { isDeepStrictEqual } from "node:util";
import type { Pipeline } from "../ingest/pipeline.js";
import { floorTo, HOUR_MS, MINUTE_MS } from "../schemas/time.js";
import { withLease } from "../signal-store/leases.js";
import { findBackfill, saveBackfill, unfinishedBackfills } from "../signal-store/signals/backfills.js";
import { recordHistory, SYSTEM } from "../signal-store/signals/history.js";
import { activeSignals, type StoredSignal } from "../signal-store/signals/signals.js";
import { nextRevision } from "../signal-store/store.js";
import type { BackfillRow } from "../signal-store/tables.js";
import { counted } from "../text/figures.js";
import { countFacts, type HourCursor, readVisits, type Visit } from "../warehouse/backfill.js";
import { evaluateSessions } from "./evaluate.js";

const SESSIONS_PER_STEP = 500;
/** A backfill that is no further ahead of another waits for it. */
const CATCH_UP_SESSIONS = 20 * SESSIONS_PER_STEP;

interface Run {
  signal: StoredSignal;
  /** As the store has it, and as it will be saved. */
  stored: BackfillRow;
  row: BackfillRow;
}

/** Negative if `a` is visited before `b`. */
function inOrder(a: HourCursor, b: HourCursor): number {
  return b.cursorMs - a.cursorMs || Number(b.cursorKey > a.cursorKey) - Number(b.cursorKey < a.cursorKey);
}

/** The furthest behind comes first. */
async function readRuns({ store, warehouse, now }: Pipeline): Promise<Run[]> {
  const signals = await activeSignals(store.db);
  const runs: Run[] = [];
  for (const stored of await unfinishedBackfills(store.db)) {
    const signal = signals.find(({ id }) => id === stored.signalId);
    if (signal?.detectorVersion !== stored.detectorVersion) continue;
    const start = !stored.cursorKey && {
      startRevision: await nextRevision(store.db, now()),
      total: await countFacts(warehouse, stored.fromMs),
    };
    runs.push({ signal, stored, row: { ...stored, ...start } });
  }
  return runs.sort((a, b) => inOrder(a.row, b.row));
}

function keysFor({ row }: Run, visits: Visit[]): string[] {
  const own = visits.filter(
    (visit) => inOrder(row, visit) < 0 && visit.endedMs >= row.fromMs && (!visit.gone || visit.rev > row.startRevision),
  );
  return [...new Set(own.map((visit) => visit.cursorKey))];
}

/** `last` is undefined when no session is left. */
async function saveProgress({ store, now }: Pipeline, run: Run, evaluated: number, last?: Visit): Promise<void> {
  const { signal, stored, row } = run;
  await store.transaction(async (tx) => {
    if (!isDeepStrictEqual(await findBackfill(tx, signal), stored)) return;
    const done = row.done + evaluated;
    if (last && last.cursorMs >= floorTo(row.fromMs, HOUR_MS)) {
      const { cursorMs, cursorKey } = last;
      return saveBackfill(tx, { ...row, done, total: Math.max(row.total, done), cursorMs, cursorKey });
    }
    const nowMs = now();
    await saveBackfill(tx, { ...row, done, total: done, finishedMs: nowMs });
    const note = `Detector version ${signal.detectorVersion} ran on ${counted(done, "stored session")}.`;
    await recordHistory(tx, signal.id, { actor: SYSTEM, nowMs, action: "backfilled", note });
  });
}

/** Takes the next sessions of the first run, for all the runs that have not passed them. */
async function step(pipeline: Pipeline, first: Run, runs: Run[]): Promise<void> {
  const visits = await readVisits(pipeline.warehouse, {
    ...first.row,
    fromMs: Math.min(...runs.map(({ row }) => row.fromMs)),
    sinceRevision: Math.min(...runs.map(({ row }) => row.startRevision)),
    limit: SESSIONS_PER_STEP,
  });
  const last = visits[SESSIONS_PER_STEP - 1];
  const groups = new Map<string, { keys: string[]; runs: Run[] }>();
  for (const run of runs.filter(({ row }) => !last || inOrder(row, last) < 0)) {
    const keys = keysFor(run, visits);
    groups.set(keys.join(), { keys, runs: [...(groups.get(keys.join())?.runs ?? []), run] });
  }
  for (const group of groups.values()) {
    const signals = group.runs.map((run) => run.signal);
    // One half is read or written while the other is evaluated.
    const halves = [group.keys.slice(0, SESSIONS_PER_STEP / 2), group.keys.slice(SESSIONS_PER_STEP / 2)];
    const evaluated = (await Promise.all(halves.map((keys) => evaluateSessions(pipeline, keys, signals)))).flat();
    for (const run of group.runs) await saveProgress(pipeline, run, evaluated.length, last);
  }
}

async function stepAll(pipeline: Pipeline): Promise<void> {
  for (let runs = await readRuns(pipeline); runs[0]; ) {
    const [first] = runs;
    const near = runs.filter(({ row }) => row.done - first.row.done <= CATCH_UP_SESSIONS);
    await step(pipeline, first, near);
    runs = runs.filter((run) => !near.includes(run));
  }
}

/** Takes the unfinished backfills one step further, and says whether there was one to take. */
export async function advanceBackfills(pipeline: Pipeline): Promise<boolean> {
  if (!(await unfinishedBackfills(pipeline.store.db)).length) return false;
  return withLease(pipeline.store, { name: "backfills", leaseMs: MINUTE_MS / 2 }, () => stepAll(pipeline));
}
