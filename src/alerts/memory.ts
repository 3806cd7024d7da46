/** What the alert worker keeps in the signal store for each signal. */
import { z } from "zod";
import { HOUR_MS } from "../schemas/time.js";
import { readAlertState, writeAlertState } from "../signal-store/pages/alert-states.js";
import type { Db } from "../signal-store/store.js";
import { Blindness } from "./deciding/blindness.js";
import { Topic } from "./deciding/incidents.js";
import { Monitor } from "./deciding/monitor.js";
import { Levels } from "./levels.js";

/** `bucketMs` is where in the series it happened, and `atMs` when by the clock. */
const Mark = z.object({ incidentId: z.string(), detectorVersion: z.number(), bucketMs: z.number(), atMs: z.number() });

const Notified = z.object({
  format: z.literal(1).default(1),
  /** `levelFromMs` is when the rule first fired, which an import can put long before the announcement. */
  fired: Mark.extend({
    levelFromMs: z.number(),
    topic: Topic.default("all traffic"),
  })
    .nullable()
    .default(null),
  cleared: Mark.nullable().default(null),
  blind: Blindness.nullable().default(null),
  baselineFromMs: z.number().default(0),
  levels: Levels.nullable().default(null),
});
export type Notified = z.infer<typeof Notified>;

const Checkpoint = z.object({
  format: z.literal(2),
  /** All that it depends on, apart from the verdicts. */
  settings: z.string(),
  /** How many verdicts its history held. */
  evaluated: z.number(),
  /** One for each line. */
  monitors: z.array(Monitor),
});
export type Checkpoint = z.infer<typeof Checkpoint>;

export interface Memory {
  notified: Notified;
  checkpoint: Checkpoint | null;
}

/** A mark this far ahead was left by a wrong clock. It would hold the series, and every cooldown, in the future. */
const FUTURE_MS = HOUR_MS;

export async function readMemory(db: Db, signalId: string, nowMs: number): Promise<Memory> {
  const { state, checkpoint } = await readAlertState(db, signalId);
  const notified = Notified.parse(JSON.parse(state ?? "{}"));
  for (const mark of ["fired", "cleared"] as const)
    if ((notified[mark]?.bucketMs ?? 0) > nowMs + FUTURE_MS) notified[mark] = null;
  return {
    notified,
    checkpoint: Checkpoint.safeParse(JSON.parse(checkpoint ?? "null")).data ?? null,
  };
}

export function writeNotified(tx: Db, signalId: string, notified: Notified): Promise<void> {
  return writeAlertState(tx, signalId, { state: JSON.stringify(notified) });
}

export function writeCheckpoint(tx: Db, signalId: string, checkpoint: Checkpoint): Promise<void> {
  return writeAlertState(tx, signalId, { checkpoint: JSON.stringify(checkpoint) });
}
