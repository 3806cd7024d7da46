/**
 * Each call of a long conversation resends its history. Stored as it came, even the ids of the messages would grow with
 * the square of the turns. So a long list of ids is cut into blocks, each stored like a message, and the list of the
 * blocks is cut in turn. The ids themselves decide where a block ends, so two lists share all blocks but those around a
 * difference, be it a new turn, a changed system prompt or a dropped beginning.
 */
import { hash } from "node:crypto";
import type { AnyRecord, MessageId } from "../schemas/records.js";

/** No message's id starts with this. */
const BLOCK = "#";
const LONGEST_PLAIN = 64;
const LONGEST_TOP = 8;
const [MIN_BLOCK, MAX_BLOCK] = [4, 48];

const isBlock = (id: MessageId): boolean => id.startsWith(BLOCK);
const endsBlock = (id: MessageId): boolean => (id.charCodeAt(2) + id.charCodeAt(3)) % 8 === 0;

/** Adds the blocks to `blocks`, as JSON by id. */
export function packHistory(ids: MessageId[], blocks: Map<MessageId, string>, longest = LONGEST_PLAIN): MessageId[] {
  if (ids.length <= longest) return ids;
  const packed: MessageId[] = [];
  let start = 0;
  for (let end = MIN_BLOCK; end <= ids.length; end++) {
    if (end - start < MIN_BLOCK || (end - start < MAX_BLOCK && !endsBlock(ids[end - 1] ?? ""))) continue;
    const body = JSON.stringify(ids.slice(start, end));
    const id = BLOCK + hash("sha256", body, "base64url").slice(0, 15);
    blocks.set(id, body);
    packed.push(id);
    start = end;
  }
  return [...packHistory(packed, blocks, LONGEST_TOP), ...ids.slice(start)];
}

/** Adds the ids, and all that their blocks hold, to `found`. */
export function reachFrom(ids: MessageId[], bodies: ReadonlyMap<MessageId, string>, found: Set<MessageId>): void {
  for (const id of ids) {
    if (found.has(id)) continue;
    found.add(id);
    if (isBlock(id)) reachFrom(JSON.parse(bodies.get(id) ?? "[]"), bodies, found);
  }
}

/** More than the outer spans and side calls that may come before the first call of the agent itself. */
const CALLS_TO_BE_KNOWN = 16;
/** These are always given, so that a call can be lined up with those before it. */
const LATEST_MESSAGES = 64;

/**
 * Gives the records of one session their lists back. Assembly would take the square of the turns to go through them all,
 * so a block in the middle of a list is left out once several earlier calls have had it.
 */
export function unpackHistories(records: AnyRecord[], bodies: ReadonlyMap<MessageId, string>): void {
  const blocks = new Map<MessageId, { ids: MessageId[]; calls: number; last: AnyRecord | undefined }>();
  const packed = records.filter(({ input }) => input && isBlock(input[0] ?? ""));
  for (const record of packed.sort(
    (a, b) => a.startMs - b.startMs || a.endMs - b.endMs || (a.spanId < b.spanId ? -1 : 1),
  )) {
    const newestFirst: MessageId[] = [];
    const walk = (ids: MessageId[], isAtStart: boolean): void => {
      for (let index = ids.length - 1; index >= 0; index--) {
        const id = ids[index] ?? "";
        const body = isBlock(id) ? bodies.get(id) : undefined;
        if (body === undefined) {
          newestFirst.push(id);
          continue;
        }
        const block = blocks.get(id) ?? { ids: JSON.parse(body), calls: 0, last: undefined };
        blocks.set(id, block);
        if (block.last !== record) block.calls++;
        block.last = record;
        const isFirst = isAtStart && index === 0;
        if (isFirst || block.calls <= CALLS_TO_BE_KNOWN || newestFirst.length < LATEST_MESSAGES)
          walk(block.ids, isFirst);
      }
    };
    walk(record.input ?? [], true);
    record.input = newestFirst.reverse();
  }
}
