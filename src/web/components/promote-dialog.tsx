import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Promotion } from "../../schemas/api/cases.js";
import { call, reloadAll } from "../state/api.js";
import { count, counted } from "../text/numbers.js";
import { Snippet } from "./code.js";
import { Dialog, Field, Form, type ReadField } from "./dialog.js";
import { Warning } from "./states.js";

function Outcome({ promotion: { signal, added, cases, skipped } }: { promotion: Promotion }): VNode {
  return (
    <div class="stack" role="status">
      <p>
        <strong>{added.length ? `Added ${counted(added.length, "case")}.` : "No new case was added."}</strong> The
        dataset holds {count(cases.length)}.
      </p>
      {[...Map.groupBy(skipped, ({ reason }) => reason)].map(([reason, sessions]) => (
        <Warning key={reason}>
          Skipped {counted(sessions.length, "session")}: {reason}
        </Warning>
      ))}
      {cases.length > 0 && (
        <>
          <p class="muted">Pull them into your repository, and replay them against your agent:</p>
          <Snippet
            text={`signals promote ${signal} --pull\nsignals replay datasets/${signal}.jsonl --command "python agent.py"`}
          />
        </>
      )}
    </div>
  );
}

/** Promotes `session`, or without it a varied choice of the signal's matches. */
export function PromoteDialog({
  signalId,
  session,
  onClose,
}: {
  signalId: string;
  session?: string;
  onClose(): void;
}): VNode {
  const [promotion, setPromotion] = useState<Promotion>();
  async function submit(field: ReadField): Promise<void> {
    setPromotion(
      await call("promoteCases", { id: signalId, ...(session ? { session } : { limit: Number(field("limit")) }) }),
    );
    reloadAll();
  }
  return (
    <Dialog title="Promote to regression cases" onClose={onClose}>
      {promotion ? (
        <Outcome promotion={promotion} />
      ) : (
        <Form submit="Promote" onSubmit={submit} onCancel={onClose}>
          <p class="muted">
            {session ? "This session becomes a replayable case" : "Varied matched sessions become replayable cases"} in
            the signal's dataset, which outlives the traces.
          </p>
          {!session && (
            <Field
              label="Sessions to choose"
              hint="Those that are in the dataset already count."
              name="limit"
              type="number"
              min="1"
              max="1000"
              required
              defaultValue="10"
            />
          )}
        </Form>
      )}
    </Dialog>
  );
}
