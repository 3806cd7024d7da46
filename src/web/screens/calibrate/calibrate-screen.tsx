import { CircleCheck, Scale } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Label, Review } from "../../../schemas/api/calibration.js";
import type { SignalDetail } from "../../../schemas/api/signals.js";
import { AlignmentFigures } from "../../components/alignment.js";
import { LongText } from "../../components/long-text.js";
import { PageHead, Panel } from "../../components/page.js";
import { Empty, FailureNotice, Loaded, Skeleton } from "../../components/states.js";
import { screenHref, sessionHref, signalHref } from "../../state/address.js";
import { call, useQuery, useTask } from "../../state/api.js";
import { counted } from "../../text/numbers.js";
import { labelName, VERDICT_NAMES } from "../../text/words.js";
import { ReviewCard } from "./review-card.js";

/** What the detector said of the session that was just labelled. */
function Reveal({ signalId, label }: { signalId: string; label: Label }): VNode {
  const { verdict, match } = label;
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
      <a href={sessionHref(label.sessionKey, { signal: signalId })} target="_blank" rel="noreferrer">
        Open it in a new tab
      </a>
    </Panel>
  );
}

function Round({ signal }: { signal: SignalDetail }): VNode {
  const { id } = signal;
  const [reviews, setReviews] = useState<Review[]>();
  const [place, setPlace] = useState(0);
  const [labels, setLabels] = useState<Label[]>([]);
  const [alignment, setAlignment] = useState(signal.alignment);
  const drawing = useTask();
  const draw = (): void =>
    drawing.run(async () => {
      setReviews((await call("drawReviews", { id })).reviews);
      setPlace(0);
    });
  useEffect(draw, []);

  const review = reviews?.[place];
  const last = labels.at(-1);
  async function save(session: string, match: boolean, note: string): Promise<void> {
    const label = await call("labelSession", { id, session, match, note });
    setLabels([...labels.filter(({ sessionKey }) => sessionKey !== session), label]);
    setPlace(place + 1);
    // The label is saved, so figures that fail to load must not read as a lost label.
    call("getAlignment", { id }).then(setAlignment, () => {});
  }

  return (
    <div class="columns">
      <div class="stack wide">
        <FailureNotice failure={drawing.failure} />
        {!reviews && !drawing.failure && <Skeleton rows={8} />}
        {reviews && review && (
          <ReviewCard
            session={review.sessionKey}
            place={place}
            total={reviews.length}
            onLabel={(match, note) => save(review.sessionKey, match, note)}
            onMove={(by) => setPlace(Math.max(0, place + by))}
          />
        )}
        {reviews && !review && (
          <div class="card">
            <Empty
              icon={place ? CircleCheck : Scale}
              title={place ? `You labelled ${counted(labels.length, "session")}` : "No session is left to label"}
            >
              {!place && <p>Sessions are drawn from those that this detector version decided in the last 30 days.</p>}
              <div class="button-row">
                {place > 0 && (
                  <button type="button" class="button primary" onClick={draw}>
                    Label more
                  </button>
                )}
                <a class="button" href={signalHref(id)}>
                  Back to the signal
                </a>
              </div>
            </Empty>
          </div>
        )}
      </div>
      <div class="side sticky">
        {last && <Reveal signalId={id} label={last} />}
        <Panel title="Alignment">
          {alignment?.labels ? (
            <AlignmentFigures alignment={alignment} />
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
  const name = query.data?.name ?? id;
  const trail = [
    { name: "Calibrate", href: screenHref("/calibrate") },
    { name, href: signalHref(id) },
  ];
  return (
    <>
      <PageHead title="Does this session show the behaviour?" trail={trail}>
        {query.data && <LongText text={query.data.definition} />}
      </PageHead>
      <Loaded query={query}>{(signal) => <Round signal={signal} />}</Loaded>
    </>
  );
}
