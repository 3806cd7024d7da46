/** The live deciding code, run over past counts as if each had been live. */
import type { Backtest } from "../schemas/api/alerts.js";
import type { AlertPolicy } from "../schemas/signal.js";
import { durationMs, floorTo, HOUR_MS, iso, isoOrNull, type Window } from "../schemas/time.js";
import type { Episode } from "./deciding/alarm.js";
import { BUCKET_MS, liveCounts, type RateBucket, totalOf } from "./deciding/counts.js";
import { incidentsOf } from "./deciding/incidents.js";
import { newMonitor, type Replayed, replay } from "./deciding/monitor.js";
import { withLikelyOnset } from "./deciding/onset.js";
import { sensitivityOf } from "./deciding/sensitivity.js";
import { type Tuning, tuningAt, tuningOf } from "./deciding/tuning.js";
import type { Line } from "./watched.js";

/** A person's acceptance of a new baseline ends what was firing, and starts afresh. */
function replayAll(buckets: RateBucket[], tuning: Tuning, acceptedMs: number, throughMs: number): Replayed {
  const atMs = buckets[0]?.startMs ?? throughMs;
  const breakMs = floorTo(acceptedMs, BUCKET_MS);
  if (breakMs <= atMs || breakMs >= throughMs) return replay(newMonitor({ atMs }), { buckets, tuning, throughMs });
  const before = replay(newMonitor({ atMs }), { buckets, tuning, throughMs: breakMs });
  const after = replay(newMonitor({ atMs: breakMs, baselineFromMs: acceptedMs }), { buckets, tuning, throughMs });
  const ended = before.episodes.map((episode) => ({ ...episode, closedMs: episode.closedMs ?? breakMs }));
  return { ...after, episodes: [...ended, ...after.episodes], expected: [...before.expected, ...after.expected] };
}

type Fired = Episode & { line: Line; counted: RateBucket[] };

function incidentReply(incident: Fired, { minSessions }: Tuning, toMs: number): Backtest["incidents"][0] {
  const { openedMs, closedMs, cause, slice, baselineRate, line } = incident;
  const before = liveCounts(
    incident.counted.filter(({ startMs }) => startMs < openedMs),
    slice,
  );
  const { risingSinceMs } = withLikelyOnset(incident, before, minSessions);
  const during = line.buckets.filter(({ startMs }) => startMs >= risingSinceMs && startMs < (closedMs ?? toMs));
  return {
    risingSince: iso(risingSinceMs),
    openedAt: iso(Math.min(openedMs, toMs)),
    closedAt: isoOrNull(closedMs),
    cause,
    ...totalOf(liveCounts(during, slice)),
    baselineRate,
    ...(slice && { slice: { by: slice.by, key: slice.key, service: slice.service } }),
    ...(line.level && { above: line.level.above }),
  };
}

export interface BacktestOptions {
  window: Window;
  /** Where the counts end, if that is before the end of the window. */
  toMs: number;
  policy: AlertPolicy;
  timeZone: string;
  /** When a person accepted a new baseline. */
  acceptedMs?: number;
}

export type Backtested = Omit<Backtest, "id" | "detectorVersion" | "sampling">;

/** Every count of the lines must be live. They may start before the window, as history. */
export function backtest(
  lines: Line[],
  { window, toMs, policy, timeZone, acceptedMs = 0 }: BacktestOptions,
): Backtested {
  const plain = tuningOf(policy, timeZone);
  const throughMs = floorTo(toMs - 1, BUCKET_MS) + BUCKET_MS;
  const replays = lines.map((line) => {
    const tuning = tuningAt(line.level, lines.length, plain);
    return { ...replayAll(line.buckets, tuning, acceptedMs, throughMs), line, tuning };
  });
  const episodes = replays.flatMap(({ episodes, line, counted }) => episodes.map((one) => ({ ...one, line, counted })));
  const [first] = replays;
  return {
    policy,
    window: { from: iso(window.fromMs), to: iso(window.toMs) },
    ...totalOf(first?.line.buckets.filter((bucket) => bucket.startMs + BUCKET_MS > window.fromMs) ?? []),
    incidents: incidentsOf(episodes, durationMs(policy.cooldown), plain)
      .filter(({ closedMs }) => closedMs === null || closedMs > window.fromMs)
      .map((incident) => incidentReply(incident, plain, toMs)),
    sensitivity: sensitivityOf(first?.monitor.usual, first?.tuning ?? plain),
    baseline: (first?.expected ?? [])
      .filter((hour) => hour.atMs + HOUR_MS > window.fromMs)
      .map(({ atMs, rate }) => ({ at: iso(atMs), rate })),
    ...(first?.line.level && { above: first.line.level.above }),
  };
}
