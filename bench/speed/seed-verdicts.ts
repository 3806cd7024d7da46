import { DAY_MS, HOUR_MS } from "../../src/schemas/time.js";
import { daysBefore } from "../../src/warehouse/erasure.js";
import type { Warehouse } from "../../src/warehouse/warehouse.js";

export const DAYS = 30;

export const seededSignalId = (index: number): string => `signal-${index}`;

/**
 * Writes verdicts as a month of traffic would have, a day at a time: every signal for every session, 5% matches, four
 * sessions to a user, and one session in twenty evaluated a day earlier too, so that no merge removes the stale row.
 * Finished days are merged, as the engine does an hour after each.
 */
export async function seedVerdicts(
  warehouse: Warehouse,
  { signals, sessions, nowMs }: { signals: number; sessions: number; nowMs: number },
): Promise<void> {
  const perDay = Math.ceil(sessions / DAYS);
  const gapMs = (DAYS * DAY_MS - DAY_MS / 4) / (perDay * DAYS);
  for (let day = 0; day < DAYS; day++) {
    for (const again of [0, 1]) {
      await warehouse.command(
        `INSERT INTO verdicts (signal, version, session, rev, startedMs, endedMs, sessionId, userId, release,
           environment, service, models, providers, tools, traces, costUsd, status, live, occurrences,
           occurrenceCount, affectedTraces, firstMs, lastMs)
         WITH intDiv(number, ${signals}) + ${day * perDay} AS n, number % ${signals} AS s,
           toInt64(${nowMs} - (${perDay * DAYS} - n) * ${gapMs} - ${again * DAY_MS}) AS ended,
           cityHash64(n, s) % 20 = 0 AS hit
         SELECT concat('${seededSignalId(0).slice(0, -1)}', toString(s)), 1, reinterpretAsUUID(sipHash128(n)),
           ended * 1000, ended - 60000, ended, concat('session-', toString(n)),
           concat('user-', toString(cityHash64(n) % ${Math.ceil(sessions / 4)})), 'v${Math.floor(day / 3)}',
           'production', 'shop', [['gpt-4o', 'gpt-4o-mini'][n % 2 + 1]], ['openai'],
           arrayFilter(tool -> cityHash64(n, tool) % 3 = 0, ['search', 'book', 'cancel', 'refund', 'lookup', 'transfer']),
           6, 0.02, if(hit, 'match', 'no_match'), true,
           if(hit, [(ended, 'v1', hex(sipHash128(n)), hex(n), 4, concat('lookup failed: error ', toString(n)))], []),
           hit, hit, hit * ended, hit * ended
         FROM numbers(${perDay * signals}) WHERE ${again ? "n % 20 = 0" : "true"}`,
      );
    }
  }
  for (const id of await daysBefore(warehouse, "verdicts", nowMs - HOUR_MS)) {
    await warehouse.command(`OPTIMIZE TABLE verdicts PARTITION ID '${id}' FINAL`);
  }
}
