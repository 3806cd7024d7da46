import type { Pipeline } from "../ingest/pipeline.js";
import type { AlertState } from "../schemas/api/alerts.js";
import { iso, isoOrNull, type Window } from "../schemas/time.js";
import { listIncidents } from "../signal-store/pages/incidents.js";
import { readHistory } from "../signal-store/signals/history.js";
import type { StoredSignal } from "../signal-store/signals/signals.js";
import { percent } from "../text/figures.js";
import { assess, reachedMs } from "./assess.js";
import { backtest } from "./backtest.js";
import { findingOf } from "./deciding/alarm.js";
import { sensitivityOf } from "./deciding/sensitivity.js";
import { readMemory } from "./memory.js";
import { channelsOf } from "./routing.js";
import { readSeries, seriesStartMs } from "./series.js";
import { closedThroughMs } from "./worker.js";

function warningsOf(signal: StoredSignal, channels: string[], usualRate: number | null): string[] {
  const { detector, alert } = signal.definition;
  if (!detector) return ["It has no detector, so it has no rate to alert on."];
  if (signal.status === "ignored") return ["It is ignored, so its alert is off."];
  const warnings: string[] = [];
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
  const memory = await readMemory(pipeline.store.db, signal.id);
  const { blind, baselineFromMs } = memory.told;
  const throughMs = reachedMs(memory.told, closedThroughMs(pipeline));
  const [buckets, past] = await Promise.all([
    readSeries(pipeline, signal, { fromMs: seriesStartMs(throughMs), toMs: throughMs }),
    backtest(pipeline, signal, { window, policy }),
  ]);
  const { monitor, tuning } = assess(signal, memory, buckets, throughMs);
  const { alarm } = monitor;
  const isPending = alarm.latch.firedMs === null && findingOf(alarm, tuning) !== null;
  const sensitivity = sensitivityOf(monitor.usual, tuning);
  const channels = channelsOf(pipeline.config, signal.owner, policy.notify);
  return {
    id: signal.id,
    detectorVersion: signal.detectorVersion,
    policy,
    status: signal.incidentId ? "firing" : isPending ? "pending" : "quiet",
    evidence: Math.max(0, ...alarm.runs.map((run) => run.evidence)),
    sensitivity,
    blind: blind && { since: iso(blind.sinceMs), reason: blind.reason },
    mutedUntil: isoOrNull((signal.mutedUntilMs ?? 0) > pipeline.now() ? signal.mutedUntilMs : null),
    channels,
    baselineFrom: isoOrNull(baselineFromMs || null),
    window: past.window,
    baseline: past.baseline,
    incidents: await incidentsOf(pipeline, signal.id),
    warnings: warningsOf(signal, channels, sensitivity.baselineRate),
  };
}
