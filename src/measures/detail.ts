import type { Pipeline } from "../ingest/pipeline.js";
import type { SignalDetail } from "../schemas/api/signals.js";
import { iso, isoOrNull, type Window } from "../schemas/time.js";
import { findSession } from "../sessions/lookup.js";
import { listIncidents } from "../signal-store/pages/incidents.js";
import { readHistory } from "../signal-store/signals/history.js";
import { detectorOf, listVersions, type StoredSignal } from "../signal-store/signals/signals.js";
import type { StoredVerdict } from "../warehouse/evidence.js";
import { readMetric } from "../warehouse/metrics.js";
import { judgeWarnings, readAlignment } from "./alignment.js";
import { concentrationOf } from "./concentration.js";
import { figuresOf, readMetricByRelease } from "./metrics.js";
import { firstSeenTimes, readFleet } from "./releases/fleet.js";
import { fixServiceOf, fixWarnings } from "./releases/resolution.js";
import { representativeSessions } from "./representatives.js";
import { checkDimension, dimensionsOf, readAllSlices, slicesBy } from "./slices.js";
import { summariseSignals } from "./summary.js";

const REPRESENTATIVES = 5;

/** A session's id, or its key where the id alone would name several sessions. */
export function nameOfSession(pipeline: Pipeline, { sessionId, sessionKey }: StoredVerdict): Promise<string> {
  return findSession(pipeline, sessionId).then(
    (found) => (found && found.key !== sessionKey ? sessionKey : sessionId),
    () => sessionKey,
  );
}

export async function describeSignal(
  pipeline: Pipeline,
  signal: StoredSignal,
  { window, by }: { window: Window; by: string },
): Promise<SignalDetail> {
  const { db } = pipeline.store;
  checkDimension(pipeline.config, by);
  const [[summary], counts, representatives, fleet] = await Promise.all([
    summariseSignals(pipeline, [signal], window),
    readAllSlices(pipeline, detectorOf(signal), window),
    representativeSessions(pipeline.warehouse, signal, { window, limit: REPRESENTATIVES }),
    readFleet(pipeline),
  ]);
  if (!summary) throw new Error("A signal has no summary.");
  const isMetric = summary.detectorKind === "metric";
  const [figures, metricByRelease] = isMetric
    ? await Promise.all([
        readMetric(pipeline.warehouse, detectorOf(signal), { window, by }),
        readMetricByRelease(pipeline.warehouse, detectorOf(signal), { window, stepMs: summary.series.stepMs }),
      ])
    : [[], []];
  const byKey = new Map(figures.map((one) => [one.key, figuresOf(one)]));
  const slices = slicesBy(counts, by).map((slice) =>
    isMetric ? { ...slice, rate: null, metric: byKey.get(slice.key ?? "") } : slice,
  );
  const { evaluated } = summary.sessions;
  const { examples: _examples, ...file } = signal.definition;
  const { resolvedMs, resolvedRelease, resolvedBelow, fixUrl } = signal;
  const alignment =
    file.detector && (await readAlignment(pipeline, signal, { window, by, sessions: summary.sessions }));
  return {
    ...summary,
    createdAt: iso(signal.createdMs),
    file,
    by,
    dimensions: dimensionsOf(pipeline.config),
    slices,
    metricByRelease,
    unlabelledShare: evaluated ? (slices.find((slice) => slice.key === null)?.evaluated ?? 0) / evaluated : null,
    concentration: concentrationOf(counts, { detector: file.detector }),
    releases: [...firstSeenTimes(fleet.deployments)]
      .filter(([, atMs]) => atMs >= window.fromMs && atMs < window.toMs)
      .map(([release, atMs]) => ({ release, firstSeenAt: iso(atMs) })),
    versions: (await listVersions(db, signal.id)).map((row) => ({
      version: row.version,
      createdAt: iso(row.createdMs),
    })),
    incidents: (await listIncidents(db, signal.id)).map(({ id, openedMs, closedMs }) => ({
      id,
      openedAt: iso(openedMs),
      closedAt: isoOrNull(closedMs),
    })),
    resolution:
      resolvedMs === null
        ? null
        : { at: iso(resolvedMs), release: resolvedRelease, service: fixServiceOf(signal, fleet), below: resolvedBelow },
    alignment: alignment?.labels ? alignment : null,
    warnings: [...fixWarnings(signal, fleet), ...(await judgeWarnings(pipeline, signal.definition, signal))],
    representativeSessions: await Promise.all(representatives.map((verdict) => nameOfSession(pipeline, verdict))),
    links: [
      ...(fixUrl ? [{ kind: "fix", url: fixUrl }] : []),
      ...file.links.map((link) => ({ kind: "link", ...(typeof link === "string" ? { url: link } : link) })),
    ],
    history: await readHistory(db, signal.id),
  };
}
