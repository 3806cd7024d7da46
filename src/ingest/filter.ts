/** Keeps what was erased from coming back through a redelivery or a late batch. */
import type { Batch } from "../schemas/records.js";
import { deniedUntil, denyListRevision, subjectHash } from "../signal-store/erasure/deny-list.js";
import { startErasure, type Targets } from "../signal-store/erasure/erasures.js";
import type { Db } from "../signal-store/store.js";
import { claimedValue, sessionOfTrace } from "../signal-store/traces.js";
import type { Pipeline } from "./pipeline.js";
import { surveyBatches } from "./summarise.js";

const ERASED = "erased with signals forget";

interface Denied extends Targets {
  /** Whether the list knew each of the traces by its own id, so that nothing of them can be stored. */
  wereListed: boolean;
}

async function findDenied({ config }: Pipeline, db: Db, batches: Batch[]): Promise<Denied> {
  const startsMs = new Map<string, number>();
  for (const { spans, logs, receivedAtMs } of batches) {
    for (const { traceId, startMs } of [...spans, ...logs]) {
      startsMs.set(traceId, Math.min(startMs, receivedAtMs, startsMs.get(traceId) ?? Infinity));
    }
  }
  const traces = surveyBatches(batches).arrivals.map(({ trace }) => {
    const { key, id } = sessionOfTrace(trace, config.sessionsPerService);
    const own = subjectHash("trace", trace.id);
    const user = trace.userClaim ? [subjectHash("user", claimedValue(trace.userClaim))] : [];
    const hashes = [own, subjectHash("session key", key), subjectHash("session id", id), ...user];
    return { id: trace.id, key, own, hashes, startMs: startsMs.get(trace.id) ?? 0 };
  });
  const untilMs = await deniedUntil(
    db,
    traces.flatMap((trace) => trace.hashes),
  );
  const denied = traces.filter(({ hashes, startMs }) =>
    hashes.some((hash) => startMs <= (untilMs.get(hash) ?? -Infinity)),
  );
  return {
    traceIds: denied.map((trace) => trace.id),
    sessionKeys: denied.map((trace) => trace.key),
    wereListed: denied.every((trace) => untilMs.has(trace.own)),
  };
}

function withoutTraces(batch: Batch, traceIds: ReadonlySet<string>): Batch {
  const spans = batch.spans.filter((span) => !traceIds.has(span.traceId));
  const logs = batch.logs.filter((log) => !traceIds.has(log.traceId));
  const erased = batch.spans.length + batch.logs.length - spans.length - logs.length;
  return { ...batch, spans, logs, rejected: { ...batch.rejected, [ERASED]: erased } };
}

export interface Screened {
  batches: Batch[];
  /** Call it last in the transaction that records them. It catches an erasure that came while they were written. */
  confirm(tx: Db): Promise<void>;
}

export async function screenBatches(pipeline: Pipeline, arrived: Batch[]): Promise<Screened> {
  const { store, now } = pipeline;
  const revision = await denyListRevision(store.db);
  let batches = arrived;
  if (revision) {
    const denied = await findDenied(pipeline, store.db, arrived);
    // Often only the root span names the user, so the trace's other spans may be stored already.
    if (!denied.wereListed) await store.transaction((tx) => startErasure(tx, denied, now()));
    const traceIds = new Set(denied.traceIds);
    if (traceIds.size) batches = arrived.map((batch) => withoutTraces(batch, traceIds));
  }
  return {
    batches,
    async confirm(tx) {
      if ((await denyListRevision(tx)) === revision) return;
      const denied = await findDenied(pipeline, tx, batches);
      if (denied.traceIds.length) await startErasure(tx, denied, now());
    },
  };
}
