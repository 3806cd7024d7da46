/**
 * The owner's work: it takes the due sessions of its partitions, and runs every active signal on them. A session is done
 * only once its verdicts are written and its regression check has committed. Until then the queue keeps its changes.
 */
import { targetOf } from "../ingest/erasure-plan.js";
import type { Pipeline } from "../ingest/pipeline.js";
import type { Timers, Waiting } from "../ingest/timers.js";
import { timed } from "../runtime/stages.js";
import { durationMs, MINUTE_MS } from "../schemas/time.js";
import { readSessionRows, type SessionRow } from "../sessions/lookup.js";
import { bytesOf } from "../sessions/stored-sessions.js";
import { deniedUntil, subjectHash } from "../signal-store/erasure/deny-list.js";
import { regressesOnOneMatch, regressIfQualifying } from "../signal-store/releases/regression.js";
import { SYSTEM } from "../signal-store/signals/history.js";
import { activeSignals, findSignal, type StoredSignal } from "../signal-store/signals/signals.js";
import { nextRevision } from "../signal-store/store.js";
import type { Fact } from "../warehouse/facts.js";
import { evaluateRows, type Result } from "./evaluate.js";

const SESSIONS_PER_BATCH = 500;
/** A batch that fails more often than this is halved each time, so that a session at fault soon stands alone. */
const FAILURES_BEFORE_HALVING = 2;
/** How long a replica may lag. After that, a session that cannot be read whole gets error verdicts. */
const UNREAD_PATIENCE_MS = 5 * MINUTE_MS;

/** Those that have failed go only with their like, so that they hold up no other. */
function takeBatch(partitions: Timers[], nowMs: number): Map<Waiting, Timers> {
  const batch = new Map<Waiting, Timers>();
  const halvingsOf = ({ failures }: Waiting): number => Math.min(10, Math.max(0, failures - FAILURES_BEFORE_HALVING));
  let halvings: number | undefined;
  let size = 0;
  function accepts(entry: Waiting): boolean | "enough" {
    halvings ??= halvingsOf(entry);
    if (size >= Math.max(1, SESSIONS_PER_BATCH >> halvings)) return "enough";
    return halvingsOf(entry) === halvings && ++size > 0;
  }
  // A different partition leads each time, so that none starves.
  const first = Math.floor(Math.random() * partitions.length);
  for (const timers of [...partitions.slice(first), ...partitions.slice(0, first)]) {
    for (const entry of timers.take(nowMs, accepts)) batch.set(entry, timers);
  }
  return batch;
}

/** The keys of the sessions of which the index shows less than their changes told, as a replica that lags does. */
async function findStale(
  { config, store, now }: Pipeline,
  entries: Waiting[],
  rows: Map<string, SessionRow>,
): Promise<Set<string>> {
  const expiredMs = now() - durationMs(config.retention.content);
  const missing = entries.flatMap(({ key, traces, touchedMs }) => {
    const { members = [], former = [], hasMore = false } = rows.get(key) ?? {};
    const read = new Map([...members, ...former].map(({ traceId, pieces }) => [traceId, pieces]));
    const isExcused = hasMore || (touchedMs > 0 && touchedMs < expiredMs);
    return [...traces.values()].flatMap(({ id, pieces }) => {
      if ((read.get(id) ?? (isExcused ? pieces : 0)) >= pieces) return [];
      return {
        key,
        hashes: [id, targetOf({ traceId: id, session: key, isSplit: true })].map((one) => subjectHash("trace", one)),
      };
    });
  });
  const erased = await deniedUntil(
    store.db,
    missing.flatMap(({ hashes }) => hashes),
  );
  return new Set(missing.flatMap(({ key, hashes }) => (hashes.some((hash) => erased.has(hash)) ? [] : key)));
}

async function checkRegressions(
  { config, store, now }: Pipeline,
  signals: StoredSignal[],
  facts: Fact[],
): Promise<void> {
  for (const signal of signals.filter((one) => one.status === "resolved" && regressesOnOneMatch(one))) {
    const sightings = facts.flatMap(({ columns: { session: sessionKey, environment, service }, verdicts }) =>
      verdicts
        .filter(
          ({ live, signalKey, version }) => live && signalKey === signal.key && version === signal.detectorVersion,
        )
        .flatMap(({ outcome }) => outcome.occurrences.filter(({ atMs }) => atMs > (signal.resolvedMs ?? 0)))
        .map(({ atMs, release }) => ({ sessionKey, environment, service, atMs, release })),
    );
    if (!sightings.length) continue;
    await store.transaction(async (tx) => {
      const current = await findSignal(tx, signal.id);
      if (!current) throw new Error(`The signal ${signal.id} was renamed or deleted during its regression check.`);
      if (current.detectorVersion !== signal.detectorVersion || !regressesOnOneMatch(current)) return;
      await regressIfQualifying(tx, current, sightings, { actor: SYSTEM, nowMs: now(), production: config.production });
    });
  }
}

/** Gives the size of each session that is done. The others are to be tried again. */
async function work(
  pipeline: Pipeline,
  entries: Waiting[],
  signal: AbortSignal | undefined,
): Promise<Map<string, number>> {
  const { store, log, now } = pipeline;
  const done = new Map<string, number>();
  const unsettled = new Set<string>();
  for (let left = entries; left.length; ) {
    const revision = await nextRevision(store.db, now());
    const keys = left.map(({ key }) => key);
    const [signals, found] = await timed("read members", () =>
      Promise.all([activeSignals(store.db), readSessionRows(pipeline, keys)]),
    );
    const rowOf = new Map(found.map((row) => [row.key, row]));
    const hopeless = new Set(
      left.flatMap(({ key, unreadSinceMs }) =>
        Date.now() - (unreadSinceMs ?? Infinity) > UNREAD_PATIENCE_MS ? key : [],
      ),
    );
    const stale = await findStale(
      pipeline,
      left.filter(({ key }) => !hopeless.has(key)),
      rowOf,
    );
    const rows = found.filter(({ key }) => !stale.has(key));
    const results = await evaluateRows(pipeline, {
      rows,
      signals,
      revision,
      isOwners: true,
      unsettled,
      hopeless,
      signal,
    });
    const facts = [...results.values()].filter((result) => typeof result !== "string");

    // A signal that is applied later finds the rows just written, and its backfill takes them.
    const current = await activeSignals(store.db);
    const hasNewDetector = current.some(
      (one) => !signals.some(({ watchRevision }) => watchRevision === one.watchRevision),
    );
    const isPremature = hasNewDetector || signals.some(({ watchRevision }) => watchRevision > revision);
    await checkRegressions(pipeline, current, facts);
    const resultOf = (key: string): Result => (stale.has(key) ? "unread" : (results.get(key) ?? "empty"));
    for (const { columns } of facts) if (isPremature && columns.settledRev === revision) unsettled.add(columns.session);
    const isAgain = ({ key }: Waiting): boolean =>
      resultOf(key) === "superseded" || (isPremature && unsettled.has(key) && resultOf(key) !== "unread");
    const unread = left.filter(({ key }) => resultOf(key) === "unread");
    if (unread.length) log.warn({ sessions: unread.length }, "queued sessions are not all in the warehouse yet");
    for (const entry of unread) entry.unreadSinceMs ??= Date.now();
    for (const entry of left) {
      if (!isAgain(entry) && resultOf(entry.key) !== "unread")
        done.set(entry.key, bytesOf(rowOf.get(entry.key)?.members ?? []));
    }
    left = left.filter(isAgain);
  }
  return done;
}

/** Works off one batch, and gives the number of sessions that are done. Calls may overlap. */
export async function evaluateDue(pipeline: Pipeline, signal?: AbortSignal): Promise<number> {
  const { queue, now } = pipeline;
  const batch = takeBatch(queue.owned(), now());
  let done = new Map<string, number>();
  try {
    if (batch.size) done = await queue.during(work(pipeline, [...batch.keys()], signal));
  } finally {
    for (const [entry, timers] of batch) {
      const bytes = done.get(entry.key);
      if (bytes === undefined) timers.retry(entry);
      else timers.finish(entry, { bytes, nowMs: now() });
    }
  }
  if (done.size) await queue.commit();
  return done.size;
}

/** Evaluates all that is queued now, quiet or not, and waits for what other workers own. */
export const evaluateAll = (pipeline: Pipeline): Promise<number> => pipeline.queue.flush(() => evaluateDue(pipeline));
