import type { VNode } from "preact";
import type { Rate } from "../../schemas/api/measures.js";
import { percent, range } from "../text/numbers.js";

export function RateText({ rate }: { rate: Rate | null }): VNode {
  if (!rate) return <span class="muted">Unknown</span>;
  return (
    <>
      {percent(rate.value)} <span class="muted nowrap">({range(rate)})</span>
    </>
  );
}

/** A rate as a bar with a whisker for its interval, where `most` is the full width. It repeats figures beside it. */
export function RateBar({ rate, most }: { rate: Rate; most: number }): VNode {
  const width = (share: number): string => `${Math.min(1, share / most) * 100}%`;
  return (
    <div class="rate-bar" aria-hidden="true">
      <span class="rate-value" style={{ width: width(rate.value) }} />
      <span class="rate-interval" style={{ left: width(rate.low), right: `calc(100% - ${width(rate.high)})` }} />
    </div>
  );
}
