/** Feedback is often logged outside any exported trace, and by another service. Its session id takes it to its session. */
import type { Batch } from "../schemas/records.js";
import { addLoggedFeedback } from "../signal-store/feedback.js";
import { findSessions, type SessionName } from "../warehouse/members.js";
import type { Pipeline } from "./pipeline.js";
import { touchSessions } from "./queue.js";

export async function applyFeedbackLogs(pipeline: Pipeline, batches: Batch[]): Promise<void> {
  const { store, warehouse } = pipeline;
  const scored = batches.flatMap(({ logs, receivedAtMs }) =>
    logs.flatMap(({ sessionId: id, scores, ...log }) =>
      id && scores ? { ...log, logId: log.id, id, scores, receivedAtMs } : [],
    ),
  );
  if (!scored.length) return;
  const find = (): Promise<SessionName[]> => findSessions(warehouse, [...new Set(scored.map(({ id }) => id))]);
  function sessionOf(
    { id, environment, userId }: (typeof scored)[number],
    found: SessionName[],
  ): SessionName | undefined {
    const named = found.filter((one) => one.id === id);
    const near = named.filter((one) => one.environment === (environment ?? ""));
    return near.find((one) => one.userId === userId) ?? near[0] ?? (environment ? undefined : named[0]);
  }
  const found = await find();
  await store.transaction(async (tx) => {
    for (const log of scored) {
      const { id, logId, scores, comments = {}, traceId, endMs, receivedAtMs } = log;
      const atMs = Math.floor(Math.min(endMs || receivedAtMs, receivedAtMs));
      const feedback = { logId, atMs, scores, comment: Object.values(comments).join("\n"), traceId, turn: 0 };
      await addLoggedFeedback(tx, sessionOf(log, found) ?? { id, key: null }, feedback);
    }
  });
  // A session that has arrived since the first look may have been evaluated without the feedback.
  const present = scored.every((log) => sessionOf(log, found)) ? found : await find();
  await touchSessions(pipeline, [...new Set(scored.flatMap((log) => sessionOf(log, present)?.key ?? []))]);
}
