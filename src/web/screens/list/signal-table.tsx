import { BellOff, TriangleAlert } from "lucide-preact";
import type { VNode } from "preact";
import type { SignalSummary, TroubleSummary } from "../../../schemas/api/signals.js";
import { amount } from "../../../text/metric.js";
import { Priority, STATE_LOOKS, StateBadge } from "../../components/badges.js";
import { Sentence } from "../../components/code.js";
import { Tags } from "../../components/links.js";
import { Ago } from "../../components/time.js";
import { sessionHref, signalHref } from "../../state/address.js";
import { useWindow } from "../../state/window.js";
import { count, outOf, percent, range, share } from "../../text/numbers.js";
import { msOf, withLocalTimes } from "../../text/times.js";
import { FATES, headlineOf, placeOf, startOf } from "../../text/trouble.js";
import { samplingName } from "../../text/words.js";
import { Sparkline } from "./sparkline.js";

/** A long window's rate hides a rise of the last hours, so a signal in trouble quotes its page. */
function Rise({ id, trouble }: { id: string; trouble: TroubleSummary }): VNode {
  const [headline, session] = [trouble.metric ? null : headlineOf(trouble), trouble.sessions[0]];
  const usual = headline?.usual ? `, usually ${percent(headline.usual)}` : "";
  const figures = headline?.evaluated ? ` at ${share(headline)}${usual}` : `. ${withLocalTimes(trouble.reason)}`;
  return (
    <div class="rise">
      {[startOf(trouble) + figures, placeOf(trouble), FATES[trouble.delivery]].filter(Boolean).join(" · ")}
      {session && (
        <>
          {" · "}
          <a href={sessionHref(session.key, { signal: id })}>Evidence</a>
        </>
      )}
    </div>
  );
}

function figureOf({
  metric,
  metricUnit,
  correctedRate,
  rate,
  sessions,
}: SignalSummary): [value: string, basis: string] {
  if (metric)
    return [
      amount(metric.p50, metricUnit),
      `median; 95th:\u00a0${amount(metric.p95, metricUnit).replace(" ", "\u00a0")}`,
    ];
  return rate
    ? [percent((correctedRate ?? rate).value), outOf(sessions.matched, sessions.evaluated)]
    : ["–", "none evaluated"];
}

interface RowProps {
  signal: SignalSummary;
  trendFromMs: number;
}

function Row({ signal, trendFromMs }: RowProps): VNode {
  const { users, correctedRate, metric } = signal;
  const [value, basis] = figureOf(signal);
  const rate = correctedRate ?? signal.rate;
  // An ignored signal is not evaluated, which is no news.
  const caveats = signal.state === "ignored" ? [] : signal.caveats;
  return (
    <tr class={`tone-${STATE_LOOKS[signal.state].tone}`}>
      <td class="col-state">
        <StateBadge state={signal.state} />
      </td>
      <th scope="row" class="col-name">
        <div class="signal-name">
          <a class="row-link" href={signalHref(signal.id, useWindow())} title={signal.name} data-row>
            {signal.name}
          </a>
          {signal.firing && signal.state !== "escalating" && <span class="badge tone-bad">Firing</span>}
          {signal.mutedUntil && <BellOff role="img" aria-hidden={false} aria-label="Muted" />}
          {signal.sampling < 1 && <span class="badge tone-plain">{samplingName(signal.sampling)}</span>}
          <Tags tags={signal.tags} />
        </div>
        <div class="sub one-line">{signal.definition}</div>
        {signal.trouble && <Rise id={signal.id} trouble={signal.trouble} />}
        {caveats.map((caveat) => (
          <div key={caveat} class="sub caveat">
            <Sentence text={caveat} />
          </div>
        ))}
      </th>
      <td class="col-trend">
        <Sparkline signal={signal} fromMs={trendFromMs} />
      </td>
      <td class="col-rate number" title={rate ? `95% interval ${range(rate)}` : undefined}>
        {caveats.length > 0 && <TriangleAlert class="caveat" role="img" aria-hidden={false} aria-label="In doubt" />}{" "}
        <strong>{value}</strong>
        <div class="sub">{basis}</div>
        {correctedRate && <div class="sub">corrected by labels</div>}
      </td>
      <td class="col-users number">
        {users.eligible && !metric ? count(users.affected) : "–"}
        {users.eligible > 0 && !metric && <div class="sub">of {count(signal.sample?.users ?? users.eligible)}</div>}
      </td>
      <td class="col-owner">
        <div class="one-line" title={signal.owner}>
          {signal.owner || <span class="muted">No owner</span>}
        </div>
        <div class="sub">
          <Priority priority={signal.priority} />
        </div>
      </td>
      <td class="col-seen number muted">
        {signal.lastSeenAt ? <Ago at={signal.lastSeenAt} /> : metric ? "–" : "Never"}
      </td>
    </tr>
  );
}

const COLUMNS = [
  ["col-state", "State"],
  ["col-name", "Signal"],
  ["col-trend", "Trend"],
  ["col-rate number", "Rate"],
  ["col-users number", "Users"],
  ["col-owner", "Owner, priority"],
  ["col-seen number", "Last seen"],
];

export function SignalTable({ signals }: { signals: SignalSummary[] }): VNode {
  // The trends share one time axis, which leaves out the part of the window before any traffic.
  const trendFromMs = Math.min(...signals.map(({ series, window }) => msOf(series.points[0]?.at ?? window.to)));
  return (
    <table class="table signal-table" aria-label="Signals">
      <thead>
        <tr>
          {COLUMNS.map(([classes, name]) => (
            <th key={name} scope="col" class={classes}>
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {signals.map((signal) => (
          <Row key={signal.id} signal={signal} trendFromMs={trendFromMs} />
        ))}
      </tbody>
    </table>
  );
}
