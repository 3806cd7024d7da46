/** The detector worker, and the routes that read one session. */

import { evaluateAll, evaluateDue } from "../../detectors/worker.js";
import { occurrenceReply } from "../../measures/occurrences.js";
import type { SessionVerdict, TimelineSpan } from "../../schemas/api/sessions.js";
import type { SessionRecords, SpanRecord } from "../../schemas/records.js";
import { iso, SECOND_MS } from "../../schemas/time.js";
import { assembleSession } from "../../sessions/assemble.js";
import { getSessionRecords } from "../../sessions/stored-sessions.js";
import { addFeedback } from "../../signal-store/feedback.js";
import { findSession, getSessionRow, touchSession } from "../../signal-store/sessions.js";
import { detectorOf, listSignals, type StoredSignal } from "../../signal-store/signals/signals.js";
import { unitOf } from "../../text/metric.js";
import { readVerdictsOfSessions, type StoredVerdict } from "../../warehouse/evidence.js";
import type { Context } from "../context.js";
import type { Feature } from "../feature.js";
import { storedSessionId } from "../session-id.js";

function timelineSpan({
  traceId,
  spanId,
  parentSpanId = "",
  name,
  kind,
  startMs,
  endMs,
  failed,
}: SpanRecord): TimelineSpan {
  const durationMs = Math.max(0, endMs - startMs);
  return { traceId, spanId, parentSpanId, name, kind, startedAt: iso(startMs), durationMs, failed: failed === true };
}

function sessionVerdict({ id: signalId, definition }: StoredSignal, verdict: StoredVerdict): SessionVerdict {
  const { version, status, reason, score, value } = verdict;
  const metric = value === undefined ? undefined : { value, unit: unitOf(definition.detector?.metric ?? "") };
  const occurrences = verdict.occurrences.map((occurrence) => occurrenceReply({ ...verdict, ...occurrence }));
  return { signalId, detectorVersion: version, status, reason, score, occurrences, metric };
}

export function sessions(context: Context): Feature {
  const { store, warehouse, now } = context;
  const recordsOf = async (id: string): Promise<SessionRecords> =>
    (await getSessionRecords(context, await storedSessionId(context, id))).records;
  return {
    jobs: [
      { name: "evaluate", role: "detector", everyMs: SECOND_MS, run: async () => (await evaluateDue(context)) > 0 },
    ],
    async flush(result) {
      result.evaluated += await evaluateAll(context);
    },
    handlers: {
      getSession: async ({ id }) => assembleSession(await recordsOf(id), context.config),
      async getSessionSpans({ id }) {
        const records = await recordsOf(id);
        return {
          spans: records.spans.toSorted((a, b) => a.startMs - b.startMs || b.endMs - a.endMs).map(timelineSpan),
        };
      },
      async getSessionVerdicts({ id }) {
        const { key } = await getSessionRow(store.db, await storedSessionId(context, id));
        const signals = await listSignals(store.db);
        const stored = await readVerdictsOfSessions(warehouse, signals.map(detectorOf), [key]);
        const verdicts = signals.flatMap((signal) =>
          stored.filter(({ signalKey }) => signalKey === signal.key).map((verdict) => sessionVerdict(signal, verdict)),
        );
        return { verdicts };
      },
      async scoreSession({ id, scores, comment, traceId, turn }) {
        const { redactor } = context;
        const posted = { scores, comment: redactor.text(comment ?? ""), traceId: traceId ?? "", turn: turn ?? 0 };
        const storedId = await storedSessionId(context, id);
        return store.transaction(async (tx) => {
          const session = await findSession(tx, storedId);
          const latest = await addFeedback(tx, session ?? { id: storedId, key: null }, posted, now());
          if (session) await touchSession(tx, session, now());
          return { id, scores: latest, waiting: !session };
        });
      },
    },
  };
}
