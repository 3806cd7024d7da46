import { BellOff } from "lucide-preact";
import type { VNode } from "preact";
import type { SentPage } from "../../../schemas/api/alerts.js";
import type { SignalSummary } from "../../../schemas/api/signals.js";
import { Priority, STATE_LOOKS, StateBadge } from "../../components/badges.js";
import { Tags } from "../../components/links.js";
import { Ago } from "../../components/time.js";
import { signalHref } from "../../state/address.js";
import { useQuery } from "../../state/api.js";
import { useWindow } from "../../state/window.js";
import { count, outOf, percent, range, share } from "../../text/numbers.js";
import { moment, msOf } from "../../text/times.js";
import { samplingName, sliceName } from "../../text/words.js";
import { Sparkline } from "./sparkline.js";

const RECENT_PAGES = 100;

/** A long window's rate hides a rise of the last hours, so a firing signal quotes its page. */
function Rise({ page: { evidence, concentration: where } }: { page: SentPage }): VNode | null {
  if (!evidence) return null;
  return (
    <div class="rise">
      Paged at {share(evidence)} since {moment(evidence.from)}
      {evidence.baselineRate !== null && `, usually ${percent(evidence.baselineRate)}`}
      {where && ` · ${sliceName(where.by, where.key)}`}
    </div>
  );
}

interface RowProps {
  signal: SignalSummary;
  trendFromMs: number;
  page: SentPage | undefined;
}

function Row({ signal, trendFromMs, page }: RowProps): VNode {
  const { rate, sessions, users } = signal;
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
        {signal.firing && page && <Rise page={page} />}
      </th>
      <td class="col-trend">
        <Sparkline signal={signal} fromMs={trendFromMs} />
      </td>
      <td class="col-rate number" title={rate ? `95% interval ${range(rate)}` : undefined}>
        <strong>{rate ? percent(rate.value) : "–"}</strong>
        <div class="sub">{rate ? outOf(sessions.matched, sessions.evaluated) : "none evaluated"}</div>
      </td>
      <td class="col-users number">
        {users.eligible ? count(users.affected) : "–"}
        {users.eligible > 0 && <div class="sub">of {count(users.eligible)}</div>}
      </td>
      <td class="col-owner">
        <div class="one-line" title={signal.owner}>
          {signal.owner || <span class="muted">No owner</span>}
        </div>
        <div class="sub">
          <Priority priority={signal.priority} />
        </div>
      </td>
      <td class="col-seen number muted">{signal.lastSeenAt ? <Ago at={signal.lastSeenAt} /> : "Never"}</td>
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
  const pages =
    useQuery("listPages", signals.some(({ firing }) => firing) ? { limit: RECENT_PAGES } : null).data?.pages ?? [];
  const rises = pages.filter(({ evidence }) => evidence);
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
          <Row
            key={signal.id}
            signal={signal}
            trendFromMs={trendFromMs}
            page={rises.find((page) => page.signal.id === signal.id)}
          />
        ))}
      </tbody>
    </table>
  );
}
