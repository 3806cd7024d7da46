/** The facts behind `signals status`. */

import { type JudgeStatus, readJudgeStatus } from "../detectors/judge/status.js";
import type { Pipeline } from "../ingest/pipeline.js";
import { GAP_FIELDS, type Gap, type Status } from "../schemas/api/status.js";
import { type Selection, windowReply } from "../schemas/selection.js";
import { iso, isoOrNull } from "../schemas/time.js";
import { hasPrice } from "../sessions/prices.js";
import { readCounters } from "../signal-store/counters.js";
import { readJobRuns } from "../signal-store/job-runs.js";
import { listDeliveryFailures } from "../signal-store/pages/deliveries.js";
import { listSignals } from "../signal-store/signals/signals.js";
import { readVerdicts } from "../warehouse/evidence.js";
import { readSharedSessions } from "../warehouse/members.js";
import { readEmptySessions, readLastReceivedMs } from "../warehouse/traces.js";
import { countNamedByResponse, readCostlessModels, readGaps } from "../warehouse/traffic.js";
import { hasGap } from "./caveats.js";
import { findingsOf, fixOf, noteOf } from "./findings.js";
import { summariseSignals } from "./summary.js";

/** Largest first. */
function countersUnder(counters: Map<string, number>, prefix: string): [string, number][] {
  const own = [...counters].filter(([name]) => name.startsWith(prefix));
  return own.sort((a, b) => b[1] - a[1]).map(([name, value]) => [name.slice(prefix.length), value]);
}

async function readSignals(
  pipeline: Pipeline,
  window: Selection,
  total: number,
  judges: JudgeStatus[],
): Promise<Status["signals"]> {
  const { store, warehouse } = pipeline;
  const signals = await listSignals(store.db);
  const summaries = await summariseSignals(pipeline, signals, window, { withUsers: false });
  return Promise.all(
    summaries.map(async (summary, index) => {
      const { id, state, detectorVersion, sessions } = summary;
      const detector = { signalKey: signals[index]?.key ?? id, version: detectorVersion };
      const [failed] = sessions.errors
        ? await readVerdicts(warehouse, detector, { window, status: "error", limit: 1 })
        : [];
      const judgeProblem = judges.find((judge) => judge.signalId === id)?.problem ?? undefined;
      const note = noteOf(summary, { total, lastError: failed?.reason, judgeProblem });
      const isStuck = sessions.errors > 0 || Boolean(judgeProblem) || hasGap(sessions, total);
      return { id, state, detectorVersion, sessions, note, needsAttention: isStuck && state !== "ignored" };
    }),
  );
}

export async function readStatus(
  pipeline: Pipeline,
  window: Selection,
  {
    stream,
    refusedRequests,
    retentionHold,
    storageProblem,
  }: Pick<Status, "storageProblem" | "stream" | "refusedRequests" | "retentionHold">,
): Promise<Status> {
  const { config, store, warehouse, now } = pipeline;
  const counters = await readCounters(store.db, window.fromMs);
  const reasons = countersUnder(counters, "rejected:").map(([reason, count]) => ({ reason, count }));
  const { total, partial, ...gaps } = await readGaps(warehouse, window);
  const missing = GAP_FIELDS.map(
    (field): Gap => ({
      field,
      sessions: gaps[field],
      share: total ? gaps[field] / total : null,
      fix: fixOf(field, config),
    }),
  );
  const { queued, due, oldestDueMs } = await pipeline.queue.backlog();
  const judges = await readJudgeStatus(pipeline);
  const judge = judges.reduce((sum, backlog) => sum + backlog.queued, 0);
  const { fromMs: emptyFromMs, ...empty } = await readEmptySessions(warehouse, window);
  const facts: Omit<Status, "findings"> = {
    window: windowReply(window),
    lastReceivedAt: isoOrNull(await readLastReceivedMs(warehouse)),
    spans: {
      accepted: counters.get("spans") ?? 0,
      rejected: reasons.reduce((sum, { count }) => sum + count, 0),
      reasons,
    },
    refusedRequests,
    logs: { accepted: counters.get("logs") ?? 0, dropped: counters.get("dropped logs") ?? 0 },
    dialects: countersUnder(counters, "dialect:").map(([name, spans]) => ({ name, spans })),
    sessions: { total, partial, missing },
    emptySessions: { ...empty, from: iso(emptyFromMs), counted: config.countEmptySessions },
    sharedSessions: await readSharedSessions(warehouse, { ...window, fromMs: emptyFromMs }),
    storageProblem,
    namedByResponse: await countNamedByResponse(warehouse, window),
    unpricedModels: (await readCostlessModels(warehouse, window)).filter(
      ({ model }) => !hasPrice(model, config.prices, now()),
    ),
    backlog: { queued, due, oldestDueAt: isoOrNull(oldestDueMs), quietPeriod: config.quietPeriod, judge },
    stream,
    jobs: (await readJobRuns(store.db)).map(({ name, succeededMs, error }) => ({
      name,
      lastSucceededAt: isoOrNull(succeededMs),
      error,
    })),
    retentionHold,
    signals: await readSignals(pipeline, window, total, judges),
    failedDeliveries: (await listDeliveryFailures(store.db, window.fromMs)).map(
      ({ attempts: _, ...failure }) => failure,
    ),
  };
  return { findings: findingsOf(facts, config, now()), ...facts };
}
