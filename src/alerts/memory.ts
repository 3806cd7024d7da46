/** What the alert worker keeps in the signal store for each signal. */
import { z } from "zod";
import { readAlertState, writeAlertState } from "../signal-store/pages/alert-states.js";
import type { Db } from "../signal-store/store.js";
import { Blindness } from "./deciding/blindness.js";
import { Monitor } from "./deciding/monitor.js";

/** `bucketMs` is where in the series it happened, and `atMs` when by the clock. */
const Mark = z.object({ incidentId: z.string(), detectorVersion: z.number(), bucketMs: z.number(), atMs: z.number() });

const Told = z.object({
  format: z.literal(1).default(1),
  /** `levelFromMs` is when the rule first fired, which an import can put long before the announcement. */
  fired: Mark.extend({ levelFromMs: z.number() }).nullable().default(null),
  cleared: Mark.nullable().default(null),
  blind: Blindness.nullable().default(null),
  baselineFromMs: z.number().default(0),
});
export type Told = z.infer<typeof Told>;

const Checkpoint = z.object({
  format: z.literal(1),
  /** All that it depends on, apart from the verdicts. */
  settings: z.string(),
  /** How many verdicts its history held. */
  evaluated: z.number(),
  monitor: Monitor,
});
export type Checkpoint = z.infer<typeof Checkpoint>;

export interface Memory {
  told: Told;
  checkpoint: Checkpoint | null;
}

export async function readMemory(db: Db, signalId: string): Promise<Memory> {
  const { state, checkpoint } = await readAlertState(db, signalId);
  return {
    told: Told.parse(JSON.parse(state ?? "{}")),
    checkpoint: Checkpoint.safeParse(JSON.parse(checkpoint ?? "null")).data ?? null,
  };
}

export function writeTold(tx: Db, signalId: string, told: Told): Promise<void> {
  return writeAlertState(tx, signalId, { state: JSON.stringify(told) });
}

export function writeCheckpoint(tx: Db, signalId: string, checkpoint: Checkpoint): Promise<void> {
  return writeAlertState(tx, signalId, { checkpoint: JSON.stringify(checkpoint) });
}
