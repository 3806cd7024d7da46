/**
 * Stores batches, and tells the owners of their sessions. Any worker may be given any part of any trace.
 *
 * 1. Read what the trace index knows of the traces. Leave out what was erased, and pieces that are stored already.
 * 2. Write the pieces, and then their rows in the index, so that whatever the index names can be read.
 * 3. In a cluster, read the index again. Of two workers that race on a trace, at least one now sees both pieces.
 * 4. Write each trace under the session that it now belongs to, and as gone under each that it belonged to before.
 * 5. Append a change for each of those sessions to the queue. Only then is the batch acknowledged.
 *
 * A crash at any step means that the batch comes again, and steps 4 and 5 are then taken for stored pieces too.
 *
 * An erasure adds to the deny-list before it looks for what to delete, and a commit looks at the list again after it
 * writes. So one of the two finds the other.
 */
import { timed } from "../runtime/stages.js";
import type { Change } from "../schemas/changes.js";
import type { Batch } from "../schemas/records.js";
import { addToCounters } from "../signal-store/counters.js";
import { denyListVersion } from "../signal-store/erasure/deny-list.js";
import { recordDeployments } from "../signal-store/releases/deployments.js";
import { type Member, writeMembers } from "../warehouse/members.js";
import { RELEASED_DIGEST, writePieces } from "../warehouse/pieces.js";
import { type IndexRow, readTraces, type Trace, type TraceSummary, writeIndex } from "../warehouse/traces.js";
import { deploymentsIn } from "./deployments.js";
import { targetOf } from "./erasure-plan.js";
import { applyFeedbackLogs } from "./feedback-logs.js";
import { ERASED, findDenied } from "./filter.js";
import { mergeSummaries, type SessionIdentity, sessionsOfTrace } from "./identity.js";
import { type Piece, piecesOf } from "./pieces.js";
import type { Pipeline } from "./pipeline.js";
import { Segments } from "./segments.js";

/** In a trace with more sessions than this, a piece that names some changes only those. */
const MAX_SESSIONS_TOLD = 100;

/** What a commit holds of one trace. */
interface Arrival {
  pieces: Piece[];
  /** With these pieces. */
  trace: Trace;
  /** Those that it is in now. */
  sessions: SessionIdentity[];
  /** Of the pieces that were not stored yet. */
  rows: IndexRow[];
  isFirst: boolean;
}

/** A trace with no step of an agent and no session id, such as a health check, goes no further than the index. */
function sessionsOf({ config }: Pipeline, trace: TraceSummary): SessionIdentity[] {
  const counts = trace.hasStep || config.countEmptySessions || trace.claims.some((claim) => claim.session);
  return trace.hasSpans && counts ? sessionsOfTrace(trace, config) : [];
}

async function readArrivals(pipeline: Pipeline, pieces: Piece[]): Promise<Arrival[]> {
  const grouped = new Map<string, Piece[]>();
  for (const piece of pieces)
    if (!grouped.get(piece.summary.traceId)?.push(piece)) grouped.set(piece.summary.traceId, [piece]);
  const known = await readTraces(pipeline.warehouse, [...grouped.keys()]);
  return [...grouped].map(([traceId, own]) => {
    const before = known.get(traceId);
    const { digests = [], positions = [], bytes = 0, sessions = [] } = before ?? {};
    const summaries = own.filter(({ digest }) => !digests.includes(digest)).map((piece) => piece.summary);
    const summary = [...(before ? [before] : []), ...summaries].reduce(mergeSummaries);
    const trace = Object.assign(summary, { digests, positions, bytes, sessions });
    return { pieces: own, trace, sessions: sessionsOf(pipeline, trace), rows: [], isFirst: !before };
  });
}

function storeNewPieces({ warehouse }: Pipeline, arrivals: Arrival[], segments: Segments): Promise<void> {
  const stored = arrivals.flatMap(({ pieces, trace, sessions, rows }) =>
    pieces.flatMap((piece) => {
      if (trace.digests.includes(piece.digest)) return [];
      const placed = segments.place(piece, sessions[0]);
      const { position, digest, bytes } = placed;
      const { traceId, claims, roots, hasStep, hasSpans, startMs, activeMs, receivedMs } = piece.summary;
      const [name, scope] = hasStep ? ["", ""] : [piece.name, piece.scope];
      const row = { traceId, claims, roots, hasStep, hasSpans, startMs, activeMs, receivedMs, digest, position, bytes };
      rows.push(Object.assign(row, { sessions: [], name, scope }));
      trace.digests.push(digest);
      if (!trace.positions.includes(position)) trace.positions.push(position);
      trace.bytes += bytes;
      return placed;
    }),
  );
  return writePieces(warehouse, stored);
}

/** Notes the sessions that the trace has newly joined, and says whether there are any. */
function noteJoined({ trace, sessions, rows }: Arrival): boolean {
  const before = new Set(trace.sessions);
  const joined = sessions.map(({ session }) => session).filter((key) => !before.has(key));
  if (!joined.length) return false;
  // A redelivery can show what a worker that raced, and then crashed, left unsaid.
  const [
    row = {
      ...trace,
      digest: trace.digests[0] ?? "",
      position: trace.positions[0] ?? 0,
      bytes: 0,
      name: "",
      scope: "",
    },
  ] = rows;
  rows[0] = { ...row, sessions: [...row.sessions, ...joined] };
  trace.sessions = [...before, ...joined];
  return true;
}

async function index(pipeline: Pipeline, arrivals: Arrival[], isShared: boolean): Promise<void> {
  const { warehouse } = pipeline;
  for (const arrival of arrivals) noteJoined(arrival);
  for (let left = arrivals.filter(({ rows }) => rows.length); left.length; left = left.filter(noteJoined)) {
    await writeIndex(
      warehouse,
      left.flatMap(({ rows }) => rows),
    );
    if (!isShared) return;
    const traces = await readTraces(
      warehouse,
      left.map(({ trace }) => trace.traceId),
    );
    for (const arrival of left) {
      const trace = traces.get(arrival.trace.traceId);
      if (!trace || trace.digests.length <= arrival.trace.digests.length) continue;
      Object.assign(arrival, { trace, sessions: sessionsOf(pipeline, trace), isFirst: false });
    }
  }
}

const NO_SESSION = { sessionId: "", named: false, environment: "", service: "", userId: "", isSplit: false };

function membersOf({ trace, sessions, pieces }: Arrival, denied: ReadonlySet<string>): Member[] {
  const { traceId, positions, hasStep, bytes, activeMs, receivedMs, digests } = trace;
  const isReleased = digests.includes(RELEASED_DIGEST);
  const common = {
    traceId,
    pieces: digests.length,
    hasStep,
    positions,
    bytes,
    activeMs,
    receivedMs,
    isReleased,
    settled: "",
  };
  const current = new Set(sessions.map(({ session }) => session));
  const named = new Set(pieces.flatMap(({ summary }) => summary.claims.flatMap((claim) => claim.session || [])));
  const isFew = sessions.length <= MAX_SESSIONS_TOLD || !named.size;
  const notified = sessions.filter(
    (one) => (isFew || named.has(one.sessionId)) && !denied.has(targetOf({ ...one, traceId })),
  );
  return [
    ...notified.map((identity) => Object.assign({ gone: false }, identity, common)),
    ...trace.sessions
      .filter((key) => !current.has(key))
      .map((session) => Object.assign({ gone: true, session }, NO_SESSION, common)),
  ];
}

function changeOf({ trace, rows, isFirst }: Arrival, member: Member, atMs: number): Change {
  const { session: key, traceId: id, pieces, named, activeMs } = member;
  const state = member.gone ? "gone" : trace.roots.length ? "rooted" : "rootless";
  const bytes = rows.reduce((sum, row) => sum + row.bytes, 0);
  return { key, atMs, trace: { id, pieces, state, named, isFirst, activeMs, bytes } };
}

function withoutDenied(batch: Batch, denied: ReadonlySet<string>, partsDenied: ReadonlySet<string>): Batch {
  const isKept = ({ traceId, sessionId = traceId }: Batch["spans" | "logs"][number]): boolean =>
    !denied.has(traceId) && !partsDenied.has(traceId + sessionId);
  const [spans, logs] = [batch.spans.filter(isKept), batch.logs.filter(isKept)];
  const erased = batch.spans.length + batch.logs.length - spans.length - logs.length;
  return erased ? { ...batch, spans, logs, rejected: { ...batch.rejected, [ERASED]: erased } } : batch;
}

function countersOf(batches: Batch[]): Map<string, number> {
  const counters = new Map<string, number>();
  const count = (name: string, amount: number): void => {
    if (amount) counters.set(name, (counters.get(name) ?? 0) + amount);
  };
  for (const { spans, logs, rejected, droppedLogs = 0 } of batches) {
    for (const { dialect } of spans) count(`dialect:${dialect}`, 1);
    count("spans", spans.length);
    count("logs", logs.length);
    count("dropped logs", droppedLogs);
    for (const [reason, amount] of Object.entries(rejected)) count(`rejected:${reason}`, amount);
  }
  return counters;
}

/** `isShared` says that other processes write too. Calls must not overlap. Each gives what was refused of each batch. */
export function createCommitter(
  pipeline: Pipeline,
  isShared: boolean,
): (batches: Batch[]) => Promise<Batch["rejected"][]> {
  const { store, warehouse, queue, now } = pipeline;
  const segments = new Segments();
  let version: number | undefined;

  /** A segment that an erasure may be rewriting takes no more pieces. */
  async function hasListChanged(): Promise<boolean> {
    const before = version;
    version = await denyListVersion(store.db);
    if (version !== before) segments.forget();
    return version !== before;
  }

  async function storePieces(pieces: Piece[]): Promise<{ arrivals: Arrival[]; denied: Set<string> }> {
    for (;;) {
      const [all] = await timed("look up traces", () =>
        Promise.all([readArrivals(pipeline, pieces), hasListChanged()]),
      );
      const denied = version
        ? await findDenied(
            pipeline,
            all.map(({ trace }) => trace),
          )
        : new Set<string>();
      const arrivals = all.filter(({ trace }) => !denied.has(trace.traceId));
      await timed("write pieces", () => storeNewPieces(pipeline, arrivals, segments));
      if (!(await hasListChanged())) return { arrivals, denied };
    }
  }

  async function commit(batches: Batch[]): Promise<Batch["rejected"][]> {
    const { arrivals, denied } = await storePieces(await timed("cut pieces", () => batches.flatMap(piecesOf)));
    await timed("index traces", () => index(pipeline, arrivals, isShared));
    const atMs = now();
    const members = arrivals.flatMap((arrival) => membersOf(arrival, denied).map((member) => ({ arrival, member })));
    await timed("write members", () =>
      writeMembers(
        warehouse,
        members.map(({ member }) => member),
      ),
    );
    if (await hasListChanged())
      await findDenied(
        pipeline,
        arrivals.map(({ trace }) => trace),
      );

    const parts = arrivals.flatMap(({ trace: { traceId }, sessions }) =>
      denied.size
        ? sessions.filter((one) => denied.has(targetOf({ ...one, traceId }))).map((one) => traceId + one.sessionId)
        : [],
    );
    const kept = denied.size ? batches.map((batch) => withoutDenied(batch, denied, new Set(parts))) : batches;
    // A regression is judged by the deployments, so they come before the changes.
    await timed("count", () =>
      Promise.all([recordDeployments(store.db, deploymentsIn(kept)), addToCounters(store.db, countersOf(kept), atMs)]),
    );
    await timed("queue sessions", () =>
      queue.append(members.map(({ arrival, member }) => changeOf(arrival, member, atMs))),
    );
    await applyFeedbackLogs(pipeline, kept);
    return kept.map((batch) => batch.rejected);
  }

  return (batches) =>
    commit(batches).catch((error: unknown) => {
      segments.forget();
      throw error;
    });
}
