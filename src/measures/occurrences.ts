import { z } from "zod";
import type { RouteReply } from "../schemas/api/index.js";
import type { OccurrenceReply } from "../schemas/api/signals.js";
import { InputError } from "../schemas/errors.js";
import type { Selection } from "../schemas/selection.js";
import { iso } from "../schemas/time.js";
import { detectorOf, type StoredSignal } from "../signal-store/signals/signals.js";
import { againstMedian, unitOf } from "../text/metric.js";
import { type OccurrencePlace, readHighest, readOccurrences, type StoredOccurrence } from "../warehouse/evidence.js";
import { readMetric } from "../warehouse/metrics.js";
import type { Warehouse } from "../warehouse/warehouse.js";

export function occurrenceReply(occurrence: Omit<StoredOccurrence, "index">): OccurrenceReply {
  const { sessionId, sessionKey, userId, atMs, release, traceId, spanId, seq, summary, reason } = occurrence;
  return { sessionId, sessionKey, userId, at: iso(atMs), release, traceId, spanId, seq, summary, reason };
}

const BAD_CURSOR = "cursor: pass the nextCursor of the page before, unchanged.";
const whole = z.coerce.number().int().min(0);
const Cursor = z.tuple([whole, z.guid(), whole.max(2 ** 31)]);

function placeOf(cursor: string): OccurrencePlace {
  const parsed = Cursor.safeParse(cursor.split("_"));
  if (!parsed.success) throw new InputError(BAD_CURSOR);
  const [atMs, sessionKey, index] = parsed.data;
  return { atMs, sessionKey, index };
}

interface PageQuery {
  window: Selection;
  limit: number;
  cursor?: string | undefined;
}

/** A metric's evidence is the sessions that are furthest above the usual, so its cursor is a rank. */
async function pageOfHighest(
  warehouse: Warehouse,
  signal: StoredSignal,
  { window, limit, cursor }: PageQuery,
): Promise<RouteReply<"listOccurrences">> {
  const offset = whole.max(2 ** 31).safeParse(cursor ?? 0).data;
  if (offset === undefined) throw new InputError(BAD_CURSOR);
  const detector = detectorOf(signal);
  const [rows, [usual]] = await Promise.all([
    readHighest(warehouse, detector, { window, limit: limit + 1, offset }),
    readMetric(warehouse, detector, { window }),
  ]);
  const unit = unitOf(signal.definition.detector?.metric ?? "");
  const occurrences = rows.slice(0, limit).map(({ value = 0, endedMs, ...session }) =>
    occurrenceReply({
      ...session,
      atMs: endedMs,
      traceId: "",
      spanId: "",
      seq: null,
      summary: againstMedian(value, usual?.p50 ?? 0, unit),
    }),
  );
  return { occurrences, nextCursor: rows.length > limit ? String(offset + limit) : null };
}

export async function pageOfOccurrences(
  warehouse: Warehouse,
  signal: StoredSignal,
  query: PageQuery,
): Promise<RouteReply<"listOccurrences">> {
  if (signal.definition.detector?.metric) return pageOfHighest(warehouse, signal, query);
  const { window, limit, cursor } = query;
  const after = cursor ? placeOf(cursor) : undefined;
  const rows = await readOccurrences(warehouse, detectorOf(signal), { window, limit: limit + 1, after });
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    occurrences: rows.slice(0, limit).map(occurrenceReply),
    nextCursor: last ? [last.atMs, last.sessionKey, last.index].join("_") : null,
  };
}
