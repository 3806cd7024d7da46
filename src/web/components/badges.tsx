import { Archive, CircleCheck, CircleDashed, CircleDot, type LucideIcon, RotateCcw, TrendingUp } from "lucide-preact";
import type { VNode } from "preact";
import type { SessionVerdict } from "../../schemas/api/sessions.js";
import { PRIORITIES, type SignalState } from "../../schemas/signal.js";
import { amount } from "../../text/metric.js";
import { capitalised, VERDICT_NAMES } from "../text/words.js";

type Tone = "bad" | "warn" | "good" | "accent" | "plain";

export const STATE_LOOKS: Record<SignalState, { icon: LucideIcon; tone: Tone }> = {
  escalating: { icon: TrendingUp, tone: "bad" },
  regressed: { icon: RotateCcw, tone: "warn" },
  new: { icon: CircleDashed, tone: "accent" },
  ongoing: { icon: CircleDot, tone: "plain" },
  resolved: { icon: CircleCheck, tone: "good" },
  ignored: { icon: Archive, tone: "plain" },
};

export function StateBadge({ state }: { state: SignalState }): VNode {
  const { icon: Icon, tone } = STATE_LOOKS[state];
  return (
    <span class={`badge tone-${tone}`}>
      <Icon />
      {capitalised(state)}
    </span>
  );
}

export function VerdictBadge({ verdict }: { verdict: SessionVerdict | undefined }): VNode {
  const { status, metric } = verdict ?? {};
  if (metric) return <span class="badge tone-plain">{amount(metric.value, metric.unit)}</span>;
  const tone: Tone = status === "match" ? "bad" : status === "error" ? "warn" : "plain";
  return <span class={`badge tone-${tone}`}>{status ? VERDICT_NAMES[status] : "No verdict"}</span>;
}

export function Priority({ priority }: { priority: (typeof PRIORITIES)[number] }): VNode {
  const level = PRIORITIES.indexOf(priority);
  return (
    <span class={`priority priority-${priority}`}>
      <svg viewBox="0 0 14 14" aria-hidden="true">
        {[0, 1, 2].map((bar) => (
          <rect
            key={bar}
            x={1 + bar * 4.5}
            y={8 - bar * 3}
            width="3"
            height={4 + bar * 3}
            rx="1"
            opacity={bar <= level ? 1 : 0.25}
          />
        ))}
      </svg>
      {capitalised(priority)}
    </span>
  );
}
