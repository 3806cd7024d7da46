/** The trace index: a row for each piece. What is known of a trace is the union of its rows, whatever their order. */
import { DAY_MS, floorTo } from "../schemas/time.js";
import { hexList, selectByKeys } from "./selection.js";
import type { Warehouse } from "./warehouse.js";

/**
 * What the records that name one session say, or with "" those that name none. `rank` is 0 for a root span, 1 for another
 * span and 2 for a log record. The last three are a rank digit and a value, or empty, and the least of them wins.
 */
export interface Claim {
  session: string;
  rank: number;
  user: string;
  service: string;
  environment: string;
}

export interface TraceSummary {
  traceId: string;
  claims: Claim[];
  /** The ids of up to two root spans. */
  roots: string[];
  /** Whether it shows an agent at work. */
  hasStep: boolean;
  hasSpans: boolean;
  startMs: number;
  /** The end of its latest span. */
  activeMs: number;
  receivedMs: number;
}

export interface IndexRow extends TraceSummary {
  digest: string;
  position: number;
  bytes: number;
  /** The sessions that the trace joined when this piece came. */
  sessions: string[];
  /** The name and instrumentation of the outermost span, in a piece with no step. */
  name: string;
  scope: string;
}

export interface Trace extends TraceSummary {
  digests: string[];
  positions: number[];
  bytes: number;
  /** Every session that it has been in. */
  sessions: string[];
}

export const writeIndex = (warehouse: Warehouse, rows: IndexRow[]): Promise<void> => warehouse.insert("traces", rows);

export async function readTraces(warehouse: Warehouse, ids: string[]): Promise<Map<string, Trace>> {
  const traces = await selectByKeys<Trace>(
    warehouse,
    ids,
    (some) => `SELECT traceId, groupUniqArrayArray(claims) AS claims, groupUniqArrayArray(2)(roots) AS roots,
                 max(hasStep) AS hasStep, max(hasSpans) AS hasSpans, min(startMs) AS startMs, max(activeMs) AS activeMs,
                 max(receivedMs) AS receivedMs, groupUniqArray(digest) AS digests, groupUniqArray(position) AS positions,
                 sum(bytes) AS bytes, groupUniqArrayArray(sessions) AS sessions
               FROM traces WHERE traceId IN ${hexList(some)} GROUP BY traceId`,
    5000,
  );
  return new Map(traces.map((trace) => [trace.traceId, trace]));
}

export async function readLastReceivedMs(warehouse: Warehouse): Promise<number | null> {
  const [row] = await warehouse.select<{ lastMs: number }>("SELECT max(receivedMs) AS lastMs FROM traces");
  return row?.lastMs || null;
}

export interface EmptySessions {
  total: number;
  /** The count starts here. That is later than was asked for when the window holds too many traces to go through. */
  fromMs: number;
  /** The commonest outermost spans, and instrumentations, each with its number of sessions. */
  spans: { name: string; sessions: number }[];
  scopes: { name: string; sessions: number }[];
}

const MAX_ROWS_TO_COUNT = 1_000_000;
const MAX_NAMES = 5;

/** Sessions that arrived since `sinceMs`, in which no trace shows an agent at work. */
export async function readEmptySessions(
  warehouse: Warehouse,
  { fromMs: sinceMs, environment, service }: { fromMs: number; environment?: string; service?: string },
): Promise<EmptySessions> {
  const [{ rows = 0, firstMs = 0, lastMs = 0 } = {}] = await warehouse.select<Record<string, number>>(
    `SELECT count() AS rows, min(receivedMs) AS firstMs, max(receivedMs) AS lastMs FROM traces
     WHERE receivedMs >= ${floorTo(sinceMs, DAY_MS)}`,
  );
  const affordableMs = rows > MAX_ROWS_TO_COUNT ? lastMs - ((lastMs - firstMs) * MAX_ROWS_TO_COUNT) / rows : 0;
  const fromMs = Math.floor(Math.max(sinceMs, affordableMs));
  const isSelected = Object.entries({ environment, service }).flatMap(([field, value]) =>
    value === undefined
      ? []
      : `AND substring(arrayMin(arrayFilter(x -> x != '', said.${field})), 2) = {${field}:String}`,
  );
  const found = await warehouse.select<{ field: "spans" | "scopes" | ""; name: string; sessions: number }>(
    `SELECT label.1 AS field, label.2 AS name, count() AS sessions FROM (
       SELECT any(top) AS first FROM (
         SELECT traceId, max(hasStep) AS works, groupArrayArray(claims) AS said,
           argMin((name, scope), (empty(roots), startMs)) AS top
         FROM traces WHERE receivedMs >= ${fromMs} GROUP BY traceId HAVING max(hasSpans) ${isSelected.join(" ")})
       GROUP BY if(arrayMax(said.session) = '', traceId, arrayMax(said.session)) HAVING NOT max(works))
     ARRAY JOIN [('', ''), ('spans', first.1), ('scopes', first.2)] AS label
     GROUP BY label HAVING field = '' OR name != '' ORDER BY sessions DESC, name LIMIT ${MAX_NAMES} BY field`,
    { environment, service },
  );
  const under = (wanted: string): EmptySessions["spans"] =>
    found.filter(({ field }) => field === wanted).map(({ name, sessions }) => ({ name, sessions }));
  return { total: under("")[0]?.sessions ?? 0, fromMs, spans: under("spans"), scopes: under("scopes") };
}
