/** The judge worker. It shares nothing with the detector worker but the store, so a slow model delays no rule. */

import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Pipeline } from "../../ingest/pipeline.js";
import { backoffMs } from "../../runtime/backoff.js";
import type { JudgeSettings } from "../../schemas/config/judge.js";
import type { Session } from "../../schemas/session.js";
import { durationMs, HOUR_MS, SECOND_MS } from "../../schemas/time.js";
import { readSessionRows } from "../../sessions/lookup.js";
import { loadSessions } from "../../sessions/stored-sessions.js";
import { readAnswers } from "../../signal-store/judges/answers.js";
import { clearPause, endJudgeWaits, type Pause, readPauses, savePause } from "../../signal-store/judges/limits.js";
import {
  dueJudgeJobs,
  finishJudgeJobs,
  JUDGE_LEASE_MS,
  type JudgeJob,
  nextJudgeDueMs,
  updateJudgeJobs,
} from "../../signal-store/judges/queue.js";
import { activeSignals, type StoredSignal } from "../../signal-store/signals/signals.js";
import { evaluateSessions } from "../evaluate.js";
import { runDetector } from "../threads/run.js";
import type { Failure } from "./endpoint.js";
import { type PaidJudge, paidJudgeOf } from "./paid-judge.js";
import { pauseMs } from "./patience.js";

/** A batch shares one read and one write of the warehouse, and its verdicts wait for its slowest answer. */
const MIN_BATCH = 8;
/** A flush sits out a few short pauses in a row. Then it answers, and the work stays pending. */
const FLUSH_PATIENCE_MS = 2.5 * SECOND_MS;
const FLUSH_MAX_FAILURES = 3;
const FLUSH_POLL_MS = 50;

export interface JudgeWorker {
  /** Judges one batch, and says whether there was one. Calls may overlap, and share the limit on requests. */
  judgeDue(): Promise<boolean>;
  /** Tries all that is queued now, and waits for what other workers hold. */
  judgeAll(): Promise<void>;
  /** Abandons the requests in flight. Their jobs stay queued. */
  stop(): void;
}

export function createJudgeWorker(pipeline: Pipeline, settings: JudgeSettings): JudgeWorker {
  const { store, log } = pipeline;
  const limit = pLimit(settings.concurrency);
  const stopping = new AbortController();
  let turn = 0;

  async function judgedSignals(): Promise<{ signal: StoredSignal; pause: Pause | undefined }[]> {
    const signals = (await activeSignals(store.db)).filter((signal) => signal.definition.detector?.judge);
    const pauses = signals.length ? await readPauses(store.db) : undefined;
    return signals.map((signal) => ({ signal, pause: pauses?.get(signal.id) }));
  }

  /** Signals take turns, so that one with a long backlog starves no other. */
  async function lease(queuedByMs: number): Promise<{ signal: StoredSignal; jobs: JudgeJob[] } | undefined> {
    const ready = (await judgedSignals()).filter(({ pause }) => !pause || pause.untilMs <= Date.now());
    const first = turn++ % ready.length;
    for (const { signal } of [...ready.slice(first), ...ready.slice(0, first)]) {
      const query = { signalId: signal.id, queuedByMs, limit: Math.max(MIN_BATCH, 2 * settings.concurrency) };
      // An idle worker takes no lock and writes nothing.
      if (!(await dueJudgeJobs(store.db, { ...query, limit: 1 })).length) continue;
      const jobs = await store.transaction(async (tx) => {
        const due = await dueJudgeJobs(tx, query);
        await updateJudgeJobs(tx, due, { leasedUntilMs: Date.now() + JUDGE_LEASE_MS });
        return due;
      });
      if (jobs.length) return { signal, jobs };
    }
    return undefined;
  }

  async function recordFailure(job: JudgeJob, failure: Failure): Promise<void> {
    const { signalId } = job;
    const { cause, problem } = failure;
    await store.transaction(async (tx) => {
      const nowMs = Date.now();
      if (cause !== "budget") {
        const attempts = job.attempts + 1;
        await updateJudgeJobs(tx, [job], { attempts, dueMs: nowMs + backoffMs(attempts, { longestMs: HOUR_MS }) });
      }
      const last = (await readPauses(tx)).get(signalId);
      // Requests that were in flight together count as one failure.
      const failures = (last?.failures ?? 0) + Number(!last || last.untilMs <= nowMs);
      const untilMs = nowMs + pauseMs(failure, failures);
      if (untilMs >= (last?.untilMs ?? 0)) await savePause(tx, { signalId, cause, problem, failures, untilMs });
      if (last?.cause !== cause)
        log.warn({ signal: signalId, problem }, "a judge is paused, and its work stays pending");
    });
  }

  /** Says whether the session now has an answer. */
  async function ask(judge: PaidJudge, job: JudgeJob, session: Session): Promise<boolean> {
    const { signalId, sessionKey } = job;
    const question = judge.questionOf(session);
    if (judge.recall(question, (await readAnswers(store.db, signalId, [sessionKey])).get(sessionKey))) return true;
    const pause = (await readPauses(store.db)).get(signalId);
    if (stopping.signal.aborted || (pause && pause.untilMs > Date.now())) return false;
    const reply = await judge.ask(question, sessionKey, stopping.signal);
    if ("answer" in reply && pause) await store.transaction((tx) => clearPause(tx, signalId));
    if ("failure" in reply && !stopping.signal.aborted) await recordFailure(job, reply.failure);
    return "answer" in reply;
  }

  /** Gives the jobs that are done with. */
  async function work(signal: StoredSignal, jobs: JudgeJob[]): Promise<JudgeJob[]> {
    const judge = paidJudgeOf(pipeline, signal.definition, signal.detectorVersion);
    const keysOf = (some: JudgeJob[]): string[] => some.map((job) => job.sessionKey);
    const sessions = await loadSessions(pipeline, keysOf(jobs));
    const rows = (await readSessionRows(pipeline, keysOf(jobs))).filter((row) => row.members.length);
    const stored = new Map(rows.map((row) => [row.key, row.receivedMs]));

    async function settle(job: JudgeJob): Promise<boolean> {
      // A job for a later version was queued after this signal was read.
      if (job.version !== signal.detectorVersion) return job.version < signal.detectorVersion;
      const session = sessions.get(job.sessionKey);
      if (!session && stored.has(job.sessionKey)) {
        // An empty read is tried again, until the session's row expires as its content did.
        const attempts = job.attempts + 1;
        await updateJudgeJobs(store.db, [job], { attempts, dueMs: Date.now() + HOUR_MS });
        return false;
      }
      if (!session || !judge) return true;
      const receivedMs = stored.get(job.sessionKey) ?? 0;
      const unquietMs = receivedMs + durationMs(pipeline.config.quietPeriod) - pipeline.now();
      if (receivedMs * 1000 > job.revision && unquietMs > 0) {
        // The conversation has gone on. Its owner asks again when it is quiet, and the question is paid for once.
        await updateJudgeJobs(store.db, [job], { dueMs: Date.now() + Math.ceil(Math.min(unquietMs, HOUR_MS)) });
        return false;
      }
      const [outcome] = await runDetector(signal.definition, [session], { lane: "background", ignoreSampling: true });
      return outcome?.status !== "pending" || limit(ask, judge, job, session);
    }

    // All must end before any is given back, or another worker would ask the same question.
    const results = await Promise.allSettled(jobs.map(settle));
    for (const result of results) if (result.status === "rejected") throw result.reason;
    const done = jobs.filter((_, index) => results[index]?.status === "fulfilled" && results[index].value);
    const decided = done.filter((job) => job.writesVerdict && job.version === signal.detectorVersion);
    if (decided.length) await evaluateSessions(pipeline, keysOf(decided), [signal]);
    return done;
  }

  async function judgeDue(queuedByMs = Number.MAX_SAFE_INTEGER): Promise<boolean> {
    const batch = stopping.signal.aborted ? undefined : await lease(queuedByMs);
    if (!batch) return false;
    const { signal, jobs } = batch;
    const holdUntil = (leasedUntilMs: number): Promise<void> =>
      store.transaction((tx) => updateJudgeJobs(tx, jobs, { leasedUntilMs }));
    // A model may take longer than a lease. If the store fails, the batch fails too, and reports it.
    const renewal = setInterval(() => holdUntil(Date.now() + JUDGE_LEASE_MS).catch(() => {}), JUDGE_LEASE_MS / 3);
    let done: JudgeJob[] = [];
    try {
      done = await work(signal, jobs);
    } finally {
      clearInterval(renewal);
      await store.transaction(async (tx) => {
        await finishJudgeJobs(tx, done);
        await updateJudgeJobs(tx, jobs, { leasedUntilMs: 0 });
      });
    }
    return true;
  }

  async function isWorthWaiting(queuedByMs: number): Promise<boolean> {
    for (const { signal, pause } of await judgedSignals()) {
      if (pause && pause.failures >= FLUSH_MAX_FAILURES) continue;
      const dueMs = await nextJudgeDueMs(store.db, signal.id, queuedByMs);
      if (dueMs !== null && Math.max(dueMs, pause?.untilMs ?? 0) < Date.now() + FLUSH_PATIENCE_MS) return true;
    }
    return false;
  }

  async function judgeAll(): Promise<void> {
    const queuedByMs = Date.now();
    async function drain(): Promise<void> {
      while (await judgeDue(queuedByMs));
    }
    if (!(await judgedSignals()).length) return;
    await store.transaction(endJudgeWaits);
    for (;;) {
      await Promise.all([drain(), drain()]);
      if (stopping.signal.aborted || !(await isWorthWaiting(queuedByMs))) return;
      await sleep(FLUSH_POLL_MS);
    }
  }

  return { judgeDue: () => judgeDue(), judgeAll, stop: () => stopping.abort() };
}
