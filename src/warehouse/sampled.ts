/** The sessions that a judge's backfill would ask about, found without reading any of them. */
import { detectorLiteral, factsIn, literal } from "./selection.js";
import type { DetectorVersion } from "./verdicts.js";
import type { Warehouse } from "./warehouse.js";

/** How many sessions are in the sample and have no answer yet, and the keys of the newest. */
export async function readUnjudged(
  warehouse: Warehouse,
  detector: DetectorVersion,
  { fromMs, sample, limit }: { fromMs: number; sample: number; limit: number },
): Promise<{ total: number; keys: string[] }> {
  // The same draw as `drawOf`: the first six bytes of the hash, as a share.
  const hash = `SHA256(concat(${literal(`${detector.signalKey}|`)}, sessionId))`;
  const draw = `reinterpretAsUInt64(reverse(unhex(substring(hex(${hash}), 1, 12)))) / ${2 ** 48}`;
  const rows = await warehouse.select<{ key: string; total: number }>(
    `WITH indexOf(verdicts.detector, ${detectorLiteral(detector)}) AS slot
     SELECT toString(session) AS key, count() OVER () AS total FROM ${factsIn({ fromMs, toMs: Infinity })}
     WHERE ${draw} < ${sample} AND (slot = 0 OR verdicts.status[slot] IN ('pending', 'error', 'not_sampled'))
     ORDER BY endedMs DESC, session LIMIT ${limit}`,
  );
  return { total: rows[0]?.total ?? 0, keys: rows.map(({ key }) => key) };
}
