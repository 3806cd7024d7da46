import { z } from "zod";
import type { RouteReply } from "../schemas/api/index.js";
import type { OccurrenceReply } from "../schemas/api/signals.js";
import { InputError } from "../schemas/errors.js";
import { iso, type Window } from "../schemas/time.js";
import { type OccurrencePlace, readOccurrences, type StoredOccurrence } from "../warehouse/evidence.js";
import type { DetectorVersion } from "../warehouse/verdicts.js";
import type { Warehouse } from "../warehouse/warehouse.js";

export function occurrenceReply(occurrence: Omit<StoredOccurrence, "index">): OccurrenceReply {
  const { sessionId, sessionKey, userId, atMs, release, traceId, spanId, seq, summary, reason } = occurrence;
  return { sessionId, sessionKey, userId, at: iso(atMs), release, traceId, spanId, seq, summary, reason };
}

const whole = z.coerce.number().int().min(0);
const Cursor = z.tuple([whole, z.guid(), whole.max(2 ** 31)]);

function placeOf(cursor: string): OccurrencePlace {
  const parsed = Cursor.safeParse(cursor.split("_"));
  if (!parsed.success) throw new InputError("cursor: pass the nextCursor of the page before, unchanged.");
  const [atMs, sessionKey, index] = parsed.data;
  return { atMs, sessionKey, index };
}

export async function pageOfOccurrences(
  warehouse: Warehouse,
  detector: DetectorVersion,
  { window, limit, cursor }: { window: Window; limit: number; cursor?: string | undefined },
): Promise<RouteReply<"listOccurrences">> {
  const after = cursor ? placeOf(cursor) : undefined;
  const rows = await readOccurrences(warehouse, detector, { window, limit: limit + 1, after });
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    occurrences: rows.slice(0, limit).map(occurrenceReply),
    nextCursor: last ? [last.atMs, last.sessionKey, last.index].join("_") : null,
  };
}
