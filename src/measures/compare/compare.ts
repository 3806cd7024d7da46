/** One signal's rate on two releases, or on the two sides of a time. It is one look; a canary is for repeated ones. */
import type { Pipeline } from "../../ingest/pipeline.js";
import type { Comparison, Rate } from "../../schemas/api/measures.js";
import { InputError } from "../../schemas/errors.js";
import type { Selection } from "../../schemas/selection.js";
import { detectorKindOf, samplingOf } from "../../schemas/signal.js";
import { iso } from "../../schemas/time.js";
import type { Fleet } from "../../signal-store/releases/fix.js";
import { detectorOf, type StoredSignal } from "../../signal-store/signals/signals.js";
import { utcMinute } from "../../text/figures.js";
import { readReleaseCounts } from "../../warehouse/release-counts.js";
import { type Pair, ratesOf, type Step, type Stratum, strataOf, total } from "../canary/strata.js";
import { difference, tally } from "../intervals.js";
import { readFleet } from "../releases/fleet.js";
import { fixServiceOf } from "../releases/resolution.js";
import { busiest, periodsOf, productionTest } from "../releases/traffic.js";
import { aroundFix, type Names, type Side, type Sides, twoReleases } from "./sides.js";

export interface CompareOptions extends Names {
  window: Selection;
  atMs?: number | undefined;
}

async function aroundTime(
  { warehouse }: Pipeline,
  signal: StoredSignal,
  window: Selection,
  atMs: number,
): Promise<Sides> {
  const side = async (label: string, part: Selection): Promise<Side> => ({
    label: `${label} ${utcMinute(iso(atMs))}`,
    counts: await readReleaseCounts(warehouse, detectorOf(signal), part),
  });
  return {
    before: await side("before", { ...window, toMs: Math.min(atMs, window.toMs) }),
    after: await side("since", { ...window, fromMs: Math.max(atMs, window.fromMs) }),
    service: window.service ?? null,
    notes: [],
  };
}

/** `after` stands in the canary's place. */
function stepsOf({ before, after }: Sides): Step[] {
  const stepsOfSide = ({ counts }: Side, name: keyof Pair): Step[] =>
    counts.map(({ startMs, sessions, matched }) => ({
      ...total([]),
      startMs,
      [name]: { evaluated: sessions, matched },
    }));
  const steps = new Map<number, Step>();
  for (const step of [...stepsOfSide(before, "other"), ...stepsOfSide(after, "canary")]) {
    steps.set(step.startMs, { startMs: step.startMs, ...total([step, steps.get(step.startMs) ?? total([])]) });
  }
  return [...steps.values()].sort((a, b) => a.startMs - b.startMs);
}

/** Each side needs the first of these in the shared time, or half of what the smaller side has in all. */
const [FEWEST_SESSIONS, PLENTY_OF_SESSIONS] = [30, 500];
/** The shared time must also hold this share of one side, or else plenty of both. */
const LEAST_SHARE = 0.25;

/** The minutes of a rolling deploy must not stand in for weeks, and a fix is judged by all that came after it. */
function isEnough(shared: Pair, all: Pair, { isFix }: { isFix: boolean }): boolean {
  const least = ({ canary, other }: Pair): number => Math.min(canary.evaluated, other.evaluated);
  const holdsShare = (side: keyof Pair): boolean => shared[side].evaluated >= LEAST_SHARE * all[side].evaluated;
  if (!least(shared) || least(shared) < Math.min(FEWEST_SESSIONS, least(all) / 2)) return false;
  return holdsShare("canary") || (!isFix && (holdsShare("other") || least(shared) >= PLENTY_OF_SESSIONS));
}

function verdictOf(change: Rate | null, shift = 0): Comparison["verdict"] {
  if (change && change.high + shift < 0) return "better";
  return change && change.low + shift > 0 ? "worse" : "too early to tell";
}

function notesOn(signal: StoredSignal, { before, after }: Sides, window: Selection, fleet: Fleet): string[] {
  const isProduction = productionTest(fleet);
  const others = busiest([...before.counts, ...after.counts], "environment").filter((name) => !isProduction(name));
  return [
    others.length > 0 && !window.environment && `This includes ${others.join(", ")}. Choose with --environment.`,
    detectorKindOf(signal.definition) === "metric" &&
      "A metric has no rate. To compare it, run: signals canary RELEASE",
  ].flatMap((note) => note || []);
}

async function sidesOf(
  pipeline: Pipeline,
  signal: StoredSignal,
  { window, atMs, ...names }: CompareOptions,
  fleet: Fleet,
): Promise<Sides & { cut: "time" | "fix" | "release" }> {
  const isNamed = names.before !== undefined || names.after !== undefined;
  if (isNamed && atMs !== undefined) {
    throw new InputError("Compare either two releases or the two sides of a time, not both.");
  }
  if (atMs !== undefined) return { ...(await aroundTime(pipeline, signal, window, atMs)), cut: "time" };
  const read = (some: Selection): Promise<Side["counts"]> =>
    readReleaseCounts(pipeline.warehouse, detectorOf(signal), some);
  if (isNamed || signal.resolvedMs === null)
    return { ...twoReleases(await read(window), names, fleet), cut: "release" };
  const fixed = { ...window, service: window.service ?? fixServiceOf(signal, fleet) ?? undefined };
  const sides = signal.resolvedRelease && aroundFix(await read(fixed), signal.resolvedRelease, fleet);
  if (sides) return { ...sides, cut: "fix" };
  return { ...(await aroundTime(pipeline, signal, fixed, signal.resolvedMs)), cut: "time" };
}

export async function compareSignal(
  pipeline: Pipeline,
  signal: StoredSignal,
  options: CompareOptions,
): Promise<Comparison> {
  const fleet = await readFleet(pipeline);
  const sides = await sidesOf(pipeline, signal, options, fleet);
  const steps = stepsOf(sides);
  const strata: Stratum[] = sides.cut === "time" ? [] : strataOf(steps);
  const sameHours = isEnough(total(strata), total(steps), { isFix: sides.cut === "fix" });
  const used: Step[] = sameHours ? strata : steps;
  const { other, canary } = total(used);
  const [before, after] = [tally(other), tally(canary)];
  const change = before.rate && after.rate && difference(before.rate, after.rate);
  const notes = [...sides.notes, ...notesOn(signal, sides, options.window, fleet)];

  let verdict = verdictOf(change);
  // If a release's share grew during an outage, its total holds more of the outage even over the same hours.
  const hourly = ratesOf(strata);
  if (sameHours && change && verdict !== "too early to tell") {
    if (verdictOf(change, hourly.canary - hourly.other - change.value) !== verdict) {
      verdict = "too early to tell";
      notes.push(
        "The totals differ because the releases' shares of the traffic changed. Hour for hour, the rates do not.",
      );
    }
  }
  return {
    id: signal.id,
    detectorVersion: signal.detectorVersion,
    sampling: samplingOf(signal.definition),
    before: { label: sides.before.label, ...before },
    after: { label: sides.after.label, ...after },
    difference: change,
    verdict,
    service: sides.service,
    sameHours,
    hours: periodsOf(used.map((step) => step.startMs)),
    notes,
  };
}
