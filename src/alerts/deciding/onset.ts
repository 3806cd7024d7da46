import type { Finding } from "./alarm.js";
import type { Count } from "./counts.js";
import { logLikelihoodRatio, MIN_MATCHES } from "./cusum.js";

/**
 * A run starts where a rise by `shift` would most likely have begun. A larger rise began later than that, and its rate
 * is higher than the run's. This gives the most likely start for a rise of any size. `counts` end where the finding does.
 */
export function withLikelyOnset(finding: Finding, counts: Count[], minSessions: number): Finding {
  if (finding.cause !== "rise") return finding;
  // A baseline of zero would make the earliest match the onset, whatever followed it.
  const usual = Math.max(finding.baselineRate ?? 0, 0.5 / finding.evaluated);
  const tail = { evaluated: 0, matched: 0 };
  let best = { finding, score: 0 };
  for (const { startMs, evaluated, matched } of counts.toReversed()) {
    if (startMs < finding.risingSinceMs) break;
    tail.evaluated += evaluated;
    tail.matched += matched;
    const rate = tail.matched / (tail.evaluated + 0.5);
    if (!evaluated || tail.evaluated < minSessions || tail.matched < MIN_MATCHES || rate <= usual) continue;
    const score = logLikelihoodRatio(tail, usual, rate);
    if (score > best.score) best = { finding: { ...finding, ...tail, risingSinceMs: startMs }, score };
  }
  return best.finding;
}
