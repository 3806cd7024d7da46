import { createHash } from "node:crypto";
import { chunksOf, type Db } from "./store.js";
import type { SessionRow, TraceRow } from "./tables.js";

export const claimedValue = (claim: string | null): string => claim?.slice(1) ?? "";
export const positionsOf = (trace: Pick<TraceRow, "positions">): number[] => trace.positions.split(",").map(Number);

export function leastClaim(a: string | null, b: string | null): string | null {
  return a === null || (b !== null && b < a) ? b : a;
}

export function mergeTraces(a: TraceRow, b: TraceRow): TraceRow {
  return {
    id: a.id,
    sessionKey: a.sessionKey ?? b.sessionKey,
    sessionClaim: leastClaim(a.sessionClaim, b.sessionClaim),
    environmentClaim: leastClaim(a.environmentClaim, b.environmentClaim),
    serviceClaim: leastClaim(a.serviceClaim, b.serviceClaim),
    userClaim: leastClaim(a.userClaim, b.userClaim),
    hasRoot: Math.max(a.hasRoot, b.hasRoot),
    positions: [...new Set([...positionsOf(a), ...positionsOf(b)])].join(","),
    bytes: a.bytes + b.bytes,
    receivedMs: Math.max(a.receivedMs, b.receivedMs),
  };
}

export type SessionIdentity = Pick<SessionRow, "key" | "id" | "environment" | "service" | "named">;

/** In the form of a UUID, which the warehouse stores in 16 bytes. Stored verdicts depend on this staying as it is. */
function keyOf(parts: string[]): string {
  const hex = createHash("sha256").update(JSON.stringify(parts)).digest("hex");
  return [hex.slice(0, 8), hex.slice(8, 12), hex.slice(12, 16), hex.slice(16, 20), hex.slice(20, 32)].join("-");
}

/** The key of a trace that names no session. */
export const loneSessionKey = (traceId: string): string => keyOf([traceId]);

export function sessionOfTrace(trace: TraceRow, perService: boolean): SessionIdentity {
  const id = claimedValue(trace.sessionClaim);
  const environment = claimedValue(trace.environmentClaim);
  const service = claimedValue(trace.serviceClaim);
  if (!id) return { key: loneSessionKey(trace.id), id: trace.id, environment, service, named: 0 };
  return { key: keyOf([environment, perService ? service : "", id]), id, environment, service, named: 1 };
}

async function readBy(db: Db, column: "id" | "sessionKey", values: string[]): Promise<TraceRow[]> {
  const rows: TraceRow[][] = [];
  for (const chunk of chunksOf(values, 5000)) {
    rows.push(await db.selectFrom("traces").selectAll().where(column, "in", chunk).execute());
  }
  return rows.flat();
}

export async function readTraces(db: Db, ids: string[]): Promise<Map<string, TraceRow>> {
  return new Map((await readBy(db, "id", ids)).map((trace) => [trace.id, trace]));
}

export const tracesOfSessions = (db: Db, keys: string[]): Promise<TraceRow[]> => readBy(db, "sessionKey", keys);

export async function writeTraces(tx: Db, traces: TraceRow[]): Promise<void> {
  for (const chunk of chunksOf(traces)) {
    const ids = chunk.map((trace) => trace.id);
    await tx.deleteFrom("traces").where("id", "in", ids).execute();
    await tx.insertInto("traces").values(chunk).execute();
  }
}
