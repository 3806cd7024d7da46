import { randomUUID } from "node:crypto";
import type { Pipeline } from "../../src/ingest/pipeline.js";
import { floorTo, HOUR_MS } from "../../src/schemas/time.js";
import { nextRevision } from "../../src/signal-store/store.js";
import type { Fact, SessionColumns } from "../../src/warehouse/facts.js";
import { writeFacts } from "../../src/warehouse/write-facts.js";

/** The columns of a session that has only what is given. */
export function columnsOf(given: Partial<SessionColumns> & { endedMs: number }): SessionColumns {
  const { endedMs, session = randomUUID() } = given;
  return {
    ...{ hourMs: floorTo(endedMs, HOUR_MS), environment: "", service: "", session, fingerprint: "", settledRev: 0 },
    ...{ startedMs: endedMs, sessionId: session, userId: "", release: "", promptVersion: "", cohorts: {}, scores: {} },
    ...{ models: [], providers: [], tools: [], traces: 1, costUsd: 0, inputTokens: 0, outputTokens: 0, durationMs: 0 },
    ...{ named: true, hasContent: true, partial: false, failures: 0 },
    ...given,
  };
}

/** The same for each session of a stretch, or a function of the session's index. */
type Each<Value> = Value | ((index: number) => Value);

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
  environment?: string;
  service?: string;
  promptVersion?: string;
  model?: string;
  cohorts?: Record<string, string>;
  user?: Each<string>;
  /** A metric's. */
  value?: Each<number>;
}

function factsOf(signalKey: string, stretch: Stretch, settledRev: number): Fact[] {
  const { fromMs, toMs, perHour, rate, status = "no_match", release = "v1", live = true, version = 1 } = stretch;
  const { environment = "", service = "", promptVersion = "", model, cohorts = {}, user = "", value } = stretch;
  const labels = { release, environment, service, promptVersion, models: model ? [model] : [], cohorts, settledRev };
  return Array.from({ length: Math.round(((toMs - fromMs) / HOUR_MS) * perHour) }, (_, index) => {
    const own = (each) => (typeof each === "function" ? each(index) : each);
    const endedMs = Math.floor(fromMs + ((index + 0.5) * HOUR_MS) / perHour);
    const isMatch = Math.floor((index + 1) * rate) > Math.floor(index * rate);
    const occurrences = isMatch
      ? [{ atMs: endedMs, release, traceId: "t", spanId: "s", seq: 0, summary: "It failed." }]
      : [];
    const outcome = { status: isMatch ? "match" : status, reason: "", score: null, occurrences, value: own(value) };
    return {
      columns: columnsOf({ ...labels, endedMs, userId: own(user) }),
      verdicts: [{ signalKey, version, live, outcome }],
    } as Fact;
  });
}

/** Stores weeks of evenly spaced verdicts in a moment, for tests that start where the detector worker ends. */
export async function storeVerdicts({ warehouse, store, now }: Pipeline, signalKey: string, stretches: Stretch[]) {
  const revision = await store.transaction((tx) => nextRevision(tx, now()));
  const facts = stretches.flatMap((stretch) => factsOf(signalKey, stretch, revision));
  // The sessions are new, so the writer need not look for them.
  await writeFacts({ ...warehouse, select: async () => [] }, { revision, facts });
}
