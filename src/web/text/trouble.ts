/** A signal's trouble in words. The list and the banner both use these, and the figures are those of its page. */
import type { Tally } from "../../schemas/api/measures.js";
import type { TroubleSummary } from "../../schemas/api/signals.js";
import { sliceName } from "../../text/figures.js";
import { moment } from "./times.js";

/** An alert on one slice speaks of that slice's sessions, and not of all. */
export function headlineOf({
  evidence,
  slice,
  concentration,
}: TroubleSummary): (Tally & { usual: number | null }) | null {
  if (slice && concentration) return { ...concentration, usual: slice.expectedRate };
  return evidence && { ...evidence, usual: evidence.baselineRate };
}

/** Such as "release 2.2.0". Undefined if the traffic names no release, and nothing else stands out. */
export function placeOf({ concentration, releases = [] }: TroubleSummary): string | undefined {
  if (concentration?.by === "release") return sliceName(concentration);
  const named = releases.filter(Boolean);
  const on = named.length > 0 && `${named.length > 1 ? "releases" : "release"} ${named.join(", ")}`;
  return [concentration && sliceName(concentration), on].filter(Boolean).join(" on ") || undefined;
}

/** What became of the page. */
export const FATES: Record<TroubleSummary["delivery"], string> = {
  delivered: "paged",
  pending: "page not delivered yet",
  held: "page held back",
  failed: "page could not be delivered",
  dropped: "page never sent",
  none: "no channel to page",
};

export const startOf = ({ type, at }: TroubleSummary): string =>
  `${type === "regressed" ? "Regressed" : "Fired"} ${moment(at)}`;
