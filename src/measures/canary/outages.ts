/**
 * An outage adds the same failures to both releases, which pulls their ratio towards 1. A canary that is over its limit
 * in calm hours could pass on the strength of that.
 */
import { type Pair, total } from "./strata.js";

/** A stratum is part of an outage when both releases together are this many times over the calmer strata. */
const OUTAGE_FACTOR = 2;
/** The least log likelihood ratio, which chance gives in about one stratum of 1,000, and the fewest matches. */
const OUTAGE_NATS = 5;
const OUTAGE_MATCHES = 5;

const sessionsOf = ({ canary, other }: Pair): number => canary.evaluated + other.evaluated;
const matchesOf = ({ canary, other }: Pair): number => canary.matched + other.matched;

const surprise = (seen: number, expected: number): number => (seen ? seen * Math.log(seen / expected) : 0);

function isOutage(stratum: Pair, calm: Pair): boolean {
  const matches = matchesOf(stratum);
  const raised = (OUTAGE_FACTOR * matchesOf(calm)) / sessionsOf(calm);
  if (matches < OUTAGE_MATCHES || !(matches > raised * sessionsOf(stratum))) return false;
  // A burst on the canary alone is what the test is there to see.
  if (stratum.other.matched <= raised * stratum.other.evaluated) return false;
  const rate = (matches + matchesOf(calm)) / (sessionsOf(stratum) + sessionsOf(calm));
  return (
    surprise(matches, rate * sessionsOf(stratum)) + surprise(matchesOf(calm), rate * sessionsOf(calm)) > OUTAGE_NATS
  );
}

/** Works up from the calmest stratum, so that an outage is found even when it fills most of the time. */
export function withoutOutages<Stratum extends Pair>(strata: readonly Stratum[]): Stratum[] {
  const kept: Stratum[] = [];
  let calm = total([]);
  for (const stratum of strata.toSorted((a, b) => matchesOf(a) / sessionsOf(a) - matchesOf(b) / sessionsOf(b))) {
    if (isOutage(stratum, calm)) continue;
    kept.push(stratum);
    calm = total([calm, stratum]);
  }
  return kept;
}
