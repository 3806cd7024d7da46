/** The detector worker, and the routes that read one session. */

import { evaluateAll, evaluateDue } from "../../detectors/worker.js";
import { occurrenceReply } from "../../measures/occurrences.js";
import type { SessionVerdict, TimelineSpan } from "../../schemas/api/sessions.js";
import type { SpanRecord } from "../../schemas/records.js";
import { HOUR_MS, iso, SECOND_MS } from "../../schemas/time.js";
import { assembleSession } from "../../sessions/assemble.js";
import { getSessionRecords } from "../../sessions/stored-sessions.js";
import { compactChanges } from "../../signal-store/changes.js";
import { addScores, getSessionRow } from "../../signal-store/sessions.js";
import { detectorOf, listSignals } from "../../signal-store/signals/signals.js";
import { readVerdictsOfSessions, type StoredVerdict } from "../../warehouse/evidence.js";
import type { Context } from "../context.js";
import type { Feature } from "../feature.js";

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
      getSession: async ({ id }) => assembleSession((await getSessionRecords(context, id)).records),
      async getSessionSpans({ id }) {
        const { records } = await getSessionRecords(context, id);
        return {
          spans: records.spans.toSorted((a, b) => a.startMs - b.startMs || b.endMs - a.endMs).map(timelineSpan),
        };
      },
      async getSessionVerdicts({ id }) {
        const { key } = await getSessionRow(store.db, id);
        const detectors = (await listSignals(store.db)).map(detectorOf);
        return { verdicts: (await readVerdictsOfSessions(warehouse, detectors, [key])).map(sessionVerdict) };
      },
      scoreSession: async ({ id, scores }) => ({
        id,
        ...(await store.transaction((tx) => addScores(tx, { id: context.redactor.text(id), scores, nowMs: now() }))),
      }),
    },
  };
}
