/** Takes erased records out of their segments. What other traces need of a segment is written again, and nothing else. */
import { reachFrom } from "../ingest/history.js";
import { sessionsOfTrace } from "../ingest/identity.js";
import type { Pipeline } from "../ingest/pipeline.js";
import { ownerOf, ownersOf, withoutWords } from "../ingest/split-trace.js";
import { type AnyRecord, isSpan, type MessageId, messageIdsOf } from "../schemas/records.js";
import { groupBy } from "../sessions/tree.js";
import { markListChanged } from "../signal-store/erasure/deny-list.js";
import { nextRevision } from "../signal-store/store.js";
import { deleteOlderPieces, deletePart, findSegments } from "../warehouse/erasure.js";
import { readMembers } from "../warehouse/members.js";
import { messagesOf, parsePieces, readPieces, type StoredPiece, writePieces } from "../warehouse/pieces.js";
import { readTraces } from "../warehouse/traces.js";

const SEGMENTS_PER_STEP = 20;

type Keep = (records: AnyRecord[]) => AnyRecord[];

/** `keeps` says by trace what stays of its records. Null removes the trace's pieces. */
async function rewrite({ store, warehouse, now }: Pipeline, keeps: Map<string, Keep | null>): Promise<boolean> {
  const positions = await findSegments(warehouse, [...keeps.keys()]);
  if (!positions.length) return false;
  await markListChanged(store.db);
  const version = await nextRevision(store.db, now());
  for (let start = 0; start < positions.length; start += SEGMENTS_PER_STEP) {
    const read = parsePieces(
      await readPieces(warehouse, { positions: positions.slice(start, start + SEGMENTS_PER_STEP), released: [] }),
    );
    const rewritten = [...groupBy(read, (piece) => String(piece.position)).values()].flatMap((pieces) => {
      const bodies = messagesOf(pieces);
      const needed = new Set<MessageId>();
      const kept = pieces.flatMap((piece): StoredPiece[] => {
        const keep = keeps.get(piece.traceId);
        if (keep === null) return [];
        const records = (keep ?? ((all) => all))(JSON.parse(piece.records));
        for (const record of records) reachFrom(messageIdsOf(record), bodies, needed);
        return [{ ...piece, version, records: JSON.stringify(records), messages: [] }];
      });
      if (kept[0]) kept[0].messages = [...bodies].filter(([id]) => needed.has(id)).flat();
      return [...new Map(kept.toReversed().map((piece) => [piece.traceId + piece.digest, piece])).values()];
    });
    await writePieces(warehouse, rewritten);
  }
  await deleteOlderPieces(warehouse, positions, version);
  return true;
}

/** Erases some of the sessions that one trace holds. */
async function eraseParts(pipeline: Pipeline, traceId: string, keys: string[]): Promise<boolean> {
  const { config, warehouse } = pipeline;
  const trace = (await readTraces(warehouse, [traceId])).get(traceId);
  if (!trace) return false;
  const members = (await readMembers(warehouse, keys)).filter((member) => member.traceId === traceId && !member.gone);
  const parts = [...sessionsOfTrace(trace, config), ...members].filter(({ session }) => keys.includes(session));
  if (!parts.length) return false;
  const names = new Map(parts.map(({ session, sessionId, named }) => [named ? sessionId : "", session]));
  const pieces = parsePieces(await readPieces(warehouse, { positions: trace.positions, released: [] }));
  const owners = ownersOf(pieces.flatMap((piece) => (piece.traceId === traceId ? JSON.parse(piece.records) : [])));
  const keep: Keep = (records) =>
    records.flatMap((record) => {
      const owner = ownerOf(record, owners);
      // A span above several sessions may hold the words of any of them.
      return owner === null ? (isSpan(record) ? withoutWords(record) : []) : names.has(owner) ? [] : record;
    });
  await rewrite(pipeline, new Map([[traceId, keep]]));
  for (const [sessionId, key] of names) await deletePart(warehouse, { traceId, key, sessionId });
  return true;
}

/** `targets` are as an erasure lists them. Says whether there was anything to erase. */
export async function erasePieces(pipeline: Pipeline, targets: string[]): Promise<boolean> {
  const split = targets.map((target) => target.split("/"));
  let hasErased = await rewrite(
    pipeline,
    new Map(split.flatMap(([traceId = "", key]) => (key ? [] : [[traceId, null]]))),
  );
  for (const [traceId, parts] of groupBy(
    split.filter(([, key]) => key),
    ([traceId = ""]) => traceId,
  )) {
    if (
      await eraseParts(
        pipeline,
        traceId,
        parts.flatMap(([, key]) => key ?? []),
      )
    )
      hasErased = true;
  }
  return hasErased;
}
