/**
 * The records themselves. A *piece* is what one batch holds of one trace. The pieces with one `position` are a *segment*,
 * in which each message is stored once, with the first piece that needs it. A position is when the segment began, in
 * epoch microseconds, so sessions that fall due together lie together, and a segment expires as a whole.
 *
 * Release 0.1 wrote a row for each span and message to `records`. Those are read from there until they expire.
 */
import type { MessageId } from "../schemas/records.js";
import type { Warehouse } from "./warehouse.js";

/** JSON never holds this character, nor a tab or a line break, so nothing needs escaping. */
const SEPARATOR = "\x1f";
/** Stands for all that release 0.1 stored of a trace. */
export const RELEASED_DIGEST = "released";

export interface StoredPiece {
  position: number;
  traceId: string;
  digest: string;
  /** It rises when an erasure rewrites the piece. */
  version: number;
  /** A JSON list of spans and log records. */
  records: string;
  /** Each id, and then its JSON. */
  messages: string[];
}

export function writePieces(warehouse: Warehouse, pieces: StoredPiece[]): Promise<void> {
  const lines = pieces.map(
    ({ position, traceId, digest, version, records, messages }) =>
      `${position}\t${traceId}\t${digest}\t${version}\t${records}\t${messages.join(SEPARATOR)}`,
  );
  return warehouse.insertRaw("pieces", lines);
}

/** The positions stand in the statement, whose length is limited. */
const POSITIONS_PER_QUERY = 10_000;

function* conditionsOn(positions: Iterable<number>): Generator<string> {
  const all = [...new Set(positions)];
  for (let start = 0; start < all.length; start += POSITIONS_PER_QUERY) {
    yield `position IN (${all.slice(start, start + POSITIONS_PER_QUERY)})`;
  }
}

export interface Segments {
  positions: number[];
  /** Those of them that may be in `records`. */
  released: number[];
}

/** The rows as bytes, which `parsePieces` reads. That can then happen in another thread. */
export async function readPieces(warehouse: Warehouse, { positions, released }: Segments): Promise<Buffer> {
  const parts: Buffer[] = [];
  for (const condition of conditionsOn(positions)) {
    const columns = "position, traceId, digest, version, records, messages";
    parts.push(await warehouse.selectRaw(`SELECT ${columns} FROM pieces WHERE ${condition}`));
  }
  for (const condition of conditionsOn(released)) {
    const sql = `SELECT position, traceId, '${RELEASED_DIGEST}', 0, if(kind = 'message', '', concat('[', body, ']')),
                   if(kind = 'message', concat(id, '\\x1f', body), '')
                 FROM records WHERE ${condition} LIMIT 1 BY kind, id, weight, if(kind = 'message', '', traceId)`;
    parts.push(await warehouse.selectRaw(sql));
  }
  return parts.length === 1 && parts[0] ? parts[0] : Buffer.concat(parts);
}

/** Only the latest version of each piece. */
export function parsePieces(data: Uint8Array): StoredPiece[] {
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  let start = 0;
  // Field by field, so that one wide character in a message does not slow the parsing of the records.
  function next(ending: number): string {
    const end = bytes.indexOf(ending, start);
    if (end < 0) throw new Error("The warehouse's answer was cut off.");
    const text = bytes.toString("utf8", start, end);
    start = end + 1;
    return text;
  }
  const pieces: StoredPiece[] = [];
  const latest = new Map<string, number>();
  const keyOf = ({ position, traceId, digest }: StoredPiece): string => position + traceId + digest;
  while (start < bytes.length) {
    const [position, traceId, digest, version] = [Number(next(9)), next(9), next(9), Number(next(9))];
    const [records, messages] = [next(9), next(10)];
    const piece = { position, traceId, digest, version, records, messages: messages ? messages.split(SEPARATOR) : [] };
    pieces.push(piece);
    if (version) latest.set(keyOf(piece), Math.max(version, latest.get(keyOf(piece)) ?? 0));
  }
  return latest.size ? pieces.filter((piece) => piece.version === (latest.get(keyOf(piece)) ?? 0)) : pieces;
}

export function messagesOf(pieces: StoredPiece[]): Map<MessageId, string> {
  const bodies = new Map<MessageId, string>();
  for (const { messages } of pieces) {
    for (let index = 0; index < messages.length; index += 2)
      bodies.set(messages[index] ?? "", messages[index + 1] ?? "");
  }
  return bodies;
}

/** The bytes of each segment. A message that release 0.1 copied to many traces counts once, for the newest. */
export async function readSegmentSizes(warehouse: Warehouse, segments: Segments): Promise<Map<number, number>> {
  const queries = [
    ...[...conditionsOn(segments.positions)].map(
      (condition) =>
        `SELECT position AS newest, length(records) + length(messages) AS size FROM pieces WHERE ${condition}`,
    ),
    ...[...conditionsOn(segments.released)].map(
      (condition) => `SELECT max(position) AS newest, max(length(body)) AS size FROM records WHERE ${condition}
                      GROUP BY kind, id, if(kind = 'message', '', traceId)`,
    ),
  ];
  const sizes = new Map<number, number>();
  for (const query of queries) {
    const sql = `SELECT newest, sum(size) AS bytes FROM (${query}) GROUP BY newest`;
    for (const { newest, bytes } of await warehouse.select<{ newest: number; bytes: number }>(sql)) {
      sizes.set(newest, bytes + (sizes.get(newest) ?? 0));
    }
  }
  return sizes;
}
