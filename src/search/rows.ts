import type { Pipeline } from "../ingest/pipeline.js";
import type { FoundSession, TextMatch } from "../schemas/api/search.js";
import { iso } from "../schemas/time.js";
import { detectorOf, listSignals } from "../signal-store/signals/signals.js";
import { readListedFacts } from "../warehouse/search.js";
import { readOpenings } from "../warehouse/texts.js";
import { detectorName } from "../warehouse/verdicts.js";

/** `found` has the matches of each session's key, in the order of the list. */
export async function listedSessions(
  { warehouse, store }: Pipeline,
  found: ReadonlyMap<string, TextMatch[]>,
): Promise<FoundSession[]> {
  const keys = [...found.keys()];
  const [facts, openings, signals] = await Promise.all([
    readListedFacts(warehouse, keys),
    readOpenings(warehouse, keys),
    listSignals(store.db),
  ]);
  const idOfDetector = new Map(signals.map((signal) => [detectorName(detectorOf(signal)), signal.id]));
  const byKey = new Map(facts.map((fact) => [fact.sessionKey, fact]));
  return [...found].flatMap(([key, matches]) => {
    const fact = byKey.get(key);
    if (!fact) return [];
    const { sessionId, startedMs, endedMs, matched, ...fields } = fact;
    return {
      id: sessionId,
      ...fields,
      startedAt: iso(startedMs),
      endedAt: iso(endedMs),
      signals: matched.flatMap((name) => idOfDetector.get(name) ?? []),
      opening: openings.get(key) ?? "",
      matches,
    };
  });
}
