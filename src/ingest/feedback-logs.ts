/** Feedback is often logged outside any exported trace, and by another service. Its session id takes it to its session. */
import type { Batch } from "../schemas/records.js";
import { addLoggedFeedback } from "../signal-store/feedback.js";
import { sessionsWithId, touchSession } from "../signal-store/sessions.js";
import type { Db } from "../signal-store/store.js";

export async function applyFeedbackLogs(tx: Db, batches: Batch[], nowMs: number): Promise<void> {
  for (const { logs, receivedAtMs } of batches) {
    for (const { id: logId, sessionId: id, environment, scores, comments = {}, traceId, endMs } of logs) {
      if (!id || !scores) continue;
      const named = await sessionsWithId(tx, id);
      const session =
        named.find((one) => one.environment === (environment ?? "")) ?? (environment ? undefined : named[0]);
      const atMs = Math.floor(Math.min(endMs || receivedAtMs, receivedAtMs));
      const feedback = { logId, atMs, scores, comment: Object.values(comments).join("\n"), traceId, turn: 0 };
      const isNew = await addLoggedFeedback(tx, session ?? { id, key: null }, feedback);
      if (session && isNew) await touchSession(tx, session, nowMs);
    }
  }
}
