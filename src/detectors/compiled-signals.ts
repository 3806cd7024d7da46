import type { Pipeline } from "../ingest/pipeline.js";
import type { Session } from "../schemas/session.js";
import type { Outcome } from "../schemas/verdict.js";
import type { StoredSignal } from "../signal-store/signals/signals.js";
import { runDetector } from "./threads/run.js";

export async function evaluatorOf(
  _pipeline: Pipeline,
  signal: StoredSignal,
): Promise<{ evaluateAll(sessions: Session[]): Promise<Outcome[]> }> {
  return { evaluateAll: (sessions) => runDetector(signal.definition, sessions, { lane: "background" }) };
}
