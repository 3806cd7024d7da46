import type { Window } from "../schemas/time.js";
import type { Occurrence, Outcome, VerdictStatus } from "../schemas/verdict.js";
import { verdictsOf } from "./latest.js";
import type { DetectorVersion } from "./verdicts.js";
import type { Warehouse } from "./warehouse.js";

export interface StoredVerdict extends DetectorVersion, Outcome {
  sessionKey: string;
  sessionId: string;
  userId: string;
  release: string;
  endedMs: number;
}

const COLUMNS = `signal AS signalId, version, toString(session) AS sessionKey, sessionId, userId, release, endedMs,
  status, reason, score, occurrences`;

/** The newest verdicts with one status. */
export function readVerdicts(
  warehouse: Warehouse,
  detector: DetectorVersion,
  { window, status, limit }: { window: Window; status: VerdictStatus; limit: number },
): Promise<StoredVerdict[]> {
  const { from, params } = verdictsOf(detector, window);
  return warehouse.select(
    `SELECT ${COLUMNS} FROM ${from} AND status = {status:String} ORDER BY endedMs DESC, session LIMIT ${limit}`,
    { ...params, status },
  );
}

/** The keys travel in the request's address, which has a limit on its length. */
export const KEYS_PER_QUERY = 1000;

export async function readVerdictsOfSessions(
  warehouse: Warehouse,
  detectors: DetectorVersion[],
  sessionKeys: string[],
): Promise<StoredVerdict[]> {
  const verdicts: StoredVerdict[][] = [];
  for (let start = 0; start < sessionKeys.length; start += KEYS_PER_QUERY) {
    const rows = await warehouse.select<StoredVerdict>(
      `SELECT ${COLUMNS} FROM verdicts FINAL
       WHERE (signal, version) IN arrayZip({signals:Array(String)}, {versions:Array(UInt32)})
         AND session IN {keys:Array(UUID)} AND status != 'withdrawn' ORDER BY signal`,
      {
        signals: detectors.map((detector) => detector.signalId),
        versions: detectors.map((detector) => detector.version),
        keys: sessionKeys.slice(start, start + KEYS_PER_QUERY),
      },
    );
    verdicts.push(rows);
  }
  return verdicts.flat();
}

/** Where an occurrence stands in the order of the list, newest first. */
export interface OccurrencePlace {
  atMs: number;
  sessionKey: string;
  index: number;
}

export type StoredOccurrence = Occurrence & OccurrencePlace & Pick<StoredVerdict, "sessionId" | "userId" | "reason">;

export function readOccurrences(
  warehouse: Warehouse,
  detector: DetectorVersion,
  { window, limit, after }: { window: Window; limit: number; after?: OccurrencePlace | undefined },
): Promise<StoredOccurrence[]> {
  const { from, params } = verdictsOf(detector, window);
  const rest = "WHERE (atMs, sessionKey, index) < ({atMs:Int64}, {sessionKey:String}, {index:UInt32})";
  return warehouse.select(
    `SELECT toString(session) AS sessionKey, sessionId, userId, reason, index, o.atMs AS atMs, o.release AS release,
       o.traceId AS traceId, o.spanId AS spanId, o.seq AS seq, o.summary AS summary
     FROM (SELECT session, sessionId, userId, reason, occurrences FROM ${from} AND status = 'match')
     ARRAY JOIN occurrences AS o, arrayEnumerate(occurrences) AS index
     ${after ? rest : ""} ORDER BY atMs DESC, sessionKey DESC, index DESC LIMIT ${limit}`,
    { ...params, ...after },
  );
}
