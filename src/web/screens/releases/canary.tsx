/** A release's canary verdict, and the signals behind it. */
import type { VNode } from "preact";
import type { Canary, CanaryVerdict, Release } from "../../../schemas/api/releases.js";
import { HOUR_MS, MINUTE_MS } from "../../../schemas/time.js";
import { hoursText, limitText, needsText, ratioText, sideText, summaryText } from "../../../text/canary.js";
import { Sentence } from "../../components/code.js";
import { SampleRows } from "../../components/sample-rows.js";
import { signalHref, useParam } from "../../state/address.js";
import { type Query, useQuery } from "../../state/api.js";
import { useWindow } from "../../state/window.js";
import { count } from "../../text/numbers.js";
import { msOf, withLocalTimes } from "../../text/times.js";
import { capitalised } from "../../text/words.js";

const TONES: Record<CanaryVerdict, string> = { pass: "good", worse: "bad", undecided: "warn" };

export function useCanary(service: string, release: Release | null): Query<Canary> {
  const [window, chosen] = [useWindow(), useParam("environment")];
  const environment = chosen ?? (release?.inProduction ? undefined : release?.environments[0]);
  const isRunning = release !== null && msOf(release.ran.to) > Date.now() - HOUR_MS;
  const input = release && { ...window, release: release.release, service, environment };
  return useQuery("getCanary", input, { slow: true, refreshMs: isRunning ? MINUTE_MS : 0 });
}

const badgeOf = (verdict: CanaryVerdict): VNode => (
  <span class={`badge tone-${TONES[verdict]}`}>{capitalised(verdict)}</span>
);

export function CanaryBadge({ canary }: { canary: Canary }): VNode {
  return canary.hours.length ? badgeOf(canary.verdict) : <span class="badge tone-plain">No canary</span>;
}

function SignalTable({
  canary: { release, against, service, environment, margin, signals },
}: {
  canary: Canary;
}): VNode {
  const place = { by: "release", service: service ?? undefined, environment: environment ?? undefined };
  return (
    <table class="table canary-table">
      <thead>
        <tr>
          <th scope="col">Signal</th>
          <th scope="col">Verdict</th>
          {[release, against, "Ratio", "Limit"].map((heading, column) => (
            <th key={column} scope="col" class="number">
              {heading}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {signals.map((signal) => (
          <tr key={signal.id}>
            <th scope="row">
              <a href={signalHref(signal.id, place)}>{signal.name}</a>
            </th>
            <td>
              {badgeOf(signal.verdict)}{" "}
              <span class="sub">
                <Sentence text={needsText(signal)} />
              </span>
            </td>
            <td class="number">{sideText(signal, "canary")}</td>
            <td class="number">{sideText(signal, "other")}</td>
            <td class="number">{ratioText(signal)}</td>
            <td class="number">{limitText(signal, margin)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function CanaryDetail({ canary }: { canary: Canary }): VNode {
  const { hours, sessions, environment, notes, signals } = canary;
  const basis = `${count(sessions.canary)} sessions against ${count(sessions.other)}${environment ? ` in ${environment}` : ""}`;
  return (
    <div class="canary">
      {hours.length > 0 && (
        <p>
          {capitalised(canary.verdict)}: {summaryText(canary)}{" "}
          <span class="muted">
            From {basis}, over {withLocalTimes(hoursText(hours))}.
          </span>
        </p>
      )}
      {notes.map((note) => (
        <p key={note} class="muted">
          <Sentence text={note} />
        </p>
      ))}
      {hours.length > 0 && <SignalTable canary={canary} />}
      {signals.map(
        ({ id, name, samples }) =>
          samples.length > 0 && (
            <div key={id}>
              <h3>
                Sessions of {canary.release}: {name}
              </h3>
              <SampleRows
                label={`Sessions that show ${name}`}
                samples={samples.map((one) => ({ ...one, seq: null }))}
              />
            </div>
          ),
      )}
    </div>
  );
}
