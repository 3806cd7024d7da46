import type { ComponentChildren, VNode } from "preact";
import { useRef } from "preact/hooks";
import { ApiError } from "../../../client/client.js";
import type { SignalDetail } from "../../../schemas/api/signals.js";
import { InputError } from "../../../schemas/errors.js";
import { Dialog, Form, type ReadField } from "../../components/dialog.js";
import { Field, SuggestField } from "../../components/fields.js";
import { NameField, takeName } from "../../components/identity.js";
import { toast } from "../../components/toast.js";
import { call, queryClient, reloadAll } from "../../state/api.js";
import { moment } from "../../text/times.js";

interface Action {
  title: string;
  submit: string;
  explanation: string;
  fields?(signal: SignalDetail): ComponentChildren;
  /** Returns what to tell the person. */
  run(request: { id: string; note: string | undefined; historySeen: number }, field: ReadField): Promise<string>;
}

const ACTIONS = {
  resolve: {
    title: "Resolve this signal",
    submit: "Resolve",
    explanation: "Evaluation goes on. If the failure comes back, the signal regresses and its owner is paged.",
    fields: ({ releases }) => (
      <>
        <SuggestField
          label="Fixed in release"
          name="release"
          suggestions={releases.map(({ release }) => release).reverse()}
          hint="Optional. Occurrences on older releases will not reopen it. It need not have shipped yet."
        />
        <Field label="Link to the fix" name="fix" type="url" placeholder="https://" />
        <Field
          label="Stay below, in percent"
          name="below"
          type="number"
          min="0.001"
          max="99.999"
          step="any"
          hint="Optional, for a failure that was reduced but not removed. One match will then not reopen it."
        />
      </>
    ),
    async run(request, field) {
      const below = field("below") === undefined ? undefined : Number(field("below")) / 100;
      await call("resolveSignal", { ...request, release: field("release"), fix: field("fix"), below });
      return "Resolved";
    },
  },
  reopen: {
    title: "Reopen this signal",
    submit: "Reopen",
    explanation: "It is evaluated and can page like any open signal.",
    run: (request) => call("reopenSignal", request).then(() => "Reopened"),
  },
  ignore: {
    title: "Ignore this signal",
    submit: "Ignore",
    explanation: "It is archived as noise: evaluation stops, and any open incident closes. You can reopen it later.",
    run: (request) => call("ignoreSignal", request).then(() => "Ignored"),
  },
  assign: {
    title: "Assign this signal",
    submit: "Assign",
    explanation: "The assignment lasts until the signal's file names another owner.",
    fields: ({ owner }) => (
      <Field label="Owner" name="owner" maxLength={200} defaultValue={owner} hint="Leave it empty for no owner." />
    ),
    async run(request, field) {
      const { owner } = await call("assignSignal", { ...request, owner: field("owner") ?? "" });
      return owner ? `Assigned to ${owner}` : "Unassigned";
    },
  },
  mute: {
    title: "Mute this signal",
    submit: "Mute",
    explanation: "Its pages are held back. Evaluation and incidents go on.",
    fields: () => (
      <Field label="For" name="for" required defaultValue="24h" hint="A duration, such as 30m, 4h or 7d." />
    ),
    async run(request, field) {
      const { mutedUntil } = await call("muteSignal", { ...request, for: field("for") });
      return mutedUntil ? `Muted until ${moment(mutedUntil)}` : "Unmuted";
    },
  },
  unmute: {
    title: "Unmute this signal",
    submit: "Unmute",
    explanation: "Its pages go out again.",
    run: (request) => call("muteSignal", { ...request, for: "0s" }).then(() => "Unmuted"),
  },
  baseline: {
    title: "Accept the new baseline",
    submit: "Accept",
    explanation: "The present rate becomes the normal one: the incident closes, and the baseline is learnt anew.",
    run: ({ id, note }) => call("acceptBaseline", { id, note }).then(() => "Accepted as the new baseline"),
  },
} satisfies Record<string, Action>;

export type ActionName = keyof typeof ACTIONS;

export function ActionDialog({
  name,
  signal,
  onClose,
}: {
  name: ActionName;
  signal: SignalDetail;
  onClose(): void;
}): VNode {
  const action: Action = ACTIONS[name];
  // The screen behind goes on refreshing, but the person decided on what it showed when this opened.
  const opened = useRef(signal).current;
  const historySeen = useRef(signal.history.length);
  async function submit(field: ReadField): Promise<void> {
    takeName(field);
    try {
      toast(await action.run({ id: signal.id, note: field("note"), historySeen: historySeen.current }, field));
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 409)) throw error;
      historySeen.current = (await call("getSignal", { id: signal.id, since: "1s" })).history.length;
      throw new InputError(`${error.message}\nChoose ${action.submit} again to go ahead all the same.`);
    } finally {
      reloadAll();
      // The next dialog must open on a history that has this action, or it would be refused as stale.
      await queryClient.refetchQueries({ queryKey: ["getSignal"] }, { cancelRefetch: false });
    }
  }
  return (
    <Dialog title={action.title} onClose={onClose}>
      <Form submit={action.submit} onSubmit={submit} onDone={onClose} onCancel={onClose}>
        <p class="muted">{action.explanation}</p>
        {action.fields?.(opened)}
        <Field label="Note" name="note" maxLength={2000} hint="Optional. It is kept in the history." />
        <NameField />
      </Form>
    </Dialog>
  );
}
