/** One signal's part of a canary's reply. */
import type { MetricUnit } from "../../schemas/api/measures.js";
import type { CanarySignal } from "../../schemas/api/releases.js";
import { counted } from "../../text/figures.js";
import type { Quantile } from "../../warehouse/canary.js";
import { tally } from "../intervals.js";
import { limitOf } from "./evidence.js";
import { type Forecast, forecastOf } from "./forecast.js";
import type { Coverage, Reading } from "./observe.js";
import { overallVerdict, type Question, verdictOf } from "./verdict.js";

export interface Examined {
  id: string;
  name: string;
  /** A metric has several. */
  questions: Question[];
  /** Of the last question's `rise`. */
  reading: Reading;
  /** A metric's, at `SHARES`. */
  quantiles: Record<"canary" | "other", Quantile[]> | undefined;
  unit: MetricUnit;
}

/** No session that its detector has seen is in its scope, and it has seen some of each release. */
export const isOutOfScope = ({ reading: { canary, other } }: Examined): boolean =>
  [canary, other].every(({ sessions, outOfScope, unseen }) => outOfScope > 0 && outOfScope + unseen === sessions);

const errorShare = ({ errors, evaluated }: Coverage): number => errors && errors / (errors + evaluated);

/** A release that breaks the detector must not pass on the sessions that are left. */
function mayHideFailures({ reading, questions }: Examined): boolean {
  const excess = errorShare(reading.canary) - errorShare(reading.other);
  return questions.some(({ level, margin }) => {
    const { canary, other } = level.plain.rates;
    return excess > 0 && canary + excess > limitOf(other, margin);
  });
}

function obstacleOf(examined: Examined): string | null {
  const { id, reading } = examined;
  const { canary, other } = reading;
  if (mayHideFailures(examined)) {
    return `Its detector failed on ${counted(canary.errors, "session")} of the canary. See: signals status`;
  }
  const unseen = canary.unseen + other.unseen;
  if (unseen) return `Its detector has not seen ${counted(unseen, "session")}. Run: signals backfill ${id}`;
  if (canary.evaluated && other.evaluated) return null;
  return `It has evaluated no session of the ${canary.evaluated ? "other release" : "canary"}.`;
}

/** The first verdict of `worse` ends the wait, and a pass needs them all. */
export function soonest<Some extends Pick<Forecast, "verdict">>(
  forecasts: (Some | null)[],
  lengthOf: (forecast: Some) => number,
): Some | null {
  const known = forecasts.flatMap((one) => one ?? []).sort((a, b) => lengthOf(a) - lengthOf(b));
  const worse = known.find(({ verdict }) => verdict === "worse");
  return worse ?? (known.length === forecasts.length ? (known.at(-1) ?? null) : null);
}

function figuresOf({
  reading,
  questions,
  quantiles,
  unit,
}: Examined): Pick<CanarySignal, "ratio" | "limit" | "metric"> {
  if (!quantiles) {
    const { canary, other } = reading.views.plain.rates;
    return { ratio: other ? canary / other : null, limit: limitOf(other, questions[0]?.margin ?? 1), metric: null };
  }
  const [canary, other] = [quantiles.canary, quantiles.other].map(
    ([median, high]) => median && high && { p50: median.value, p90: high.value },
  );
  if (!canary || !other) return { ratio: null, limit: null, metric: null };
  const ratios = (["p50", "p90"] as const).flatMap((name) => (other[name] > 0 ? [canary[name] / other[name]] : []));
  return { ratio: ratios.length ? Math.max(...ratios) : null, limit: null, metric: { canary, other, unit } };
}

export type Judged = Omit<CanarySignal, "forecast" | "samples"> & { forecast: Forecast | null };

export function judgeSignal(examined: Examined): Judged {
  const { id, name, questions, reading } = examined;
  const verdicts = questions.map(verdictOf);
  const tested = overallVerdict(verdicts);
  const verdict = tested === "pass" && mayHideFailures(examined) ? "undecided" : tested;
  const open = verdict === "undecided" ? questions.filter((_, index) => verdicts[index] === "undecided") : [];
  const { counts } = reading.views;
  return {
    id,
    name,
    verdict,
    canary: tally(counts.canary),
    other: tally(counts.other),
    ...figuresOf(examined),
    forecast: soonest(open.map(forecastOf), ({ sessions }) => sessions),
    note: verdict === "undecided" ? obstacleOf(examined) : null,
  };
}
