import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { useLabelling } from "../../components/labelling.js";
import { FailureNotice, Loaded, Skeleton } from "../../components/states.js";
import { useQuery } from "../../state/api.js";
import { useKeys } from "../../state/keys.js";
import { outOf } from "../../text/numbers.js";
import { Conversation } from "../session/conversation.js";
import type { Round } from "./round.js";

/** The second click of a double click would land on the next session, which nobody has read. */
const DOUBLE_CLICK_MS = 600;

/** One session to label. Its verdicts are never requested, so nothing on the page can give them away. */
export function ReviewCard({ signalId, session, round }: { signalId: string; session: string; round: Round }): VNode {
  const { place, sessionKeys = [] } = round;
  const query = useQuery("getSession", { id: session }, { refreshMs: 0 });
  const [note, setNote] = useState(round.note);
  const { task, label, question } = useLabelling(round.advance);
  useLayoutEffect(() => {
    setNote(round.note);
    scrollTo(0, 0);
  }, [session]);

  const [wasJustClicked, setJustClicked] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setJustClicked(false), DOUBLE_CLICK_MS);
    return () => clearTimeout(timer);
  }, [wasJustClicked]);

  const readable = !query.loading && query.data !== undefined;
  const answer = (match: boolean): void => label({ id: signalId, session, match, note: note.trim() || undefined });
  const choices = [
    { name: "Match", key: "y", allowed: readable, act: () => answer(true) },
    { name: "No match", key: "n", allowed: readable, act: () => answer(false) },
    { name: "Skip", key: "s", allowed: true, act: () => round.advance() },
    { name: "Undo", key: "u", allowed: place > 0, act: round.undo },
  ].map((choice) => ({ ...choice, allowed: choice.allowed && !task.busy && !round.task.busy }));
  // A held key would label sessions that nobody has read.
  useKeys(
    Object.fromEntries(
      choices.map(({ key, allowed, act }) => [key, (event: KeyboardEvent) => allowed && !event.repeat && act()]),
    ),
  );

  return (
    <section class="card" aria-label="Session to label">
      <div class="review-bar">
        <div class="button-row">
          {choices.map(({ name, key, allowed, act }) => (
            <button
              key={key}
              type="button"
              class="button"
              aria-keyshortcuts={key}
              aria-disabled={!allowed || wasJustClicked}
              onClick={({ detail: clicks }) => {
                if (!allowed || wasJustClicked || clicks > 1) return;
                setJustClicked(true);
                act();
              }}
            >
              {name} <kbd>{key.toUpperCase()}</kbd>
            </button>
          ))}
        </div>
        <input
          aria-label="Note"
          placeholder="Note (optional)"
          maxLength={2000}
          value={note}
          onInput={(event) => setNote(event.currentTarget.value)}
          onKeyDown={(event) => ["Enter", "Escape"].includes(event.key) && event.currentTarget.blur()}
        />
        <span class="muted nowrap" role="status">
          {outOf(place + 1, sessionKeys.length)}
        </span>
        <FailureNotice failure={task.failure} />
        <progress value={place} max={sessionKeys.length} aria-label="Progress" />
      </div>
      {query.loading ? (
        <Skeleton rows={8} />
      ) : (
        <Loaded query={query}>{(data) => <Conversation session={data} />}</Loaded>
      )}
      {question}
    </section>
  );
}
