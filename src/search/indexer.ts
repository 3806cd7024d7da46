/** Indexes the text of the sessions that release 0.1 stored. Every later one is indexed as it is evaluated. */
import type { Pipeline } from "../ingest/pipeline.js";
import { DAY_MS, durationMs } from "../schemas/time.js";
import { assembleSession } from "../sessions/assemble.js";
import { textRowsOf } from "../sessions/passages.js";
import { readStoredSessions } from "../sessions/stored-sessions.js";
import { readUnindexed, type TextRow, writeTexts } from "../warehouse/texts.js";

const SESSIONS_PER_STEP = 500;
/** Whatever an evaluation writes meanwhile replaces these rows. */
const OLDEST_REVISION = 0;

/** Gives a function that takes one step, and says whether more is left. A start goes through the sessions once. */
export function createIndexer(pipeline: Pipeline): () => Promise<boolean> {
  const { warehouse, config, now } = pipeline;
  let afterKey: string | undefined = "";
  return async () => {
    if (afterKey === undefined) return false;
    const fromMs = Math.max(0, now() - durationMs(config.retention.content) - DAY_MS);
    const keys = (await readUnindexed(warehouse, { fromMs, afterKey, limit: SESSIONS_PER_STEP })).map(({ key }) => key);
    const texts: TextRow[] = [];
    for await (const { key, records, traceDays } of readStoredSessions(pipeline, keys)) {
      if (records) texts.push(...textRowsOf({ sessionKey: key, session: assembleSession(records, config), traceDays }));
    }
    await writeTexts(warehouse, texts, OLDEST_REVISION);
    afterKey = keys.at(SESSIONS_PER_STEP - 1);
    return afterKey !== undefined;
  };
}
