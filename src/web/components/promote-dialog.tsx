import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Promotion } from "../../schemas/api/cases.js";
import { editHref } from "../state/address.js";
import { call, reloadAll, useTraffic } from "../state/api.js";
import { count, counted } from "../text/numbers.js";
import { Snippet } from "./code.js";
import { Dialog, Form, type ReadField } from "./dialog.js";
import { Field } from "./fields.js";
import { NameField, takeName } from "./identity.js";
import { Warning } from "./states.js";

function Outcome({ promotion: { signal, added, cases, skipped, reason: whyNone } }: { promotion: Promotion }): VNode {
  return (
    <div class="stack" role="status">
      <p>
        <strong>{added.length ? `Added ${counted(added.length, "case")}.` : "No new case was added."}</strong> {whyNone}{" "}
        The dataset holds {count(cases.length)}.
      </p>
      {[...Map.groupBy(skipped, ({ reason }) => reason)].map(([reason, sessions]) => (
        <Warning key={reason}>
          Skipped {counted(sessions.length, "session")}: {reason}
        </Warning>
      ))}
      {skipped.some(({ reason }) => reason.startsWith("the detector misses")) && (
        <a href={editHref(signal)}>Edit the detector</a>
      )}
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
  isBoundary = false,
  onClose,
}: {
  signalId: string;
  session?: string;
  /** People have labelled the session as no match. */
  isBoundary?: boolean;
  onClose(): void;
}): VNode {
  const [promotion, setPromotion] = useState<Promotion>();
  const traffic = useTraffic();
  async function submit(field: ReadField): Promise<void> {
    takeName(field);
    setPromotion(
      await call("promoteCases", {
        id: signalId,
        ...(session ? { session } : { ...traffic, limit: Number(field("limit")) }),
      }),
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
            {isBoundary && " It is labelled as no match, so its case guards against a false match."}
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
          <NameField />
        </Form>
      )}
    </Dialog>
  );
}
