/** The routes that read one session. */

import { touchSessions } from "../../ingest/queue.js";
import { occurrenceReply } from "../../measures/occurrences.js";
import type { SessionVerdict, TimelineSpan } from "../../schemas/api/sessions.js";
import type { SessionRecords, SpanRecord } from "../../schemas/records.js";
import { iso } from "../../schemas/time.js";
import { assembleSession } from "../../sessions/assemble.js";
import { findSession, getSessionRow } from "../../sessions/lookup.js";
import { getSessionRecords } from "../../sessions/stored-sessions.js";
import { addFeedback } from "../../signal-store/feedback.js";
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
    handlers: {
      getSession: async ({ id }) => assembleSession(await recordsOf(id), context.config),
      async getSessionSpans({ id }) {
        const records = await recordsOf(id);
        return {
          spans: records.spans.toSorted((a, b) => a.startMs - b.startMs || b.endMs - a.endMs).map(timelineSpan),
        };
      },
      async getSessionVerdicts({ id }) {
        const { key } = await getSessionRow(context, await storedSessionId(context, id));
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
        const session = await findSession(context, storedId);
        const target = session ?? { id: storedId, key: null };
        const latest = await store.transaction((tx) => addFeedback(tx, target, posted, now()));
        // A session that has arrived since the first look may have been evaluated without the scores.
        const present = session ?? (await findSession(context, storedId));
        if (present) await touchSessions(context, [present.key]);
        return { id, scores: latest, waiting: !present };
      },
    },
  };
}
