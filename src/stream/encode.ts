import {
  type Batch,
  type LogRecord,
  type MessageId,
  messageIdsOf,
  RECORD_FORMAT,
  type SpanRecord,
} from "../schemas/records.js";

/** The envelope's keys and its counts of rejects. */
const ENVELOPE_BYTES = 4096;
const TOO_LARGE = "too large for a Kafka record";
/** Cutting text shorter than this would start to cut ids and names. */
const SHORTEST_CUT = 256;

/** JSON text, with the bytes that it adds to a list. */
interface Piece {
  text: string;
  bytes: number;
  cut: boolean;
}

interface Draft {
  spans: string[];
  logs: string[];
  messages: Map<MessageId, string>;
  bytes: number;
}

const pieceOf = (text: string, cut: boolean): Piece => ({ text, bytes: Buffer.byteLength(text) + 1, cut });
const emptyDraft = (): Draft => ({ spans: [], logs: [], messages: new Map(), bytes: 0 });

/** Halves the longest allowed string until the value fits. Undefined if its structure alone is too large. */
function cutToFit(value: unknown, maxBytes: number, wrap = (json: string): string => json): Piece | undefined {
  for (let length = maxBytes >> 1; length >= SHORTEST_CUT; length >>= 1) {
    const json = JSON.stringify(value, (_, item: unknown) =>
      typeof item === "string" && item.length > length ? `${item.slice(0, length).toWellFormed()}…` : item,
    );
    const piece = pieceOf(wrap(json), true);
    if (piece.bytes <= maxBytes) return piece;
  }
  return undefined;
}

function messagePiece(id: MessageId, json: string, maxBytes: number): Piece | undefined {
  const wrap = (text: string): string => JSON.stringify([id, text]);
  const whole = pieceOf(wrap(json), false);
  return whole.bytes <= maxBytes ? whole : cutToFit(JSON.parse(json), maxBytes, wrap);
}

function recordPiece(record: SpanRecord | LogRecord, maxBytes: number): Piece | undefined {
  const whole = pieceOf(JSON.stringify(record), false);
  if (whole.bytes <= maxBytes) return whole;
  const marked = { ...record, cut: true };
  const bare = { ...marked, attributes: undefined, input: undefined, shared: undefined };
  return cutToFit(marked, maxBytes) ?? cutToFit(bare, maxBytes);
}

/**
 * Splits a batch into Kafka record values of at most `maxBytes`. Each can be stored alone, in any order.
 *
 * A span travels with its messages. When they do not fit in one record, the span is repeated in several, each with
 * some of the messages, so a long context loses nothing. Only a single span or message that outgrows its share of a
 * record is cut, and then the span is marked.
 */
export function encodeBatch(batch: Batch, maxBytes: number): Buffer[] {
  const room = maxBytes - ENVELOPE_BYTES;
  const maxRecordBytes = room >> 2;
  const messages = new Map<MessageId, Piece | undefined>();
  for (const [id, json] of batch.messages) messages.set(id, messagePiece(id, json, room - maxRecordBytes));

  const rejected = { ...batch.rejected };
  let draft = emptyDraft();
  const drafts = [draft];
  const startDraft = (): void => {
    draft = emptyDraft();
    drafts.push(draft);
  };

  function add(list: "spans" | "logs", record: SpanRecord | LogRecord): void {
    const ids = [...new Set(messageIdsOf(record))].filter((id) => messages.has(id));
    const isCut = ids.some((id) => messages.get(id)?.cut !== false);
    const own = recordPiece(isCut ? { ...record, cut: true } : record, maxRecordBytes);
    if (!own) {
      rejected[TOO_LARGE] = (rejected[TOO_LARGE] ?? 0) + 1;
      return;
    }
    const place = (): void => {
      draft[list].push(own.text);
      draft.bytes += own.bytes;
    };
    const missingBytes = ids.reduce(
      (sum, id) => sum + (draft.messages.has(id) ? 0 : (messages.get(id)?.bytes ?? 0)),
      0,
    );
    if (draft.bytes > 0 && draft.bytes + own.bytes + missingBytes > room) startDraft();
    place();
    for (const id of ids) {
      const message = messages.get(id);
      if (!message || draft.messages.has(id)) continue;
      if (draft.bytes + message.bytes > room) {
        startDraft();
        place();
      }
      draft.messages.set(id, message.text);
      draft.bytes += message.bytes;
    }
  }

  for (const span of batch.spans) add("spans", span);
  for (const log of batch.logs) add("logs", log);
  if (draft.bytes === 0 && Object.keys(rejected).length === 0 && !batch.droppedLogs) return [];

  return drafts.map(({ spans, logs, messages }, index) => {
    const head = {
      format: RECORD_FORMAT,
      receivedAtMs: batch.receivedAtMs,
      ...(index === 0 ? { rejected, droppedLogs: batch.droppedLogs } : { rejected: {} }),
    };
    const lists = `"spans":[${spans.join()}],"logs":[${logs.join()}],"messages":[${[...messages.values()].join()}]`;
    return Buffer.from(`${JSON.stringify(head).slice(0, -1)},${lists}}`);
  });
}
