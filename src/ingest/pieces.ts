/** Cuts a batch into pieces: what it holds of each trace, ready to be stored. */
import { hash } from "node:crypto";
import { type AnyRecord, type Batch, isSpan, type MessageId } from "../schemas/records.js";
import type { TraceSummary } from "../warehouse/traces.js";
import { packHistory } from "./history.js";
import { summarise } from "./identity.js";

/** Ends the digest of a piece that names messages which its batch lacks. Kafka's limit puts them in another record. */
export const LACKS_MESSAGES = "-lacking";

export interface Piece {
  summary: TraceSummary;
  /** The same for a redelivery. */
  digest: string;
  /** As JSON, with long histories packed. */
  records: string;
  count: number;
  /** All that the records name, by id. */
  messages: Map<MessageId, string>;
  /** The longest input among them, as it came. */
  history: MessageId[];
  /** The outermost span. */
  name: string;
  scope: string;
}

function pieceOf(traceId: string, records: AnyRecord[], batch: Batch): Piece {
  const messages = new Map<MessageId, string>();
  let lacking = "";
  let history: MessageId[] = [];
  function need(ids: MessageId[] | undefined): void {
    for (const id of ids ?? []) {
      const body = batch.messages.get(id);
      if (body === undefined) lacking += id;
      else messages.set(id, body);
    }
  }
  const packed = records.map((record) => {
    const { input } = record;
    need(record.shared);
    need(input);
    need(record.output);
    if (!input) return record;
    if (input.length > history.length) history = input;
    const shorter = packHistory(input, messages);
    return shorter === input ? record : { ...record, input: shorter };
  });
  const json = JSON.stringify(packed);
  const digest = hash("sha1", json + lacking, "base64url").slice(0, 10) + (lacking && LACKS_MESSAGES);
  const spans = records.filter(isSpan);
  const { name = "", scope = "" } = spans.find((span) => !span.parentSpanId) ?? spans.at(-1) ?? {};
  const summary = summarise(traceId, records, batch.receivedAtMs);
  return { summary, digest, records: json, count: records.length, messages, history, name, scope };
}

export function piecesOf(batch: Batch): Piece[] {
  const traces = new Map<string, AnyRecord[]>();
  for (const records of [batch.spans, batch.logs]) {
    for (const record of records) if (!traces.get(record.traceId)?.push(record)) traces.set(record.traceId, [record]);
  }
  return [...traces].map(([traceId, records]) => pieceOf(traceId, records, batch));
}
