/** A rate that fell for good. Fitted across, the step would count as noise, and dull the alert for four weeks. */
import { DAY_MS, HOUR_MS } from "../../schemas/time.js";
import { type Count, rateOf, type Share, totalOf } from "./counts.js";

/** A whole week, so that a weekend is no drop. */
const MIN_BEFORE_MS = 7 * DAY_MS;
const MIN_AFTER_MS = 3 * DAY_MS;
/** The step must explain this many times the variation of the days around it. */
const MIN_GAIN = 8;
/** The tail of a rollout is left out too. */
const SETTLING_MS = 12 * HOUR_MS;

const squaresAbout = (rate: number, share: Share): number => share.evaluated * (rateOf(share) - rate) ** 2;

function squaresOfDays(hours: Count[]): number {
  const days: Count[][] = [];
  for (const hour of hours) {
    const day = days.at(-1);
    if (day?.[0] && hour.startMs < day[0].startMs + DAY_MS) day.push(hour);
    else days.push([hour]);
  }
  const rate = rateOf(totalOf(hours));
  const squares = days.reduce((sum, day) => sum + squaresAbout(rate, totalOf(day)), 0);
  return Math.max(squares, days.length * rate * (1 - rate));
}

/** The time from which the lower rate holds, if the hours before `atMs` show such a step. */
export function findDrop(hours: Count[], atMs: number): number | undefined {
  const total = totalOf(hours);
  const before = { evaluated: 0, matched: 0 };
  let best = { index: 0, squares: 0 };
  hours.forEach((hour, index) => {
    const after = { evaluated: total.evaluated - before.evaluated, matched: total.matched - before.matched };
    const squares = squaresAbout(rateOf(total), before) + squaresAbout(rateOf(total), after);
    if (squares > best.squares && rateOf(after) < rateOf(before)) best = { index, squares };
    before.evaluated += hour.evaluated;
    before.matched += hour.matched;
  });
  const [firstMs, dropMs] = [hours[0]?.startMs ?? 0, hours[best.index]?.startMs ?? 0];
  if (dropMs - firstMs < MIN_BEFORE_MS || atMs - dropMs < MIN_AFTER_MS) return undefined;
  const noise = squaresOfDays(hours.slice(0, best.index)) + squaresOfDays(hours.slice(best.index));
  return best.squares > MIN_GAIN * noise ? dropMs + SETTLING_MS : undefined;
}
