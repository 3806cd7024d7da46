/** A metric has no match, so a case of one gets a limit: halfway from what the agent did back to what is usual. */
import type { Case } from "../../schemas/case.js";
import type { Session } from "../../schemas/session.js";
import { toSession } from "../replay/to-session.js";

export interface MetricGauge {
  /** The median of ordinary sessions. */
  usual: number;
  /** Undefined if the session is out of scope, or the metric fails on it. */
  valueOf(session: Session): Promise<number | undefined>;
}

/** Takes the turn in which the metric is highest. Gives its case, or the reason why the session makes none. */
export async function limitedCase(gauge: MetricGauge, session: Session, turns: Case[]): Promise<Case | string> {
  const whole = await gauge.valueOf(session);
  if (whole === undefined) return "the metric has no value for it";
  if (whole <= gauge.usual) return "its value is not above the usual";
  let highest: { made: Case; value: number } | undefined;
  for (const made of turns) {
    const value = await gauge.valueOf(toSession(made.id, made.input, made.baseline ?? {}).turn);
    if (value !== undefined && value > (highest?.value ?? -Infinity)) highest = { made, value };
  }
  if (!highest?.value) return "the metric is not in what the agent did in one turn";
  const { made, value } = highest;
  // The turn has its part of the session's excess over the usual.
  const excess = (whole - gauge.usual) * Math.min(1, Math.abs(value / whole));
  return { ...made, expect: { ...made.expect, atMost: Number((value - excess / 2).toPrecision(6)) } };
}
