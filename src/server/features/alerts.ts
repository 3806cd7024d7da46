/** The alert worker, delivery, and their routes. */

import { setTimeout as sleep } from "node:timers/promises";
import { acceptBaseline } from "../../alerts/accept-baseline.js";
import { backtestSignal } from "../../alerts/backtest-signal.js";
import { describeAlert } from "../../alerts/describe.js";
import { pageText } from "../../alerts/page-text.js";
import { pageEvent } from "../../alerts/paging.js";
import { createSender } from "../../alerts/sender.js";
import { testChannels } from "../../alerts/test-page.js";
import { createAlertWorker } from "../../alerts/worker.js";
import { windowInput } from "../../schemas/api/measures.js";
import { momentMs, SECOND_MS } from "../../schemas/time.js";
import { recordRun } from "../../signal-store/job-runs.js";
import { listPages } from "../../signal-store/pages/pages.js";
import { getSignal } from "../../signal-store/signals/signals.js";
import type { Context } from "../context.js";
import type { Feature } from "../feature.js";
import { windowOf } from "../window.js";

const PASS_EVERY_MS = 5 * SECOND_MS;
/** While a long import or backfill makes each pass read weeks again, passes get this share of the time. */
const PASS_SHARE = 0.1;

export function alerts(context: Context): Feature {
  const { store, now } = context;
  const worker = createAlertWorker(context);
  const sender = createSender(context);
  const stopping = new AbortController();
  let restUntilMs = 0;

  async function pass(): Promise<void> {
    const startMs = Date.now();
    if (startMs < restUntilMs) return;
    // With Kafka out of reach nothing is known to be stored, and the pass waits as long as it may.
    const lag = await context.stream?.backlog.lag().catch(() => ({ records: 1, storedThroughMs: 0 }));
    const storedThroughMs = lag?.records ? lag.storedThroughMs : undefined;
    await recordRun(context, "alert pass", () => worker.pass({ storedThroughMs, signal: stopping.signal }));
    restUntilMs = startMs + Math.min(60 * SECOND_MS, (Date.now() - startMs) / PASS_SHARE);
  }

  return {
    jobs: [
      { name: "alert pass", role: "alerts", everyMs: PASS_EVERY_MS, run: pass },
      { name: "delivery", role: "alerts", everyMs: SECOND_MS / 2, run: sender.dispatch },
    ],
    onEvent: (event, eventId) => pageEvent(context, event, eventId),
    async flush() {
      while (!(await recordRun(context, "alert pass", () => worker.pass({ flushed: true })))) await sleep(25);
    },
    afterFlush: sender.drain,
    stop() {
      stopping.abort();
      return sender.stop();
    },
    handlers: {
      getAlert: async ({ id, ...span }) => describeAlert(context, await getSignal(store.db, id), windowOf(span, now())),
      async acceptBaseline({ id, since, note }, { actor }) {
        const request = { actor, note, nowMs: now(), sinceMs: since ? momentMs(since, now()) : undefined };
        await store.transaction(async (tx) => acceptBaseline(tx, await getSignal(tx, id), request));
        const window = windowOf({ since: windowInput.since.parse(undefined) }, now());
        return describeAlert(context, await getSignal(store.db, id), window);
      },
      async backtestSignal({ id, since, until, ...changes }) {
        const signal = await getSignal(store.db, id);
        const policy = { ...signal.definition.alert, ...changes };
        return backtestSignal(context, signal, { window: windowOf({ since, until }, now()), policy });
      },
      async listPages({ signal, limit }) {
        if (signal !== undefined) await getSignal(store.db, signal);
        const pages = await listPages(store.db, { signalId: signal, limit, nowMs: now() });
        return { pages: pages.map((page) => ({ ...page, text: pageText(page) })) };
      },
      testChannels: async ({ channels }, { actor }) => ({
        results: await testChannels(channels, actor, { context, signal: AbortSignal.timeout(60 * SECOND_MS) }),
      }),
    },
  };
}
