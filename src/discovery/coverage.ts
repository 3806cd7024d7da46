/** Which failures a signal already stands for. An ignored signal counts: someone has decided about those too. */

import { runDetectors } from "../detectors/threads/run.js";
import type { Pipeline } from "../ingest/pipeline.js";
import type { Session } from "../schemas/session.js";
import { detectorKindOf } from "../schemas/signal.js";
import type { Outcome } from "../schemas/verdict.js";
import { detectorOf, listSignals } from "../signal-store/signals/signals.js";
import { readVerdictsOfSessions } from "../warehouse/evidence.js";
import type { CallFailure } from "./failures.js";

export interface Coverage {
  /** Whether any signal matches the session. */
  isMatched: boolean;
  /** Takes all the failures of the session that share a signature. */
  covers(failures: CallFailure[]): Promise<boolean>;
}

function withoutFailures(session: Session, seqs: ReadonlySet<number>): Session {
  const mended = { failed: false, error: "" };
  return {
    ...session,
    toolCalls: session.toolCalls.map((call) => (seqs.has(call.seq) ? { ...call, ...mended, result: "" } : call)),
    modelCalls: session.modelCalls.map((call) => (seqs.has(call.seq) ? { ...call, ...mended } : call)),
  };
}

/** Rules and scripts run afresh, so a signal covers old failures with no backfill. Judges and labels are looked up. */
export async function readCoverage(
  pipeline: Pipeline,
  sessionKeys: string[],
): Promise<(sessionKey: string, session: Session) => Promise<Coverage>> {
  const signals = await listSignals(pipeline.store.db);
  const exact = signals.filter(({ definition }) => ["rule", "script"].includes(detectorKindOf(definition)));
  const definitions = exact.map((signal) => signal.definition);
  const others = signals.filter((signal) => !exact.includes(signal)).map(detectorOf);
  const stored = new Map<string, Outcome[]>();
  for (const verdict of others.length ? await readVerdictsOfSessions(pipeline.warehouse, others, sessionKeys) : []) {
    if (verdict.status === "match")
      stored.set(verdict.sessionKey, [...(stored.get(verdict.sessionKey) ?? []), verdict]);
  }

  return async (sessionKey, session) => {
    const [fresh = []] = await runDetectors(definitions, [session]);
    const matching = definitions.filter((_, index) => fresh[index]?.status === "match");
    const outcomes = [...fresh.filter(({ status }) => status === "match"), ...(stored.get(sessionKey) ?? [])];
    const pointedAt = new Set(outcomes.flatMap(({ occurrences }) => occurrences.map(({ seq }) => seq)));
    return {
      isMatched: outcomes.length > 0,
      async covers(failures) {
        if (failures.some(({ seq }) => pointedAt.has(seq))) return true;
        // A detector that names no step covers a failure if it would not have matched without it.
        const mended = withoutFailures(session, new Set(failures.map(({ seq }) => seq)));
        return (await runDetectors(matching, [mended])).flat().some(({ status }) => status !== "match");
      },
    };
  };
}
