/**
 * A change in the mix of traffic is no rise. A cohort, service or model that usually fails five times as often as the
 * rest gets a weight of five, and the rate to expect of some sessions is the usual rate times their mean weight.
 */
import { z } from "zod";
import { DAY_MS } from "../../schemas/time.js";
import { type Hour, type Kind, rateOf, type Share, Slice, totalOf } from "./counts.js";

export const Mix = z.object({
  /** By the id of a slice. A session's weight is `scale` times those of its slices. */
  weights: z.record(z.string(), z.number()),
  scale: z.number(),
  /** By id: the slices that fail more than the traffic as a whole. */
  usual: z.record(z.string(), z.object({ slice: Slice, share: z.number(), rate: z.number() })),
  /** By `familyOf`: the weight of the prompt version or model that fails most, which a new one may be replacing. */
  hardest: z.record(z.string(), z.number()),
});
export type Mix = z.infer<typeof Mix>;

export const familyOf = ({ service, by }: Slice): string => `${service}\n${by}`;

/** A release, prompt version or model is new for this long. */
export const NEW_MS = 14 * DAY_MS;
/** In standard errors. A weight is only an estimate, so one that chance gave does little harm. */
const DIFFERENT = 2;
/** Among thousands of small slices, some would seem different by chance. */
const MIN_MATCHES = 3;
/** Enough for the weights of slices that overlap to settle. */
const ROUNDS = 4;
/** A second model that is called with nearly every failure is its effect: a fallback. */
const FALLBACK_RATE = 0.8;

interface KindPast extends Share {
  kind: Kind;
  firstMs: number;
  lastMs: number;
  weight: number;
}

export interface SlicePast extends Share {
  slice: Slice;
  kinds: KindPast[];
  firstMs: number;
  lastMs: number;
}

function kindsOf(hours: Hour[]): KindPast[] {
  const kinds = new Map<Kind, KindPast>();
  for (const { startMs, kinds: cells } of hours) {
    for (const { kind, evaluated, matched } of cells) {
      let past = kinds.get(kind);
      if (!past) {
        past = { kind, evaluated: 0, matched: 0, firstMs: startMs, lastMs: startMs, weight: 1 };
        kinds.set(kind, past);
      }
      past.evaluated += evaluated;
      past.matched += matched;
      past.lastMs = startMs;
    }
  }
  return [...kinds.values()];
}

/** The smallest first, so that the bulk of the traffic is what the others are weighed against. */
function slicesOf(kinds: KindPast[]): SlicePast[] {
  const slices = new Map<string, SlicePast>();
  for (const kind of kinds) {
    for (const slice of kind.kind.slices) {
      const past = slices.get(slice.id) ?? { slice, kinds: [], evaluated: 0, matched: 0, firstMs: Infinity, lastMs: 0 };
      slices.set(slice.id, past);
      past.kinds.push(kind);
      past.evaluated += kind.evaluated;
      past.matched += kind.matched;
      past.firstMs = Math.min(past.firstMs, kind.firstMs);
      past.lastMs = Math.max(past.lastMs, kind.lastMs);
    }
  }
  return [...slices.values()].sort((a, b) => a.evaluated - b.evaluated);
}

const exposureOf = (kinds: KindPast[]): number => kinds.reduce((sum, kind) => sum + kind.evaluated * kind.weight, 0);

/** The slice's rate over that of the rest, beyond what the weights so far explain, and how sure that is. */
function contrast(past: SlicePast, exposure: number, matches: number): { ratio: number; errors: number } {
  const share = exposureOf(past.kinds) / exposure;
  if (share > 0.9999 || !matches) return { ratio: 1, errors: 0 };
  const expected = matches * share;
  const ratio = (past.matched + 1) / (expected + 1) / ((matches - past.matched + 1) / (matches - expected + 1));
  return { ratio, errors: (past.matched - expected) / Math.sqrt(expected * (1 - share)) };
}

function isFallback(past: SlicePast): boolean {
  const alone = past.kinds.filter(({ kind }) => kind.slices.filter(({ by }) => by === "model").length === 1);
  return rateOf(past) >= FALLBACK_RATE && totalOf(alone).evaluated < past.evaluated / 2;
}

/** Gives the mix, and the slices that have a usual rate of their own. `hours` must not be empty. */
export function fitMix(hours: Hour[]): { mix: Mix; settled: SlicePast[] } {
  const kinds = kindsOf(hours);
  const slices = slicesOf(kinds);
  const total = totalOf(kinds);
  const [startMs, endMs] = [hours[0]?.startMs ?? 0, hours.at(-1)?.startMs ?? 0];
  const isInUse = (past: SlicePast): boolean => past.lastMs > endMs - 2 * DAY_MS;
  // Moving to a new model is a change that the team made, and so is going back to one that they had left.
  const isSettledModel = (past: SlicePast): boolean =>
    isInUse(past) && past.firstMs < Math.max(startMs + DAY_MS, endMs - NEW_MS) && !isFallback(past);
  const settled = slices.filter(
    (past) => past.slice.service === null || (past.slice.by === "model" && isSettledModel(past)),
  );
  const weights: Mix["weights"] = {};
  let exposure = exposureOf(kinds);
  for (let round = 0; round < ROUNDS; round++) {
    for (const past of settled) {
      const { ratio, errors } = contrast(past, exposure, total.matched);
      const known = weights[past.slice.id];
      if (known === undefined && (Math.abs(errors) < DIFFERENT || (ratio > 1 && past.matched < MIN_MATCHES))) continue;
      weights[past.slice.id] = (known ?? 1) * ratio;
      exposure += exposureOf(past.kinds) * (ratio - 1);
      for (const kind of past.kinds) kind.weight *= ratio;
    }
  }
  const hardest: Mix["hardest"] = {};
  for (const past of slices) {
    const { slice } = past;
    if (slice.service === null || slice.by === "release" || !isInUse(past) || isFallback(past)) continue;
    const errors = (past.matched - past.evaluated * rateOf(total)) / Math.sqrt(past.evaluated * rateOf(total));
    if (past.lastMs - past.firstMs < DAY_MS || !(errors > 2 * DIFFERENT)) continue;
    hardest[familyOf(slice)] = Math.max(hardest[familyOf(slice)] ?? 0, rateOf(past) / rateOf(total));
  }
  const scale = total.evaluated ? total.evaluated / exposure : 1;
  const usual: Mix["usual"] = {};
  for (const past of settled) {
    if (scale * exposureOf(past.kinds) <= 1.01 * past.evaluated) continue;
    usual[past.slice.id] = { slice: past.slice, share: past.evaluated / total.evaluated, rate: rateOf(past) };
  }
  return { mix: { weights, scale, usual, hardest }, settled };
}

export type Weigh = (kind: Kind) => number;

const weighers = new WeakMap<Mix, Weigh>();

export function weigherOf(mix: Mix | undefined): Weigh {
  if (!mix) return () => 1;
  let weigh = weighers.get(mix);
  if (!weigh) {
    const known = new Map<Kind, number>();
    weigh = (kind) => {
      let weight = known.get(kind);
      if (weight === undefined) {
        weight = kind.slices.reduce((product, { id }) => product * (mix.weights[id] ?? 1), mix.scale);
        known.set(kind, weight);
      }
      return weight;
    };
    weighers.set(mix, weigh);
  }
  return weigh;
}

/** 1 for sessions whose kinds are not known. */
export function meanWeight(cells: { kind: Kind; evaluated: number }[] | undefined, mix: Mix | undefined): number {
  if (!cells?.length || !mix) return 1;
  const weigh = weigherOf(mix);
  let [sessions, weight] = [0, 0];
  for (const { kind, evaluated } of cells) {
    sessions += evaluated;
    weight += evaluated * weigh(kind);
  }
  return sessions ? weight / sessions : 1;
}

/** The hours as if each had had the usual mix: a session counts as often as its weight says. */
export function weighed(hours: Hour[], mix: Mix): Hour[] {
  if (!Object.keys(mix.weights).length) return hours;
  return hours.map((hour) => ({ ...hour, evaluated: hour.evaluated * meanWeight(hour.kinds, mix) }));
}
