import type { Gap } from "../schemas/api/status.js";
import type { Window } from "../schemas/time.js";
import { inWindow } from "./latest.js";
import type { Warehouse } from "./warehouse.js";

type Gaps = Record<Gap["field"] | "total" | "partial", number>;

/** How many evaluated sessions there are, and how many lack each thing that an agent should send. */
export async function readGaps(warehouse: Warehouse, window: Window): Promise<Gaps> {
  const [row] = await warehouse.select<Gaps>(
    `SELECT count() AS total, countIf(s.partial) AS partial, countIf(NOT named) AS sessionId,
       countIf(userHash = 0) AS userId, countIf(s.release = '') AS release, countIf(NOT hasContent) AS content
     FROM sessions AS s FINAL WHERE NOT withdrawn AND ${inWindow(window)}`,
  );
  return row ?? { total: 0, partial: 0, sessionId: 0, userId: 0, release: 0, content: 0 };
}
