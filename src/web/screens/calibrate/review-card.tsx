import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { FailureNotice, Loaded, Skeleton } from "../../components/states.js";
import { useQuery, useTask } from "../../state/api.js";
import { useKeys } from "../../state/keys.js";
import { outOf } from "../../text/numbers.js";
import { Conversation } from "../session/conversation.js";

interface ReviewCardProps {
  session: string;
  place: number;
  total: number;
  onLabel(match: boolean, note: string): Promise<void>;
  onMove(by: 1 | -1): void;
}

/** One session to label. Its verdicts are never requested, so nothing on the page can give them away. */
export function ReviewCard({ session, place, total, onLabel, onMove }: ReviewCardProps): VNode {
  const query = useQuery("getSession", { id: session }, { refreshMs: 0 });
  const [note, setNote] = useState("");
  const task = useTask();
  useEffect(() => {
    setNote("");
    scrollTo(0, 0);
  }, [session]);

  const readable = !query.loading && query.data !== undefined;
  const label = (match: boolean): void => task.run(() => onLabel(match, note.trim()));
  const choices = [
    { name: "Match", key: "y", allowed: readable, act: () => label(true) },
    { name: "No match", key: "n", allowed: readable, act: () => label(false) },
    { name: "Skip", key: "s", allowed: true, act: () => onMove(1) },
    { name: "Back", key: "u", allowed: place > 0, act: () => onMove(-1) },
  ].map((choice) => ({ ...choice, allowed: choice.allowed && !task.busy }));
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
              aria-disabled={!allowed}
              onClick={() => allowed && act()}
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
          {outOf(place + 1, total)}
        </span>
        <FailureNotice failure={task.failure} />
        <progress value={place} max={total} aria-label="Progress" />
      </div>
      {query.loading ? (
        <Skeleton rows={8} />
      ) : (
        <Loaded query={query}>{(data) => <Conversation session={data} />}</Loaded>
      )}
    </section>
  );
}
