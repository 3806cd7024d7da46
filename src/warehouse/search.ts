/** Finds sessions among the facts. */
import type { Selection } from "../schemas/selection.js";
import type { VerdictStatus } from "../schemas/verdict.js";
import type { SessionColumns } from "./facts.js";
import {
  detectorLiteral,
  factsIn,
  factsOfSessions,
  isOneOf,
  isPlaceIn,
  literal,
  PLACE,
  selectByKeys,
} from "./selection.js";
import { HAS_TEXT, sessionsOfTrace, sessionsSaying } from "./texts.js";
import type { DetectorVersion } from "./verdicts.js";
import type { Warehouse } from "./warehouse.js";

export interface ScoreFilter {
  name: string;
  comparison?: { operator: "<" | "<=" | "==" | "!=" | ">=" | ">"; value: number };
}

/** A list holds the spellings of one value, of which any will do. */
export interface FactFilters {
  selection: Selection;
  userIds?: string[] | undefined;
  /** Those of a session's id or key, or of a trace's id. */
  ids?: string[] | undefined;
  /** Folded. */
  phrases?: string[] | undefined;
  release?: string | undefined;
  model?: string | undefined;
  tool?: string | undefined;
  score?: ScoreFilter | undefined;
  verdict?: { detector: DetectorVersion; status: VerdictStatus } | undefined;
  /** Whether the index holds its text. */
  hasText?: boolean | undefined;
}

/** Where a session stands in the order of the list, newest first. */
export interface SessionPlace {
  endedMs: number;
  sessionKey: string;
}

/** A server logs its queries, and erasure could not take a user's id or words out of that log. */
const UNLOGGED = "SETTINGS log_queries = 0";

function isNamed(ids: string[]): string {
  const hex = ids.map((id) => id.replaceAll("-", "").toLowerCase()).find((id) => /^[\da-f]{32}$/.test(id));
  const byHex = hex ? [`session = toUUID('${hex}')`, `session IN ${sessionsOfTrace(hex)}`] : [];
  return `(${[isOneOf("sessionId", ids), ...byHex].join(" OR ")})`;
}

/** A provider answers a call of gpt-4o as gpt-4o-2024-08-06. */
const hasModel = (model: string): string =>
  `arrayExists(one -> ${literal(model)} IN (one, replaceRegexpOne(one, '[-@][0-9]{4}[0-9-]*$', '')), models)`;

function hasScore({ name, comparison }: ScoreFilter): string {
  const has = `mapContains(scores, ${literal(name)})`;
  return comparison ? `${has} AND scores[${literal(name)}] ${comparison.operator} ${comparison.value}` : has;
}

function hasVerdict({ detector, status }: NonNullable<FactFilters["verdict"]>): string {
  const name = detectorLiteral(detector);
  if (status === "match") return `has(matched, ${name})`;
  return `has(verdicts.detector, ${name}) AND verdicts.status[indexOf(verdicts.detector, ${name})] = '${status}'`;
}

const all = (conditions: (string | false | undefined)[]): string => conditions.filter(Boolean).join(" AND ") || "true";

/** A FROM and WHERE clause. */
function filtered(filters: FactFilters, places = "true"): string {
  const { selection, userIds, ids, phrases, release, model, tool, score, verdict, hasText } = filters;
  const whose = (userIds || ids) && all([userIds && isOneOf("userId", userIds), ids && isNamed(ids)]);
  // A user has few sessions. Finding their rows first spares reading, and merging, all the others.
  const fewRows = whose && `(${PLACE}, session) IN (SELECT ${PLACE}, session FROM facts WHERE ${whose})`;
  const fewTexts = whose && `session IN (SELECT session FROM facts WHERE ${whose})`;
  return `${factsIn(selection, all([places, fewRows]))} WHERE ${all([
    whose,
    release && isOneOf("release", [release]),
    model && hasModel(model),
    tool && `has(tools, ${literal(tool)})`,
    score && hasScore(score),
    verdict && hasVerdict(verdict),
    phrases && `session IN ${sessionsSaying(phrases, all([fewTexts]))}`,
    hasText !== undefined && (hasText ? HAS_TEXT : `NOT ${HAS_TEXT}`),
  ])}`;
}

export function findFacts(
  warehouse: Warehouse,
  filters: FactFilters,
  { after, limit }: { after: SessionPlace | undefined; limit: number },
): Promise<SessionPlace[]> {
  const isAfter = after && `(endedMs, sessionKey) < (${after.endedMs}, ${literal(after.sessionKey)})`;
  return warehouse.select(
    `SELECT endedMs, toString(session) AS sessionKey
     FROM ${filtered(filters, after && `hourMs <= ${after.endedMs}`)} AND ${all([isAfter])}
     ORDER BY endedMs DESC, sessionKey DESC LIMIT ${limit} ${UNLOGGED}`,
  );
}

export async function countFacts(warehouse: Warehouse, filters: FactFilters): Promise<number> {
  const [row] = await warehouse.select<{ n: number }>(`SELECT count() AS n FROM ${filtered(filters)} ${UNLOGGED}`);
  return row?.n ?? 0;
}

const LISTED = [
  "sessionId",
  "userId",
  "startedMs",
  "endedMs",
  "environment",
  "service",
  "release",
  "models",
  "tools",
  "traces",
  "costUsd",
  "scores",
] as const;

/** `matched` names detector versions, old ones too. */
export type ListedFact = Pick<SessionColumns, (typeof LISTED)[number]> & { sessionKey: string; matched: string[] };

export function readListedFacts(warehouse: Warehouse, keys: string[]): Promise<ListedFact[]> {
  return selectByKeys(
    warehouse,
    keys,
    (some) => `SELECT toString(session) AS sessionKey, ${LISTED}, matched FROM ${factsOfSessions(some)}`,
  );
}

const VALUES_OF_FILTER = 200;
/** Models, tools and scores are read from this many of the newest sessions. */
const SESSIONS_SAMPLED = 50_000;

export async function readCommonNames(
  warehouse: Warehouse,
  selection: Selection,
): Promise<Record<"models" | "tools" | "scores", string[]>> {
  const top = (list: string): string => `topKArray(${VALUES_OF_FILTER})(${list})`;
  const [row] = await warehouse.select<Record<"models" | "tools" | "scores", string[]>>(
    `SELECT ${top("one.models")} AS models, ${top("one.tools")} AS tools, ${top("mapKeys(one.scores)")} AS scores
     FROM (SELECT models, tools, scores FROM facts WHERE ${isPlaceIn(selection)} AND NOT gone
           ORDER BY hourMs DESC LIMIT ${SESSIONS_SAMPLED}) AS one`,
  );
  return row ?? { models: [], tools: [], scores: [] };
}
