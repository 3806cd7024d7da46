/** What random labels say about a detector's errors. Labels are drawn within each verdict, so each is weighted back. */
import type { Confusion } from "../schemas/api/calibration.js";
import type { Rate, Tally } from "../schemas/api/measures.js";
import { wilson } from "./intervals.js";

type Verdicts = Pick<Tally, "matched" | "evaluated">;

export const precisionOf = ({ truePositive, falsePositive }: Confusion): Rate | null =>
  wilson(truePositive, truePositive + falsePositive);

export const recallOf = ({ truePositive, falseNegative }: Confusion): Rate | null =>
  wilson(truePositive, truePositive + falseNegative);

/** `q` is the share that the detector matched. `a` and `b` are the truly failing shares of its matches and rejections. */
function sharesOf(verdicts: Verdicts, labels: Confusion): { q: Rate; a: Rate; b: Rate } | null {
  const { falseNegative, trueNegative } = labels;
  const q = wilson(verdicts.matched, verdicts.evaluated);
  // A verdict that was never given cannot be labelled, and has no weight.
  const a = precisionOf(labels) ?? (q?.value === 0 ? { value: 1, low: 0, high: 1 } : null);
  const b =
    wilson(falseNegative, falseNegative + trueNegative) ?? (q?.value === 1 ? { value: 0, low: 0, high: 1 } : null);
  return q && a && b && { q, a, b };
}

/** The interval combines the Wilson intervals of the three shares. Null while one of the verdicts has no label. */
export function correctedRate(verdicts: Verdicts, labels: Confusion): Rate | null {
  const shares = sharesOf(verdicts, labels);
  if (!shares) return null;
  const { q, a, b } = shares;
  const value = q.value * a.value + (1 - q.value) * b.value;
  const reach = (side: "low" | "high"): number =>
    Math.hypot(
      q.value * (a[side] - a.value),
      (1 - q.value) * (b[side] - b.value),
      (a.value - b.value) * (q[side] - q.value),
    );
  return { value, low: Math.max(0, value - reach("low")), high: Math.min(1, value + reach("high")) };
}

/** The share of all real failures that the detector finds. Each limit takes both shares at their worst, so it is wide. */
export function weightedRecall(verdicts: Verdicts, labels: Confusion): Rate | null {
  const shares = sharesOf(verdicts, labels);
  if (!shares || labels.truePositive + labels.falseNegative === 0) return null;
  const { q, a, b } = shares;
  function recall(ofMatches: number, ofRejections: number): number {
    const found = q.value * ofMatches;
    return found && found / (found + (1 - q.value) * ofRejections);
  }
  return { value: recall(a.value, b.value), low: recall(a.low, b.high), high: recall(a.high, b.low) };
}
