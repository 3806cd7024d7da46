/** Which slice holds a signal's excess of matches, if any does. */
import type { Concentration } from "../schemas/api/measures.js";
import type { Detector } from "../schemas/signal.js";
import type { SliceCounts } from "../warehouse/slices.js";
import { tally } from "./intervals.js";
import { sumOf } from "./slices.js";

interface Share {
  evaluated: number;
  matched: number;
}

const minus = (a: Share, b: Share): Share => ({ evaluated: a.evaluated - b.evaluated, matched: a.matched - b.matched });
const NOTHING: Share = { evaluated: 0, matched: 0 };

/** Every session is in exactly one environment slice. */
const totalOf = (counts: SliceCounts[]): Share => sumOf(counts.filter((slice) => slice.by === "environment"));

/** The log-likelihood ratio for the slice holding more of the matches than its weight; 0 if it holds fewer. */
function excess(slice: Share, rest: Share, usualRatio: number): number {
  const matches = slice.matched + rest.matched;
  const expected = (matches * slice.evaluated * usualRatio) / (slice.evaluated * usualRatio + rest.evaluated);
  if (!rest.evaluated || slice.matched <= expected) return 0;
  const term = (seen: number, wanted: number): number => (seen && wanted > 0 ? seen * Math.log(seen / wanted) : 0);
  const inMatches = term(slice.matched, expected) + term(rest.matched, matches - expected);
  const inMisses =
    term(slice.evaluated - slice.matched, slice.evaluated - expected) +
    term(rest.evaluated - rest.matched, rest.evaluated - (matches - expected));
  return inMatches + inMisses;
}

/**
 * A new slice with much of the traffic leaves too little beside it to compare with, so what came before it counts too.
 * That would hide a rise that the old slices share, so they must be doing clearly better now.
 */
function hasTakenOver(now: { slice: Share; rest: Share }, before: { slice: Share; rest: Share }): boolean {
  const isNew = before.rest.evaluated > 4 * before.slice.evaluated;
  const hasGrown = now.slice.evaluated > now.rest.evaluated / 2;
  const halfAsBad = (now.rest.evaluated * now.slice.matched) / now.slice.evaluated / 2;
  return isNew && hasGrown && now.rest.matched <= halfAsBad + 1;
}

const wordsOf = (text: string): string =>
  ` ${
    text
      .toLowerCase()
      .match(/[\p{L}\p{N}_]+/gu)
      ?.join(" ") ?? ""
  } `;

/** Whether the detector speaks of a key: in its rubric, or in a quoted text, which may also be a prefix or a pattern. */
function namerOf(detector: Detector | undefined): (key: string) => boolean {
  const code = detector?.rule ?? detector?.source ?? detector?.metric ?? "";
  const quoted = [...code.matchAll(/(["'`])((?:\\.|(?!\1).)*)\1/g)].map(([, , text = ""]) => text);
  const parts = quoted.flatMap((text) => text.split(/[|^$()*]/)).map((part) => part.replace(/^\.|\.$/g, ""));
  const rubric = wordsOf(detector?.judge?.rubric ?? "");
  return (key) =>
    parts.some((part) => key === part || (part.length >= 3 && (key.startsWith(part) || key.endsWith(part)))) ||
    (key.length >= 3 && wordsOf(key).trim() !== "" && rubric.includes(wordsOf(key)));
}

/**
 * A rule about the tool `pay` matches only where `pay` was called, and so where the tools that go with it were. So a
 * dimension has no culprit if the detector names one of its keys, and that key holds more matches than its share.
 */
function impliedDimensions(counts: SliceCounts[], detector: Detector | undefined): Set<string> {
  const [names, total] = [namerOf(detector), totalOf(counts)];
  const named = counts.filter((slice) => slice.key && names(slice.key) && excess(slice, minus(total, slice), 1) > 0);
  const implied = new Set(named.map(({ by }) => by));
  return implied.has("model") || implied.has("provider") ? new Set([...implied, "model", "provider"]) : implied;
}

const MIN_MATCHES = 3;
const FALSE_LEAD_CHANCE = 0.01;

export interface Circumstances {
  /** Earlier traffic. With it, a slice must have risen more than the rest: one that always fails more often is no news. */
  baseline?: SliceCounts[];
  detector?: Detector | undefined;
}

/** The slice that stands out most, if any does after allowing for the number tried. */
export function concentrationOf(
  current: SliceCounts[],
  { baseline = [], detector }: Circumstances = {},
): Concentration | null {
  const [total, totalBefore] = [totalOf(current), totalOf(baseline)];
  const before = new Map(baseline.map((slice) => [`${slice.by}=${slice.key}`, slice]));
  const overall = (totalBefore.matched + 0.5) / (totalBefore.evaluated + 1);
  // Shrunk towards the overall rate, so that a slice with little history is taken as ordinary.
  const usual = (share: Share): number => (share.matched + 2) / (share.evaluated + 2 / overall);
  const threshold = Math.log(current.length / FALSE_LEAD_CHANCE);
  const implied = impliedDimensions(current, detector);
  // Where only sessions that call a tool can match, a tool must stand out among those.
  const toolless = current.find(({ by, key, matched }) => by === "tool" && !key && !matched) ?? NOTHING;
  const leads = current.flatMap((slice) => {
    if (slice.matched < MIN_MATCHES || implied.has(slice.by)) return [];
    const past = before.get(`${slice.by}=${slice.key}`) ?? NOTHING;
    const [rest, restBefore] = [minus(total, slice), minus(totalBefore, past)];
    const scoreNow = excess(slice, slice.by === "tool" ? minus(rest, toolless) : rest, usual(past) / usual(restBefore));
    const tookOver = slice.by !== "tool" && hasTakenOver({ slice, rest }, { slice: past, rest: restBefore });
    const score = tookOver ? Math.max(scoreNow, excess(slice, sumOf([rest, restBefore]), 1)) : scoreNow;
    if (score <= threshold) return [];
    const lead = { by: slice.by, key: slice.key || null, ...tally(slice), rest: tally(rest) };
    return [{ score, lead: scoreNow > threshold ? lead : { ...lead, earlier: tally(restBefore) } }];
  });
  // Which tools the agent calls is as often an effect of a failure as its cause, so any other lead comes first.
  const isTool = ({ lead }: (typeof leads)[number]): number => Number(lead.by === "tool");
  return leads.sort((a, b) => isTool(a) - isTool(b) || b.score - a.score)[0]?.lead ?? null;
}
