/** Steady traffic from exporters that retry until a collector says 200, and never send an acknowledged span again. */
import { setTimeout as sleep } from "node:timers/promises";
import type { RecordedSpan } from "../../src/demo/recorder.js";
import { inTurn } from "./cluster.js";
import { eventually } from "./servers/daemon.js";
import { requestOf, spansOf } from "./traffic.js";

const TICK_MS = 250;
const SESSIONS_PER_TICK = 2;
/** Longer than the quiet period, so that a session is evaluated, grows, and is evaluated again. */
const TICKS_BETWEEN_TURNS = 12;
const MAX_IN_FLIGHT = 32;
export const TURNS = 2;

export function startLoad(collectorUrls: string[]) {
  const totals = { sessions: 0, spans: 0, retries: 0 };
  const unexpected: string[] = [];
  const inFlight = new Set<Promise<unknown>>();
  const specialTools: string[] = [];
  let attempts = 0;
  let isStopping = false;

  async function post(body: string) {
    const response = await fetch(`${inTurn(collectorUrls, attempts++)}/v1/traces`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body,
      signal: AbortSignal.timeout(10_000),
    });
    const reply = await response.text();
    // An exporter drops its batch on any other status.
    if (!response.ok && response.status !== 503) unexpected.push(`${response.status} ${reply}`);
    return response.ok;
  }

  function send(spans: RecordedSpan[]) {
    const body = requestOf(spans);
    async function attempt() {
      if (await post(body).catch(() => false)) return true;
      totals.retries++;
      return sleep(1000, false);
    }
    const sending = eventually("a collector to accept", attempt, 240_000)
      .then(() => (totals.spans += spans.length))
      .catch((error) => unexpected.push(error.message))
      .finally(() => inFlight.delete(sending));
    inFlight.add(sending);
  }

  async function run() {
    const unfinished: string[][] = [];
    for (let tick = 0; !isStopping || specialTools.length || unfinished.length; tick++) {
      const isStarting = !isStopping || specialTools.length > 0;
      const started = Array.from({ length: isStarting ? SESSIONS_PER_TICK : 0 }, () => `s${totals.sessions++}`);
      if (isStarting) unfinished.push(started);
      const finishing = tick >= TICKS_BETWEEN_TURNS || !isStarting ? (unfinished.shift() ?? []) : [];
      const spans = [
        ...started.flatMap((session) => spansOf({ session, tool: specialTools.shift() })),
        ...finishing.flatMap((session) => spansOf({ session, turn: 1 })),
      ];
      // Each trace is split over two requests, which reach different collectors, partitions and workers.
      send(spans.filter((span) => span.parentSpanId));
      send(spans.filter((span) => !span.parentSpanId));
      await sleep(TICK_MS);
      while (inFlight.size >= MAX_IN_FLIGHT) await Promise.race(inFlight);
    }
    await Promise.all(inFlight);
  }

  const running = run();
  return {
    /** One of the next sessions will call this tool. */
    callOnce: (tool: string) => void specialTools.push(tool),
    /** Ends every session, and waits until all is acknowledged. */
    async stop() {
      isStopping = true;
      await running;
      return { ...totals, unexpected };
    },
  };
}
