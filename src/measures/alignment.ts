/** How far a detector version agrees with people. */
import { setupProblem } from "../detectors/judge/status.js";
import type { Pipeline } from "../ingest/pipeline.js";
import {
  type Alignment,
  type Confusion,
  type Label,
  MIN_RANDOM_LABELS,
  peopleDisagree,
} from "../schemas/api/calibration.js";
import type { Rate, Tally } from "../schemas/api/measures.js";
import { passes, type Selection } from "../schemas/selection.js";
import type { SignalDefinition } from "../schemas/signal.js";
import { DAY_MS } from "../schemas/time.js";
import { readPauses } from "../signal-store/judges/limits.js";
import { readReviews } from "../signal-store/labels/reviews.js";
import type { StoredSignal } from "../signal-store/signals/signals.js";
import { readSliceKeys } from "../warehouse/reviews.js";
import { correctedRate, precisionOf, recallOf, weightedRecall } from "./correction.js";
import { wilson } from "./intervals.js";
import { type Labelled, readLabelled } from "./labelled.js";

const isDetected = ({ verdict }: Label): boolean => verdict?.status === "match";

function confusionOf(labels: Label[]): Confusion {
  const confusion = { truePositive: 0, falsePositive: 0, falseNegative: 0, trueNegative: 0 };
  for (const { cell } of labels) if (cell) confusion[cell]++;
  return confusion;
}

/**
 * The labels that are a fair sample of the window. A session labelled before it was drawn counts only once someone has
 * labelled the fresh session before it in the order. Otherwise a draw left unfinished would consist of chosen ones.
 */
function randomLabels({ labels, reviews, verdicts }: Labelled, window: Selection): Label[] {
  const { fromMs, toMs } = window;
  const byKey = new Map(labels.map((label) => [label.sessionKey, label]));
  return ["match", "no_match"].flatMap((status) => {
    const drawn = reviews
      .filter(({ sessionKey, draw }) => {
        const verdict = verdicts.get(sessionKey);
        return (
          draw === "random" &&
          verdict?.status === status &&
          verdict.endedMs >= fromMs &&
          verdict.endedMs < toMs &&
          passes(window, verdict)
        );
      })
      .sort((a, b) => a.lot - b.lot);
    let isReached = true;
    return drawn.flatMap(({ sessionKey, wasLabelled }) => {
      if (!wasLabelled) isReached = byKey.has(sessionKey);
      return isReached ? (byKey.get(sessionKey) ?? []) : [];
    });
  });
}

const isEnough = (random: Label[]): boolean => random.length >= MIN_RANDOM_LABELS;

/** The most disagreements first, and the sessions that lack the label last. */
async function slicesOf({ warehouse }: Pipeline, labels: Label[], by: string): Promise<Alignment["slices"]> {
  const keys = labels.map((label) => label.sessionKey);
  const slicesOfSession = await readSliceKeys(warehouse, keys, by);
  const slices = new Map<string, { labels: number; disagreements: number }>();
  for (const label of labels) {
    for (const key of slicesOfSession.get(label.sessionKey) ?? [""]) {
      const slice = slices.get(key) ?? { labels: 0, disagreements: 0 };
      slice.labels++;
      if (label.match !== isDetected(label)) slice.disagreements++;
      slices.set(key, slice);
    }
  }
  return [...slices]
    .sort(([a, x], [b, y]) => Number(!a) - Number(!b) || y.disagreements - x.disagreements || a.localeCompare(b))
    .map(([key, slice]) => ({ key: key || null, ...slice, rate: wilson(slice.disagreements, slice.labels) }));
}

export interface AlignmentQuery {
  window: Selection;
  by: string;
  /** The version's verdicts in the window. */
  sessions: Pick<Tally, "matched" | "evaluated">;
}

export async function readAlignment(
  pipeline: Pipeline,
  signal: StoredSignal,
  { window, by, sessions }: AlignmentQuery,
): Promise<Alignment> {
  const labelled = await readLabelled(pipeline, signal);
  const scored = labelled.labels.filter(({ cell }) => cell);
  const confusion = confusionOf(scored);
  const random = randomLabels(labelled, window);
  const fair = confusionOf(random);
  return {
    detectorVersion: signal.detectorVersion,
    labels: labelled.labels.length,
    unscored: labelled.labels.length - scored.length,
    contested: labelled.labels.filter(peopleDisagree).length,
    confusion,
    precision: precisionOf(confusion),
    recall: recallOf(confusion),
    random: { confusion: fair, precision: precisionOf(fair), recall: weightedRecall(sessions, fair) },
    correctedRate: random.length ? correctedRate(sessions, fair) : null,
    calibrated: isEnough(random),
    by,
    slices: await slicesOf(pipeline, scored, by),
  };
}

/** The rate of real failures in the window, once enough of its sessions have random labels. */
export async function readCorrectedRate(
  pipeline: Pipeline,
  signal: StoredSignal,
  { window, sessions }: Omit<AlignmentQuery, "by">,
): Promise<Rate | null> {
  const { db } = pipeline.store;
  if ((await readReviews(db, { signalId: signal.id, version: signal.detectorVersion })).length < MIN_RANDOM_LABELS)
    return null;
  const random = randomLabels(await readLabelled(pipeline, signal), window);
  return isEnough(random) ? correctedRate(sessions, confusionOf(random)) : null;
}

/** Traffic changes, so labels of older sessions no longer vouch for a judge. */
const CALIBRATION_LASTS_MS = 30 * DAY_MS;

/** `signal` is the stored signal, if its current version is this definition's. */
export async function calibrationWarnings(
  pipeline: Pipeline,
  { id, detector, severity }: SignalDefinition,
  signal: StoredSignal | undefined,
): Promise<string[]> {
  if (!detector?.judge || (severity !== "error" && severity !== "critical")) return [];
  const window = { fromMs: pipeline.now() - CALIBRATION_LASTS_MS, toMs: Infinity };
  const random = signal ? randomLabels(await readLabelled(pipeline, signal), window) : [];
  if (isEnough(random)) return [];
  const has = `It has ${random.length} of the ${MIN_RANDOM_LABELS} random labels that it needs.`;
  return [`It pages with severity ${severity} on an uncalibrated judge. ${has} Run \`signals calibrate ${id}\`.`];
}

/** Why the judge is not answering, and whether to believe it. */
export async function judgeWarnings(
  pipeline: Pipeline,
  definition: SignalDefinition,
  signal: StoredSignal | undefined,
): Promise<string[]> {
  if (!definition.detector?.judge) return [];
  const pause = signal && (await readPauses(pipeline.store.db)).get(definition.id);
  const problem = setupProblem(pipeline, definition) ?? pause?.problem;
  const stalled = problem ? [`Its sessions stay pending. ${problem}`] : [];
  return [...stalled, ...(await calibrationWarnings(pipeline, definition, signal))];
}
