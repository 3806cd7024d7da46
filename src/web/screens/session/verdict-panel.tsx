/** One signal's view of a session: the detector's verdict, people's answers, and what can be done next. */
import { FlaskConical } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { type Label, peopleDisagree } from "../../../schemas/api/calibration.js";
import type { SessionVerdict } from "../../../schemas/api/sessions.js";
import { VerdictBadge } from "../../components/badges.js";
import { Answers, useLabelling } from "../../components/labelling.js";
import { LongText } from "../../components/long-text.js";
import { Panel } from "../../components/page.js";
import { PromoteDialog } from "../../components/promote-dialog.js";
import { FailureNotice } from "../../components/states.js";
import { toast } from "../../components/toast.js";
import { useAccess } from "../../state/access.js";
import { signalHref } from "../../state/address.js";
import { call, reloadAll, useQuery } from "../../state/api.js";
import { percent } from "../../text/numbers.js";
import { labelName } from "../../text/words.js";

interface Place {
  signalId: string;
  /** The session's id or key. */
  session: string;
}

function LabelForm({ signalId: id, session, own }: Place & { own: Label["answers"][number] | undefined }): VNode {
  /** Undefined until it is typed in, so that an answer given early keeps the earlier note. */
  const [note, setNote] = useState<string>();
  function done(what: string, effects: string[]): void {
    toast([what, ...effects].join(" "));
    setNote(undefined);
    reloadAll();
  }
  const { task, label, question } = useLabelling(({ effects }) => done("Your label is saved.", effects));
  const answer = (match: boolean): void => label({ id, session, match, note: note?.trim() });
  const withdraw = async (): Promise<void> =>
    done("Your label is taken back.", (await call("withdrawLabel", { id, session })).effects);
  const isNoteNew = own && note !== undefined && note.trim() !== own.note;
  return (
    <fieldset class="label-bar" aria-label="Your label">
      <div class="button-row">
        <span class="sub">Your label</span>
        {[true, false].map((match) => (
          <button
            key={match}
            type="button"
            class="button"
            aria-pressed={own?.match === match}
            onClick={() => answer(match)}
          >
            {labelName(match)}
          </button>
        ))}
        {own && (
          <button type="button" class="link" onClick={() => task.run(withdraw)}>
            Undo
          </button>
        )}
      </div>
      <div class="note-row">
        <input
          aria-label="Note"
          placeholder="Note (optional)"
          maxLength={2000}
          value={note ?? own?.note ?? ""}
          onInput={(event) => setNote(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && isNoteNew && answer(own.match)}
        />
        {isNoteNew && (
          <button type="button" class="button" onClick={() => answer(own.match)}>
            Save the note
          </button>
        )}
      </div>
      <FailureNotice failure={task.failure} />
      {question}
    </fieldset>
  );
}

function verdictLine(verdict: SessionVerdict | undefined): string {
  if (!verdict) return "Its detector has not seen this session.";
  const { detectorVersion, score, status, occurrences } = verdict;
  return [
    `Detector v${detectorVersion}`,
    score !== null && `${percent(score)} sure of a match`,
    status === "match" && occurrences.every(({ seq }) => seq === null) && "The whole session, no one step",
  ]
    .filter(Boolean)
    .join(" · ");
}

interface VerdictPanelProps extends Place {
  signalName: string;
  verdict: SessionVerdict | undefined;
  /** Controls that move between the matching steps. */
  children: ComponentChildren;
}

export function VerdictPanel({ signalId, session, signalName, verdict, children }: VerdictPanelProps): VNode {
  const access = useAccess();
  const label = useQuery("listLabels", { id: signalId, session }).data?.labels[0];
  const [promoting, setPromoting] = useState(false);
  const isPromotable =
    access?.mayWrite && (label !== undefined || verdict?.status === "match" || verdict?.metric !== undefined);
  return (
    <Panel title="Verdict" aside={<VerdictBadge verdict={verdict} />}>
      <div>
        <a href={signalHref(signalId)}>{signalName}</a>
        <div class="sub">{verdictLine(verdict)}</div>
      </div>
      {verdict?.reason && <LongText text={verdict.reason} limit={400} />}
      <div class="button-row">
        {isPromotable && (
          <button type="button" class="button" onClick={() => setPromoting(true)}>
            <FlaskConical />
            Promote
          </button>
        )}
        {children}
      </div>
      {label && peopleDisagree(label) && (
        <p>
          <span class="badge tone-warn">People disagree</span> It counts as {labelName(label.match).toLowerCase()}.
        </p>
      )}
      {label && <Answers answers={label.answers} />}
      {access?.mayWrite && !verdict?.metric && (
        <LabelForm
          signalId={signalId}
          session={session}
          own={label?.answers.find(({ actor }) => actor === access.actor)}
        />
      )}
      {promoting && (
        <PromoteDialog
          signalId={signalId}
          session={session}
          isBoundary={label?.match === false}
          onClose={() => setPromoting(false)}
        />
      )}
    </Panel>
  );
}
