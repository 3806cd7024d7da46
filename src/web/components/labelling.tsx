/** Giving a label and showing people's answers, on whichever screen. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { ApiError } from "../../client/client.js";
import type { LabelAnswer } from "../../schemas/api/calibration.js";
import type { RouteInput, RouteReply } from "../../schemas/api/index.js";
import { call, type Task, useTask } from "../state/api.js";
import { labelName } from "../text/words.js";
import { Dialog, Form } from "./dialog.js";
import { Ago } from "./time.js";

type Answer = Omit<RouteInput<"labelSession">, "mayRegress">;
type OnSaved = (label: RouteReply<"labelSession">) => void;

interface Labelling {
  task: Task;
  label(answer: Answer): void;
  /** To be drawn. It is open while a label that would regress the signal waits for a yes. */
  question: VNode | undefined;
}

export function useLabelling(onSaved: OnSaved): Labelling {
  const task = useTask();
  const [asking, setAsking] = useState<{ answer: Answer; warning: string }>();
  const close = (): void => setAsking(undefined);
  function label(answer: Answer): void {
    task.run(async () => {
      try {
        onSaved(await call("labelSession", { ...answer, mayRegress: false }));
      } catch (error) {
        if (!(error instanceof ApiError && error.status === 409)) throw error;
        setAsking({ answer, warning: error.message });
      }
    });
  }
  const question = asking && (
    <Dialog title="Has the failure really come back?" onClose={close}>
      <Form
        submit="Regress the signal"
        danger
        onSubmit={() => call("labelSession", asking.answer).then(onSaved)}
        onDone={close}
        onCancel={close}
      >
        <p>{asking.warning}</p>
        <p class="muted">Nothing has been saved yet.</p>
      </Form>
    </Dialog>
  );
  return { task, label, question };
}

export function Answers({ answers }: { answers: LabelAnswer[] }): VNode {
  return (
    <ul class="answers">
      {answers.map(({ actor, match, at, note }) => (
        <li key={actor}>
          <strong>{labelName(match)}</strong>{" "}
          <span class="sub">
            by {actor}, <Ago at={at} />
          </span>
          {note && <p class="keep-lines">{note}</p>}
        </li>
      ))}
    </ul>
  );
}
