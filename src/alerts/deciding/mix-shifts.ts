/** The stretches in which the rate rose only because the mix of traffic changed. They are explained, and page nobody. */
import { HOUR_MS } from "../../schemas/time.js";
import type { Baseline } from "./baseline.js";
import { type Hour, type Share, type Slice, totalOf } from "./counts.js";
import { MIN_MATCHES } from "./cusum.js";
import { meanWeight } from "./mix.js";
import { rateAt } from "./seasons.js";

export interface MixShift extends Share {
  fromMs: number;
  toMs: number;
  /** The rate that these hours usually have. */
  baselineRate: number;
  slice: Slice;
  /** The slice's sessions in the stretch. */
  own: Share;
  usual: { share: number; rate: number };
}

/** The mix must account for at least this much of a rise. */
const NOTABLE_WEIGHT = 1.3;
/** In standard errors: how clear a rise must be, and how close to what the mix predicts. */
const CLEAR = 3;

function stretchesIn(hours: Hour[], { mix }: Baseline): Hour[][] {
  const stretches: Hour[][] = [];
  for (const hour of hours) {
    if (meanWeight(hour.kinds, mix) < NOTABLE_WEIGHT) continue;
    const last = stretches.at(-1);
    if (last?.at(-1)?.startMs === hour.startMs - HOUR_MS) last.push(hour);
    else stretches.push([hour]);
  }
  return stretches;
}

/** The slice whose growth adds the most matches. */
function grownSlice(hours: Hour[], { mix }: Baseline): Pick<MixShift, "slice" | "own" | "usual"> | null {
  const kinds = hours.flatMap((hour) => hour.kinds);
  const { evaluated } = totalOf(kinds);
  let best: ReturnType<typeof grownSlice> = null;
  let most = 0;
  for (const [id, { slice, ...usual }] of Object.entries(mix.usual)) {
    const own = totalOf(kinds.filter(({ kind }) => kind.slices.some((one) => one.id === id)));
    const added = (own.evaluated / evaluated - usual.share) * usual.rate;
    if (added > most) [best, most] = [{ slice, own, usual }, added];
  }
  return best;
}

export function mixShiftsIn(hours: Hour[], baseline: Baseline): MixShift[] {
  return stretchesIn(hours, baseline).flatMap((stretch) => {
    const total = totalOf(stretch);
    const expectedOf = (hour: Hour): number => hour.evaluated * rateAt(baseline.rates, hour.localMs);
    const plain = stretch.reduce((sum, hour) => sum + expectedOf(hour), 0);
    const mixed = stretch.reduce((sum, hour) => sum + expectedOf(hour) * meanWeight(hour.kinds, baseline.mix), 0);
    const isRise = total.matched >= Math.max(MIN_MATCHES, plain + CLEAR * Math.sqrt(plain));
    const isExplained = total.matched <= baseline.margin * mixed + CLEAR * Math.sqrt(baseline.dispersion * mixed);
    const grown = isRise && isExplained && grownSlice(stretch, baseline);
    if (!grown) return [];
    const [fromMs, toMs] = [stretch[0]?.startMs ?? 0, (stretch.at(-1)?.startMs ?? 0) + HOUR_MS];
    return [{ ...total, ...grown, fromMs, toMs, baselineRate: plain / total.evaluated }];
  });
}
