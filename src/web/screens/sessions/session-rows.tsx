import type { VNode } from "preact";
import type { FoundSession, TextMatch } from "../../../schemas/api/search.js";
import { SessionLine } from "../../components/links.js";
import { Ago } from "../../components/time.js";
import { sessionHref } from "../../state/address.js";
import { useSignalNames } from "../../state/catalogue.js";

function Match({
  sessionKey,
  match: { source, seq, before, text, after },
}: {
  sessionKey: string;
  match: TextMatch;
}): VNode {
  return (
    <a class="match" href={sessionHref(sessionKey, { step: seq?.toString() })}>
      <span class="sub">{source}</span>{" "}
      <span dir="auto">
        {before}
        <mark>{text}</mark>
        {after}
      </span>
    </a>
  );
}

interface RowProps {
  session: FoundSession;
  signalId: string | undefined;
  names: ReadonlyMap<string, string>;
}

function Row({ session, signalId, names }: RowProps): VNode {
  const { id, sessionKey, userId, environment, service, release, opening, matches, signals, scores } = session;
  const scored = Object.entries(scores).map(([name, value]) => `${name} ${value}`);
  return (
    <li>
      <div>
        <a
          class="row-link two-lines"
          dir="auto"
          href={sessionHref(sessionKey, { signal: signalId, step: matches[0]?.seq?.toString() })}
          data-row
        >
          {opening || id}
        </a>
        {matches.map((match, place) => (
          <Match key={place} sessionKey={sessionKey} match={match} />
        ))}
        <SessionLine
          id={id}
          userId={userId}
          labels={[environment, service, release && `release ${release}`, ...scored]}
        />
      </div>
      <div class="row-badges">
        {signals.map((signal) => (
          <a key={signal} class="badge tone-bad" href={sessionHref(sessionKey, { signal })}>
            <span class="one-line">{names.get(signal) ?? signal}</span>
          </a>
        ))}
        <span class="muted nowrap">
          <Ago at={session.endedAt} />
        </span>
      </div>
    </li>
  );
}

/** Each row opens its session at the words that matched, with the verdict of `signalId` in view. */
export function SessionRows({
  sessions,
  signalId,
}: {
  sessions: FoundSession[];
  signalId?: string | undefined;
}): VNode {
  const names = useSignalNames();
  return (
    <ul class="rows" aria-label="Sessions">
      {sessions.map((session) => (
        <Row key={session.sessionKey} session={session} signalId={signalId} names={names} />
      ))}
    </ul>
  );
}
