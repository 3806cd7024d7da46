/** Single verdicts with their evidence. `facts` decides which verdicts stand, and `evidence` only adds the detail. */
import type { Selection } from "../schemas/selection.js";
import type { Occurrence, Outcome } from "../schemas/verdict.js";
import { cellsOf } from "./rollups/rollup.js";
import { TOTALS } from "./rollups/shapes.js";
import { detectorLiteral, factsIn, factsOfSessions, isOneOf, keyList, selectByKeys, verdictsOf } from "./selection.js";
import { type DetectorVersion, detectorName, detectorNamed } from "./verdicts.js";
import type { Warehouse } from "./warehouse.js";

interface SessionFields {
  sessionKey: string;
  sessionId: string;
  userId: string;
  environment: string;
  service: string;
  release: string;
  endedMs: number;
}

export interface StoredVerdict extends DetectorVersion, Outcome, SessionFields {}

const SESSION_FIELDS = "toString(session) AS sessionKey, sessionId, userId, environment, service, release, endedMs";

interface VerdictRow extends SessionFields, Pick<Outcome, "status"> {
  detector: string;
  hasEvidence: boolean;
  value: number | null;
}

const metricOf = (detector: string): string =>
  `if(mapContains(metrics, ${detector}), metrics[${detector}], NULL) AS value`;

type Evidence = Pick<Outcome, "reason" | "score" | "occurrences">;

async function withEvidence(warehouse: Warehouse, rows: VerdictRow[]): Promise<StoredVerdict[]> {
  const wanted = rows.filter((row) => row.hasEvidence);
  const detectors = [...new Set(wanted.map((row) => row.detector))];
  const found = await selectByKeys<Evidence & { detector: string; session: string }>(
    warehouse,
    [...new Set(wanted.map((row) => row.sessionKey))],
    (some) => `SELECT detector, session, reason, score, occurrences FROM evidence
               WHERE ${isOneOf("detector", detectors)} AND session IN ${keyList(some)}
               ORDER BY rev DESC LIMIT 1 BY detector, session`,
  );
  const evidence = new Map(found.map((row) => [row.session + row.detector, row]));
  return rows.map(({ detector, hasEvidence, value, ...fields }) => {
    const own = hasEvidence ? evidence.get(fields.sessionKey + detector) : undefined;
    const { reason = "", score = null, occurrences = [] } = own ?? {};
    return { ...detectorNamed(detector), ...fields, reason, score, occurrences, ...(value !== null && { value }) };
  });
}

/** The newest verdicts with one status. The rollup tells which hours hold them, so no others are read. */
export async function readVerdicts(
  warehouse: Warehouse,
  detector: DetectorVersion,
  { window, status, limit }: { window: Selection; status: "match" | "error"; limit: number },
): Promise<StoredVerdict[]> {
  const hours = await warehouse.select<{ hourMs: number }>(
    `SELECT hourMs FROM (
       SELECT hourMs, sum(${status === "match" ? "matches" : "errors"}) AS own, sum(own) OVER (ORDER BY hourMs DESC) AS since
       FROM ${cellsOf(TOTALS, { window, detectors: [detector] })} GROUP BY hourMs HAVING own > 0)
     WHERE since - own < ${limit}`,
  );
  if (!hours.length) return [];
  const rows = await warehouse.select<VerdictRow>(
    `SELECT ${SESSION_FIELDS}, ${detectorLiteral(detector)} AS detector, status,
       verdicts.hasEvidence[slot] AS hasEvidence, ${metricOf("detector")}
     FROM ${verdictsOf(detector, { ...window, hours: hours.map((row) => row.hourMs) })}
     WHERE status = '${status}' ORDER BY endedMs DESC, session LIMIT ${limit}`,
  );
  return withEvidence(warehouse, rows);
}

/** The sessions in which a metric is highest, the highest first. */
export async function readHighest(
  warehouse: Warehouse,
  detector: DetectorVersion,
  { window, limit, offset = 0 }: { window: Selection; limit: number; offset?: number },
): Promise<StoredVerdict[]> {
  const rows = await warehouse.select<VerdictRow>(
    `SELECT ${SESSION_FIELDS}, ${detectorLiteral(detector)} AS detector, 'no_match' AS status, false AS hasEvidence,
       metrics[detector] AS value
     FROM ${factsIn(window)} WHERE mapContains(metrics, detector)
     ORDER BY value DESC, endedMs DESC, session LIMIT ${limit} OFFSET ${offset}`,
  );
  return withEvidence(warehouse, rows);
}

export async function readVerdictsOfSessions(
  warehouse: Warehouse,
  detectors: DetectorVersion[],
  sessionKeys: string[],
): Promise<StoredVerdict[]> {
  const rows = await selectByKeys<VerdictRow>(
    warehouse,
    sessionKeys,
    (some) => `SELECT ${SESSION_FIELDS}, v.detector AS detector, v.status AS status, v.hasEvidence AS hasEvidence,
                 ${metricOf("detector")}
               FROM ${factsOfSessions(some)} ARRAY JOIN verdicts AS v
               WHERE ${isOneOf("detector", detectors.map(detectorName))} ORDER BY detector`,
  );
  return withEvidence(warehouse, rows);
}

/** Where an occurrence stands in the order of the list, newest first. */
export interface OccurrencePlace {
  atMs: number;
  sessionKey: string;
  index: number;
}

export type StoredOccurrence = Occurrence & OccurrencePlace & Pick<StoredVerdict, "sessionId" | "userId" | "reason">;

export async function readOccurrences(
  warehouse: Warehouse,
  detector: DetectorVersion,
  { window, limit, after }: { window: Selection; limit: number; after?: OccurrencePlace | undefined },
): Promise<StoredOccurrence[]> {
  const name = detectorLiteral(detector);
  const rest = "WHERE (atMs, sessionKey, index) < ({atMs:Int64}, {sessionKey:String}, {index:UInt32})";
  const rows = await warehouse.select<Omit<StoredOccurrence, "sessionId" | "userId">>(
    `SELECT toString(session) AS sessionKey, reason, index, o.atMs AS atMs, o.release AS release,
       o.traceId AS traceId, o.spanId AS spanId, o.seq AS seq, o.summary AS summary
     FROM (SELECT session, reason, occurrences FROM evidence FINAL
           WHERE detector = ${name} AND session IN (SELECT session FROM ${factsIn(window)} WHERE has(matched, ${name})))
     ARRAY JOIN occurrences AS o, arrayEnumerate(occurrences) AS index
     ${after ? rest : ""} ORDER BY atMs DESC, sessionKey DESC, index DESC LIMIT ${limit}`,
    { ...after },
  );
  const sessions = await selectByKeys<SessionFields>(
    warehouse,
    [...new Set(rows.map((row) => row.sessionKey))],
    (some) => `SELECT ${SESSION_FIELDS} FROM ${factsOfSessions(some)}`,
  );
  const byKey = new Map(sessions.map((session) => [session.sessionKey, session]));
  return rows.map((row) => {
    const { sessionId = "", userId = "" } = byKey.get(row.sessionKey) ?? {};
    return { ...row, sessionId, userId };
  });
}
