/**
 * Answers whether a release is safe. `rivals.ts` picks the two releases and their place, `observe.ts` reads their sums,
 * and `verdict.ts` tests them. Nothing is stored, so every answer comes from the facts as they are now.
 */

import type { Pipeline } from "../../ingest/pipeline.js";
import type { MetricUnit } from "../../schemas/api/measures.js";
import type { Canary, CanarySignal, Forecast } from "../../schemas/api/releases.js";
import { InputError } from "../../schemas/errors.js";
import { detectorKindOf } from "../../schemas/signal.js";
import { HOUR_MS, MINUTE_MS } from "../../schemas/time.js";
import { detectorOf, getSignal, listSignals, type StoredSignal } from "../../signal-store/signals/signals.js";
import { amount, unitOf } from "../../text/metric.js";
import { type Probe, type Rivals, readCanarySamples, readReleaseQuantiles } from "../../warehouse/canary.js";
import { readVerdictsOfSessions } from "../../warehouse/evidence.js";
import { readTraffic } from "../../warehouse/traffic.js";
import type { Warehouse } from "../../warehouse/warehouse.js";
import { tally } from "../intervals.js";
import { readFleet } from "../releases/fleet.js";
import { periodsOf } from "../releases/traffic.js";
import { metricPlans, type Plan, ratePlan, SHARES } from "./metric.js";
import { observe, type Reading } from "./observe.js";
import { chooseRivals, type Request } from "./rivals.js";
import { type Examined, isOutOfScope, type Judged, judgeSignal, soonest } from "./signal.js";
import { type Stratum, total } from "./strata.js";
import { overallVerdict } from "./verdict.js";

const SAMPLES = 3;
const RANKS = { worse: 0, undecided: 1, pass: 2 };

export interface CanaryRequest extends Request {
  margin: number;
  /** Empty for all. */
  ids: string[];
}

async function chooseSignals({ store }: Pipeline, ids: string[]): Promise<StoredSignal[]> {
  const isWatched = ({ status, definition }: StoredSignal): boolean =>
    status !== "ignored" && Boolean(definition.detector);
  if (!ids.length) return (await listSignals(store.db)).filter(isWatched);
  const signals = await Promise.all([...new Set(ids)].map((id) => getSignal(store.db, id)));
  const idle = signals.find((signal) => !isWatched(signal));
  if (idle) throw new InputError(`${idle.id} is ignored or has no detector, so it cannot judge a canary.`);
  return signals;
}

const unitOfSignal = ({ definition }: StoredSignal): MetricUnit => unitOf(definition.detector?.metric ?? "");

type Planned = Pick<Examined, "quantiles"> & { signal: StoredSignal; plans: Plan[] };

async function planSignal(
  warehouse: Warehouse,
  signal: StoredSignal,
  rivals: Rivals,
  margin: number,
): Promise<Planned> {
  const detector = detectorOf(signal);
  const asRate = [ratePlan({ detector }, margin)];
  if (detectorKindOf(signal.definition) !== "metric") return { signal, plans: asRate, quantiles: undefined };
  const read = (release: string): ReturnType<typeof readReleaseQuantiles> =>
    readReleaseQuantiles(warehouse, detector, { window: rivals.window, release, shares: SHARES });
  const quantiles = { canary: await read(rivals.canary), other: await read(rivals.other) };
  return { signal, plans: quantiles.other.length ? metricPlans(detector, quantiles.other, margin) : asRate, quantiles };
}

async function examine(
  warehouse: Warehouse,
  signals: StoredSignal[],
  { rivals, margin }: { rivals: Rivals; margin: number },
): Promise<{ examined: Examined[]; strata: Stratum[] }> {
  const planned = await Promise.all(signals.map((signal) => planSignal(warehouse, signal, rivals, margin)));
  const all = planned.flatMap(({ plans }) => plans);
  const probes = [...new Set(all.flatMap(({ rise, level }) => [rise, level]))];
  const { strata, readings } = await observe(warehouse, rivals, probes);
  function readingOf(probe: Probe | undefined): Reading {
    const reading = probe && readings.get(probe);
    if (!reading) throw new Error("A probe has no reading.");
    return reading;
  }
  const examined = planned.map(({ signal, plans, quantiles }) => ({
    id: signal.id,
    name: signal.definition.name,
    quantiles,
    unit: unitOfSignal(signal),
    reading: readingOf(plans.at(-1)?.rise),
    questions: plans.map((plan) => ({
      rise: readingOf(plan.rise).views,
      level: readingOf(plan.level).views,
      margin: plan.margin,
      among: all.length,
    })),
  }));
  return { examined, strata };
}

/** The canary's sessions in a millisecond of its latest hour, or null if that is over. */
function paceOf(strata: Stratum[], nowMs: number): number | null {
  const endMs = Math.min(nowMs, strata.at(-1)?.endMs ?? 0);
  const recent = strata.filter((stratum) => stratum.endMs > endMs - HOUR_MS);
  if (!recent[0] || endMs < nowMs - HOUR_MS) return null;
  return total(recent).canary.evaluated / Math.max(MINUTE_MS, endMs - recent[0].startMs);
}

async function samplesOf(warehouse: Warehouse, signal: StoredSignal, rivals: Rivals): Promise<CanarySignal["samples"]> {
  const detector = detectorOf(signal);
  const keys = await readCanarySamples(warehouse, rivals, { detector, limit: SAMPLES });
  const verdicts = await readVerdictsOfSessions(warehouse, [detector], keys);
  return verdicts
    .sort((a, b) => keys.indexOf(a.sessionKey) - keys.indexOf(b.sessionKey))
    .map(({ sessionId, sessionKey, reason, occurrences, value }) => ({
      sessionId,
      sessionKey,
      summary: value === undefined ? reason || (occurrences[0]?.summary ?? "") : amount(value, unitOfSignal(signal)),
    }));
}

function awaiting({ id, definition: { name } }: StoredSignal): CanarySignal {
  const none = tally({ evaluated: 0, matched: 0 });
  const figures = { canary: none, other: none, ratio: null, limit: null, metric: null };
  return { id, name, verdict: "undecided", ...figures, forecast: null, note: null, samples: [] };
}

export async function judgeCanary(pipeline: Pipeline, request: CanaryRequest): Promise<Canary> {
  const { warehouse } = pipeline;
  const { release, margin, window, ids } = request;
  const signals = await chooseSignals(pipeline, ids);
  const fleet = await readFleet(pipeline);
  const { rivals, notes } = chooseRivals(await readTraffic(warehouse, { window, stepMs: HOUR_MS }), request, fleet);
  const unanswered: Canary = {
    verdict: "undecided",
    release: rivals?.canary ?? release,
    against: rivals?.other ?? null,
    service: rivals?.window.service ?? null,
    environment: rivals?.window.environment ?? null,
    margin,
    hours: [],
    sessions: { canary: 0, other: 0 },
    signals: signals.map(awaiting),
    outOfScope: [],
    forecast: null,
    notes,
  };
  if (!signals.length) notes.push("No signal has a detector, so nothing can show that a release is safe.");
  if (!rivals || !signals.length) return unanswered;

  const { examined, strata } = await examine(warehouse, signals, { rivals, margin });
  // A signal that was asked for by name has to pass.
  const outOfScope = ids.length ? [] : examined.filter(isOutOfScope);
  const judged = examined.filter((one) => !outOfScope.includes(one)).map(judgeSignal);
  const verdict = overallVerdict(judged.map((one) => one.verdict));
  const sessions = total(strata);
  const pace = paceOf(strata, fleet.nowMs);
  if (!strata.length)
    notes.push(`${rivals.canary} replaced ${rivals.other} at once, and a canary needs both side by side.`);
  else if (!judged.length) notes.push("These sessions are in no signal's scope.");
  else if (verdict === "undecided" && !pace)
    notes.push("The two no longer run side by side, so waiting will not help.");

  // A scope or a sample leaves a signal only a share of the canary's sessions.
  const lengthOf = ({ forecast, canary }: Judged): number =>
    ((forecast?.sessions ?? 0) * sessions.canary.evaluated) / canary.evaluated;
  const timed = (more: number, ofAll: number): Forecast => ({
    sessions: Math.round(more),
    waitMs: pace && Math.ceil(ofAll / pace / MINUTE_MS) * MINUTE_MS,
  });
  const open = verdict === "undecided" ? judged.filter((one) => one.verdict === "undecided") : [];
  const last = soonest(
    open.map((one) => one.forecast && { verdict: one.forecast.verdict, length: lengthOf(one) }),
    ({ length }) => length,
  );
  const replies = judged
    .sort((a, b) => RANKS[a.verdict] - RANKS[b.verdict])
    .map(async (one): Promise<CanarySignal> => {
      const worse = one.verdict === "worse" && signals.find(({ id }) => id === one.id);
      return {
        ...one,
        forecast: one.forecast && timed(one.forecast.sessions, lengthOf(one)),
        samples: worse ? await samplesOf(warehouse, worse, rivals) : [],
      };
    });
  return {
    ...unanswered,
    verdict,
    hours: periodsOf(strata.map((stratum) => stratum.startMs)),
    sessions: { canary: sessions.canary.evaluated, other: sessions.other.evaluated },
    signals: await Promise.all(replies),
    outOfScope: outOfScope.map(({ id }) => id),
    forecast: last && timed(last.length, last.length),
  };
}
