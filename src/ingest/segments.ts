/**
 * Chooses the segment for each piece, and remembers which messages each recent segment holds. A segment is for one session,
 * user and day. A piece that names no session follows its trace, or else the call whose history it continues. Any choice
 * is safe, since an erasure writes again what others need of a segment. Forgetting only costs another copy.
 */
import { LRUCache } from "lru-cache";
import type { MessageId } from "../schemas/records.js";
import { DAY_MS } from "../schemas/time.js";
import type { StoredPiece } from "../warehouse/pieces.js";
import type { SessionIdentity } from "./identity.js";
import type { Piece } from "./pieces.js";

/** About 40 MB. */
const MAX_REMEMBERED_IDS = 500_000;
const ENTRY_COST_IN_IDS = 6;
/** A segment is read whole. The next starts with a copy of the history, so one also lasts for a few times that. */
const MAX_SEGMENT_BYTES = 8 * 2 ** 20;
const MAX_GROWTH = 4;
/** Strangers' conversations begin alike, and a short one costs little to copy. */
const SHORTEST_CONTINUED = 8;

interface Segment {
  position: number;
  day: number;
  ids: Set<MessageId>;
  bytesLeft: number;
}

const endOf = (history: MessageId[], length: number): string =>
  `${history[length - 3]}${history[length - 2]}${history[length - 1]}`;

export class Segments {
  readonly #recent = new LRUCache<string, Segment>({ maxSize: MAX_REMEMBERED_IDS });
  #count = 0;

  /** After a failed write or an erasure, what was remembered may not be stored. */
  forget(): void {
    this.#recent.clear();
  }

  /** Each call is continued once, so that a segment does not gather all who said the same. */
  #continued(history: MessageId[]): Segment | undefined {
    for (let length = history.length; length >= SHORTEST_CONTINUED; length--) {
      const segment = this.#recent.get(endOf(history, length));
      if (segment && this.#recent.delete(endOf(history, length))) return segment;
    }
    return undefined;
  }

  place(piece: Piece, identity: SessionIdentity | undefined): StoredPiece & { bytes: number } {
    const { summary, history, digest, records } = piece;
    const { traceId, receivedMs } = summary;
    const day = Math.floor(receivedMs / DAY_MS);
    const isNamed = identity?.named && !identity.isSplit;
    const name = isNamed ? identity.session + identity.userId : traceId;
    const isLong = !isNamed && history.length >= SHORTEST_CONTINUED;
    const isShared = isNamed || summary.hasStep;
    let segment = isShared ? this.#recent.get(name) : undefined;
    if (isLong) segment = this.#continued(history) ?? segment;
    const isNew = !segment || segment.day !== day || segment.bytesLeft <= 0;
    if (!segment || isNew) {
      segment = { position: receivedMs * 1000 + (this.#count++ % 1000), day, ids: new Set(), bytesLeft: 0 };
    }
    const messages: string[] = [];
    let bytes = records.length;
    for (const [id, body] of piece.messages) {
      if (segment.ids.has(id)) continue;
      segment.ids.add(id);
      messages.push(id, body);
      bytes += id.length + body.length;
    }
    segment.bytesLeft = isNew ? Math.max(MAX_SEGMENT_BYTES, MAX_GROWTH * bytes) : segment.bytesLeft - bytes;
    const size = ENTRY_COST_IN_IDS + segment.ids.size;
    // The cache takes a new size only with a new entry.
    const remember = (key: string, segment: Segment): void => {
      this.#recent.delete(key);
      this.#recent.set(key, segment, { size });
    };
    if (isShared) remember(name, segment);
    if (isLong) remember(endOf(history, history.length), segment);
    return { position: segment.position, traceId, digest, version: 0, records, messages, bytes };
  }
}
