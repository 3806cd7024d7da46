/**
 * The figures of a page. All of them count the same sessions: those in the window that may page. The history, the
 * list and the signal's screen quote the page, so nothing else has to agree with it.
 */
import type { Pipeline } from "../ingest/pipeline.js";
import { concentrationOf } from "../measures/concentration.js";
import { tally } from "../measures/intervals.js";
import { figuresOf } from "../measures/metrics.js";
import { readAllSlices } from "../measures/slices.js";
import type { Concentration } from "../schemas/api/measures.js";
import type { Evidence, Trouble } from "../schemas/events.js";
import type { Selection } from "../schemas/selection.js";
import { DAY_MS } from "../schemas/time.js";
import { detectorOf, type StoredSignal } from "../signal-store/signals/signals.js";
import { unitOf } from "../text/metric.js";
import { readReach } from "../warehouse/impact.js";
import { lensOf } from "../warehouse/lens.js";
import { readMetric } from "../warehouse/metrics.js";
import { readSlices, type SliceCounts } from "../warehouse/slices.js";
import type { Scope } from "./scope.js";

export interface Subject extends Pick<Evidence, "fromMs" | "toMs" | "baselineRate"> {
  cause: Trouble["cause"];
  scope: Scope;
  /** Only this service was fixed. */
  service?: string | undefined;
  /** The level of a metric that fired. */
  above?: number | undefined;
  /** The slice whose own watch fired. */
  slice?: Trouble["slice"];
}

export type Label = { by: string; key: string; service?: string | null };

const COMPARED_MS = 7 * DAY_MS;
const MAX_NAMED = 5;

/** The sessions behind a page, or those of them that have a label. */
export async function sessionsOf(
  { warehouse }: Pipeline,
  signal: StoredSignal,
  { fromMs, toMs, scope, service, above }: Omit<Subject, "cause" | "baselineRate">,
): Promise<(label?: Label | null) => Selection> {
  const { environments, afterMs } = scope;
  const window = { fromMs, toMs, environments, service };
  // There can be thousands of releases from before the fix, but few of them still run.
  const running = scope.staleReleases.length
    ? await readSlices(warehouse, detectorOf(signal), { window, dimensions: ["release"] })
    : [];
  const staleReleases = scope.staleReleases.filter(({ release }) => running.some(({ key }) => key === release));
  return (label) => ({
    ...window,
    service: label?.service ?? service,
    lens: lensOf(detectorOf(signal), { above, fresh: { afterMs, staleReleases }, slice: label ?? undefined }),
  });
}

/** The keys with the most matches first. Without any match, those that had sessions. */
function keysOf(counts: SliceCounts[], by: string): string[] {
  const own = counts.filter((slice) => slice.by === by).sort((a, b) => b.matched - a.matched);
  return own
    .filter(({ matched }) => matched || !own[0]?.matched)
    .map(({ key }) => key)
    .slice(0, MAX_NAMED);
}

async function metricOf(
  { warehouse }: Pipeline,
  signal: StoredSignal,
  { above, now, before }: { above: number; now: Selection; before: Selection },
): Promise<Trouble["metric"]> {
  const [[current], [usual]] = await Promise.all([
    readMetric(warehouse, detectorOf(signal), { window: now }),
    readMetric(warehouse, detectorOf(signal), { window: before }),
  ]);
  if (!current) return null;
  const unit = unitOf(signal.definition.detector?.metric ?? "");
  return { unit, above, ...figuresOf(current), usual: usual ? figuresOf(usual) : null };
}

export async function measureTrouble(
  pipeline: Pipeline,
  signal: StoredSignal,
  subject: Subject,
): Promise<{ evidence: Evidence; trouble: Trouble }> {
  const { warehouse } = pipeline;
  const { cause, fromMs, toMs, baselineRate, scope, above, slice = null } = subject;
  const detector = detectorOf(signal);
  const select = await sessionsOf(pipeline, signal, subject);
  // The week before a creep is part of it.
  const endMs = cause === "creep" ? fromMs - COMPARED_MS : fromMs;
  const earlier = (label?: Label | null): Selection => ({
    ...select(label),
    fromMs: endMs - COMPARED_MS,
    toMs: endMs,
    lens: above === undefined ? undefined : lensOf(detector, { above, slice: label ?? undefined }),
  });
  const [counts, total, own] = await Promise.all([
    readAllSlices(pipeline, detector, select()),
    readReach(warehouse, detector, select()),
    slice && readReach(warehouse, detector, select(slice)),
  ]);
  let concentration: Concentration | null;
  if (slice && own) {
    const rest = tally({ evaluated: total.evaluated - own.evaluated, matched: total.matched - own.matched });
    concentration = { by: slice.by, key: slice.key, ...tally(own), rest };
  } else {
    const baseline = await readAllSlices(pipeline, detector, earlier());
    concentration = concentrationOf(counts, { baseline, detector: signal.definition.detector });
  }
  const blamed = slice ? await readAllSlices(pipeline, detector, select(slice)) : counts;
  const { users, mostOfOneUser, withoutUser } = own ?? total;
  // A cohort is held against its own past, and what is new against all that came before it.
  const before = earlier(slice?.service === null ? slice : null);
  return {
    evidence: { fromMs, toMs, evaluated: total.evaluated, matched: total.matched, baselineRate },
    trouble: {
      cause,
      slice,
      concentration,
      environments: keysOf(blamed, "environment").concat(blamed.length ? [] : scope.environments),
      services: keysOf(blamed, "service"),
      releases: keysOf(blamed, "release").filter(Boolean),
      users: { affected: users, mostOfOne: mostOfOneUser, sessionsWithout: withoutUser },
      metric: above === undefined ? null : await metricOf(pipeline, signal, { above, now: select(slice), before }),
    },
  };
}
