import type { Selection } from "../schemas/selection.js";
import { detectorOf, type StoredSignal } from "../signal-store/signals/signals.js";
import { normaliseMessage } from "../text/signature.js";
import { readHighest, readVerdicts, type StoredVerdict } from "../warehouse/evidence.js";
import type { Warehouse } from "../warehouse/warehouse.js";

const CANDIDATES = 300;

function traitsOf({ occurrences, userId, release }: StoredVerdict): string[] {
  return [`evidence ${normaliseMessage(occurrences[0]?.summary ?? "")}`, `user ${userId}`, `release ${release}`];
}

/**
 * Recent matches that differ from each other as much as possible in evidence, user and release, with the newest first.
 * For a metric, the sessions in which it is highest.
 */
export async function representativeSessions(
  warehouse: Warehouse,
  signal: StoredSignal,
  { window, limit }: { window: Selection; limit: number },
): Promise<StoredVerdict[]> {
  const detector = detectorOf(signal);
  if (signal.definition.detector?.metric) return readHighest(warehouse, detector, { window, limit });
  const verdicts = await readVerdicts(warehouse, detector, {
    window,
    status: "match",
    limit: Math.max(CANDIDATES, limit),
  });
  const candidates = new Set(verdicts.map((verdict) => ({ verdict, traits: traitsOf(verdict) })));
  const uses = new Map<string, number>();
  const overlap = ({ traits }: { traits: string[] }): number =>
    traits.reduce((sum, trait) => sum + (uses.get(trait) ?? 0), 0);
  const chosen: StoredVerdict[] = [];
  while (chosen.length < limit && candidates.size) {
    const next = [...candidates].reduce((best, other) => (overlap(other) < overlap(best) ? other : best));
    candidates.delete(next);
    for (const trait of next.traits) uses.set(trait, (uses.get(trait) ?? 0) + 1);
    chosen.push(next.verdict);
  }
  return chosen;
}
