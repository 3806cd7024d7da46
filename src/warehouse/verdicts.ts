import type { Session } from "../schemas/session.js";
import type { Outcome } from "../schemas/verdict.js";
import { type Warehouse, wellFormedJson } from "./warehouse.js";

export interface DetectorVersion {
  signalId: string;
  version: number;
}

export interface Verdict extends DetectorVersion {
  outcome: Outcome;
  /** False when the session was over before this version existed. Such a verdict never pages. */
  live: boolean;
}

export interface Evaluation {
  sessionKey: string;
  session: Session;
  /** Whether the agent gave the session an id. */
  named: boolean;
  verdicts: Verdict[];
}

const distinct = (values: string[]): string[] => [...new Set(values)].filter(Boolean).sort();

function cohortsOf({ attributes }: Session, names: string[]): Record<string, string> {
  const present = names.filter((name) => Object.hasOwn(attributes, name) && attributes[name] !== null);
  const text = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
  return Object.fromEntries(present.map((name) => [name, text(attributes[name])]));
}

/** Each verdict repeats what it can be sliced by, so that no read needs a join. */
function sessionColumns({ sessionKey, session }: Evaluation, rev: number, cohorts: string[]): object {
  return {
    session: sessionKey,
    rev,
    startedMs: session.startedAt.getTime(),
    endedMs: session.endedAt.getTime(),
    sessionId: session.id,
    userId: session.userId,
    release: session.release,
    promptVersion: session.promptVersion,
    environment: session.environment,
    service: session.service,
    models: distinct(session.modelCalls.map((call) => call.responseModel || call.requestModel)),
    providers: distinct(session.modelCalls.map((call) => call.provider)),
    tools: distinct(session.toolCalls.map((call) => call.name)),
    cohorts: cohortsOf(session, cohorts),
    traces: session.traceIds.length,
    costUsd: session.costUsd,
  };
}

function verdictColumns({ signalId, version, live, outcome }: Verdict): object {
  const { status, reason, score, occurrences } = outcome;
  const columns = { signal: signalId, version, live, status, reason, score };
  if (!occurrences.length) return columns;
  const times = occurrences.map((occurrence) => occurrence.atMs);
  return {
    ...columns,
    occurrences,
    occurrenceCount: occurrences.length,
    affectedTraces: Math.max(1, distinct(occurrences.map((occurrence) => occurrence.traceId)).length),
    firstMs: times.reduce((a, b) => Math.min(a, b)),
    lastMs: times.reduce((a, b) => Math.max(a, b)),
  };
}

function summaryColumns({ session, named }: Evaluation): object {
  return {
    named,
    hasContent: session.messages.some((message) => message.text !== ""),
    partial: session.partial,
    failures: [...session.toolCalls, ...session.modelCalls].filter((call) => call.failed).length,
    scores: session.scores,
  };
}

export interface WriteOptions {
  revision: number;
  cohorts: string[];
}

export async function writeVerdicts(
  warehouse: Warehouse,
  evaluations: Evaluation[],
  options: WriteOptions,
): Promise<void> {
  const rows = evaluations.flatMap((evaluation) => {
    const shared = wellFormedJson(sessionColumns(evaluation, options.revision, options.cohorts)).slice(0, -1);
    return evaluation.verdicts.map((verdict) => `${shared},${wellFormedJson(verdictColumns(verdict)).slice(1)}`);
  });
  await warehouse.insertJson("verdicts", rows);
}

/** One row per session, whatever the signals, for status and discovery. */
export async function writeSummaries(
  warehouse: Warehouse,
  evaluations: Evaluation[],
  options: WriteOptions,
): Promise<void> {
  const rows = evaluations.map((evaluation) => ({
    ...sessionColumns(evaluation, options.revision, options.cohorts),
    ...summaryColumns(evaluation),
  }));
  await warehouse.insert("sessions", rows);
}

/** Outranks all that was written about sessions whose traces turned out to belong to another. */
export async function withdrawSessions(
  warehouse: Warehouse,
  { sessionKeys, versions, revision }: { sessionKeys: string[]; versions: DetectorVersion[]; revision: number },
): Promise<void> {
  const rows = sessionKeys.flatMap((session) =>
    versions.map(({ signalId, version }) => ({
      signal: signalId,
      version,
      session,
      rev: revision,
      status: "withdrawn",
    })),
  );
  await warehouse.insert("verdicts", rows);
  await warehouse.insert(
    "sessions",
    sessionKeys.map((session) => ({ session, rev: revision, withdrawn: true })),
  );
}
