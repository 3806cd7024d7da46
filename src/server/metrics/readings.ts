/** The figures that the whole installation shares. Every process that can read them reports the same ones. */

import type { Pipeline } from "../../ingest/pipeline.js";
import { readRetentionHold } from "../../privacy/clock.js";
import { HOUR_MS, SECOND_MS } from "../../schemas/time.js";
import { readCounters } from "../../signal-store/counters.js";
import { readJobRuns } from "../../signal-store/job-runs.js";
import { readPauses, readSpend } from "../../signal-store/judges/limits.js";
import { readJudgeBacklog } from "../../signal-store/judges/queue.js";
import { oldestUnreadMs } from "../../signal-store/outbox/outbox.js";
import { listDeliveryFailures, oldestUndeliveredMs } from "../../signal-store/pages/deliveries.js";
import type { Backlog } from "../../signal-store/partitions.js";
import type { Db } from "../../signal-store/store.js";
import type { Stream } from "../backend.js";

export interface Reading {
  /** A name that ends in `_total` is a counter, and any other a gauge. */
  name: string;
  help: string;
  labelNames: string[];
  /** Each value, then its labels. */
  samples: [number, ...string[]][];
}

const single = (name: string, help: string, value: number): Reading => ({
  name,
  help,
  labelNames: [],
  samples: [[value]],
});

export function labelled(name: string, help: string, label: string, entries: [unknown, number][]): Reading {
  return { name, help, labelNames: [label], samples: entries.map(([key, value]) => [value, String(key)]) };
}

const secondsSince = (atMs: number | null, nowMs: number): number => Math.max(0, nowMs - (atMs ?? nowMs)) / SECOND_MS;

export async function streamReadings({ backlog, deadLetters }: Stream): Promise<Reading[]> {
  const { records, ageMs } = await backlog.lag();
  return [
    single("kafka_lag_records", "Kafka records that no worker has stored yet.", records),
    single("kafka_lag_seconds", "A lower bound on the age of the oldest of them.", ageMs / SECOND_MS),
    single("dead_letters", "Kafka records that could not be stored.", await deadLetters.count()),
  ];
}

async function intakeReadings(db: Db, nowMs: number, { queued, due, oldestDueMs }: Backlog): Promise<Reading[]> {
  const counters = await readCounters(db, 0);
  const rejected = [...counters].flatMap(([name, value]): [string, number][] =>
    name.startsWith("rejected:") ? [[name.slice("rejected:".length), value]] : [],
  );
  return [
    single("stored_spans_total", "Spans written to the warehouse, redeliveries included.", counters.get("spans") ?? 0),
    labelled("rejected_records_total", "Spans and log records refused within an accepted request.", "reason", rejected),
    single("queued_sessions", "Sessions that wait for their quiet period or for a worker.", queued),
    single("due_sessions", "Sessions whose quiet period is over.", due),
    single("queue_age_seconds", "How long the oldest due session has waited.", secondsSince(oldestDueMs, nowMs)),
  ];
}

async function judgeReadings(db: Db, nowMs: number): Promise<Reading[]> {
  const [spend, backlog, pauses] = [await readSpend(db, nowMs), await readJudgeBacklog(db), await readPauses(db)];
  function bySignal<Row>(name: string, help: string, rows: Map<string, Row>, pick: (row: Row) => number): Reading {
    const entries = [...rows].map(([signal, row]): [string, number] => [signal, pick(row)]);
    return labelled(name, help, "signal", entries);
  }
  return [
    bySignal("judge_spend_today_usd", "Spent on a judge this UTC day.", spend, (row) => row.costUsd),
    bySignal("judge_calls_today", "Calls to a judge this UTC day.", spend, (row) => row.calls),
    bySignal("judge_queued_sessions", "Sessions that wait for a judge.", backlog, (row) => row.queued),
    {
      name: "judge_paused",
      help: "1 while a judge is held back.",
      labelNames: ["signal", "cause"],
      samples: [...pauses].map(([signal, { cause }]) => [1, signal, cause]),
    },
  ];
}

async function pagingReadings(db: Db, nowMs: number): Promise<Reading[]> {
  const [unreadMs, undeliveredMs] = [await oldestUnreadMs(db), await oldestUndeliveredMs(db, nowMs)];
  const failed = (await listDeliveryFailures(db, nowMs - HOUR_MS)).filter((failure) => failure.permanent);
  return [
    single("outbox_age_seconds", "Age of the oldest event that is still to be handled.", secondsSince(unreadMs, nowMs)),
    single("delivery_age_seconds", "Age of the oldest page on its way.", secondsSince(undeliveredMs, nowMs)),
    single("failed_deliveries", "Pages refused for good or given up in the last hour, up to 100.", failed.length),
  ];
}

async function upkeepReadings(db: Db, nowMs: number): Promise<Reading[]> {
  const runs = await readJobRuns(db);
  const times = runs.map(({ name, succeededMs }): [string, number] => [name, (succeededMs ?? 0) / SECOND_MS]);
  const isHeld = (await readRetentionHold(db, nowMs)) !== null;
  return [
    // Prometheus keeps the label `job` for itself.
    labelled("last_success_timestamp_seconds", "When background work last succeeded, or 0.", "task", times),
    single("retention_held", "1 while retention waits, because the clock jumped ahead.", Number(isHeld)),
  ];
}

export async function storeReadings({ store: { db }, queue }: Pipeline, nowMs: number): Promise<Reading[]> {
  const backlog = await queue.backlog();
  const areas = [intakeReadings, judgeReadings, pagingReadings, upkeepReadings];
  return (await Promise.all(areas.map((read) => read(db, nowMs, backlog)))).flat();
}
