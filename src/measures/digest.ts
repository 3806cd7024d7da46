/** A window against the one before it, for all signals at once. */
import type { Pipeline } from "../ingest/pipeline.js";
import type { Digest } from "../schemas/api/digest.js";
import type { Rate } from "../schemas/api/measures.js";
import type { SignalSummary } from "../schemas/api/signals.js";
import { type Selection, windowReply } from "../schemas/selection.js";
import { openBlindPages } from "../signal-store/pages/pages.js";
import { activeSignals } from "../signal-store/signals/signals.js";
import { count, percent } from "../text/figures.js";
import { difference, tally } from "./intervals.js";
import { summariseSignals } from "./summary.js";

const Z_95 = 1.96;
const Z_OF_P95 = 1.645;
const MIN_FOR_MEDIAN = 20;
/** With millions of sessions any drift is significant. A move must also be this share of the larger rate. */
const SMALLEST_MOVE = 0.1;
/** Past this share of errors or of waiting sessions, the rest may not stand for the whole. */
const MAX_UNDECIDED_SHARE = 0.2;

type Figures = Digest["new"][number]["now"];

function figuresOf({ sessions, metric, metricUnit: unit }: SignalSummary): Figures {
  return metric ? { ...tally(sessions), rate: null, metric: { ...metric, unit } } : tally(sessions);
}

/** The rate, or else a metric's median, with an interval that takes the values to be lognormal. */
function levelOf({ rate, metric, evaluated }: Figures): Rate | null {
  if (!metric) return rate;
  const { p50, p95 } = metric;
  const deviation = p50 > 0 ? (p50 * Math.log(p95 / p50)) / Z_OF_P95 : (p95 - p50) / Z_OF_P95;
  const reach = Z_95 * Math.sqrt(Math.PI / 2 / evaluated) * deviation;
  return evaluated < MIN_FOR_MEDIAN ? null : { value: p50, low: p50 - reach, high: p50 + reach };
}

/** 1 for a rise, -1 for a fall, or 0. Among `compared` steady signals, one is named in at most 5% of digests. */
function moveOf(earlier: Figures, later: Figures, compared: number): number {
  const [before, after] = [levelOf(earlier), levelOf(later)];
  if (!before || !after) return 0;
  const { value, low, high } = difference(before, after);
  const widening = Math.sqrt(Z_95 ** 2 + 2 * Math.log(compared)) / Z_95;
  const margin = widening * (value > 0 ? value - low : high - value);
  const isClear = Math.abs(value) > Math.max(margin, SMALLEST_MOVE * Math.max(before.value, after.value));
  return isClear ? Math.sign(value) : 0;
}

function blindnessOf({ sessions }: SignalSummary, before: SignalSummary | undefined): string | undefined {
  const { seen, eligible, errors, pending, evaluated } = sessions;
  const asked = evaluated + errors + pending;
  if (!seen) return "It has seen no session.";
  if (errors > MAX_UNDECIDED_SHARE * asked) return `Its detector failed on ${percent(errors / asked)} of the sessions.`;
  if (pending > MAX_UNDECIDED_SHARE * asked) return `${percent(pending / asked)} of its sessions wait for the judge.`;
  if (eligible) return undefined;
  const earlier = before?.sessions.eligible ? `, where ${count(before.sessions.eligible)} were before` : "";
  return `None of ${count(seen)} sessions was in its scope${earlier}.`;
}

export async function readDigest(pipeline: Pipeline, window: Selection): Promise<Digest> {
  const { db } = pipeline.store;
  const previous = { ...window, fromMs: Math.max(0, 2 * window.fromMs - window.toMs), toMs: window.fromMs };
  const signals = await activeSignals(db);
  const current = await summariseSignals(pipeline, signals, window);
  const earlier = new Map((await summariseSignals(pipeline, signals, previous)).map((one) => [one.id, one]));
  const paged = await openBlindPages(db);
  const created = new Set(signals.filter(({ createdMs }) => createdMs >= window.fromMs).map(({ id }) => id));
  const digest: Digest = {
    window: windowReply(window),
    previous: windowReply(previous),
    worse: [],
    better: [],
    new: [],
    blind: [],
    open: [],
    steady: 0,
    uncompared: 0,
  };
  const comparable: Digest["worse"] = [];
  for (const summary of current) {
    const { id, name, owner, state } = summary;
    const entry = { id, name, owner, now: figuresOf(summary) };
    const before = earlier.get(id);
    const reason = blindnessOf(summary, before) ?? paged.get(id);
    if (created.has(id)) digest.new.push(entry);
    if (state === "escalating" || state === "regressed") digest.open.push({ ...entry, state });
    // A rate that fell because the detector broke is no good news.
    if (reason) digest.blind.push({ ...entry, reason });
    else if (!before || !levelOf(figuresOf(before)) || !levelOf(entry.now) || blindnessOf(before, undefined))
      digest.uncompared++;
    else comparable.push({ ...entry, before: figuresOf(before) });
  }
  const sizeOf = ({ now, before }: Digest["worse"][number]): number =>
    Math.abs((now.rate?.value ?? 0) - (before.rate?.value ?? 0));
  for (const entry of comparable.sort((a, b) => sizeOf(b) - sizeOf(a))) {
    const move = moveOf(entry.before, entry.now, comparable.length);
    if (move) digest[move > 0 ? "worse" : "better"].push(entry);
    else digest.steady++;
  }
  return digest;
}
