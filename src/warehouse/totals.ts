/** All the figures of the list of signals, from one scan. */
import type { Funnel } from "../schemas/api/measures.js";
import type { Window } from "../schemas/time.js";
import { VerdictStatus } from "../schemas/verdict.js";
import type { DetectorVersion } from "./verdicts.js";
import type { Warehouse } from "./warehouse.js";
import { EACH_SLOT, maskOf, writesOf } from "./writes.js";

export interface Totals extends DetectorVersion {
  sessions: Funnel;
  occurrences: number;
  traces: { affected: number; eligible: number };
  users: { affected: number; eligible: number };
  costUsd: number;
  eligibleCostUsd: number;
  firstSeenMs: number;
  lastSeenMs: number;
  /** By the start of each step that has a verdict. */
  steps: Map<number, { evaluated: number; matched: number }>;
}

const ELIGIBLE = maskOf(...VerdictStatus.exclude(["out_of_scope"]).options);

/** What a write is counted under, for the detectors in each mask. Each of its matches is one more fact. */
const MASKS = {
  eligibleUsers: `${ELIGIBLE} * (user != 0)`,
  affectedUsers: `${maskOf("match")} * (user != 0)`,
  seen: maskOf(...VerdictStatus.options),
  eligible: ELIGIBLE,
  notSampled: maskOf("not_sampled"),
  pending: maskOf("pending"),
  errors: maskOf("error"),
  evaluated: maskOf("no_match", "match"),
};
const KINDS = [...Object.keys(MASKS), "matched"];
const OF_USERS = `kind <= ${KINDS.indexOf("affectedUsers")}`;
const MATCHED = KINDS.indexOf("matched");

interface Row {
  slot: number;
  name: keyof typeof MASKS | "matched";
  startMs: number;
  count: number;
  traces: number;
  costUsd: number;
  occurrences: number;
  firstMs: number;
  lastMs: number;
}

const SUMS = `sum(count) AS count, sum(traces) AS traces, sum(costUsd) AS costUsd, sum(occurrences) AS occurrences,
  min(firstMs) AS firstMs, max(lastMs) AS lastMs`;

function readRows(warehouse: Warehouse, detectors: DetectorVersion[], window: Window, stepMs: number): Promise<Row[]> {
  const { writes, params } = writesOf(detectors, window, [
    "any(userHash) AS user, any(traces) AS traceCount, any(costUsd) AS cost",
    "groupArrayIf((bit, affectedTraces, occurrenceCount, firstMs, lastMs), status = 'match') AS found",
  ]);
  const ownFacts = Object.values(MASKS).map((mask, kind) => `(${kind}, ${mask}, traceCount, 0, 0, 0)`);
  const matches = "arrayFilter((m, nth) -> nth = 1, found, arrayEnumerateUniq(found.1))";
  const matchFacts = `arrayMap(m -> (${MATCHED}, bitAnd(m.1, latest), m.2, m.3, m.4, m.5), ${matches})`;
  // A user's masks are merged, so that each user counts once. Equal masks are then summed before they are spelt out.
  return warehouse.select(
    `SELECT ${EACH_SLOT} AS slot, {kinds:Array(String)}[kind + 1] AS name, startMs, ${SUMS} FROM (
       SELECT word, kind, startMs, mask, ${SUMS} FROM (
         SELECT word, fact.1 AS kind, if(${OF_USERS}, 0, key * ${stepMs}) AS startMs, groupBitOr(fact.2) AS mask,
           if(${OF_USERS}, 1, count()) AS count, sum(fact.3) AS traces, sum(cost) AS costUsd,
           sum(fact.4) AS occurrences, min(fact.5) AS firstMs, max(fact.6) AS lastMs
         FROM ${writes} ARRAY JOIN arrayFilter(f -> f.2 != 0, arrayConcat([${ownFacts}], ${matchFacts})) AS fact
         GROUP BY word, kind, if(${OF_USERS}, user, toUInt64(intDiv(activeMs, ${stepMs}))) AS key, if(${OF_USERS}, 0, fact.2))
       GROUP BY word, kind, startMs, mask)
     GROUP BY slot, kind, startMs`,
    { ...params, kinds: KINDS },
  );
}

function emptyTotals(detector: DetectorVersion): Totals {
  return {
    ...detector,
    sessions: { seen: 0, eligible: 0, notSampled: 0, pending: 0, errors: 0, evaluated: 0, matched: 0 },
    occurrences: 0,
    traces: { affected: 0, eligible: 0 },
    users: { affected: 0, eligible: 0 },
    costUsd: 0,
    eligibleCostUsd: 0,
    firstSeenMs: Infinity,
    lastSeenMs: -Infinity,
    steps: new Map(),
  };
}

function addRow(totals: Totals, row: Row): void {
  const { name, count } = row;
  if (name === "eligibleUsers" || name === "affectedUsers") {
    totals.users[name === "eligibleUsers" ? "eligible" : "affected"] += count;
    return;
  }
  totals.sessions[name] += count;
  const step = totals.steps.get(row.startMs) ?? { evaluated: 0, matched: 0 };
  totals.steps.set(row.startMs, step);
  if (name === "evaluated" || name === "matched") step[name] += count;
  if (name === "eligible") {
    totals.traces.eligible += row.traces;
    totals.eligibleCostUsd += row.costUsd;
  } else if (name === "matched") {
    totals.traces.affected += row.traces;
    totals.costUsd += row.costUsd;
    totals.occurrences += row.occurrences;
    totals.firstSeenMs = Math.min(totals.firstSeenMs, row.firstMs);
    totals.lastSeenMs = Math.max(totals.lastSeenMs, row.lastMs);
  }
}

/** One for each detector, in their order. Versions of one signal must stand together, and rise by one. */
export async function readTotals(
  warehouse: Warehouse,
  detectors: DetectorVersion[],
  { window, stepMs }: { window: Window; stepMs: number },
): Promise<Totals[]> {
  const all = detectors.map(emptyTotals);
  for (const row of await readRows(warehouse, detectors, window, stepMs)) {
    const totals = all[row.slot];
    if (totals) addRow(totals, row);
  }
  return all;
}
