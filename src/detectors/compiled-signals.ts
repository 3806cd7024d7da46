import type { Pipeline } from "../ingest/pipeline.js";
import type { Session } from "../schemas/session.js";
import type { Outcome } from "../schemas/verdict.js";
import type { StoredSignal } from "../signal-store/signals/signals.js";
import { runDetector } from "./threads/run.js";

export async function evaluatorOf(
  _pipeline: Pipeline,
  signal: StoredSignal,
): Promise<{ evaluateAll(sessions: Session[]): Promise<Outcome[]> }> {
  // The id decides the sample, which a rename must not change.
  const definition = { ...signal.definition, id: signal.key };
  return { evaluateAll: (sessions) => runDetector(definition, sessions, { lane: "background" }) };
}
