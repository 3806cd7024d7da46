/** How a canary reads, in a terminal and on a screen. */

import type { Period } from "../schemas/api/measures.js";
import type { Canary, CanarySignal, Forecast } from "../schemas/api/releases.js";
import { count, counted, percent, share, utcMinute } from "./figures.js";
import { amount } from "./metric.js";

function roughly(ms: number): string {
  const minutes = Math.max(1, Math.round(ms / 60_000));
  if (minutes < 90) return counted(minutes, "minute");
  return minutes < 48 * 60 ? counted(Math.round(minutes / 60), "hour") : counted(Math.round(minutes / 1440), "day");
}

export function forecastText({ sessions, waitMs }: Forecast): string {
  return `about ${count(Number(sessions.toPrecision(2)))} more sessions${waitMs ? `, or ${roughly(waitMs)}` : ""}`;
}

/** Such as "3 hours between 2026-01-31 09:00 UTC and 2026-01-31 14:00 UTC". */
export function hoursText(periods: Period[]): string {
  const [first, last] = [periods[0], periods.at(-1)];
  if (!first || !last) return "no hours";
  const hours = periods.reduce((sum, { from, to }) => sum + (Date.parse(to) - Date.parse(from)) / 3_600_000, 0);
  return `${counted(hours, "hour")} between ${utcMinute(first.from)} and ${utcMinute(last.to)}`;
}

export function sideText({ metric, ...tallies }: CanarySignal, side: "canary" | "other"): string {
  if (!metric) return share(tallies[side]);
  return `median ${amount(metric[side].p50, metric.unit)}, p90 ${amount(metric[side].p90, metric.unit)}`;
}

export const ratioText = ({ ratio }: CanarySignal): string => (ratio === null ? "" : `${ratio.toFixed(2)}×`);

export function limitText({ metric, limit }: CanarySignal, margin: number): string {
  if (metric) return `${margin}×`;
  return limit === null ? "" : percent(Math.min(1, limit));
}

/** What an undecided signal is waiting for. */
export function needsText({ verdict, forecast, note, canary }: CanarySignal): string {
  if (verdict !== "undecided") return "";
  if (note || !canary.evaluated) return note ?? "";
  return forecast ? forecastText(forecast) : "too near its limit to say";
}

/** Completes "The verdict is X:". */
export function summaryText({ verdict, signals, forecast, sessions }: Canary): string {
  const ids = signals.filter((signal) => signal.verdict === verdict).map(({ id }) => id);
  if (verdict === "worse")
    return `${ids.join(", ")} ${ids.length === 1 ? "is over its limit" : "are over their limits"}.`;
  if (verdict === "pass") return "every signal is under its limit.";
  if (!sessions.canary || !signals.length) return "there is nothing to compare yet.";
  const open = `${count(ids.length)} of ${counted(signals.length, "signal")} ${ids.length === 1 ? "is" : "are"} open`;
  return `${open} after ${counted(sessions.canary, "session")}.${forecast ? ` It needs ${forecastText(forecast)}.` : ""}`;
}
