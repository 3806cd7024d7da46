/** Asks for the reason of a decision, and shows what it will cover. */
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../schemas/errors.js";
import type { DispositionKind, Group } from "../../schemas/queue.js";
import { counted } from "../../text/figures.js";
import { dayOf } from "../queue/gate.js";
import type { ReviewAction } from "../queue/page-data.js";
import { titleOf } from "../queue/wording.js";
import { membersOf, reviewer, textOf } from "./data.js";
import { Paged } from "./parts.js";

export const DISPOSITION_WORDS: Record<DispositionKind, { label: string; hint: string; key: string }> = {
  "real-regression": { label: "Real regression", hint: "The agent got worse.", key: "r" },
  "bad-test": { label: "Bad test", hint: "The test is wrong.", key: "b" },
  "acceptable-variation": { label: "Acceptable variation", hint: "This output is fine too.", key: "a" },
};

/** Cases that a decision can be about. The first is chosen at the start. */
export interface Scope {
  label: string;
  caseIds: string[];
}

export type Question = { scopes: Scope[] } & ({ kind: DispositionKind; group: Group } | { kind: "quarantine" });

function Answers({ group, caseIds }: { group: Group; caseIds: string[] }): VNode {
  const answers = membersOf({ ...group, caseIds }).flatMap(({ failures }) =>
    failures.map(({ output, failure }) => textOf(output) ?? failure?.message ?? ""),
  );
  const distinct = [...new Set(answers)];
  return (
    <section class="pane">
      <h3>This accepts {counted(distinct.length, "answer")}, and no other</h3>
      <div class="chat answers" {...{ tabIndex: 0 }}>
        <Paged
          items={distinct}
          draw={(text) => (
            <p key={text} class="answer">
              {text}
            </p>
          )}
        />
      </div>
    </section>
  );
}

interface Props {
  question: Question;
  send(action: ReviewAction): Promise<void>;
  onClose(): void;
}

export function DecisionDialog({ question, send, onClose }: Props): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const [scope, setScope] = useState(0);
  const [error, setError] = useState("");
  const [isSending, setSending] = useState(false);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const cases = question.scopes[scope]?.caseIds ?? [];

  async function record(form: HTMLFormElement): Promise<void> {
    const fields = new FormData(form);
    const [reason, until] = [String(fields.get("reason")), String(fields.get("until") ?? "") || undefined];
    setSending(true);
    try {
      if (question.kind === "quarantine") await send({ action: "quarantine", cases, reason });
      else {
        const { signature, count } = question.group;
        const only = cases.length < count ? cases : undefined;
        await send({ action: "dispose", signature, disposition: question.kind, reason, until, cases: only });
      }
      dialog.current?.close();
    } catch (thrown) {
      setError(messageOf(thrown));
      setSending(false);
    }
  }

  return (
    <dialog ref={dialog} onClose={onClose} aria-labelledby="question">
      <form
        onSubmit={(event) => {
          event.preventDefault();
          void record(event.currentTarget);
        }}
      >
        <h2 id="question">{question.kind === "quarantine" ? "Quarantine" : DISPOSITION_WORDS[question.kind].label}</h2>
        {question.kind !== "quarantine" && <p class="name">{titleOf(question.group)}</p>}
        {question.scopes.map(({ label, caseIds }, index) => (
          <label key={label} class="name">
            <input type="radio" name="scope" checked={index === scope} onChange={() => setScope(index)} />{" "}
            {counted(caseIds.length, "case")} {label}
          </label>
        ))}
        {question.kind === "acceptable-variation" && <Answers group={question.group} caseIds={cases} />}
        <label>
          Reason
          <input name="reason" required autofocus autocomplete="off" />
        </label>
        {question.kind === "real-regression" && (
          <label>
            It may fail through (optional)
            <input name="until" type="date" min={dayOf(Date.now())} />
          </label>
        )}
        {error && (
          <p class="notice bad" role="alert">
            {error}
          </p>
        )}
        <div class="actions">
          <small>As {reviewer}</small>
          <button type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button type="submit" disabled={isSending}>
            Record
          </button>
        </div>
      </form>
    </dialog>
  );
}
