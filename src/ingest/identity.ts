/** Which session a trace belongs to. The answer depends on the set of its records, and not on their order. */
import { hash } from "node:crypto";
import type { Config } from "../schemas/config/index.js";
import { type AnyRecord, isAgentStep, isSpan } from "../schemas/records.js";
import type { Claim, TraceSummary } from "../warehouse/traces.js";

export type IdentitySettings = Pick<Config, "sessionsPer" | "sessionsPerService" | "timeZone">;

const least = (a: string, b: string): string => (!a || (b && b < a) ? b : a);

/** `records` are of one trace. Times after `receivedMs` come from a wrong clock. */
export function summarise(traceId: string, records: AnyRecord[], receivedMs: number): TraceSummary {
  const claims = new Map<string, Claim>();
  const roots = new Set<string>();
  let [startMs, activeMs] = [receivedMs, 0];
  for (const record of records) {
    const rank = isSpan(record) ? (record.parentSpanId ? 1 : 0) : 2;
    const { sessionId: session = "", userId, service, environment } = record;
    const claim = claims.get(session) ?? { session, rank, user: "", service: "", environment: "" };
    claims.set(session, claim);
    claim.rank = Math.min(claim.rank, rank);
    if (userId) claim.user = least(claim.user, rank + userId);
    if (service) claim.service = least(claim.service, rank + service);
    if (environment) claim.environment = least(claim.environment, rank + environment);
    if (rank === 0 && roots.size < 2) roots.add(record.spanId);
    if (rank < 2) activeMs = Math.max(activeMs, record.endMs);
    startMs = Math.min(startMs, record.startMs || receivedMs);
  }
  return {
    traceId,
    claims: [...claims.values()],
    roots: [...roots],
    hasStep: records.some(isAgentStep),
    hasSpans: records.some(isSpan),
    startMs: Math.floor(Math.max(0, startMs)),
    activeMs: Math.floor(Math.min(activeMs, receivedMs)),
    receivedMs: Math.floor(receivedMs),
  };
}

export function mergeSummaries(a: TraceSummary, b: TraceSummary): TraceSummary {
  return {
    traceId: a.traceId,
    claims: [...a.claims, ...b.claims],
    roots: [...new Set([...a.roots, ...b.roots])].slice(0, 2),
    hasStep: a.hasStep || b.hasStep,
    hasSpans: a.hasSpans || b.hasSpans,
    startMs: Math.min(a.startMs, b.startMs),
    activeMs: Math.max(a.activeMs, b.activeMs),
    receivedMs: Math.max(a.receivedMs, b.receivedMs),
  };
}

/** In the form of a UUID, which the warehouse stores in 16 bytes. Stored verdicts depend on this staying as it is. */
function keyOf(parts: string[]): string {
  const hex = hash("sha256", JSON.stringify(parts), "hex");
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20, 32)}`;
}

/** The key of a trace that names no session. */
export const loneSessionKey = (traceId: string): string => keyOf([traceId]);

const calendars = new Map<string, Intl.DateTimeFormat>();

function dayOf(atMs: number, timeZone: string): string {
  const calendar = calendars.get(timeZone) ?? new Intl.DateTimeFormat("en", { timeZone });
  calendars.set(timeZone, calendar);
  const parts = new Map(calendar.formatToParts(atMs).map(({ type, value }) => [type, value]));
  return `${parts.get("year")}-${parts.get("month")}-${parts.get("day")}`;
}

export interface SessionIdentity {
  session: string;
  sessionId: string;
  named: boolean;
  environment: string;
  service: string;
  userId: string;
  /** The trace holds other sessions too, and `recordsBySession` parts them. */
  isSplit: boolean;
}

function namesIn({ claims, roots }: TraceSummary): string[] {
  const named = claims.filter((claim) => claim.session);
  const byRoot = named.filter((claim) => claim.rank === 0);
  const bySpans = named.filter((claim) => claim.rank < 2);
  const leastOf = (some: Claim[]): string => some.reduce((name, claim) => least(name, claim.session), "");
  if (roots.length === 1 && byRoot.length) return [leastOf(byRoot)];
  const names = new Set(bySpans.map((claim) => claim.session));
  return names.size > 1 ? [...names, ""] : [leastOf(bySpans) || leastOf(named)];
}

/**
 * A trace's only root speaks for all of it. Where that names no session, or there are several roots, each session that a
 * span names has a part in the trace, and what lies outside them all is a session of its own.
 */
export function sessionsOfTrace(trace: TraceSummary, settings: IdentitySettings): SessionIdentity[] {
  const { sessionsPer, sessionsPerService, timeZone } = settings;
  const names = namesIn(trace);
  const isSplit = names.length > 1;
  const claimsOf = new Map<string, Claim[]>(names.map((name) => [name, isSplit ? [] : trace.claims]));
  if (isSplit) for (const claim of trace.claims) claimsOf.get(claim.session)?.push(claim);
  const said = (name: string, field: "user" | "service" | "environment"): string =>
    (claimsOf.get(name) ?? []).reduce((value, claim) => least(value, claim[field]), "").slice(1);
  return names.map((name) => {
    const [userId, service, environment] = [
      said(name, "user") || said("", "user"),
      said(name, "service") || said("", "service"),
      said(name, "environment") || said("", "environment"),
    ];
    const parts = [environment, sessionsPerService || sessionsPer.includes("service") ? service : "", name];
    if (sessionsPer.includes("user")) parts.push(`user ${userId}`);
    if (sessionsPer.includes("day")) parts.push(`day ${dayOf(trace.startMs, timeZone)}`);
    const session = name ? keyOf(parts) : loneSessionKey(trace.traceId);
    return { session, sessionId: name || trace.traceId, named: name !== "", environment, service, userId, isSplit };
  });
}
