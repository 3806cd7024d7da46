/** Turns stored sessions into stored verdicts. Live work, backfills, judges and labels all come through here. */

import type { Pipeline } from "../ingest/pipeline.js";
import { timed } from "../runtime/stages.js";
import { messageOf } from "../schemas/errors.js";
import { Session } from "../schemas/session.js";
import { readSessionRows, type SessionRow } from "../sessions/lookup.js";
import { readsOf } from "../sessions/stored-sessions.js";
import { type Seen, widenSeen } from "../signal-store/signals/seen.js";
import { detectorOf, type StoredSignal } from "../signal-store/signals/signals.js";
import { nextRevision } from "../signal-store/store.js";
import { type Fact, factOf } from "../warehouse/facts.js";
import { writeTexts } from "../warehouse/texts.js";
import { isBadRow } from "../warehouse/warehouse.js";
import { readSettled, writeFacts } from "../warehouse/write-facts.js";
import { fillInAnswers } from "./judge/fill-in.js";
import { fillInLabels, readMatchLabels } from "./labelled.js";
import type { Evaluated, Job } from "./threads/evaluate.js";
import { halving, inThread } from "./threads/pool.js";
import { forThread, unevaluated } from "./threads/run.js";

/** Superseded: it met a later writer, and must be evaluated again. */
export type Result = Fact | "empty" | "unread" | "superseded";

export interface Round {
  /** They must have been read after `revision` was taken. */
  rows: SessionRow[];
  signals: StoredSignal[];
  revision: number;
  isOwners: boolean;
  /** The keys of sessions to take as changed, whatever their records say. */
  unsettled?: ReadonlySet<string>;
  /** The keys of sessions that have not been read whole for too long. They get error verdicts. */
  hopeless?: ReadonlySet<string>;
  signal?: AbortSignal | undefined;
}

/** Error verdicts, with no more of the session than the index knows. */
function failedFact(row: SessionRow, { signals, revision }: Round, cause: string): Evaluated {
  const { id, key: sessionKey, environment, service, named, members } = row;
  const [at, userId] = [new Date(row.activeMs), members.find((member) => member.userId)?.userId];
  const session = Session.parse({ id, userId, environment, service, startedAt: at, endedAt: at, partial: true });
  const verdicts = signals.map((signal) => ({ ...detectorOf(signal), live: true, outcome: unevaluated(cause) }));
  return {
    ...factOf({ sessionKey, named, session, verdicts, fingerprint: "none", settledRevision: revision }, []),
    texts: [],
  };
}

/** For each session that has been evaluated before. */
async function readEarlier({ warehouse }: Pipeline, { rows, unsettled }: Round): Promise<Job["settled"]> {
  const keys = rows.map((row) => row.key);
  const stored: Job["settled"] = await readSettled(warehouse, keys);
  for (const { key, members } of rows) {
    const released = members.find((member) => member.settled)?.settled;
    if (released && !stored.get(key)?.fingerprint) stored.set(key, JSON.parse(released));
    if (unsettled?.has(key) && stored.has(key)) stored.set(key, { fingerprint: "", settledRevision: 0 });
  }
  return stored;
}

/** Keeps first and last seen in the store. */
function recordSeen({ store }: Pipeline, facts: Fact[]): Promise<void> {
  const seen = new Map<string, Seen>();
  for (const { verdicts } of facts) {
    for (const { signalKey, version, outcome } of verdicts) {
      for (const occurrence of outcome.occurrences) {
        const atMs = Math.floor(occurrence.atMs);
        const { firstSeenMs = atMs, lastSeenMs = atMs } = seen.get(signalKey) ?? {};
        seen.set(signalKey, {
          signalKey,
          version,
          firstSeenMs: Math.min(firstSeenMs, atMs),
          lastSeenMs: Math.max(lastSeenMs, atMs),
        });
      }
    }
  }
  return widenSeen(store.db, [...seen.values()]);
}

/** Gives the keys that were superseded. A row that the warehouse refuses is found by halving, and gets error verdicts. */
async function write(pipeline: Pipeline, round: Round, facts: Evaluated[], withdrawn: string[]): Promise<Set<string>> {
  const { warehouse, log } = pipeline;
  const { revision, rows } = round;
  if (!facts.length && !withdrawn.length) return new Set();
  try {
    const texts = facts.flatMap((fact) => fact.texts);
    await writeTexts(warehouse, texts, revision);
    const { superseded } = await writeFacts(warehouse, { revision, facts, withdrawn });
    await recordSeen(pipeline, facts);
    return superseded;
  } catch (error) {
    const row = rows.find(({ key }) => key === facts[0]?.columns.session);
    if (!isBadRow(error) || !row || !facts[0]) throw error;
    if (facts.length === 1) {
      log.error(
        { session: row.key, cause: messageOf(error).slice(0, 300) },
        "the warehouse refused a session's verdicts",
      );
      Object.assign(facts[0], failedFact(row, round, "the warehouse refused what its detectors gave"));
      return (await writeFacts(warehouse, { revision, facts, withdrawn })).superseded;
    }
    const first = await write(pipeline, round, facts.slice(0, facts.length >> 1), withdrawn);
    return new Set([...first, ...(await write(pipeline, round, facts.slice(facts.length >> 1), []))]);
  }
}

/** Evaluates the sessions and writes their verdicts, one bounded read at a time. Gives each one's result, by key. */
export async function evaluateRows(pipeline: Pipeline, round: Round): Promise<Map<string, Result>> {
  const { rows, signals, revision, isOwners, hopeless, signal } = round;
  const { threads, prices, countEmptySessions, attributes } = pipeline.config;
  const results = new Map<string, Result>();
  const rowOf = new Map(rows.map((row) => [row.key, row]));
  const [settled, labels] = await Promise.all([
    readEarlier(pipeline, round),
    readMatchLabels(pipeline, signals, [...rowOf.keys()]),
  ]);
  const common = {
    // The id decides the sample, which a rename must not change.
    detectors: signals.map((one) => ({
      ...detectorOf(one),
      definition: { ...forThread(one.definition), id: one.key },
      watchRevision: one.watchRevision,
    })),
    revision,
    settled,
    isOwners,
    wanted: new Set(labels.map((label) => label.sessionKey)),
    settings: { threads, prices, countEmptySessions, cohorts: attributes.cohorts },
  };
  const failed = (key: string, cause: string): Evaluated => failedFact(rowOf.get(key) as SessionRow, round, cause);

  async function finish(found: [string, Evaluated | "empty" | "unread"][]): Promise<void> {
    const facts = found.flatMap(([, one]) => (typeof one === "string" ? [] : one));
    const whole = facts.flatMap(({ columns, session, verdicts }) =>
      session ? { sessionKey: columns.session, session, verdicts } : [],
    );
    for (const one of signals) await fillInAnswers(pipeline, one, { evaluations: whole, revision });
    fillInLabels(labels, whole);
    const mayBeCounted = (key: string): boolean => settled.has(key) || rowOf.get(key)?.former.length !== 0;
    const withdrawn = found.flatMap(([key, one]) => (one === "empty" && mayBeCounted(key) ? key : []));
    const superseded = await timed("write verdicts", () => write(pipeline, round, facts, withdrawn));
    for (const [key, one] of found) {
      results.set(
        key,
        superseded.has(key)
          ? "superseded"
          : typeof one === "string"
            ? one
            : { columns: one.columns, verdicts: one.verdicts },
      );
    }
  }

  const counts = ({ members }: SessionRow): boolean => members.some((member) => member.hasStep || countEmptySessions);
  const found = rows.flatMap((row): [string, Evaluated | "empty" | "unread"][] => {
    if (hopeless?.has(row.key) && row.members.length)
      return [[row.key, failed(row.key, "the warehouse does not give all its records")]];
    return counts(row) ? [] : [[row.key, "empty"]];
  });
  const reads = readsOf(
    pipeline,
    rows.filter((row) => counts(row) && !hopeless?.has(row.key)),
  );
  const nextRead = () => timed("read sessions", async () => (await reads.next()).value);
  for (let read = await nextRead(); read; read = await nextRead()) {
    const { bytes, plans } = read;
    const evaluated = await timed("evaluate", () =>
      halving<Job["plans"][number], Evaluated | "empty" | "unread">(
        plans,
        (some) => inThread("evaluate", { ...common, bytes, plans: some }, { lane: "background", signal }),
        ({ key }, cause) => failed(key, cause),
      ),
    );
    for (const [index, { key }] of plans.entries()) found.push([key, evaluated[index] ?? "unread"]);
    await finish(found.splice(0));
  }
  await finish(found);
  return results;
}

/**
 * Evaluates some signals outside the queue, and never regresses one. Pass at most a few hundred keys. A session that its
 * owner has not evaluated yet is left to the owner. Gives the keys of those that were evaluated.
 */
export async function evaluateSessions(pipeline: Pipeline, keys: string[], signals: StoredSignal[]): Promise<string[]> {
  const done: string[] = [];
  for (let left = [...(await readSettled(pipeline.warehouse, keys)).keys()]; left.length; ) {
    const revision = await nextRevision(pipeline.store.db, pipeline.now());
    const rows = await readSessionRows(pipeline, left);
    const results = [...(await evaluateRows(pipeline, { rows, signals, revision, isOwners: false }))];
    done.push(...results.flatMap(([key, result]) => (typeof result === "string" ? [] : key)));
    left = results.flatMap(([key, result]) => (result === "superseded" ? key : []));
  }
  return done;
}
