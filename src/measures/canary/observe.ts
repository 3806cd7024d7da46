/** Reads what two releases did, in the shape that the tests take. */
import {
  type Probe,
  type Rivals,
  readCanarySteps,
  readCanaryUserSums,
  readCanaryUsers,
  type StepSums,
} from "../../warehouse/canary.js";
import type { Warehouse } from "../../warehouse/warehouse.js";
import { type Counts, STEP_MS, type Step, type Stratum, strataOf } from "./strata.js";
import { capFor, SHARED_ID } from "./users.js";
import { type Views, viewsOf } from "./verdict.js";

/** What became of one release's sessions under one detector. */
export type Coverage = Record<"sessions" | "evaluated" | "errors" | "outOfScope" | "unseen", number>;

export interface Reading {
  views: Views;
  canary: Coverage;
  other: Coverage;
}

export interface Observation {
  /** Of all sessions, whatever the signals. */
  strata: Stratum[];
  readings: Map<Probe, Reading>;
}

/** They bound the length of a statement. */
const PROBES_PER_QUERY = 100;

function stepsOf(sums: StepSums[], countsOf: (sum: StepSums) => Counts): Step[] {
  const none = { evaluated: 0, matched: 0 };
  const steps = new Map<number, Step>();
  for (const sum of sums) {
    const step = steps.get(sum.startMs) ?? { startMs: sum.startMs, canary: none, other: none };
    steps.set(sum.startMs, { ...step, [sum.isCanary ? "canary" : "other"]: countsOf(sum) });
  }
  return [...steps.values()];
}

function coverageOf(sums: StepSums[], probe: number): Coverage {
  const coverage = { sessions: 0, evaluated: 0, errors: 0, outOfScope: 0, unseen: 0 };
  for (const sum of sums) {
    coverage.sessions += sum.sessions;
    for (const name of ["evaluated", "errors", "outOfScope", "unseen"] as const)
      coverage[name] += sum[name][probe] ?? 0;
  }
  return coverage;
}

const sidesOf = <Row extends { isCanary: number }>(rows: Row[]): Record<"canary" | "other", Row[]> => ({
  canary: rows.filter((row) => row.isCanary),
  other: rows.filter((row) => !row.isCanary),
});

export async function observe(warehouse: Warehouse, rivals: Rivals, all: Probe[]): Promise<Observation> {
  const { sharedIds, medianSessions } = await readCanaryUsers(warehouse, rivals, SHARED_ID);
  const cap = capFor(medianSessions);
  const observation: Observation = { strata: [], readings: new Map() };
  for (let start = 0; start < all.length; start += PROBES_PER_QUERY) {
    const probing = { probes: all.slice(start, start + PROBES_PER_QUERY), sharedIds };
    const [sums, userSums] = await Promise.all([
      readCanarySteps(warehouse, rivals, { ...probing, stepMs: STEP_MS, cap }),
      readCanaryUserSums(warehouse, rivals, probing),
    ]);
    observation.strata = strataOf(stepsOf(sums, ({ sessions }) => ({ evaluated: sessions, matched: 0 })));
    const sides = sidesOf(sums);
    for (const [index, probe] of probing.probes.entries()) {
      const counts = (evaluated: number[], matched: number[]): Counts => ({
        evaluated: evaluated[index] ?? 0,
        matched: matched[index] ?? 0,
      });
      const views = viewsOf({
        steps: stepsOf(sums, (sum) => counts(sum.evaluated, sum.matched)),
        cappedSteps: stepsOf(sums, (sum) => counts(sum.cappedEvaluated, sum.cappedMatched)),
        cap,
        users: sidesOf(userSums.filter((row) => row.probe === index)),
      });
      observation.readings.set(probe, {
        views,
        canary: coverageOf(sides.canary, index),
        other: coverageOf(sides.other, index),
      });
    }
  }
  return observation;
}
