/** Which other signals are in trouble for the same cause: on the same slice, or in the same sessions. */
import type { Pipeline } from "../ingest/pipeline.js";
import type { Page } from "../schemas/api/alerts.js";
import type { Selection } from "../schemas/selection.js";
import { HOUR_MS } from "../schemas/time.js";
import { troublePages } from "../signal-store/pages/pages.js";
import { detectorOf, listSignals, type StoredSignal } from "../signal-store/signals/signals.js";
import { type Overlap, readOverlaps } from "../warehouse/impact.js";

/** Pages further apart than this did not fire together. */
const TOGETHER_MS = HOUR_MS;

function blameTheSame(a: Page, b: Page): boolean {
  const [one, other] = [a.concentration, b.concentration];
  if (!one?.key || one.by !== other?.by || one.key !== other.key) return false;
  // Two services can have releases of the same name.
  return one.by !== "release" || a.services[0] === b.services[0];
}

/** Half of one's matches are the other's too, which is far more than chance gives, or the two match nearly alike. */
function shareSessions({ evaluated, own, other, both }: Overlap): boolean {
  if (!both) return false;
  const byChance = (own * other) / evaluated;
  return (
    both >= 0.8 * Math.max(own, other) ||
    (both >= Math.min(own, other) / 2 && both >= 1.25 * byChance + 2 * Math.sqrt(byChance))
  );
}

export async function relatedTo(
  { store, warehouse }: Pipeline,
  signal: StoredSignal,
  { page, window }: { page: Page; window: Selection },
): Promise<Page["related"]> {
  const signals = (await listSignals(store.db)).filter(({ id }) => id !== signal.id);
  const pages = await troublePages(store.db, signals, Date.parse(page.at));
  const recent = signals.flatMap((other) => {
    const theirs = pages.get(other.id);
    return theirs && Math.abs(Date.parse(page.at) - Date.parse(theirs.at)) <= TOGETHER_MS ? [{ other, theirs }] : [];
  });
  const others = recent.map(({ other, theirs }) => ({ ...detectorOf(other), above: theirs.metric?.above }));
  const overlaps = await readOverlaps(
    warehouse,
    { ...detectorOf(signal), above: page.metric?.above },
    { others, window },
  );
  return recent
    .filter(({ theirs }, index) => blameTheSame(page, theirs) || (overlaps[index] && shareSessions(overlaps[index])))
    .map(({ other }) => ({ id: other.id, name: other.definition.name }));
}
