import { tally } from "../../../../measures/wilson.js";
import type { Series, SeriesPoint } from "../../../../schemas/api/measures.js";
import { DAY_MS, floorTo, HOUR_MS, iso, MINUTE_MS } from "../../../../schemas/time.js";
import { msOf } from "../../../text/times.js";

const STEPS_MS = [15 * MINUTE_MS, HOUR_MS, 3 * HOUR_MS, 6 * HOUR_MS, 12 * HOUR_MS, DAY_MS];
/** With fewer sessions than this in a step, the line jumps about and shows only chance. */
const ENOUGH_SESSIONS = 25;
const FEWEST_STEPS = 7;

/** Lengthens the steps of a series with little traffic. A step that spans two detector versions keeps the newer. */
export function pooledSeries({ points, stepMs: givenMs }: Series, toMs: number): Series {
  const lengthMs = toMs - msOf(points[0]?.at ?? toMs);
  const evaluated = points.reduce((sum, point) => sum + point.evaluated, 0);
  const longer = STEPS_MS.filter((ms) => ms % givenMs === 0 && lengthMs / ms >= FEWEST_STEPS);
  const stepMs =
    [givenMs, ...longer].find((ms) => evaluated * ms >= ENOUGH_SESSIONS * lengthMs) ?? longer.at(-1) ?? givenMs;

  const pooled = new Map<string, SeriesPoint>();
  for (const point of points) {
    const at = iso(floorTo(msOf(point.at), stepMs));
    const begun = pooled.get(at);
    if (!begun || begun.detectorVersion < point.detectorVersion) pooled.set(at, { ...point, at });
    else if (begun.detectorVersion === point.detectorVersion) {
      const sum = tally({ matched: begun.matched + point.matched, evaluated: begun.evaluated + point.evaluated });
      pooled.set(at, { ...begun, ...sum });
    }
  }
  return { stepMs, points: [...pooled.values()] };
}
