/** Finds sessions that went wrong, whatever the signals. */
import type { PoorScore } from "../schemas/config/discovery.js";
import type { Selection } from "../schemas/selection.js";
import { factsIn } from "./selection.js";
import type { Warehouse } from "./warehouse.js";

/** Score names come from the agent, so there can be any number of them. */
const MAX_SCORE_NAMES = 100;

/** The highest value of each of the most common scores. */
export function readScoreMaxima(warehouse: Warehouse, window: Selection): Promise<{ name: string; highest: number }[]> {
  return warehouse.select(
    `SELECT name, max(value) AS highest
     FROM ${factsIn(window)}
     ARRAY JOIN mapKeys(scores) AS name, mapValues(scores) AS value
     GROUP BY name ORDER BY count() DESC, name LIMIT ${MAX_SCORE_NAMES}`,
  );
}

/** The keys of the newest sessions that have a failed call or a poor score. */
export async function readSuspects(
  warehouse: Warehouse,
  { window, poorScores, limit }: { window: Selection; poorScores: Record<string, PoorScore>; limit: number },
): Promise<string[]> {
  const isPoor = Object.values(poorScores).map(({ below = "-inf", above = "inf" }, index) => {
    const name = `{names:Array(String)}[${index + 1}]`;
    return `(mapContains(scores, ${name}) AND (scores[${name}] < ${below} OR scores[${name}] > ${above}))`;
  });
  const rows = await warehouse.select<{ key: string }>(
    `SELECT toString(session) AS key FROM ${factsIn(window)}
     WHERE ${["failures > 0", ...isPoor].join(" OR ")}
     ORDER BY endedMs DESC, session LIMIT ${limit}`,
    { names: Object.keys(poorScores) },
  );
  return rows.map((row) => row.key);
}
