/** The detector worker, and the routes that read one session. */

import { evaluateAll, evaluateDue } from "../../detectors/worker.js";
import { occurrenceReply } from "../../measures/occurrences.js";
import type { SessionVerdict, TimelineSpan } from "../../schemas/api/sessions.js";
import type { SessionRecords, SpanRecord } from "../../schemas/records.js";
import { HOUR_MS, iso, SECOND_MS } from "../../schemas/time.js";
import { assembleSession } from "../../sessions/assemble.js";
import { getSessionRecords } from "../../sessions/stored-sessions.js";
import { compactChanges } from "../../signal-store/changes.js";
import { addFeedback } from "../../signal-store/feedback.js";
import { findSession, getSessionRow, touchSession } from "../../signal-store/sessions.js";
import { detectorOf, listSignals } from "../../signal-store/signals/signals.js";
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

function sessionVerdict(verdict: StoredVerdict): SessionVerdict {
  const { signalId, version, status, reason, score } = verdict;
  const occurrences = verdict.occurrences.map((occurrence) => occurrenceReply({ ...verdict, ...occurrence }));
  return { signalId, detectorVersion: version, status, reason, score, occurrences };
}

export function sessions(context: Context): Feature {
  const { store, warehouse, now } = context;
  const recordsOf = async (id: string): Promise<SessionRecords> =>
    (await getSessionRecords(context, await storedSessionId(context, id))).records;
  return {
    jobs: [
      { name: "evaluate", role: "detector", everyMs: SECOND_MS, run: async () => (await evaluateDue(context)) > 0 },
      {
        name: "compact changes",
        role: "detector",
        everyMs: HOUR_MS,
        run: () => store.transaction((tx) => compactChanges(tx, now())),
      },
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
        const detectors = (await listSignals(store.db)).map(detectorOf);
        return { verdicts: (await readVerdictsOfSessions(warehouse, detectors, [key])).map(sessionVerdict) };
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
