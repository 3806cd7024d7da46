import { CircleCheck, Scale } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { peopleDisagree } from "../../../schemas/api/calibration.js";
import type { RouteReply } from "../../../schemas/api/index.js";
import type { SignalDetail } from "../../../schemas/api/signals.js";
import { AlignmentFigures } from "../../components/alignment.js";
import { NameNotice } from "../../components/identity.js";
import { Answers } from "../../components/labelling.js";
import { LongText } from "../../components/long-text.js";
import { PageHead, Panel } from "../../components/page.js";
import { Empty, FailureNotice, Loaded, ReadOnly, Skeleton, Warning } from "../../components/states.js";
import { useAccess } from "../../state/access.js";
import { backHref, labelsHref, sessionHref, signalHref, signalPath } from "../../state/address.js";
import { call, useQuery, useTraffic } from "../../state/api.js";
import { useKeys } from "../../state/keys.js";
import { counted } from "../../text/numbers.js";
import { labelName, VERDICT_NAMES } from "../../text/words.js";
import { ReviewCard } from "./review-card.js";
import { type Round, useRound } from "./round.js";

interface RevealProps {
  signalId: string;
  actor: string;
  label: RouteReply<"labelSession">;
}

/** What the detector, and anyone else, said of the session that was just labelled. */
function Reveal({ signalId, actor, label }: RevealProps): VNode {
  const { verdict, answers, effects } = label;
  const { match } = answers.find((answer) => answer.actor === actor) ?? label;
  const decided = verdict?.status === "match" || verdict?.status === "no_match";
  const agrees = (verdict?.status === "match") === match;
  const badge = decided && (
    <span class={`badge tone-${agrees ? "good" : "bad"}`}>{agrees ? "Agrees" : "Disagrees"}</span>
  );
  return (
    <Panel title="Previous session" aside={badge}>
      <p role="status">
        You said {labelName(match).toLowerCase()}. The detector said{" "}
        {verdict ? VERDICT_NAMES[verdict.status].toLowerCase() : "nothing yet"}.
      </p>
      {verdict?.reason && <LongText text={verdict.reason} limit={400} />}
      {peopleDisagree(label) && (
        <Warning>
          People disagree about it. <Answers answers={answers} />
        </Warning>
      )}
      {effects.map((effect) => (
        <Warning key={effect}>{effect}</Warning>
      ))}
      <a href={sessionHref(label.sessionKey, { signal: signalId })}>Open it</a>
    </Panel>
  );
}

function Finished({ id, round: { place, labelled, draw, undo } }: { id: string; round: Round }): VNode {
  useKeys({ u: ({ repeat }) => !repeat && undo() });
  return (
    <div class="card">
      <Empty
        icon={place ? CircleCheck : Scale}
        title={place ? `You labelled ${counted(labelled, "session")}` : "No session is left to label"}
      >
        {!place && <p>Sessions are drawn from those that this detector version decided in the last 30 days.</p>}
        <div class="button-row">
          {place > 0 && (
            <>
              <button type="button" class="button primary" onClick={draw}>
                Label more
              </button>
              <button type="button" class="button" aria-keyshortcuts="u" onClick={undo}>
                Undo <kbd>U</kbd>
              </button>
            </>
          )}
          <a class="button" href={labelsHref(id)}>
            See the labels
          </a>
          <a class="button" href={signalHref(id)}>
            Back to the signal
          </a>
        </div>
      </Empty>
    </div>
  );
}

function Labelling({ signal, actor }: { signal: SignalDetail; actor: string }): VNode {
  const { id } = signal;
  const traffic = useTraffic();
  const [alignment, setAlignment] = useState(signal.alignment);
  // The label is saved by now, so figures that fail to load must not read as a lost label.
  const round = useRound(
    signal,
    actor,
    () => void call("getAlignment", { id, ...traffic }).then(setAlignment, () => {}),
  );
  const { sessionKeys, place, last, task } = round;
  const session = sessionKeys?.[place];
  return (
    <div class="columns">
      <div class="stack wide">
        {!place && <NameNotice />}
        <FailureNotice failure={task.failure} />
        {!sessionKeys && !task.failure && <Skeleton rows={8} />}
        {session && <ReviewCard signalId={id} session={session} round={round} />}
        {sessionKeys && !session && <Finished id={id} round={round} />}
      </div>
      <div class="side sticky split">
        {last && <Reveal signalId={id} actor={actor} label={last} />}
        <Panel title="Alignment">
          {alignment?.labels ? (
            <AlignmentFigures signalId={id} alignment={alignment} />
          ) : (
            <p class="hint">The figures appear with the first label.</p>
          )}
        </Panel>
      </div>
    </div>
  );
}

export function CalibrateScreen({ id }: { id: string }): VNode {
  const query = useQuery("getSignal", { id }, { refreshMs: 0 });
  const access = useAccess();
  const trail = [
    { name: "Calibrate", href: backHref("/calibrate") },
    { name: query.data?.name ?? id, href: backHref(signalPath(id)) },
  ];
  return (
    <>
      <PageHead title="Does this session show the behaviour?" trail={trail}>
        {query.data && <LongText text={query.data.definition} />}
      </PageHead>
      <Loaded query={query}>
        {(signal) =>
          !access ? (
            <Skeleton rows={8} />
          ) : access.mayWrite ? (
            <Labelling signal={signal} actor={access.actor} />
          ) : (
            <ReadOnly action="Labelling">
              <a class="button" href={labelsHref(id)}>
                See the labels
              </a>
            </ReadOnly>
          )
        }
      </Loaded>
    </>
  );
}
