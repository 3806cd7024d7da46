/** Retention, and `signals forget`. */
import { forget, sweepDueErasures } from "../../privacy/forget.js";
import { applyRetention } from "../../privacy/retention.js";
import type { Job } from "../../runtime/jobs.js";
import { InputError } from "../../schemas/errors.js";
import { HOUR_MS, MINUTE_MS } from "../../schemas/time.js";
import { withLease } from "../../signal-store/leases.js";
import type { Context } from "../context.js";
import type { Feature } from "../feature.js";

export function erasure(context: Context): Feature {
  const { store, redactor, log } = context;
  const stopping = new AbortController();
  const job = (name: string, everyMs: number, work: () => Promise<void>): Job => ({
    name,
    role: "detector",
    everyMs,
    run: async () => void (await withLease(store, { name, leaseMs: 10 * MINUTE_MS }, work)),
  });
  return {
    jobs: [
      job("retention", HOUR_MS, () => applyRetention(context, stopping.signal)),
      job("erasure", MINUTE_MS, () => sweepDueErasures(context)),
    ],
    stop: async () => stopping.abort(),
    handlers: {
      async forget({ user = [], session = [], dryRun }, { actor }) {
        const [users, sessions] = [[user].flat(), [session].flat()];
        if (!users.length && !sessions.length) throw new InputError("Name a user or a session to forget.");
        const report = await forget(context, {
          subjects: { userIds: users.map(redactor.userId), sessionIds: sessions.map(redactor.text) },
          earlierSpellings: { userIds: [...users, ...users.map(redactor.text)], sessionIds: sessions },
          dryRun,
        });
        if (!dryRun) log.info({ actor, sessions: report.sessions, traces: report.traces }, "erased data on request");
        return report;
      },
    },
  };
}
