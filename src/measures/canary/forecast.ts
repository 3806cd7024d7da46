/** About how much more traffic an undecided signal needs. */
import { evidenceOf, type Gains, gainsOnRise, gainsOnSafety, limitOf } from "./evidence.js";
import { type Pair, total } from "./strata.js";
import { isOverLimit, type Question, RISK, type View } from "./verdict.js";

/**
 * Early on, one of many signals is always near its limit by chance, and would seem to need for ever. So the canary's
 * rate is drawn towards the other's, by as many sessions as give this many matches at the limit.
 */
const PRIOR_MATCHES = 15;
const MOST_SESSIONS = 1_000_000;

/** As much traffic again, at the rates that are to be expected. */
function repeatOf({ strata, rates }: View, margin: number): Pair {
  const { canary, other } = total(strata);
  const prior = PRIOR_MATCHES / limitOf(rates.other, margin);
  const rate = (rates.canary * canary.evaluated + rates.other * prior) / (canary.evaluated + prior);
  return {
    canary: { evaluated: canary.evaluated, matched: rate * canary.evaluated },
    other: { evaluated: other.evaluated, matched: rates.other * other.evaluated },
  };
}

export interface Forecast {
  /** More evaluated sessions of the canary. */
  sessions: number;
  verdict: "pass" | "worse";
}

/** Null when there is no traffic to go by, or the rate is so near its limit that no verdict is in sight. */
export function forecastOf({ rise, level, margin, among }: Question): Forecast | null {
  const sessions = level.counts.canary.evaluated;
  if (!sessions || !level.steady.strata.length || !rise.steady.strata.length) return null;
  const next = repeatOf(level.steady, margin);
  const rates = { canary: next.canary.matched / next.canary.evaluated, other: level.steady.rates.other };
  const verdict = isOverLimit({ rates }, margin) ? "worse" : "pass";
  const [sofar, each, needed]: [Gains, Gains, number] =
    verdict === "worse"
      ? [gainsOnRise(rise.steady.strata), gainsOnRise([repeatOf(rise.steady, margin)]), among / RISK]
      : [gainsOnSafety(level.steady.strata, margin), gainsOnSafety([next], margin), 1 / RISK];
  // What a few users have put over the limit has to be thinned out before the signal can pass.
  const { canary, other } = level.plain.rates;
  const limit = limitOf(other, margin);
  const thinning = verdict === "pass" && rates.canary < limit ? (canary - limit) / (limit - rates.canary) : 0;
  for (let more = Math.max(10, thinning * sessions); more <= MOST_SESSIONS; more *= 1.1) {
    const gains = sofar.map((gain, bet) => gain + ((each[bet] ?? 0) * more) / sessions);
    if (evidenceOf(gains) >= needed) return { sessions: Number(more.toPrecision(2)), verdict };
  }
  return null;
}
