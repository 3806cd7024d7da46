/** Counts of sessions, whatever the signals. */
import type { Gap } from "../schemas/api/status.js";
import type { Selection } from "../schemas/selection.js";
import { cellsOf } from "./rollups/rollup.js";
import { MODELS, TRAFFIC } from "./rollups/shapes.js";
import type { Warehouse } from "./warehouse.js";

export type Gaps = Record<Gap["field"] | "total" | "partial", number>;

export const NO_GAPS: Gaps = { total: 0, partial: 0, sessionId: 0, userId: 0, release: 0, content: 0 };

/** How many evaluated sessions there are, and how many lack each thing that an agent should send. */
export async function readGaps(warehouse: Warehouse, window: Selection): Promise<Gaps> {
  const [row] = await warehouse.select<Gaps>(
    `SELECT sum(sessions) AS total, sum(partials) AS partial, sum(unnamed) AS sessionId, sum(withoutUser) AS userId,
       sumIf(sessions, cell.release = '') AS release, sum(withoutContent) AS content
     FROM ${cellsOf(TRAFFIC, { window })} AS cell`,
  );
  return row ?? NO_GAPS;
}

/** Sessions whose id is that of a model's response, which changes with every turn. */
export async function countNamedByResponse(warehouse: Warehouse, window: Selection): Promise<number> {
  const sql = `SELECT sum(namedByResponse) AS sessions FROM ${cellsOf(TRAFFIC, { window })}`;
  return (await warehouse.select<{ sessions: number }>(sql))[0]?.sessions ?? 0;
}

/** The models that used tokens and never cost anything by themselves, commonest first. */
export function readCostlessModels(
  warehouse: Warehouse,
  window: Selection,
): Promise<{ model: string; sessions: number }[]> {
  return warehouse.select(
    `SELECT model, sum(cell.sessions) AS sessions FROM ${cellsOf(MODELS, { window })} AS cell
     GROUP BY model HAVING sum(priced) = 0 ORDER BY sessions DESC, model LIMIT 100`,
  );
}

export interface TrafficStep {
  environment: string;
  service: string;
  release: string;
  startMs: number;
  sessions: number;
}

/** In order of time. A step is a whole number of hours. */
export function readTraffic(
  warehouse: Warehouse,
  { window, stepMs }: { window: Selection; stepMs: number },
): Promise<TrafficStep[]> {
  return warehouse.select(
    `SELECT environment, service, release, hourMs - hourMs % ${stepMs} AS startMs, sum(cell.sessions) AS sessions
     FROM ${cellsOf(TRAFFIC, { window })} AS cell
     GROUP BY environment, service, release, startMs ORDER BY startMs, environment, service, release`,
  );
}
