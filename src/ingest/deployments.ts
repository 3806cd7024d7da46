import type { Batch } from "../schemas/records.js";
import { type Deployment, deploymentKey } from "../signal-store/releases/deployments.js";

/** Each release, service and environment that the batches show, once, with the times of its first and last record. */
export function deploymentsIn(batches: Batch[]): Deployment[] {
  const found = new Map<string, Deployment>();
  for (const { spans, logs, receivedAtMs } of batches) {
    const records = [...spans, ...logs];
    // An agent may name the environment on one span of a trace alone. The others must not pass for production.
    const environments = new Map<string, string>();
    for (const { traceId, environment } of records) if (environment) environments.set(traceId, environment);
    let last: Deployment | undefined;
    for (const record of records) {
      const { service = "", release = "", environment = environments.get(record.traceId) ?? "" } = record;
      const atMs = Math.floor(Math.max(1, Math.min(record.startMs, receivedAtMs)));
      if (last?.service !== service || last.release !== release || last.environment !== environment) {
        const key = deploymentKey({ service, environment, release });
        last = found.get(key) ?? { service, environment, release, firstSeenMs: atMs, lastSeenMs: atMs };
        found.set(key, last);
      }
      last.firstSeenMs = Math.min(last.firstSeenMs, atMs);
      last.lastSeenMs = Math.max(last.lastSeenMs, atMs);
    }
  }
  return [...found.values()];
}
