import type { ComponentChildren, VNode } from "preact";
import type { SessionVerdict } from "../../../schemas/api/sessions.js";
import type { Session } from "../../../schemas/session.js";
import { VerdictBadge } from "../../components/badges.js";
import { LongText } from "../../components/long-text.js";
import { Fact, Panel } from "../../components/page.js";
import { FailureNotice } from "../../components/states.js";
import { toast } from "../../components/toast.js";
import { hereWith, signalHref } from "../../state/address.js";
import { call, reloadAll, useQuery, useTask } from "../../state/api.js";
import { count, dollars, percent } from "../../text/numbers.js";
import { fullMoment, span } from "../../text/times.js";
import { labelName } from "../../text/words.js";
import { asText } from "./steps.js";

function LabelButtons({ signalId, session }: { signalId: string; session: string }): VNode {
  const labels = useQuery("listLabels", { id: signalId }, { refreshMs: 0 }).data?.labels;
  const label = labels?.find(({ sessionKey, sessionId }) => sessionKey === session || sessionId === session);
  const task = useTask();
  async function save(match: boolean): Promise<void> {
    await call("labelSession", { id: signalId, session, match });
    toast(`Labelled: ${labelName(match).toLowerCase()}`);
    reloadAll();
  }
  return (
    <>
      <fieldset class="button-row">
        <legend class="sub">{label ? `Labelled by ${label.actor}` : "Your label"}</legend>
        {[true, false].map((match) => (
          <button
            key={match}
            type="button"
            class="button"
            aria-pressed={label?.match === match}
            onClick={() => task.run(() => save(match))}
          >
            {labelName(match)}
          </button>
        ))}
      </fieldset>
      <FailureNotice failure={task.failure} />
    </>
  );
}

interface VerdictPanelProps {
  session: string;
  verdict: SessionVerdict;
  signalName: string;
  children: ComponentChildren;
}

export function VerdictPanel({ session, verdict, signalName, children }: VerdictPanelProps): VNode {
  const { signalId, status, reason, score, detectorVersion, occurrences } = verdict;
  return (
    <Panel title="Verdict" aside={<VerdictBadge status={status} />}>
      <div>
        <a href={signalHref(signalId)}>{signalName}</a>
        <div class="sub">
          Detector v{detectorVersion}
          {score !== null && ` · ${percent(score)} sure of a match`}
          {status === "match" && occurrences.every(({ seq }) => seq === null) && " · The whole session, no one step"}
        </div>
      </div>
      {reason && <LongText text={reason} limit={400} />}
      {children}
      <LabelButtons signalId={signalId} session={session} />
    </Panel>
  );
}

export function FactsPanel({ session }: { session: Session }): VNode {
  const { inputTokens, outputTokens, costUsd } = session;
  const models = new Set(session.modelCalls.map((call) => call.responseModel || call.requestModel).filter(Boolean));
  const attributes = Object.entries(session.attributes);
  return (
    <Panel title="Session">
      <dl class="facts">
        <Fact name="Started">{fullMoment(session.startedAt)}</Fact>
        <Fact name="Lasted">{span(session.durationMs)}</Fact>
        <Fact name="User">{session.userId}</Fact>
        <Fact name="Release">{session.release}</Fact>
        <Fact name="Service">{session.service}</Fact>
        <Fact name="Environment">{session.environment}</Fact>
        <Fact name="Prompt">{`${session.promptName} ${session.promptVersion}`.trim()}</Fact>
        <Fact name="Model">{[...models].join(", ")}</Fact>
        <Fact name="Tokens">
          {inputTokens + outputTokens > 0 && `${count(inputTokens)} in, ${count(outputTokens)} out`}
        </Fact>
        <Fact name="Cost">{costUsd > 0 && dollars(costUsd)}</Fact>
        {Object.entries(session.scores).map(([name, score]) => (
          <Fact key={name} name={name}>
            {String(score)}
          </Fact>
        ))}
      </dl>
      {attributes.length > 0 && (
        <details>
          <summary>Attributes</summary>
          <LongText text={attributes.map(([name, value]) => `${name}: ${asText(value, 0)}`).join("\n")} code />
        </details>
      )}
    </Panel>
  );
}

export function VerdictsPanel({
  verdicts,
  nameOf,
}: {
  verdicts: SessionVerdict[];
  nameOf(id: string): string;
}): VNode | null {
  if (!verdicts.length) return null;
  const matchesFirst = verdicts.toSorted((a, b) => Number(b.status === "match") - Number(a.status === "match"));
  return (
    <Panel title="Other signals">
      <ul class="pairs">
        {matchesFirst.map(({ signalId, status }) => (
          <li key={signalId}>
            <a class="one-line" href={hereWith({ signal: signalId, step: undefined })}>
              {nameOf(signalId)}
            </a>
            <VerdictBadge status={status} />
          </li>
        ))}
      </ul>
    </Panel>
  );
}
