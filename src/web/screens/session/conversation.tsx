import { Crosshair, MessageSquareOff } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Session } from "../../../schemas/session.js";
import { type ConversationStep, conversationOf, opensSubAgent } from "../../../text/conversation.js";
import { Empty } from "../../components/states.js";
import { count } from "../../text/numbers.js";
import { Step } from "./step.js";

/** How many steps are drawn on each side of the one in focus, and how many each "Show" adds. */
const PAGE = 100;
const TOP_BAR_PX = 48;

export interface Mark {
  signalName: string;
  reason: string;
}

interface ConversationProps {
  session: Session;
  /** The matching steps, by `seq`. */
  marks?: ReadonlyMap<number, Mark>;
  /** The step to bring into view. A new object asks again. */
  target?: { seq: number };
}

function Evidence({ mark }: { mark: Mark }): VNode {
  return (
    <div class="evidence">
      <Crosshair />
      <p>
        <strong>Matches “{mark.signalName}”</strong> {mark.reason}
      </p>
    </div>
  );
}

function seqsOf(step: ConversationStep): number[] {
  return step.kind === "feedback" ? [] : step.kind === "side" ? step.steps.map(({ seq }) => seq) : [step.seq];
}

export function Conversation({ session, marks, target }: ConversationProps): VNode {
  const steps = useMemo(() => conversationOf(session, new Set(marks?.keys())), [session, marks]);
  const centre = Math.max(0, target ? steps.findIndex((step) => seqsOf(step).some((seq) => seq >= target.seq)) : 0);
  const [reach, setReach] = useState({ before: PAGE, after: PAGE });
  const from = Math.max(0, centre - reach.before);
  const to = Math.min(steps.length, centre + reach.after);

  useEffect(() => {
    const element = target && document.getElementById(`step-${steps[centre]?.seq}`);
    if (!element) return;
    element.focus({ preventScroll: true });
    const { top, bottom, height } = element.getBoundingClientRect();
    if (top < TOP_BAR_PX || bottom > innerHeight)
      element.scrollIntoView({ block: height > innerHeight / 2 ? "start" : "center" });
  }, [target]);

  if (!steps.length) {
    return (
      <Empty icon={MessageSquareOff} title="No messages were recorded">
        <p>Most SDKs leave message content out until it is switched on. The spans are still in the timeline.</p>
      </Empty>
    );
  }
  return (
    <div class="conversation">
      {from > 0 && (
        <button type="button" class="button" onClick={() => setReach({ ...reach, before: reach.before + PAGE })}>
          Show earlier steps ({count(from)})
        </button>
      )}
      <ol aria-label="Conversation">
        {steps.slice(from, to).map((step, index, shown) => {
          const [mark] = seqsOf(step).flatMap((seq) => marks?.get(seq) ?? []);
          return (
            <Step
              key={from + index}
              step={step}
              evidence={mark && <Evidence mark={mark} />}
              isTarget={target !== undefined && from + index === centre}
              opensSubAgent={opensSubAgent(step, shown[index - 1])}
            />
          );
        })}
      </ol>
      {to < steps.length && (
        <button type="button" class="button" onClick={() => setReach({ ...reach, after: reach.after + PAGE })}>
          Show later steps ({count(steps.length - to)})
        </button>
      )}
    </div>
  );
}
