import type { Pipeline } from "../ingest/pipeline.js";
import { counted } from "../text/figures.js";
import { countFacts, type FactFilters } from "../warehouse/search.js";

/** Why a search may lack a session that exists. */
export async function notesOf(
  { warehouse, queue, config }: Pipeline,
  filters: FactFilters,
  { isEmpty }: { isEmpty: boolean },
): Promise<string[]> {
  const readsText = filters.phrases || filters.hasText;
  const unread = readsText ? await countFacts(warehouse, { ...filters, phrases: undefined, hasText: false }) : 0;
  const waiting = isEmpty ? (await queue.backlog()).queued : 0;
  return [
    unread &&
      `The text of ${counted(unread, "session")} was not searched. Text expires after ${config.retention.content}, ` +
        "and that of an earlier release is indexed in the background.",
    waiting &&
      `${counted(waiting, "session")} will be searchable once quiet and evaluated, or after \`signals flush\`.`,
  ].flatMap((note) => note || []);
}
