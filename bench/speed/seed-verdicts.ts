import { DAY_MS, HOUR_MS } from "../../src/schemas/time.js";
import { rebuildRollups } from "../../src/warehouse/rollups/rebuild.js";
import { PLACE } from "../../src/warehouse/selection.js";
import type { Warehouse } from "../../src/warehouse/warehouse.js";

const DAYS = 30;
const PREFIX = "signal-";

export const seededSignalId = (index: number): string => PREFIX + index;

const NESTED = ["detector", "status", "live", "occurrences", "traces", "firstMs", "lastMs", "hasEvidence"];

/**
 * Writes facts as a month of traffic would have, a day at a time: every signal for every session, 5% matches, two
 * services, four sessions to a user, and one session in twenty evaluated a day earlier too, which leaves a tombstone.
 * Rollups are then built, as the server does when each hour ends. `sessions` is a multiple of 30.
 */
export async function seedVerdicts(
  warehouse: Warehouse,
  { signals, sessions, nowMs }: { signals: number; sessions: number; nowMs: number },
): Promise<void> {
  const perDay = sessions / DAYS;
  const gapMs = (DAYS * DAY_MS - DAY_MS / 4) / sessions;
  for (let day = 0; day < DAYS; day++) {
    const shared = `WITH number + ${day * perDay} AS n, toInt64(${nowMs} - (${sessions} - n) * ${gapMs}) AS ended,
      reinterpretAsUUID(sipHash128(n)) AS key, arrayMap(s -> concat('${PREFIX}', toString(s), '@1'), range(${signals})) AS names,
      arrayMap(s -> cityHash64(n, s) % 20 = 0, range(${signals})) AS hits`;
    await warehouse.command(
      `INSERT INTO facts (${PLACE}, session, rev, settledRev, gone, startedMs, endedMs, sessionId, userId, release, models,
         providers, tools, traces, costUsd, named, hasContent, ${NESTED.map((name) => `verdicts.${name}`)})
       ${shared}
       SELECT ended - ended % ${HOUR_MS} - isGone * ${DAY_MS}, 'production', if(n % 4 = 0, 'desk', 'shop'), key,
         ended * 1000, ended * 1000, isGone, ended - 60000, ended, concat('session-', toString(n)),
         concat('user-', toString(cityHash64(n) % ${Math.ceil(sessions / 4)})), 'v${Math.floor(day / 3)}',
         [['gpt-4o', 'gpt-4o-mini'][cityHash64(n, 'model') % 2 + 1]], ['openai'],
         arrayFilter(tool -> cityHash64(n, tool) % 3 = 0, ['search', 'book', 'cancel', 'refund', 'lookup', 'transfer']),
         6, 0.02, true, true, names, arrayMap(hit -> if(hit, 'match', 'no_match'), hits), arrayMap(hit -> true, hits),
         hits, hits, arrayMap(hit -> hit * ended, hits), arrayMap(hit -> hit * ended, hits), hits
       FROM numbers(${perDay}) ARRAY JOIN if(n % 20 = 0, [false, true], [false]) AS isGone`,
    );
    await warehouse.command(
      `INSERT INTO evidence (detector, session, rev, occurrences) ${shared}
       SELECT name, key, ended * 1000,
         [(ended, 'v1', hex(sipHash128(n)), hex(n), 4, concat('lookup failed: error ', toString(n)))]
       FROM numbers(${perDay}) ARRAY JOIN arrayFilter((one, hit) -> hit, names, hits) AS name`,
    );
  }
  await warehouse.command(`INSERT INTO places (session, ${PLACE}, rev) SELECT session, ${PLACE}, rev FROM facts`);
  // Without these, the server would take the sessions for an earlier release's, and index them.
  await warehouse.command(
    "INSERT INTO texts (session, day, rev) SELECT session, toDate(intDiv(endedMs, 1000)), rev FROM facts WHERE NOT gone",
  );
  while (await rebuildRollups(warehouse));
}
