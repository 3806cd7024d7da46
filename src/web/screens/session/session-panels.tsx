import type { VNode } from "preact";
import type { SessionVerdict } from "../../../schemas/api/sessions.js";
import type { Session } from "../../../schemas/session.js";
import { VerdictBadge } from "../../components/badges.js";
import { UserLink } from "../../components/links.js";
import { LongText } from "../../components/long-text.js";
import { Fact, Panel } from "../../components/page.js";
import { hereWith } from "../../state/address.js";
import { count, dollars } from "../../text/numbers.js";
import { fullMoment, span } from "../../text/times.js";
import { asText } from "../../text/values.js";

export function FactsPanel({ session }: { session: Session }): VNode {
  const { inputTokens, outputTokens, costUsd } = session;
  const models = new Set(session.modelCalls.map((call) => call.responseModel || call.requestModel).filter(Boolean));
  const attributes = Object.entries(session.attributes);
  return (
    <Panel title="Session">
      <dl class="facts">
        <Fact name="Started">{fullMoment(session.startedAt)}</Fact>
        <Fact name="Lasted">{span(session.durationMs)}</Fact>
        <Fact name="User">{session.userId && <UserLink userId={session.userId} />}</Fact>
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

interface SignalsPanelProps {
  /** The name of every signal, by its id. One with no verdict on the session can still be chosen, to label it. */
  names: ReadonlyMap<string, string>;
  verdicts: SessionVerdict[];
  chosenId: string | undefined;
}

export function SignalsPanel({ names, verdicts, chosenId }: SignalsPanelProps): VNode | null {
  const matchesFirst = [...names]
    .filter(([id]) => id !== chosenId)
    .map(([id, name]) => ({ id, name, verdict: verdicts.find(({ signalId }) => signalId === id) }))
    .sort((a, b) => Number(b.verdict?.status === "match") - Number(a.verdict?.status === "match"));
  if (!matchesFirst.length) return null;
  return (
    <Panel title={chosenId ? "Other signals" : "Signals"}>
      {!chosenId && <p class="hint">Choose one to see its verdict, or to label this session.</p>}
      <ul class="pairs">
        {matchesFirst.map(({ id, name, verdict }) => (
          <li key={id}>
            <a class="one-line" href={hereWith({ signal: id, step: undefined })}>
              {name}
            </a>
            <VerdictBadge verdict={verdict} />
          </li>
        ))}
      </ul>
    </Panel>
  );
}
