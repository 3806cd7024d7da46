import {
  Bot,
  ChevronRight,
  Cpu,
  FileSearch,
  type LucideIcon,
  MessageSquareQuote,
  ScrollText,
  Split,
  User,
  Wrench,
} from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { type ConversationStep, gistOf, type PlainStep, threadName } from "../../../text/conversation.js";
import { LongText } from "../../components/long-text.js";
import { count, counted } from "../../text/numbers.js";
import { clockWithSeconds, fullMoment, span } from "../../text/times.js";
import { asText } from "../../text/values.js";
import { capitalised } from "../../text/words.js";

const PREVIEW_LENGTH = 200;
/** How much text shows in a step that someone has come to read. */
const LIMIT_IN_FOCUS = 6000;

/** What a sub-agent gets in the user's place was written by another agent. */
const isTask = (step: ConversationStep): boolean => step.thread === "agent" && "role" in step && step.role === "user";

interface FoldProps {
  name: string;
  preview: string;
  error?: string;
  durationMs?: number;
  /** Stands beneath the name, open or not. */
  note?: string;
  startsOpen: boolean;
  /** Called only when open, so that a long session does not format every result. */
  parts(): [name: string, text: string][];
}

function Fold({ name, preview, error, durationMs, note, startsOpen, parts }: FoldProps): VNode {
  const [chosen, setChosen] = useState<boolean>();
  const open = chosen ?? startsOpen;
  return (
    <div class="fold">
      <button type="button" aria-expanded={open} onClick={() => setChosen(!open)}>
        <ChevronRight />
        <span class="fold-name">{name}</span>
        <span class="fold-preview">{open ? "" : preview.slice(0, PREVIEW_LENGTH)}</span>
        {error !== undefined && <span class="badge tone-bad">Failed</span>}
        {Boolean(durationMs) && <span class="sub">{span(durationMs ?? 0)}</span>}
      </button>
      {note && <p class="fold-note sub">{note}</p>}
      {error && (
        <div class="fold-error">
          <LongText text={error} limit={400} code />
        </div>
      )}
      {open &&
        parts()
          .filter(([, text]) => text && text !== error)
          .map(([part, text], place) => (
            <div key={place} class="fold-part">
              <span class="sub">{part}</span>
              <LongText text={text} limit={startsOpen ? LIMIT_IN_FOCUS : 900} code />
            </div>
          ))}
    </div>
  );
}

function partOf(step: PlainStep): [name: string, text: string] {
  if (step.kind === "message") return [capitalised(step.role), step.text];
  if (step.kind === "tool") return [step.name, `${asText(step.arguments)}\n→ ${step.error || asText(step.result)}`];
  if (step.kind === "retrieval") return ["Query", step.query];
  const model = step.responseModel || step.requestModel || "Model call";
  return [model, `${count(step.inputTokens)} tokens in, ${count(step.outputTokens)} out`];
}

function bodyOf(step: ConversationStep, isInFocus: boolean): { icon: LucideIcon; body: VNode } {
  const fold = (props: Omit<FoldProps, "startsOpen">): VNode => <Fold {...props} startsOpen={isInFocus} />;
  const outcome = "failed" in step ? { error: step.failed ? step.error : undefined, durationMs: step.durationMs } : {};
  switch (step.kind) {
    case "tool": {
      const parts: FoldProps["parts"] = () => [
        ["Arguments", asText(step.arguments)],
        ["Result", asText(step.result)],
      ];
      return { icon: Wrench, body: fold({ name: step.name, preview: asText(step.arguments, 0), parts, ...outcome }) };
    }
    case "model": {
      const parts: FoldProps["parts"] = () => [
        ["Output", step.output],
        ["Finish reason", step.finishReason],
        ["Tokens", `${count(step.inputTokens)} in, ${count(step.outputTokens)} out`],
      ];
      const name = step.responseModel || step.requestModel || "Model call";
      return { icon: Cpu, body: fold({ name, preview: step.output, parts, ...outcome }) };
    }
    case "retrieval": {
      const parts: FoldProps["parts"] = () => [
        ["Query", step.query],
        ...step.documents.map(({ id, score, content }): [string, string] => [`${id} · score ${score}`, content || "–"]),
      ];
      const name = `Retrieved ${counted(step.documents.length, "document")}`;
      return { icon: FileSearch, body: fold({ name, preview: step.query, parts }) };
    }
    case "side": {
      const { text, error } = gistOf(step);
      const parts: FoldProps["parts"] = () => step.steps.map(partOf);
      return {
        icon: Split,
        body: fold({ name: threadName(step), preview: text, error, note: step.threadReason, parts }),
      };
    }
    case "feedback": {
      const body = (
        <div class="message">
          <div class="message-head">
            <strong>
              {step.name}: {step.value}
            </strong>
            <span class="sub">Feedback on {step.turn ? `turn ${step.turn}` : "the whole session"}</span>
          </div>
          {step.comment && <LongText text={step.comment} />}
        </div>
      );
      return { icon: MessageSquareQuote, body };
    }
    case "message": {
      if (step.role === "system" || step.role === "developer") {
        const parts: FoldProps["parts"] = () => [["", step.text]];
        return { icon: ScrollText, body: fold({ name: `${step.role} prompt`, preview: step.text, parts }) };
      }
      const body = (
        <div class="message">
          <div class="message-head">
            <strong>{isTask(step) ? "Task" : capitalised(step.role)}</strong>
            <time class="sub" title={fullMoment(step.at)}>
              {clockWithSeconds(step.at)}
            </time>
          </div>
          <LongText text={step.text} limit={isInFocus ? LIMIT_IN_FOCUS : undefined} />
        </div>
      );
      return { icon: step.role === "user" && !isTask(step) ? User : Bot, body };
    }
  }
}

interface StepProps {
  step: ConversationStep;
  /** Says why the step matched, and marks it. */
  evidence: ComponentChildren;
  /** A link, such as that of a search, leads to this step. */
  isTarget: boolean;
  opensSubAgent: boolean;
}

export function Step({ step, evidence, isTarget, opensSubAgent }: StepProps): VNode {
  const { icon: Icon, body } = bodyOf(step, isTarget || Boolean(evidence));
  const fromUser = step.kind === "message" && step.role === "user" && !isTask(step);
  const classes = ["step", `in-${step.thread}`, fromUser && "from-user", evidence && "marked"];
  const id = step.kind === "feedback" ? undefined : `step-${step.seq}`;
  return (
    <li id={id} class={classes.filter(Boolean).join(" ")} tabIndex={-1}>
      {opensSubAgent && (
        <p class="thread-head">
          <strong>{capitalised(threadName(step))}</strong> <span class="sub">{step.threadReason}</span>
        </p>
      )}
      <span class="step-icon">
        <Icon />
      </span>
      <div class="step-body">
        {evidence}
        {body}
      </div>
    </li>
  );
}
