/** The rollups. Each may be changed freely: it is then built again from the facts. */
import { MINUTE_MS } from "../../schemas/time.js";
import { IS_EVALUATED, PLACE } from "../selection.js";
import { KINDS } from "./kinds.js";
import type { Rollup } from "./rollup.js";

const NAME = "LowCardinality(String)";
const counts = (...names: string[]): Record<string, string> =>
  Object.fromEntries(names.map((name) => [name, "UInt32"]));

/** Each detector's funnel and impact. */
export const TOTALS: Rollup = {
  name: "totals",
  columns: {
    detector: NAME,
    release: NAME,
    ...counts("seen", "eligible", "notSampled", "pending", "errors", "evaluated", "matches"),
    occurrences: "UInt64",
    affectedTraces: "UInt64",
    eligibleTraces: "UInt64",
    matchedCostUsd: "Float64",
    eligibleCostUsd: "Float64",
    firstMs: "Int64",
    lastMs: "Int64",
  },
  cells: ({ facts }) => `
    WITH v.status != 'out_of_scope' AS isEligible, v.status = 'match' AS isMatch
    SELECT ${PLACE}, v.detector AS detector, release, count() AS seen, countIf(isEligible) AS eligible,
      countIf(v.status = 'not_sampled') AS notSampled, countIf(v.status = 'pending') AS pending,
      countIf(v.status = 'error') AS errors, countIf(v.status ${IS_EVALUATED}) AS evaluated, countIf(isMatch) AS matches,
      sum(v.occurrences) AS occurrences, sum(v.traces) AS affectedTraces, sumIf(traces, isEligible) AS eligibleTraces,
      sumIf(costUsd, isMatch) AS matchedCostUsd, sumIf(costUsd, isEligible) AS eligibleCostUsd,
      minIf(v.firstMs, isMatch) AS firstMs, maxIf(v.lastMs, isMatch) AS lastMs
    FROM ${facts} ARRAY JOIN verdicts AS v GROUP BY ${PLACE}, detector, release`,
};

export const FINEST_STEP_MS = 5 * MINUTE_MS;

/** Five-minute counts, for alerts and short windows. */
export const BUCKETS: Rollup = {
  name: "buckets",
  columns: {
    detector: NAME,
    release: NAME,
    startMs: "Int64",
    ...counts("seen", "evaluated", "matches", "errors", "liveEvaluated", "liveMatches", "liveErrors"),
  },
  cells: ({ facts, afterMs }) => `
    WITH v.live AND endedMs > ${afterMs} AS isFresh
    SELECT ${PLACE}, v.detector AS detector, release, endedMs - endedMs % ${FINEST_STEP_MS} AS startMs, count() AS seen,
      countIf(v.status ${IS_EVALUATED}) AS evaluated, countIf(v.status = 'match') AS matches,
      countIf(v.status = 'error') AS errors, countIf(isFresh AND v.status ${IS_EVALUATED}) AS liveEvaluated,
      countIf(isFresh AND v.status = 'match' AND v.lastMs > ${afterMs}) AS liveMatches,
      countIf(v.live AND v.status = 'error') AS liveErrors
    FROM ${facts} ARRAY JOIN verdicts AS v GROUP BY ${PLACE}, detector, release, startMs`,
};

const orUnlabelled = (column: string): string => `if(empty(${column}), [''], ${column})`;

/** The SQL for a session's keys in each dimension, apart from the cohorts. */
export const SLICE_KEYS: ReadonlyMap<string, string> = new Map([
  ["release", "[release]"],
  ["promptVersion", "[promptVersion]"],
  ["model", orUnlabelled("models")],
  ["provider", orUnlabelled("providers")],
  ["environment", "[environment]"],
  ["service", "[service]"],
  ["tool", orUnlabelled("tools")],
]);

export const COHORT_PREFIX = "cohort:";
/** A cohort can have as many keys as there are users. Past this many in one place, a dimension is not rolled up. */
export const MAX_KEYS_PER_PLACE = 100;

const LABELS = `arrayConcat(
  ${[...SLICE_KEYS].map(([name, keys]) => `arrayMap(one -> ('${name}', toString(one)), ${keys})`)},
  arrayMap((name, one) -> (concat('${COHORT_PREFIX}', name), one), mapKeys(cohorts), mapValues(cohorts)))`;

/**
 * Each detector's counts by release, model, cohort and so on. A dimension that is cut has one cell, with no key.
 * Sessions with the same list of detectors are summed as arrays first, which is ten times as fast as verdict by verdict.
 */
export const SLICES: Rollup = {
  name: "slices",
  columns: { detector: NAME, dimension: NAME, key: NAME, isCut: "Bool", ...counts("evaluated", "matches") },
  cells: ({ facts }) => `
    SELECT ${PLACE}, detector, label.1 AS dimension, if(isCut, '', label.2) AS key, isCut,
      sum(evaluatedOfOne) AS evaluated, sum(matchesOfOne) AS matches
    FROM (
      SELECT ${PLACE}, label, any(detectors) AS names, sumForEach(areEvaluated) AS evaluatedOfEach,
        sumForEach(areMatches) AS matchesOfEach,
        uniqExact(label.2) OVER (PARTITION BY ${PLACE}, label.1) > ${MAX_KEYS_PER_PLACE} AS isCut
      FROM (
        SELECT ${PLACE}, verdicts.detector AS detectors, cityHash64(verdicts.detector) AS list, ${LABELS} AS labels,
          arrayMap(status -> status ${IS_EVALUATED}, verdicts.status) AS areEvaluated,
          arrayMap(status -> status = 'match', verdicts.status) AS areMatches
        FROM ${facts})
      ARRAY JOIN labels AS label GROUP BY ${PLACE}, label, list)
    ARRAY JOIN names AS detector, evaluatedOfEach AS evaluatedOfOne, matchesOfEach AS matchesOfOne
    GROUP BY ${PLACE}, detector, dimension, key, isCut HAVING evaluated > 0`,
};

/**
 * Distinct users do not add up, so this keeps their hashes. A cell lists the users whom one detector matched, or those
 * who were in the scope of a set of detectors. Few sets occur, so a user is not repeated for each detector.
 */
export const USERS: Rollup = {
  name: "users",
  columns: { detectors: `Array(${NAME})`, isMatch: "Bool", users: "Array(UInt64)" },
  cells: ({ facts }) => `
    WITH arrayFilter((name, status) -> status != 'out_of_scope', verdicts.detector, verdicts.status) AS eligible
    SELECT ${PLACE}, kind.1 AS detectors, kind.2 AS isMatch, groupUniqArray(userHash) AS users
    FROM ${facts} ARRAY JOIN arrayPushFront(arrayMap(name -> ([name], true), matched), (eligible, false)) AS kind
    WHERE userHash != 0 GROUP BY ${PLACE}, kind`,
};

/** Sessions whatever the signals, and how many lack each thing that an agent should send. */
export const TRAFFIC: Rollup = {
  name: "traffic",
  columns: {
    release: NAME,
    ...counts("sessions", "partials", "unnamed", "withoutUser", "withoutContent", "namedByResponse"),
  },
  cells: ({ facts }) => `
    SELECT ${PLACE}, release, count() AS sessions, countIf(partial) AS partials, countIf(NOT named) AS unnamed,
      countIf(userHash = 0) AS withoutUser, countIf(NOT hasContent) AS withoutContent,
      countIf(startsWith(sessionId, 'resp_')) AS namedByResponse
    FROM ${facts} GROUP BY ${PLACE}, release`,
};

/** The sessions that spent tokens on each model, and those of them that show that it has a price. */
export const MODELS: Rollup = {
  name: "models",
  columns: { model: NAME, ...counts("sessions", "priced") },
  cells: ({ facts }) => `
    SELECT ${PLACE}, model, count() AS sessions, countIf(costUsd > 0 AND length(models) = 1) AS priced
    FROM ${facts} ARRAY JOIN models AS model WHERE inputTokens + outputTokens > 0 GROUP BY ${PLACE}, model`,
};

export const ROLLUPS: Rollup[] = [TOTALS, BUCKETS, SLICES, USERS, TRAFFIC, MODELS, KINDS];
