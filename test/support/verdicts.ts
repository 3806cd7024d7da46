import { randomUUID } from "node:crypto";
import type { Pipeline } from "../../src/ingest/pipeline.js";
import { recordChange } from "../../src/signal-store/changes.js";

export interface Stretch {
  fromMs: number;
  toMs: number;
  perHour: number;
  /** The share that match, spread evenly. */
  rate: number;
  /** The status of the others. */
  status?: string;
  release?: string;
  live?: boolean;
  version?: number;
}

/** Stores weeks of evenly spaced verdicts in a moment, for tests that start where the detector worker ends. */
export async function storeVerdicts({ warehouse, store, now }: Pipeline, signal: string, stretches: Stretch[]) {
  const rows = stretches.flatMap(({ fromMs, toMs, perHour, rate, status = "no_match", release = "v1", ...rest }) =>
    Array.from({ length: Math.round(((toMs - fromMs) / 3_600_000) * perHour) }, (_, index) => {
      const endedMs = Math.floor(fromMs + ((index + 0.5) * 3_600_000) / perHour);
      const session = randomUUID();
      const row = { signal, version: 1, live: true, ...rest, session, sessionId: session, release, endedMs };
      const rev = now() * 1000;
      if (Math.floor((index + 1) * rate) === Math.floor(index * rate)) return { ...row, rev, status };
      const occurrences = [{ atMs: endedMs, release, traceId: "t", spanId: "s", seq: 0, summary: "It failed." }];
      return { ...row, rev, status: "match", occurrences, occurrenceCount: 1, firstMs: endedMs, lastMs: endedMs };
    }),
  );
  await warehouse.insert("verdicts", rows);
  const fromMs = Math.min(...stretches.map((stretch) => stretch.fromMs));
  await store.transaction((tx) => recordChange(tx, { fromMs, nowMs: now(), signalIds: [signal] }));
}
