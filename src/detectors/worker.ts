/** The detector worker: takes quiet sessions from the work queue, and runs every active signal on them. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Pipeline } from "../ingest/pipeline.js";
import { UnavailableError } from "../schemas/errors.js";
import { MINUTE_MS, SECOND_MS } from "../schemas/time.js";
import { textRowsOf } from "../sessions/passages.js";
import type { Fleet } from "../signal-store/releases/fix.js";
import { regressesOnOneMatch, regressIfQualifying } from "../signal-store/releases/regression.js";
import { SYSTEM } from "../signal-store/signals/history.js";
import { activeSignals, getSignal, resolvedSignalIds } from "../signal-store/signals/signals.js";
import type { Db } from "../signal-store/store.js";
import {
  acknowledgeSessions,
  availableSessions,
  type Lease,
  leaseSessions,
  readBacklog,
  releaseSessions,
  type Settlement,
} from "../signal-store/work-queue.js";
import { writeTexts } from "../warehouse/texts.js";
import type { Evaluation } from "../warehouse/verdicts.js";
import { evaluateRows, recordSeen, storeEvaluated } from "./evaluate.js";

const SESSIONS_PER_LEASE = 250;
const RETRY_MS = SECOND_MS;

async function checkRegressions(
  tx: Db,
  evaluations: Evaluation[],
  when: Pick<Fleet, "nowMs" | "production">,
): Promise<void> {
  for (const id of await resolvedSignalIds(tx)) {
    const signal = await getSignal(tx, id);
    if (!regressesOnOneMatch(signal)) continue;
    const sightings = evaluations.flatMap(({ sessionKey, session: { environment, service }, verdicts }) =>
      verdicts
        .filter(
          (verdict) => verdict.live && verdict.signalKey === signal.key && verdict.version === signal.detectorVersion,
        )
        .flatMap((verdict) =>
          verdict.outcome.occurrences.map(({ atMs, release }) => ({ sessionKey, environment, service, atMs, release })),
        ),
    );
    await regressIfQualifying(tx, signal, sightings, { actor: SYSTEM, ...when });
  }
}

async function work(pipeline: Pipeline, { revision, sessions }: Lease): Promise<void> {
  const { store, warehouse, config } = pipeline;
  const signals = await activeSignals(store.db);
  const evaluated = await evaluateRows(pipeline, { rows: sessions, signals, revision, liveOnly: true });
  const { evaluations, emptied, unread } = evaluated;
  await writeTexts(warehouse, evaluations.flatMap(textRowsOf), revision);
  const superseded = await storeEvaluated(pipeline, evaluated, revision);
  const settlements = new Map<string, Settlement>(emptied.map((row) => [row.key, "withdrawn"]));
  for (const { sessionKey, fingerprint, settledRevision, session } of evaluations) {
    settlements.set(sessionKey, { fingerprint, settledRevision, evaluatedActiveMs: session.endedAt.getTime() });
  }
  for (const key of superseded) settlements.delete(key);
  if (unread.length) pipeline.log.warn({ sessions: unread.length }, "queued sessions are not in the warehouse yet");
  await store.transaction(async (tx) => {
    const nowMs = pipeline.now();
    await releaseSessions(tx, { revision, sessions: unread }, RETRY_MS);
    await releaseSessions(tx, { revision, sessions: sessions.filter((row) => superseded.has(row.key)) }, 0);
    if (!settlements.size) return;
    await acknowledgeSessions(tx, { revision, settlements, nowMs });
    await recordSeen(tx, evaluations);
    await checkRegressions(
      tx,
      evaluations.filter(({ sessionKey }) => settlements.has(sessionKey)),
      { nowMs, production: config.production },
    );
  });
}

/** Works off one lease, and gives the number of sessions in it. */
export async function evaluateDue(pipeline: Pipeline, queuedByMs?: number): Promise<number> {
  const { store } = pipeline;
  const options = { nowMs: pipeline.now(), limit: SESSIONS_PER_LEASE, queuedByMs };
  // An idle worker takes no lock and writes nothing.
  if (!(await availableSessions(store.db, { ...options, limit: 1 })).length) return 0;
  const lease = await store.transaction((tx) => leaseSessions(tx, options));
  try {
    await work(pipeline, lease);
  } catch (error) {
    // If the store is what failed, the lease runs out by itself.
    await releaseSessions(store.db, lease, RETRY_MS).catch(() => undefined);
    throw error;
  }
  return lease.sessions.length;
}

/** Longer than a lease, so that a flush outlasts a worker that died holding one. */
const FLUSH_PATIENCE_MS = MINUTE_MS;

/** Evaluates all that is queued now, quiet or not, and waits for what other workers hold. */
export async function evaluateAll(pipeline: Pipeline): Promise<number> {
  const queuedByMs = pipeline.now();
  let evaluated = 0;
  let fewest = Infinity;
  let progressMs = Date.now();
  async function drain(): Promise<void> {
    for (let count = await evaluateDue(pipeline, queuedByMs); count; count = await evaluateDue(pipeline, queuedByMs)) {
      evaluated += count;
    }
  }
  for (;;) {
    // With two at once, the engine reads and writes for one while this thread evaluates the other.
    await Promise.all([drain(), drain()]);
    const { oldestQueuedMs, queued } = await readBacklog(pipeline.store.db, queuedByMs);
    if (oldestQueuedMs === null || oldestQueuedMs > queuedByMs) return evaluated;
    if (queued < fewest) [fewest, progressMs] = [queued, Date.now()];
    if (Date.now() - progressMs > FLUSH_PATIENCE_MS) {
      throw new UnavailableError(
        `${queued} sessions could not be evaluated yet. They stay queued; see the server's log.`,
      );
    }
    await sleep(25);
  }
}
