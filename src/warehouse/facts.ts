/** What is kept of an evaluated session, and the row of `facts` that holds it. */
import type { Session } from "../schemas/session.js";
import { floorTo, HOUR_MS } from "../schemas/time.js";
import type { VerdictStatus } from "../schemas/verdict.js";
import { detectorName, type Evaluation, type Verdict } from "./verdicts.js";

/** Where a session is counted. The hour is that of its last activity. */
export interface Place {
  hourMs: number;
  environment: string;
  service: string;
}

/** A row's columns, apart from its revision and its verdicts. */
export interface SessionColumns extends Place {
  session: string;
  fingerprint: string;
  settledRev: number;
  startedMs: number;
  endedMs: number;
  sessionId: string;
  userId: string;
  release: string;
  promptVersion: string;
  models: string[];
  providers: string[];
  tools: string[];
  cohorts: Record<string, string>;
  traces: number;
  costUsd: number;
  inputTokens: number;
  outputTokens: number;
  durationMs: number;
  named: boolean;
  hasContent: boolean;
  partial: boolean;
  failures: number;
  scores: Record<string, number>;
}

export interface Fact {
  columns: SessionColumns;
  /** Those that were computed just now. */
  verdicts: Verdict[];
}

const distinct = (values: string[]): string[] => [...new Set(values)].filter(Boolean).sort();

function cohortsOf({ attributes }: Session, names: string[]): Record<string, string> {
  const present = names.filter((name) => Object.hasOwn(attributes, name) && attributes[name] !== null);
  const text = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
  return Object.fromEntries(present.map((name) => [name, text(attributes[name])]));
}

/** It holds none of the conversation, so the session need not stay in memory until it is written. */
export function factOf(evaluation: Evaluation, cohorts: string[]): Fact {
  const { session, verdicts } = evaluation;
  const endedMs = session.endedAt.getTime();
  const columns: SessionColumns = {
    hourMs: floorTo(endedMs, HOUR_MS),
    environment: session.environment.toWellFormed(),
    service: session.service.toWellFormed(),
    session: evaluation.sessionKey,
    fingerprint: evaluation.fingerprint,
    settledRev: evaluation.settledRevision,
    startedMs: session.startedAt.getTime(),
    endedMs,
    sessionId: session.id,
    userId: session.userId,
    release: session.release,
    promptVersion: session.promptVersion,
    models: distinct(session.modelCalls.map((call) => call.responseModel || call.requestModel)),
    providers: distinct(session.modelCalls.map((call) => call.provider)),
    tools: distinct(session.toolCalls.map((call) => call.name)),
    cohorts: cohortsOf(session, cohorts),
    traces: session.traceIds.length,
    costUsd: session.costUsd,
    inputTokens: session.inputTokens,
    outputTokens: session.outputTokens,
    durationMs: session.durationMs,
    named: evaluation.named,
    hasContent: session.messages.some((message) => message.text !== ""),
    partial: session.partial,
    failures: [...session.toolCalls, ...session.modelCalls].filter((call) => call.failed).length,
    scores: session.scores,
  };
  return { columns, verdicts };
}

/** One element of a row's `verdicts`, and the row's metric of the same detector. */
export interface VerdictEntry {
  detector: string;
  status: VerdictStatus;
  live: boolean;
  occurrences: number;
  /** How many traces hold an occurrence. */
  traces: number;
  firstMs: number;
  lastMs: number;
  hasEvidence: boolean;
  value: number | null;
}

export function entryOf(verdict: Verdict): VerdictEntry {
  const { status, reason, score, occurrences, value } = verdict.outcome;
  const times = occurrences.map((occurrence) => occurrence.atMs);
  const [firstMs = 0] = times;
  return {
    detector: detectorName(verdict),
    status,
    live: verdict.live,
    occurrences: occurrences.length,
    traces: times.length && Math.max(1, distinct(occurrences.map((occurrence) => occurrence.traceId)).length),
    firstMs: times.reduce((a, b) => Math.min(a, b), firstMs),
    lastMs: times.reduce((a, b) => Math.max(a, b), firstMs),
    hasEvidence: occurrences.length > 0 || reason !== "" || score !== null,
    value: value !== undefined && Number.isFinite(value) ? value : null,
  };
}

export const NESTED = [
  "detector",
  "status",
  "live",
  "occurrences",
  "traces",
  "firstMs",
  "lastMs",
  "hasEvidence",
] as const;

/** The table keeps one array for each field. In order of name, the arrays of neighbouring rows compress well. */
export function columnsOfEntries(entries: VerdictEntry[]): object {
  const sorted = entries.toSorted((a, b) => (a.detector < b.detector ? -1 : 1));
  const metrics = sorted.filter(({ value }) => value !== null).map(({ detector, value }) => [detector, value]);
  const arrays = NESTED.map((field) => [`verdicts.${field}`, sorted.map((entry) => entry[field])]);
  return Object.fromEntries([...arrays, ["metrics", Object.fromEntries(metrics)]]);
}

/** The reverse, in SQL: a row's list of `VerdictEntry`. */
export const ENTRIES = `CAST(
  arrayZip(${NESTED.map((field) => `verdicts.${field}`)},
           arrayMap(name -> if(mapContains(metrics, name), metrics[name], NULL), verdicts.detector)),
  'Array(Tuple(detector String, status String, live Bool, occurrences UInt32, traces UInt32, firstMs Int64,
               lastMs Int64, hasEvidence Bool, value Nullable(Float64)))')`;
