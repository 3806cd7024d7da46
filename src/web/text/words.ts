import type { SignalSummary } from "../../schemas/api/signals.js";
import type { VerdictStatus } from "../../schemas/verdict.js";
import { percent } from "./numbers.js";

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** What `by` is called in a sentence. Cohort attributes keep their own spelling. */
export const dimensionName = (by: string): string => (by === "promptVersion" ? "prompt version" : by);

export const VERDICT_NAMES: Record<VerdictStatus, string> = {
  match: "Match",
  no_match: "No match",
  out_of_scope: "Out of scope",
  not_sampled: "Not sampled",
  pending: "Pending",
  error: "Detector error",
};

export function detectorName({ detectorKind, detectorVersion }: SignalSummary): string {
  return detectorKind === "none" ? "Labels only" : `${capitalised(detectorKind)} v${detectorVersion}`;
}

export const samplingName = (sampling: number): string =>
  sampling < 1 ? `${percent(sampling)} sample` : "no sampling";

export const labelName = (match: boolean): string => VERDICT_NAMES[match ? "match" : "no_match"];
