/** The pieces of SQL that say which facts a read covers. They hold no parameters, so they combine freely. */
import type { Selection, TrafficFilter } from "../schemas/selection.js";
import { floorTo, HOUR_MS, type Window } from "../schemas/time.js";
import { type DetectorVersion, detectorName } from "./verdicts.js";
import type { Warehouse } from "./warehouse.js";

/** Any text as a constant. In hexadecimal it cannot end its quotes. */
export const literal = (text: string): string => `unhex('${Buffer.from(text).toString("hex")}')`;
export const detectorLiteral = (detector: DetectorVersion): string => literal(detectorName(detector));

export function isOneOf(column: string, texts: readonly string[]): string {
  return texts.length ? `${column} IN (${texts.map(literal).join(", ")})` : "false";
}

export const PLACE = "hourMs, environment, service";

const whole = (ms: number): number => Math.ceil(Math.min(ms, Number.MAX_SAFE_INTEGER));

export function isWithin(column: string, { fromMs, toMs }: Window): string {
  return `${column} >= ${whole(fromMs)} AND ${column} < ${whole(toMs)}`;
}

function isTraffic({ environment, service, environments }: TrafficFilter): string[] {
  return [
    ...(environment === undefined ? [] : [isOneOf("environment", [environment])]),
    ...(service === undefined ? [] : [isOneOf("service", [service])]),
    ...(environments ? [isOneOf("environment", environments)] : []),
  ];
}

/** The places that may hold a selected session. */
export function isPlaceIn(selection: Selection): string {
  const hours = isWithin("hourMs", { ...selection, fromMs: floorTo(selection.fromMs, HOUR_MS) });
  const listed = selection.hours ? [`hourMs IN (${selection.hours.join(", ") || "NULL"})`] : [];
  return [hours, ...listed, ...isTraffic(selection)].join(" AND ");
}

const COLUMNS = "*, userHash, matched";

/** The current row of each selected session. `places` is a further condition on the place. */
export function factsIn(selection: Selection, places = "true"): string {
  const facts = `(SELECT ${COLUMNS} FROM facts FINAL
           WHERE ${isPlaceIn(selection)} AND ${places} AND NOT gone AND ${isWithin("endedMs", selection)})`;
  return selection.lens?.(facts) ?? facts;
}

/** The sessions that one detector has a verdict on, with its `status`. */
export function verdictsOf(detector: DetectorVersion, selection: Selection): string {
  return `(SELECT *, indexOf(verdicts.detector, ${detectorLiteral(detector)}) AS slot, verdicts.status[slot] AS status
           FROM ${factsIn(selection)} WHERE slot > 0)`;
}

export const IS_EVALUATED = "IN ('no_match', 'match')";

/** The keys stand in the statement, whose length is limited. */
export const KEYS_PER_QUERY = 1000;

export function keyList(keys: readonly string[]): string {
  if (!keys.every((key) => /^[\da-f-]{36}$/.test(key))) throw new Error("A session key is not a UUID.");
  return `('${keys.join("','")}')`;
}

/** Trace ids, session keys or hashes. */
export function hexList(values: readonly string[]): string {
  if (!values.every((value) => /^[\da-f-]+$/.test(value))) throw new TypeError("An id is not hexadecimal.");
  return `('${values.join("','")}')`;
}

/** The latest row in each place that the sessions have had, tombstones included. */
export function rowsOfSessions(keys: readonly string[]): string {
  return `(SELECT ${COLUMNS} FROM facts
           WHERE (${PLACE}, session) IN (SELECT ${PLACE}, session FROM places WHERE session IN ${keyList(keys)})
           ORDER BY rev DESC LIMIT 1 BY ${PLACE}, session)`;
}

/** The current row of each of the sessions. */
export function factsOfSessions(keys: readonly string[]): string {
  return `(SELECT * FROM ${rowsOfSessions(keys)} WHERE NOT gone ORDER BY rev DESC LIMIT 1 BY session)`;
}

/** Runs a query on any number of session keys, some at a time. */
export async function selectByKeys<Row>(
  warehouse: Warehouse,
  keys: readonly string[],
  sqlFor: (some: readonly string[]) => string,
  size = KEYS_PER_QUERY,
): Promise<Row[]> {
  const rows: Row[][] = [];
  for (let start = 0; start < keys.length; start += size) {
    rows.push(await warehouse.select<Row>(sqlFor(keys.slice(start, start + size))));
  }
  return rows.flat();
}
