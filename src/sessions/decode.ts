/** Turns the bytes of a read into each session's records. It does no I/O, so any thread can do it. */
import { unpackHistories } from "../ingest/history.js";
import { LACKS_MESSAGES } from "../ingest/pieces.js";
import { recordsBySession } from "../ingest/split-trace.js";
import {
  type AnyRecord,
  isAgentStep,
  isSpan,
  type LogRecord,
  type PostedFeedback,
  type SessionRecords,
} from "../schemas/records.js";
import type { Member } from "../warehouse/members.js";
import { messagesOf, parsePieces, type StoredPiece } from "../warehouse/pieces.js";
import { groupBy } from "./tree.js";

/** What to look for in a read. */
export interface SessionPlan {
  key: string;
  id: string;
  named: boolean;
  receivedMs: number;
  traces: (Pick<Member, "traceId" | "pieces" | "isSplit"> & { dayMs: number })[];
  feedback: PostedFeedback[];
  /** It is over a limit, and its oldest records were not read. */
  cut: boolean;
}

export interface Read {
  bytes: Uint8Array;
  plans: SessionPlan[];
}

/** Empty: it belongs in no count. Unread: the warehouse did not give all that the index names. */
export type Decoded = SessionRecords | "empty" | "unread";

type Messages = SessionRecords["messages"];

function isFuller(record: AnyRecord, rival: AnyRecord, messages: Messages): boolean {
  const textSize = ({ shared = [], input = [], output = [] }: AnyRecord): number =>
    [...shared, ...input, ...output].reduce((sum, id) => sum + (messages.get(id)?.length ?? 0), 0);
  const [own, other] = [JSON.stringify(record), JSON.stringify(rival)];
  const lead = own.length + textSize(record) - other.length - textSize(rival);
  return lead ? lead > 0 : own < other;
}

/** Of two versions of one record the fuller wins, whichever came first. `records` are of one trace. */
export function distinct(records: AnyRecord[], messages: Messages): AnyRecord[] {
  const winners = new Map<string, AnyRecord>();
  for (const record of records) {
    const id = isSpan(record) ? record.spanId : `log ${record.id}`;
    const rival = winners.get(id);
    if (!rival || isFuller(record, rival, messages)) winners.set(id, record);
  }
  return [...winners.values()];
}

interface ReadTrace {
  records: AnyRecord[];
  pieces: number;
  /** Whether every message that it names was stored with it. */
  hasAllMessages: boolean;
  parts?: Map<string, AnyRecord[]>;
}

function traceOf(pieces: StoredPiece[], messages: Messages): ReadTrace {
  const stored = pieces.filter(({ records }) => records);
  return {
    records: distinct(
      stored.length === 1 ? JSON.parse(stored[0]?.records ?? "") : stored.flatMap(({ records }) => JSON.parse(records)),
      messages,
    ),
    pieces: new Set(stored.map(({ digest }) => digest)).size,
    hasAllMessages: !stored.some(({ digest }) => digest.endsWith(LACKS_MESSAGES)),
  };
}

export function* decodeSessions(
  { bytes, plans }: Read,
  countEmptySessions: boolean,
): Generator<[SessionPlan, Decoded]> {
  const pieces = parsePieces(bytes);
  const messages = messagesOf(pieces);
  const piecesOf = groupBy(pieces, (piece) => piece.traceId);
  const split = new Map<string, ReadTrace>();
  const isStored = (ids: string[] | undefined): boolean => !ids || ids.every((id) => messages.has(id));

  function decode(plan: SessionPlan): Decoded {
    const all: AnyRecord[][] = [];
    const complete: AnyRecord[][] = [];
    for (const { traceId, pieces: expected, isSplit } of plan.traces) {
      const trace = split.get(traceId) ?? traceOf(piecesOf.get(traceId) ?? [], messages);
      if (trace.pieces < expected) return "unread";
      if (isSplit) split.set(traceId, Object.assign(trace, { parts: trace.parts ?? recordsBySession(trace.records) }));
      const own = trace.parts ? (trace.parts.get(plan.named ? plan.id : "") ?? []) : trace.records;
      all.push(own);
      if (trace.hasAllMessages) complete.push(own);
    }
    const records = all.flat();
    unpackHistories(records, messages);
    if (!complete.flat().every((one) => isStored(one.input) && isStored(one.output) && isStored(one.shared)))
      return "unread";
    const spans = records.filter(isSpan);
    if (!spans.length || !(countEmptySessions || records.some(isAgentStep))) return "empty";
    const logs = records.filter((record): record is LogRecord => !isSpan(record));
    return {
      id: plan.id,
      spans,
      logs,
      messages,
      feedback: plan.feedback,
      receivedAtMs: plan.receivedMs,
      cut: plan.cut,
    };
  }
  for (const plan of plans) yield [plan, decode(plan)];
}

/** The day from which the retention of each trace's content is counted. */
export const traceDaysOf = ({ traces }: SessionPlan): Map<string, number> =>
  new Map(traces.map(({ traceId, dayMs }) => [traceId, dayMs]));
