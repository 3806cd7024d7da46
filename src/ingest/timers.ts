/** Decides when each changed session is due. It does no I/O, and is told the time. */
import { LRUCache } from "lru-cache";
import { backoffMs } from "../runtime/backoff.js";
import type { Change } from "../schemas/changes.js";
import { MINUTE_MS, SECOND_MS } from "../schemas/time.js";
import type { Backlog } from "../signal-store/partitions.js";

/** Often only the root span names the session, and the root comes last. */
const ROOTLESS_HOLD_MS = 30 * MINUTE_MS;
/** A session that never goes quiet is evaluated this often. */
const MAX_WAIT_MS = 15 * MINUTE_MS;

/** Detectors see the whole session each time. So a long one waits for this much growth, or for a time that grows with it. */
const GROWTH = 0.25;
const LONG_SESSION_BYTES = 64_000;
const BYTES_PER_SECOND_OF_WAIT = 5000;
const MAX_LONG_SESSIONS = 100_000;

/** A changed session that is still to be evaluated. */
export interface Waiting {
  key: string;
  /** Of its oldest change. */
  offset: number;
  /** The latest word on each trace that changed. */
  traces: Map<string, NonNullable<Change["trace"]>>;
  queuedMs: number;
  dueMs: number;
  /** Of the latest change to its records, or 0 if there was none. */
  touchedMs: number;
  activeMs: number;
  named: boolean;
  /** How many of its traces lack their root. */
  rootless: number;
  bytes: number;
  /** It began with these changes, and no other owner has heard of it. */
  isUnseen: boolean;
  /** A flush waits for it. */
  isUrgent: boolean;
  failures: number;
  /** These two go by the real clock. */
  retryMs: number;
  unreadSinceMs?: number;
}

/** The timers of one partition. */
export class Timers {
  readonly #waiting = new Map<string, Waiting>();
  readonly #taken = new Map<string, Waiting>();
  readonly #long = new LRUCache<string, { bytes: number; atMs: number }>({
    maxSize: MAX_LONG_SESSIONS,
    sizeCalculation: () => 1,
  });
  /** Evaluations since the last report. */
  evaluated = 0;
  /** While changes are still to be heard, the time of the latest. A session is not quiet just because its news is late. */
  behindAtMs: number | undefined;

  /** `nextOffset` is that of the next change to be heard. */
  constructor(
    private readonly quietMs: number,
    public nextOffset: number,
  ) {}

  #dueMsOf({ key, queuedMs, touchedMs, named, rootless, bytes }: Waiting): number {
    if (!touchedMs) return queuedMs;
    const latestMs = queuedMs + Math.max(MAX_WAIT_MS, this.quietMs);
    if (rootless) return named ? latestMs : Math.max(latestMs, queuedMs + ROOTLESS_HOLD_MS);
    const last = this.#long.get(key);
    const restedMs =
      last && bytes < GROWTH * last.bytes ? last.atMs + (last.bytes / BYTES_PER_SECOND_OF_WAIT) * SECOND_MS : 0;
    return Math.min(Math.max(touchedMs + this.quietMs, restedMs), latestMs);
  }

  #add(offset: number, { key, atMs, trace, isWaiting }: Change, isReplay: boolean): void {
    const entry = this.#waiting.get(key) ?? {
      key,
      offset,
      traces: new Map(),
      queuedMs: atMs,
      dueMs: atMs,
      touchedMs: 0,
      activeMs: trace?.activeMs || atMs,
      named: false,
      rootless: 0,
      bytes: 0,
      isUnseen: !isReplay && trace?.isFirst === true && !trace.named,
      isUrgent: false,
      failures: 0,
      retryMs: 0,
    };
    this.#waiting.set(key, entry);
    if (isWaiting) entry.dueMs = this.#dueMsOf(Object.assign(entry, { touchedMs: Math.max(entry.touchedMs, atMs) }));
    const before = trace && entry.traces.get(trace.id);
    if (!trace || (before && before.pieces > trace.pieces)) return;
    // Most traces are a session of their own until their root comes. One that nobody has evaluated leaves no mark.
    if (trace.state === "gone" && entry.isUnseen && !this.#taken.has(key)) return void this.#waiting.delete(key);
    entry.traces.set(trace.id, trace);
    entry.rootless += Number(trace.state === "rootless") - Number(before?.state === "rootless");
    entry.activeMs = Math.max(entry.activeMs, trace.activeMs);
    entry.bytes += trace.bytes;
    entry.named = trace.named;
    // A session that has only lost a trace is due at once, to withdraw its verdicts.
    if (trace.state !== "gone") entry.touchedMs = Math.max(entry.touchedMs, atMs);
    else if (entry.traces.size === 1) entry.touchedMs = 0;
    entry.dueMs = this.#dueMsOf(entry);
  }

  /** `isReplay` says that an earlier owner may have acted on them. A time ahead of `nowMs` comes from a wrong clock. */
  hear(offset: number, changes: Change[], { nowMs, isReplay }: { nowMs: number; isReplay: boolean }): void {
    if (offset < this.nextOffset) return;
    this.nextOffset = offset + 1;
    for (const change of changes)
      this.#add(offset, change.atMs > nowMs ? { ...change, atMs: nowMs } : change, isReplay);
  }

  *#all(): Generator<Waiting> {
    yield* this.#taken.values();
    yield* this.#waiting.values();
  }

  /** Makes all that has been heard of due. */
  hurry(): void {
    for (const entry of this.#all()) [entry.isUrgent, entry.retryMs] = [true, 0];
  }

  get isBusy(): boolean {
    return this.#taken.size > 0;
  }

  get size(): number {
    return this.#waiting.size + this.#taken.size;
  }

  /** Those that are due and that `accepts`, oldest first. Each must come back through `finish` or `retry`. */
  take(nowMs: number, accepts: (entry: Waiting) => boolean | "enough"): Waiting[] {
    const taken: Waiting[] = [];
    const [clockMs, realMs] = [Math.min(nowMs, this.behindAtMs ?? nowMs), Date.now()];
    for (const entry of this.#waiting.values()) {
      const isClockSetBack = entry.queuedMs > nowMs + MAX_WAIT_MS;
      const isDue = entry.isUrgent || entry.dueMs <= clockMs || isClockSetBack;
      if (!isDue || entry.retryMs > realMs || this.#taken.has(entry.key)) continue;
      const answer = accepts(entry);
      if (answer === "enough") break;
      if (!answer) continue;
      this.#waiting.delete(entry.key);
      this.#taken.set(entry.key, entry);
      taken.push(entry);
    }
    return taken;
  }

  finish({ key }: Waiting, { bytes, nowMs }: { bytes: number; nowMs: number }): void {
    this.#taken.delete(key);
    this.evaluated++;
    if (bytes < LONG_SESSION_BYTES) return;
    this.#long.set(key, { bytes, atMs: nowMs });
    const next = this.#waiting.get(key);
    if (next) next.dueMs = this.#dueMsOf(next);
  }

  /** Puts it back, with whatever has changed since, to be taken again after a pause. */
  retry(entry: Waiting): void {
    const later = this.#waiting.get(entry.key);
    this.#taken.delete(entry.key);
    this.#waiting.set(entry.key, entry);
    entry.isUnseen = false;
    entry.retryMs = Date.now() + backoffMs(++entry.failures, { firstMs: 100, longestMs: 5 * SECOND_MS });
    for (const trace of later?.traces.values() ?? []) {
      this.#add(entry.offset, { key: entry.key, atMs: later?.touchedMs ?? 0, trace }, true);
    }
  }

  /** `position` is as far as the log may be committed. `urgent` counts those that a flush still waits for. */
  backlog(nowMs: number): Backlog & { position: number; urgent: number } {
    let [position, due, urgent, oldestDueMs, oldestActiveMs] = [this.nextOffset, 0, 0, Infinity, Infinity];
    for (const entry of this.#all()) {
      position = Math.min(position, entry.offset);
      oldestActiveMs = Math.min(oldestActiveMs, entry.activeMs);
      if (entry.isUrgent) urgent++;
      if (entry.dueMs > nowMs) continue;
      due++;
      oldestDueMs = Math.min(oldestDueMs, entry.dueMs);
    }
    const orNull = (ms: number): number | null => (ms === Infinity ? null : Math.floor(ms));
    return {
      position,
      urgent,
      queued: this.size,
      due,
      oldestDueMs: orNull(oldestDueMs),
      oldestActiveMs: orNull(oldestActiveMs),
    };
  }
}
