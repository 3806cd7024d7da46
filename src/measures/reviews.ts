/** Draws the sessions that a person labels to calibrate a detector. */
import { drawOf } from "../detectors/compile.js";
import type { Pipeline } from "../ingest/pipeline.js";
import type { Draw, Review } from "../schemas/api/calibration.js";
import type { Window } from "../schemas/time.js";
import { readLabels } from "../signal-store/labels/labels.js";
import { heldByOthers, holdReviews, saveReviews } from "../signal-store/labels/reviews.js";
import type { Act } from "../signal-store/signals/history.js";
import { detectorOf, getSignal, type StoredSignal } from "../signal-store/signals/signals.js";
import { type Candidate, readDisputed, readInRandomOrder, readNearMisses } from "../warehouse/reviews.js";

/** Rejections are far more common, so the failures hidden among them weigh more in the corrected rate. */
const MATCH_SHARE = 1 / 4;
const HARD_SHARE = 1 / 4;

/** Mixes two lists, so that a session's place says nothing of its verdict. Each list keeps its own order. */
function mixed(first: Candidate[], second: Candidate[]): Candidate[] {
  return [[...first], [...second]]
    .flatMap((list) => list.map(({ sessionKey }) => ({ list, place: drawOf(sessionKey) })))
    .sort((a, b) => a.place - b.place)
    .flatMap(({ list }) => list.shift() ?? []);
}

type Pools = Record<"matches" | "rejections" | "disputed" | "nearMisses", Candidate[]>;
type Drawn = Candidate & { draw: Draw };

/** `toLabel` is for the person, in order. `drawn` also has the sessions in `closed` that the random draw fell on. */
function drawFrom(pools: Pools, closed: ReadonlySet<string>, limit: number): { toLabel: Drawn[]; drawn: Drawn[] } {
  const { matches, rejections, disputed, nearMisses } = pools;
  const isOpen = ({ sessionKey }: Candidate): boolean => !closed.has(sessionKey);
  const matchCount = Math.max(Math.ceil(limit * MATCH_SHARE), limit - rejections.filter(isOpen).length);
  const openMatches = matches.filter(isOpen).slice(0, matchCount);
  const openRejections = rejections.filter(isOpen).slice(0, limit - openMatches.length);

  /** A session that has a label already keeps its place in the draw: passing over it would bias the sample. */
  function drawnOf(order: Candidate[], taken: number): Candidate[] {
    const next = order.filter(isOpen)[taken];
    return next ? order.slice(0, order.indexOf(next)) : order;
  }
  const random = [...drawnOf(matches, openMatches.length), ...drawnOf(rejections, openRejections.length)];
  const drawn = new Map<string, Drawn>(
    random.map((candidate) => [candidate.sessionKey, { ...candidate, draw: "random" }]),
  );
  function drawHard(candidates: Candidate[], draw: Draw, count: number): Candidate[] {
    const taken = candidates.filter((one) => isOpen(one) && !drawn.has(one.sessionKey)).slice(0, count);
    for (const candidate of taken) drawn.set(candidate.sessionKey, { ...candidate, draw });
    return taken;
  }
  const hardCount = Math.floor(limit * HARD_SHARE);
  const hard = drawHard(disputed, "disputed", Math.max(Math.ceil(hardCount / 2), hardCount - nearMisses.length));
  hard.push(...drawHard(nearMisses, "near_miss", hardCount - hard.length));
  const toLabel = [...mixed(openMatches, openRejections), ...hard].flatMap((one) => drawn.get(one.sessionKey) ?? []);
  return { toLabel, drawn: [...drawn.values()] };
}

export async function drawReviews(
  { store, warehouse }: Pipeline,
  signal: StoredSignal,
  { window, limit, ...act }: Act & { window: Window; limit: number },
): Promise<Review[]> {
  const detector = detectorOf(signal);
  const version = { signalId: signal.id, version: signal.detectorVersion };
  const labelled = new Set((await readLabels(store.db, signal.id)).map((label) => label.sessionKey));
  // There is room for a draw that someone else makes at the same moment.
  const query = { window, limit: 4 * limit + labelled.size + (await heldByOthers(store.db, version, act)).size };
  const [matches, rejections, disputed, nearMisses] = await Promise.all([
    readInRandomOrder(warehouse, detector, { ...query, status: "match" }),
    readInRandomOrder(warehouse, detector, { ...query, status: "no_match" }),
    readDisputed(warehouse, detector, query),
    readNearMisses(warehouse, detector, query),
  ]);
  const pools = { matches, rejections, disputed, nearMisses };
  const chosen = await store.transaction(async (tx) => {
    await getSignal(tx, signal.id);
    const held = await heldByOthers(tx, version, act);
    const { toLabel, drawn } = drawFrom(pools, new Set([...labelled, ...held]), limit);
    const rows = drawn.map(({ sessionKey, rank, draw }) => ({
      ...version,
      sessionKey,
      lot: rank,
      draw,
      wasLabelled: Number(labelled.has(sessionKey)),
    }));
    await saveReviews(tx, rows);
    await holdReviews(
      tx,
      version,
      toLabel.map(({ sessionKey }) => sessionKey),
      act,
    );
    // When others hold all that is left, this person helps them from the far end.
    return toLabel.length ? toLabel : drawFrom(pools, labelled, limit).toLabel.reverse();
  });
  return chosen.map(({ sessionId, sessionKey, draw }) => ({ sessionId, sessionKey, draw }));
}
