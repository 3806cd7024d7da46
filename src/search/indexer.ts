/** Indexes the text of the sessions that release 0.1 stored. Every later one is indexed as it is evaluated. */
import type { Pipeline } from "../ingest/pipeline.js";
import { DAY_MS, durationMs } from "../schemas/time.js";
import { assembleSession } from "../sessions/assemble.js";
import { textRowsOf } from "../sessions/passages.js";
import { readStoredSessions } from "../sessions/stored-sessions.js";
import { readUnindexed, type TextRow, writeTexts } from "../warehouse/texts.js";

const SESSIONS_PER_STEP = 500;
/** Finding them reads every session's key, so it is not done for each step. */
const SESSIONS_PER_SCAN = 100_000;
/** Whatever an evaluation writes meanwhile replaces these rows. */
const OLDEST_REVISION = 0;

/** Gives a function that takes one step, and says whether more is left. A start goes through the sessions once. */
export function createIndexer(pipeline: Pipeline): () => Promise<boolean> {
  const { warehouse, config, now } = pipeline;
  let afterKey: string | undefined = "";
  let waiting: string[] = [];

  async function scan(after: string): Promise<void> {
    const fromMs = Math.max(0, now() - durationMs(config.retention.content) - DAY_MS);
    const found = await readUnindexed(warehouse, { fromMs, afterKey: after, limit: SESSIONS_PER_SCAN });
    waiting = found.map(({ key }) => key);
    afterKey = waiting[SESSIONS_PER_SCAN - 1];
  }

  return async () => {
    if (!waiting.length && afterKey !== undefined) await scan(afterKey);
    const keys = waiting.slice(0, SESSIONS_PER_STEP);
    if (!keys.length) return false;
    const texts: TextRow[] = [];
    for await (const { key, records, traceDays } of readStoredSessions(pipeline, keys)) {
      if (records) texts.push(...textRowsOf({ sessionKey: key, session: assembleSession(records, config), traceDays }));
    }
    await writeTexts(warehouse, texts, OLDEST_REVISION);
    // A flush may have taken the same step meanwhile.
    if (waiting[0] === keys[0]) waiting = waiting.slice(keys.length);
    return waiting.length > 0 || afterKey !== undefined;
  };
}
