import type { Pipeline } from "../ingest/pipeline.js";
import { tally } from "../measures/intervals.js";
import type { AlertState, MixShift } from "../schemas/api/alerts.js";
import { DAY_MS, iso, isoOrNull, type Window } from "../schemas/time.js";
import { listIncidents } from "../signal-store/pages/incidents.js";
import { readHistory } from "../signal-store/signals/history.js";
import type { StoredSignal } from "../signal-store/signals/signals.js";
import { percent, share, sliceName, utcMinute } from "../text/figures.js";
import { amount, unitOf } from "../text/metric.js";
import { type AssessedLine, assess, reachedMs } from "./assess.js";
import { backtestSignal } from "./backtest-signal.js";
import { hourlyCounts } from "./deciding/counts.js";
import { mixShiftsIn } from "./deciding/mix-shifts.js";
import { alarmsOf } from "./deciding/monitor.js";
import { sensitivityOf } from "./deciding/sensitivity.js";
import { isPending } from "./deciding/standing.js";
import { tuningOf } from "./deciding/tuning.js";
import { readMemory } from "./memory.js";
import { route } from "./notifying/route.js";
import type { Scope } from "./scope.js";
import { createWatchedReader } from "./watched.js";
import { closedThroughMs } from "./worker.js";

const MIX_SHIFTS = { withinMs: 7 * DAY_MS, most: 3 };

function mixShiftsOf(signal: StoredSignal, line: AssessedLine | undefined, nowMs: number): MixShift[] {
  const baseline = line?.monitor.usual.baseline;
  if (!line || !baseline) return [];
  const recent = line.counted.filter(({ startMs }) => startMs >= nowMs - MIX_SHIFTS.withinMs);
  const unit = unitOf(signal.definition.detector?.metric ?? "");
  const subject = line.level ? `the share of sessions above ${amount(line.level.above, unit)}` : "the rate";
  const shifts = mixShiftsIn(hourlyCounts(recent, line.tuning.timeZone), baseline).slice(-MIX_SHIFTS.most);
  return shifts.reverse().map(({ slice: { by, key, service }, own, usual, baselineRate, ...shift }) => {
    const [from, to] = [iso(shift.fromMs), iso(Math.min(shift.toMs, nowMs))];
    const note =
      `From ${utcMinute(from)} to ${utcMinute(to)} ${subject} was ${share(shift)}, against the usual ${percent(baselineRate)}. ` +
      `The mix of traffic explains that, so it is no reason to page: ${sliceName({ by, key, service })} had ` +
      `${percent(own.evaluated / shift.evaluated)} of the sessions in place of ${percent(usual.share)}, at ${share(own)} ` +
      `against its usual ${percent(usual.rate)}.`;
    const slice = { by, key, service, ...tally(own), usualShare: usual.share, usualRate: usual.rate };
    return { from, to, ...tally(shift), baselineRate, slice, note };
  });
}

function warningsOf(
  signal: StoredSignal,
  { environments }: Scope,
  channels: string[],
  usualRate: number | null,
): string[] {
  const { detector, alert } = signal.definition;
  if (!detector) return ["It has no detector, so it has no rate to alert on."];
  if (signal.status === "ignored") return ["It is ignored, so its alert is off."];
  const warnings: string[] = [];
  const unseen = alert.environments?.filter(
    (name) => !environments.some((one) => one.toLowerCase() === name.toLowerCase()),
  );
  if (unseen?.length) warnings.push(`No session has come from ${unseen.join(" or ")}, which alert.environments names.`);
  if (!channels.length) warnings.push("Its pages are recorded, but go to no channel.");
  if (alert.above !== undefined && usualRate !== null && usualRate > alert.above) {
    warnings.push(`Its usual rate is above the ceiling of ${percent(alert.above)}, so that keeps firing.`);
  }
  return warnings;
}

async function incidentsOf({ store }: Pipeline, signalId: string): Promise<AlertState["incidents"]> {
  const openings = (await readHistory(store.db, signalId)).filter(({ action }) =>
    /^(escalated|regressed)$/.test(action),
  );
  const reasons = new Map(openings.map((entry) => [entry.at, entry.note]));
  return (await listIncidents(store.db, signalId)).map(({ id, openedMs, closedMs }) => ({
    id,
    openedAt: iso(openedMs),
    closedAt: isoOrNull(closedMs),
    reason: reasons.get(iso(openedMs)) ?? "",
  }));
}

export async function describeAlert(pipeline: Pipeline, signal: StoredSignal, window: Window): Promise<AlertState> {
  const policy = signal.definition.alert;
  const memory = await readMemory(pipeline.store.db, signal.id, pipeline.now());
  const { blind, baselineFromMs } = memory.notified;
  const throughMs = reachedMs(memory.notified, closedThroughMs(pipeline));
  const [[watched], past] = await Promise.all([
    createWatchedReader(pipeline)([{ signal, memory }], { throughMs, isExact: true }),
    // A metric's screen plots its values, so it has no use for a baseline of shares.
    signal.definition.detector?.metric
      ? null
      : backtestSignal(pipeline, signal, { window, policy, fineMs: 3 * DAY_MS }),
  ]);
  if (!watched) throw new Error("A signal has no series.");
  const { lines, scope } = assess(watched, pipeline.config, throughMs);
  const [first] = lines;
  const runs = lines.flatMap(({ monitor }) => alarmsOf(monitor)).flatMap((alarm) => alarm.runs);
  const sensitivity = sensitivityOf(first?.monitor.usual, first?.tuning ?? tuningOf(policy));
  const channels = route(pipeline.config, signal.owner, policy.notify);
  return {
    id: signal.id,
    detectorVersion: signal.detectorVersion,
    policy,
    status: signal.incidentId
      ? "firing"
      : lines.some(({ monitor, tuning }) => isPending(monitor, tuning))
        ? "pending"
        : "quiet",
    evidence: runs.reduce((most, run) => Math.max(most, run.evidence), 0),
    sensitivity,
    blind: blind && { since: iso(blind.sinceMs), reason: blind.reason },
    mutedUntil: isoOrNull((signal.mutedUntilMs ?? 0) > pipeline.now() ? signal.mutedUntilMs : null),
    channels,
    baselineFrom: isoOrNull(baselineFromMs || null),
    window: { from: iso(window.fromMs), to: iso(window.toMs) },
    environments: scope.environments,
    levels: lines.flatMap(({ level }) => level?.above ?? []),
    mixShifts: mixShiftsOf(signal, first, pipeline.now()),
    baseline: past?.baseline ?? [],
    incidents: await incidentsOf(pipeline, signal.id),
    warnings: warningsOf(signal, scope, channels, sensitivity.baselineRate),
  };
}
