/** Finds sessions in the index, without reading their records. */
import type { Engines } from "../ingest/pipeline.js";
import { InputError, NotFoundError } from "../schemas/errors.js";
import { findSessions, type Member, readMembers, type SessionName } from "../warehouse/members.js";
import { readTraces } from "../warehouse/traces.js";
import { groupBy } from "./tree.js";

type Needs = Pick<Engines, "warehouse">;

/** Of a session with more, the newest are read, and it is marked as partial. */
export const MAX_TRACES = 5000;

export interface SessionRow {
  key: string;
  id: string;
  environment: string;
  service: string;
  named: boolean;
  activeMs: number;
  receivedMs: number;
  /** Its traces, the newest first. There are none once all have moved to other sessions. */
  members: Member[];
  /** Those that have moved. */
  former: Member[];
  hasMore: boolean;
}

/** Also those that have no trace left. */
export async function readSessionRows({ warehouse }: Needs, keys: string[]): Promise<SessionRow[]> {
  const found = groupBy(await readMembers(warehouse, keys, MAX_TRACES + 1), (member) => member.session);
  return keys.flatMap((key) => {
    const all = found.get(key);
    if (!all?.[0]) return [];
    const { sessionId: id, environment, service, named, activeMs } = all[0];
    const members = all.filter(({ gone }) => !gone).slice(0, MAX_TRACES);
    const receivedMs = members.reduce((latest, member) => Math.max(latest, member.receivedMs), 0);
    const [former, hasMore] = [all.filter(({ gone }) => gone), all[MAX_TRACES]?.gone === false];
    return { key, id, environment, service, named, activeMs, receivedMs, members, former, hasMore };
  });
}

/** By its id or its key. Of one conversation's sessions that `sessionsPer` parts by day, it gives the latest. */
export async function findSession({ warehouse }: Needs, idOrKey: string): Promise<SessionName | undefined> {
  const rows = await findSessions(warehouse, [idOrKey]);
  const placeOf = ({ environment, service, userId }: SessionName): string =>
    [environment || "no environment", service || "no service", ...(userId ? [userId] : [])].join(", ");
  if (new Set(rows.map(placeOf)).size <= 1) return rows[0];
  const choices = rows.map((row) => `${row.key} (${placeOf(row)})`);
  throw new InputError(`Several sessions have the id "${idOrKey}". Name one by its key: ${choices.join(", ")}.`);
}

export const hasNoStep = (id: string): NotFoundError =>
  new NotFoundError(`"${id}" has no step of an agent, so it is no session. See: signals status`);

export async function getSessionRow(needs: Needs, idOrKey: string): Promise<SessionName> {
  const row = await findSession(needs, idOrKey);
  if (row) return row;
  const trace = /^[\da-f]{32}$/.test(idOrKey) ? (await readTraces(needs.warehouse, [idOrKey])).get(idOrKey) : undefined;
  if (trace?.hasSpans && !trace.sessions.length) throw hasNoStep(idOrKey);
  throw new NotFoundError(`There is no session "${idOrKey}". It has not arrived, or it expired or was erased.`);
}
