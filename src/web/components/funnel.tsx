import type { VNode } from "preact";
import type { Funnel as Counts } from "../../schemas/api/measures.js";
import { count } from "../text/numbers.js";

/** Accounts for every session: each stage, and what left before the next. */
export function Funnel({ sessions, isMetric = false }: { sessions: Counts; isMetric?: boolean }): VNode {
  const { seen, eligible, notSampled, pending, errors, evaluated, matched } = sessions;
  const stages: [name: string, size: number, left: Record<string, number>][] = [
    ["Seen", seen, { "out of scope": seen - eligible }],
    ["In scope", eligible, { "not sampled": notSampled, pending, "with a detector error": errors }],
    ["Evaluated", evaluated, { "did not match": isMetric ? 0 : evaluated - matched }],
    ["Matched", matched, {}],
  ];
  return (
    <ol class="funnel">
      {stages.slice(0, isMetric ? -1 : undefined).map(([name, size, left]) => (
        <li key={name}>
          <span>{name}</span>
          <strong class="number">{count(size)}</strong>
          <span class="meter">{size > 0 && <span style={{ width: `${(size / seen) * 100}%` }} />}</span>
          <span class="sub">
            {Object.entries(left)
              .flatMap(([why, lost]) => (lost ? [`${count(lost)} ${why}`] : []))
              .join(" · ")}
          </span>
        </li>
      ))}
    </ol>
  );
}
