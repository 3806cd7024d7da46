/** Retention, and `signals forget`. */
import { checkClock, readRetentionHold, trustClock } from "../../privacy/clock.js";
import { forget, sweepDueErasures } from "../../privacy/forget.js";
import { applyRetention } from "../../privacy/retention.js";
import { InputError } from "../../schemas/errors.js";
import { HOUR_MS, iso, MINUTE_MS } from "../../schemas/time.js";
import { recordRun } from "../../signal-store/job-runs.js";
import { withLease } from "../../signal-store/leases.js";
import type { Context } from "../context.js";
import type { Feature } from "../feature.js";

export function erasure(context: Context): Feature {
  const { store, redactor, log, now } = context;
  const stopping = new AbortController();
  const alone = (name: string, work: () => Promise<void>): Promise<boolean> =>
    withLease(store, { name, leaseMs: 10 * MINUTE_MS }, work);

  async function expire(): Promise<void> {
    // One reading serves the check and the work, so a jump between the two deletes nothing.
    const nowMs = now();
    if (!(await checkClock(store.db, nowMs))) {
      return log.warn("retention is on hold, because the clock has jumped ahead; see signals status");
    }
    const work = (): Promise<void> => applyRetention({ ...context, now: () => nowMs }, stopping.signal);
    await recordRun(context, "retention", () => alone("retention", work));
  }

  async function sweep(): Promise<void> {
    await alone("erasure", () => sweepDueErasures(context));
  }

  return {
    jobs: [
      { name: "retention", role: "detector", everyMs: HOUR_MS, run: expire },
      { name: "erasure", role: "detector", everyMs: MINUTE_MS, run: sweep },
    ],
    start: async () => void (await checkClock(store.db, now())),
    stop: async () => stopping.abort(),
    handlers: {
      async trustClock(_, { actor }) {
        const nowMs = now();
        const wasHeld = (await readRetentionHold(store.db, nowMs)) !== null;
        await trustClock(store.db, nowMs);
        if (wasHeld) log.info({ actor }, "the clock is trusted, and retention goes on");
        return { now: iso(nowMs), wasHeld };
      },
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
