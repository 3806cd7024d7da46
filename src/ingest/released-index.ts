/** Moves the index and the work queue of release 0.1 from the signal store to the warehouse. It resumes after a crash. */
import { setTimeout as sleep } from "node:timers/promises";
import { durationMs, MINUTE_MS, SECOND_MS } from "../schemas/time.js";
import { withLease } from "../signal-store/leases.js";
import {
  deleteReleasedTraces,
  dropReleasedIndex,
  hasReleasedIndex,
  type ReleasedSession,
  type ReleasedTrace,
  readQueuedSessions,
  readReleasedTraces,
} from "../signal-store/released-index.js";
import { type Member, writeMembers } from "../warehouse/members.js";
import { RELEASED_DIGEST } from "../warehouse/pieces.js";
import { type IndexRow, writeIndex } from "../warehouse/traces.js";
import type { Pipeline } from "./pipeline.js";

const TRACES_PER_STEP = 10_000;

const positionsOf = (trace: ReleasedTrace): number[] => trace.positions.split(",").map(Number);

function indexRowsOf(trace: ReleasedTrace, session: ReleasedSession | undefined): IndexRow[] {
  const { sessionClaim, receivedMs } = trace;
  const claim = {
    session: sessionClaim?.slice(1) ?? "",
    rank: Number(sessionClaim?.[0] ?? 1),
    user: trace.userClaim ?? "",
    service: trace.serviceClaim ?? "",
    environment: trace.environmentClaim ?? "",
  };
  const activeMs = Math.min(session?.activeMs ?? 0, receivedMs);
  return positionsOf(trace).map((position, index) => ({
    traceId: trace.id,
    digest: RELEASED_DIGEST,
    position,
    bytes: index ? 0 : trace.bytes,
    claims: [claim],
    roots: trace.hasRoot ? [RELEASED_DIGEST] : [],
    // That release did not note it. Reading the records tells.
    hasStep: true,
    hasSpans: trace.sessionKey !== null,
    startMs: activeMs || receivedMs,
    activeMs,
    receivedMs: Math.floor(position / 1000),
    sessions: trace.sessionKey ? [trace.sessionKey] : [],
    name: "",
    scope: "",
  }));
}

function memberOf(trace: ReleasedTrace, session: ReleasedSession): Member {
  const { key, id, environment, service, fingerprint, settledRevision } = session;
  return {
    session: key,
    traceId: trace.id,
    pieces: 1,
    gone: false,
    sessionId: id,
    named: session.named === 1,
    environment,
    service,
    userId: trace.userClaim?.slice(1) ?? "",
    isSplit: false,
    hasStep: true,
    positions: positionsOf(trace),
    bytes: trace.bytes,
    activeMs: Math.min(session.activeMs, trace.receivedMs),
    receivedMs: trace.receivedMs,
    isReleased: true,
    settled: JSON.stringify({ fingerprint, settledRevision }),
  };
}

async function step({ config, store, warehouse, queue, log }: Pipeline): Promise<void> {
  if (!(await hasReleasedIndex(store.db))) return;
  const rows = await readReleasedTraces(store.db, TRACES_PER_STEP);
  const last = rows.at(-1);
  if (!last) {
    const queued = await readQueuedSessions(store.db);
    const quietMs = durationMs(config.quietPeriod);
    await queue.append(queued.map(({ key, dueMs }) => ({ key, atMs: (dueMs ?? 0) - quietMs, isWaiting: true })));
    return store.transaction(dropReleasedIndex);
  }
  await writeIndex(
    warehouse,
    rows.flatMap(({ trace, session }) => indexRowsOf(trace, session)),
  );
  await writeMembers(
    warehouse,
    rows.flatMap(({ trace, session }) => (session ? memberOf(trace, session) : [])),
  );
  await deleteReleasedTraces(store.db, last.trace.id);
  log.info({ traces: rows.length }, "moved part of the trace index to the warehouse");
}

/** In a cluster the processes take turns, and each waits until all is moved. */
export async function moveReleasedIndex(pipeline: Pipeline): Promise<void> {
  const { store } = pipeline;
  while (await hasReleasedIndex(store.db)) {
    if (!(await withLease(store, { name: "released index", leaseMs: MINUTE_MS }, () => step(pipeline))))
      await sleep(SECOND_MS / 4);
  }
}
