import type { VNode } from "preact";
import { ago, fullMoment, type Instant } from "../text/times.js";

export function Ago({ at }: { at: Instant }): VNode {
  return (
    <time dateTime={new Date(at).toISOString()} title={fullMoment(at)}>
      {ago(at, Date.now())}
    </time>
  );
}
