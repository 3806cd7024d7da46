import { type Batch, type LogRecord, type MessageId, messageIdsOf, type SpanRecord } from "../schemas/records.js";
import type { Warehouse } from "./warehouse.js";

/** Stores each record, and each distinct message once per trace. `positions` holds every trace of the batches. */
export async function writeRecords(
  warehouse: Warehouse,
  batches: Batch[],
  positions: ReadonlyMap<string, number>,
): Promise<void> {
  const lines: string[] = [];
  const messages = new Map<MessageId, { body: string; places: Set<string> }>();
  for (const batch of batches) {
    const add = (kind: string, id: string, record: SpanRecord | LogRecord): void => {
      const place = `${positions.get(record.traceId)}:${record.traceId}`;
      lines.push(`["${place}","${kind}","${id}",${JSON.stringify(record)}]`);
      for (const messageId of messageIdsOf(record)) {
        const known = messages.get(messageId);
        const body = batch.messages.get(messageId);
        if (known) known.places.add(place);
        else if (body !== undefined) messages.set(messageId, { body, places: new Set([place]) });
      }
    };
    for (const span of batch.spans) add("span", span.spanId, span);
    for (const log of batch.logs) add("log", log.id, log);
  }
  for (const [id, { body, places }] of messages) lines.push(`["${[...places].join(",")}","message","${id}",${body}]`);
  await warehouse.insertJson("records_intake", lines);
}

export interface StoredRecords {
  traces: Map<string, { spans: SpanRecord[]; logs: LogRecord[] }>;
  messages: Map<MessageId, string>;
}

function* linesOf(bytes: Buffer): Generator<string> {
  for (let start = 0; start < bytes.length; ) {
    const end = bytes.indexOf(0x0a, start);
    if (end < 0) throw new Error("The warehouse's answer was cut off.");
    yield bytes.toString("utf8", start, end);
    start = end + 1;
  }
}

const atPositions = (positions: number[]): string => `position IN (${positions.join(",") || 0})`;
const KEY = "position, traceId, kind, id";

/** Reads without duplicates. With `maxRows`, only that many rows, in the order of the table. */
export async function readRecords(warehouse: Warehouse, positions: number[], maxRows?: number): Promise<StoredRecords> {
  const rows =
    maxRows === undefined
      ? `records WHERE ${atPositions(positions)}`
      : `(SELECT *, weight FROM records FINAL WHERE ${atPositions(positions)} ORDER BY ${KEY} LIMIT ${maxRows})`;
  const bytes = await warehouse.selectRaw(
    `SELECT kind, id, weight, body FROM ${rows} LIMIT 1 BY kind, id, weight, if(kind = 'message', '', traceId)`,
  );
  const stored: StoredRecords = { traces: new Map(), messages: new Map() };
  const winners = new Map<string, { weight: number; record: SpanRecord | LogRecord }>();
  for (const line of linesOf(bytes)) {
    const [kind, id = "", weight, body = ""] = line.split("\t");
    if (kind === "message") {
      stored.messages.set(id, body);
      continue;
    }
    const record: SpanRecord | LogRecord = JSON.parse(body);
    const key = `${record.traceId}${kind}${id}`;
    if (Number(weight) > (winners.get(key)?.weight ?? -1)) winners.set(key, { weight: Number(weight), record });
  }
  for (const { record } of winners.values()) {
    const trace = stored.traces.get(record.traceId) ?? { spans: [], logs: [] };
    stored.traces.set(record.traceId, trace);
    if ("id" in record) trace.logs.push(record);
    else trace.spans.push(record);
  }
  return stored;
}

/** How many rows fit in `maxBytes`, counting a shared message once. Undefined when all of them do. */
export async function rowsWithin(
  warehouse: Warehouse,
  positions: number[],
  maxBytes: number,
): Promise<number | undefined> {
  const [row] = await warehouse.select<{ fitting: number; total: number }>(
    `SELECT countIf(used <= ${maxBytes}) AS fitting, count() AS total FROM (
       SELECT sum(if(kind = 'message' AND nth > 1, 0, size)) OVER (ORDER BY ${KEY}) AS used FROM (
         SELECT ${KEY}, length(body) AS size, row_number() OVER (PARTITION BY id ORDER BY position, traceId) AS nth
         FROM records FINAL WHERE ${atPositions(positions)}))`,
  );
  return row && row.fitting < row.total ? row.fitting : undefined;
}
