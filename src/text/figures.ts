/** How figures read in pages, briefs and terminals. It imports no code, so the command line can load it at once. */
import type { Rate, Tally } from "../schemas/api/measures.js";

/** The first use of a locale costs as much as half of Node's start, and a small whole number needs none. */
export const count = (value: number): string =>
  Number.isInteger(value) && Math.abs(value) < 1000 ? String(value) : value.toLocaleString("en-US");

export const counted = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** Never rounds a share that is neither to 0% or 100%. */
export function percent(share: number): string {
  const points = share * 100;
  if (points > 99.9 && points < 100) return ">99.9%";
  return `${Math.abs(points) < 1 ? Number(points.toPrecision(2)) : Number(points.toFixed(1))}%`;
}

export const interval = ({ low, high }: Rate): string => `${percent(low)} to ${percent(high)}`;

/** Such as "54.2% (13 of 24)". */
export function share({ matched, evaluated }: Pick<Tally, "matched" | "evaluated">): string {
  return evaluated ? `${percent(matched / evaluated)} (${count(matched)} of ${count(evaluated)})` : "nothing evaluated";
}

export const dollars = (usd: number): string => `$${usd > 0 && usd < 0.01 ? usd.toPrecision(2) : usd.toFixed(2)}`;

/** An ISO time in UTC, to the minute. */
export const utcMinute = (at: string): string => `${at.slice(0, 16).replace("T", " ")} UTC`;

export function judgeCost({ calls, costUsd }: { calls: number; costUsd: number | null }): string {
  if (!calls) return "no new calls";
  return `${counted(calls, "call")}, ${costUsd === null ? "at an unknown price" : `about ${dollars(costUsd)}`}`;
}

/** Such as "release 1.3.0 of shop", or "no release" for the sessions that lack the label. */
export function sliceName({ by, key, service }: { by: string; key: string | null; service?: string | null }): string {
  const name = by === "promptVersion" ? "prompt version" : by;
  return key === null ? `no ${name}` : `${name} ${key}${service ? ` of ${service}` : ""}`;
}
